/* Runs assimp on a file that is already in memory. */
#include <assimp/cfileio.h>
#include <assimp/cimport.h>
#include <assimp/postprocess.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "clients/loader/assimp.h"
#include "clients/loader/fail.h"

/* assimp's view of the file system: the model under a name that tells its format, and the files beside it. */
struct import {
    struct aiFileIO io;
    const struct model_file *file;
    char *name;
    char *missing_materials; /* PATH_MAX bytes */
};

struct stream {
    struct aiFile handle;
    struct contents contents;
    size_t position;
};

static size_t stream_read(struct aiFile *handle, char *to, size_t size, size_t count)
{
    struct stream *stream = (struct stream *)handle;
    size_t available = size ? (stream->contents.size - stream->position) / size : 0;
    count = count < available ? count : available;
    if (count > 0)
        memcpy(to, stream->contents.data + stream->position, count * size);
    stream->position += count * size;
    return count;
}

static size_t stream_tell(struct aiFile *handle)
{
    return ((struct stream *)handle)->position;
}

static size_t stream_size(struct aiFile *handle)
{
    return ((struct stream *)handle)->contents.size;
}

static enum aiReturn stream_seek(struct aiFile *handle, size_t offset, enum aiOrigin origin)
{
    struct stream *stream = (struct stream *)handle;
    if (origin != aiOrigin_SET)
        offset += origin == aiOrigin_CUR ? stream->position : stream->contents.size;
    if (offset > stream->contents.size)
        return aiReturn_FAILURE;
    stream->position = offset;
    return aiReturn_SUCCESS;
}

/* assimp asks for the name that the model gives, after the model's folder. glTF's names are URIs. */
static bool read_companion(const struct import *import, const char *path, struct contents *contents)
{
    const char *slash = strrchr(import->name, '/');
    size_t length = slash ? slash + 1 - import->name : 0;
    char *name = allocate(import->file->label, strlen(path) + 1, 1);
    memcpy(name, path, strlen(path) + 1);
    char *within = name + (strncmp(path, import->name, length) == 0 ? length : 0);
    if (model_file_is_gltf(import->file))
        model_file_decode_uri(within);
    char *found = model_file_find(import->file, within);
    bool read = found && model_file_read_companion(found, contents);
    const char *dot = strrchr(within, '.');
    /* After one that is missing, assimp tries the model's own name with that ending. */
    if (!read && dot && strcasecmp(dot, ".mtl") == 0 && !*import->missing_materials)
        snprintf(import->missing_materials, PATH_MAX, "%s", within);
    else if (read)
        *import->missing_materials = '\0';
    free(found);
    free(name);
    return read;
}

static struct aiFile *stream_open(struct aiFileIO *io, const char *path, const char *mode)
{
    const struct import *import = (struct import *)io;
    struct contents contents = import->file->contents;
    if (strcmp(path, import->name) != 0 && !read_companion(import, path, &contents))
        return NULL;
    struct stream *stream = allocate(import->file->label, 1, sizeof(*stream));
    stream->contents = contents;
    stream->handle = (struct aiFile){
        .ReadProc = stream_read,
        .TellProc = stream_tell,
        .FileSizeProc = stream_size,
        .SeekProc = stream_seek,
    };
    return &stream->handle;
}

static void stream_close(struct aiFileIO *io, struct aiFile *handle)
{
    struct stream *stream = (struct stream *)handle;
    if (stream->contents.data != ((struct import *)io)->file->contents.data)
        free(stream->contents.data);
    free(stream);
}

const struct aiScene *assimp_import(const struct model_file *file)
{
    const char *extension = model_file_extension(file);
    const char *dot = strrchr(file->path, '.');
    char missing[PATH_MAX] = "";
    struct import import = {
        .io = {stream_open, stream_close, NULL}, .file = file, .missing_materials = missing};
    if (asprintf(&import.name, "%s%s", file->path, dot && strcasecmp(dot, extension) == 0 ? "" : extension) <
        0)
        fail(file->label, "out of memory");

    unsigned steps = aiProcess_ValidateDataStructure | aiProcess_Triangulate | aiProcess_TransformUVCoords;
    const struct aiScene *scene = aiImportFileEx(import.name, steps, &import.io);
    if (!scene && model_file_is_gltf(file) && strstr(aiGetErrorString(), "No suitable reader"))
        fail(file->label, "the file is damaged or cut short: its JSON is not that of glTF");
    if (!scene)
        fail(file->label, "the file is damaged or cannot be read: %s", aiGetErrorString());
    if (*missing)
        complain(file->label, "going without the materials in %s: there is no such file", missing);
    free(import.name);
    return scene;
}
