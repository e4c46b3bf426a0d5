/* Reads glTF 2.0 directly, because assimp loses its interpolation modes, among other things. */
#pragma once

#include <jansson.h>

#include "clients/loader/model.h"

struct gltf_accessor {
    size_t count;
    int width;
    const float *numbers;     /* once read */
    const uint32_t *integers; /* likewise */
};

/* The arrays run parallel to the document's. */
struct gltf {
    struct model *model;
    json_t *document;
    struct rasterd_bytes binary; /* the second chunk of a GLB file */
    struct rasterd_bytes *buffers;
    struct gltf_accessor *accessors;
    struct model_image *images;
    struct model_material *materials;
    struct model_mesh **meshes; /* for each, its primitives, once read */
    struct model_skin *skins;
    struct model_node *nodes;
    uint64_t bytes_read, bytes_unfolded;
};

/* False for what only assimp reads: version 1, and meshes compressed with Draco. */
bool gltf_read(struct model *model);

/* The rest is shared by the reader's files. */

_Noreturn void gltf_fail(const struct gltf *gltf, const char *cause);

/*
 * Accounts for an array before it is made or sent. A few bytes can name a huge one that has no data, or use
 * one any number of times, so this fails once they are out of all proportion to the file.
 */
void gltf_unfold(struct gltf *gltf, uint64_t count, uint64_t size);

static inline json_t *member(const json_t *object, const char *key)
{
    return json_object_get(object, key);
}

static inline json_t *extension(const json_t *object, const char *name)
{
    return member(member(object, "extensions"), name);
}

static inline double number_or(const json_t *value, double otherwise)
{
    return json_is_number(value) ? json_number_value(value) : otherwise;
}

bool gltf_is_text(const json_t *value, const char *text);
/* Leaves alone what the array doesn't have. */
void gltf_numbers(const json_t *array, double *numbers, size_t count);
/* A copy of the object's name, or NULL. */
const char *gltf_title(struct gltf *gltf, const json_t *object);

/* The length of one of the document's lists, such as "nodes". */
size_t gltf_count(const struct gltf *gltf, const char *list);
/* These two fail unless `reference` is an index into that list. */
size_t gltf_index(const struct gltf *gltf, const char *list, const json_t *reference);
json_t *gltf_item(const struct gltf *gltf, const char *list, const json_t *reference);

/* The bytes of a `data:` URI, or else none and the path that it names. */
struct rasterd_bytes gltf_uri(struct gltf *gltf, const char *uri, const char **path);
struct rasterd_bytes gltf_view(struct gltf *gltf, const json_t *reference);
const struct gltf_accessor *gltf_read_numbers(struct gltf *gltf, const json_t *reference);
const struct gltf_accessor *gltf_read_integers(struct gltf *gltf, const json_t *reference);

void gltf_read_materials(struct gltf *gltf);
void gltf_read_mesh(struct gltf *gltf, const json_t *primitive, struct model_mesh *mesh);
