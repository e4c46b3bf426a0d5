/* A model file's bytes, read whole and checked for the faults that assimp passes over or can't name. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum model_format {
    MODEL_OBJ,
    MODEL_STL,
    MODEL_PLY,
    MODEL_GLTF,
    MODEL_GLB,
    MODEL_VOX,
    MODEL_XYZ,
    MODEL_OTHER,
    MODEL_UNKNOWN
};

struct contents {
    char *data; /* with a NUL after it */
    size_t size;
};

struct model_file {
    const char *path;
    const char *label; /* what messages call it */
    enum model_format format;
    struct contents contents;
    bool is_cloud; /* PLY without faces */
};

/* The path `-` is standard input. */
void model_file_read(struct model_file *file, const char *path);
void model_file_finish(struct model_file *file);

bool model_file_is_gltf(const struct model_file *file);
/* The usual ending of its name, with the dot. */
const char *model_file_extension(const struct model_file *file);

/* Replaces each %20 and the like by its byte. */
void model_file_decode_uri(char *uri);
/* The path of a file that the model names, for the caller to free; or NULL. */
char *model_file_find(const struct model_file *file, const char *name);
/* Reads a file that the model names, such as its materials. False if there is no such regular file. */
bool model_file_read_companion(const char *path, struct contents *contents);

/* Whether one of the first lines starts with three numbers. */
bool model_xyz_recognize(const char *text);

/* Fails unless a PLY file has all that its header announces. That of a cloud is checked as it is read. */
void model_ply_prepare(struct model_file *file);
