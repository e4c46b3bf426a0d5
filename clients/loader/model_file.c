#include "clients/loader/model_file.h"

#include <assimp/cimport.h>
#include <endian.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "clients/loader/fail.h"
#include "protocol/limits.h"

enum { STL_COUNT_OFFSET = 80, STL_HEADER_SIZE = 84, STL_TRIANGLE_SIZE = 50, GLB_LENGTH_OFFSET = 8 };

static const char *const extensions[] = {
    [MODEL_OBJ] = ".obj", [MODEL_STL] = ".stl", [MODEL_PLY] = ".ply", [MODEL_GLTF] = ".gltf",
    [MODEL_GLB] = ".glb", [MODEL_VOX] = ".vox", [MODEL_XYZ] = ".xyz",
};

static struct contents read_stream(FILE *stream, const char *label)
{
    struct contents contents = {0};
    for (size_t capacity = 65536;; capacity *= 2) {
        contents.data = reallocate(label, contents.data, capacity + 1, 1);
        contents.size += fread(contents.data + contents.size, 1, capacity - contents.size, stream);
        if (ferror(stream))
            fail(label, "%s", strerror(errno));
        if (contents.size > LIMIT_MODEL_FILE_BYTES)
            fail(label, "larger than the limit of %d bytes", LIMIT_MODEL_FILE_BYTES);
        if (contents.size < capacity)
            break;
    }
    contents.data[contents.size] = '\0';
    return contents;
}

static struct contents read_path(const char *path)
{
    FILE *stream = fopen(path, "rbe");
    struct stat status;
    if (!stream || fstat(fileno(stream), &status) < 0)
        fail(path, "%s", strerror(errno));
    if (status.st_size > LIMIT_MODEL_FILE_BYTES)
        fail(path, "larger than the limit of %d bytes", LIMIT_MODEL_FILE_BYTES);
    struct contents contents = read_stream(stream, path);
    fclose(stream);
    return contents;
}

static bool starts_with(const char *text, const char *start)
{
    return strncasecmp(text, start, strlen(start)) == 0;
}

static bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

static void drop_start(struct contents *contents, size_t size)
{
    contents->size -= size;
    if (size)
        memmove(contents->data, contents->data + size, contents->size + 1);
}

/* Drops a byte-order mark and the blank lines after it, which hide the first keyword from assimp. */
static void trim_text(struct contents *contents)
{
    size_t mark = starts_with(contents->data, "\xef\xbb\xbf") ? 3 : 0;
    drop_start(contents, mark + strspn(contents->data + mark, " \t\r\n"));
}

/* assimp skips indented lines of OBJ and MTL in silence. */
static void unindent(struct contents *contents)
{
    size_t size = 0;
    for (size_t i = 0; i < contents->size; i++) {
        char byte = contents->data[i];
        bool starts_line = size > 0 && contents->data[size - 1] == '\n';
        bool is_continued = size > 1 && contents->data[size - 2] == '\\';
        if (byte == '\r' && contents->data[i + 1] == '\n')
            continue;
        if (starts_line && !is_continued && (byte == ' ' || byte == '\t'))
            continue;
        contents->data[size++] = byte == '\r' ? '\n' : byte;
    }
    contents->data[size] = '\0';
    contents->size = size;
}

/* 0 past the end. */
static uint64_t read_count(const struct contents *contents, size_t offset)
{
    uint32_t count = 0;
    if (contents->size >= offset + sizeof(count))
        memcpy(&count, contents->data + offset, sizeof(count));
    return le32toh(count);
}

static uint64_t binary_stl_size(const struct contents *contents)
{
    return STL_HEADER_SIZE + STL_TRIANGLE_SIZE * read_count(contents, STL_COUNT_OFFSET);
}

static enum model_format identify(const struct model_file *file)
{
    const char *data = file->contents.data;
    /* The header of a binary STL may say anything. */
    if (strncmp(data, "VOX ", 4) == 0 && !has_extension(file->path, extensions[MODEL_STL]))
        return MODEL_VOX;
    for (enum model_format format = 0; format < MODEL_OTHER; format++) {
        if (has_extension(file->path, extensions[format]))
            return format == MODEL_GLTF && starts_with(data, "glTF") ? MODEL_GLB : format;
    }
    const char *dot = strrchr(file->path, '.');
    if (dot && aiIsExtensionSupported(dot))
        return MODEL_OTHER;
    if (binary_stl_size(&file->contents) == file->contents.size)
        return MODEL_STL;
    if (starts_with(data, "glTF"))
        return MODEL_GLB;

    data += starts_with(data, "\xef\xbb\xbf") ? 3 : 0;
    data += strspn(data, " \t\r\n");
    if (starts_with(data, "solid"))
        return MODEL_STL;
    if (starts_with(data, "ply"))
        return MODEL_PLY;
    if (data[0] == '{' && strstr(data, "\"asset\""))
        return MODEL_GLTF;
    if (model_xyz_recognize(data) || has_extension(file->path, ".pts") || has_extension(file->path, ".csv"))
        return MODEL_XYZ;
    return strstr(data, "\nv ") || strstr(data, "\nv\t") ? MODEL_OBJ : MODEL_UNKNOWN;
}

static void prepare_text(struct model_file *file)
{
    if (starts_with(file->contents.data, "\xff\xfe") || starts_with(file->contents.data, "\xfe\xff"))
        fail(file->label, "the file is UTF-16; save it as UTF-8");
    if (file->format != MODEL_XYZ) /* whose lines are counted */
        trim_text(&file->contents);
    if (file->contents.size == 0)
        fail(file->label, "the file is empty");
}

static void prepare_obj(struct model_file *file)
{
    prepare_text(file);
    unindent(&file->contents);
    const char *data = file->contents.data;
    const char *end = data + file->contents.size;
    const char *line = strchr(data, '\n');
    while (line && !(line[1] && strchr("flp", line[1]) && (line[2] == ' ' || line[2] == '\t')))
        line = strchr(line + 1, '\n');
    if (!line)
        fail(file->label, "the file has no triangles, lines or points");

    const char *last_line = (const char *)memrchr(data, '\n', end - data) + 1;
    char third;
    if (*last_line && strchr("fv", *last_line) && last_line[1] != 't' &&
        sscanf(last_line, "%*s %*s %*s %c", &third) != 1)
        fail(file->label, "the file is cut short in its last line");
}

static void prepare_binary_stl(struct model_file *file)
{
    uint64_t size = binary_stl_size(&file->contents);
    if (size > file->contents.size)
        fail(file->label,
             "the file is cut short or is not STL: it has %zu bytes, and its header announces %ju",
             file->contents.size, (uintmax_t)size);
    if (size == STL_HEADER_SIZE)
        fail(file->label, "the file has no triangles");
    /* Some writers pad the end, and assimp knows the binary form only by its exact size. */
    file->contents.size = size;
}

static void prepare_stl(struct model_file *file)
{
    struct contents *contents = &file->contents;
    /* Binary files may start with "solid" too, but the triangle count of one has a zero byte. */
    bool is_utf16 = starts_with(contents->data, "\xff\xfe"
                                                "s");
    if (!is_utf16 && strlen(contents->data) < (contents->size < STL_HEADER_SIZE ? 0 : STL_HEADER_SIZE)) {
        prepare_binary_stl(file);
        return;
    }
    prepare_text(file);
    /* assimp knows the keywords only in lower case, and nothing else in the file has a case that matters. */
    for (char *at = contents->data; *at; at++)
        *at = *at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at;
    if (!starts_with(contents->data, "solid"))
        fail(file->label, "the file is cut short or is not STL");

    const char *rest = contents->data;
    for (const char *end; (end = memmem(rest, contents->data + contents->size - rest, "endsolid", 8));)
        rest = end + 1;
    if (rest == contents->data || strstr(rest, "vertex "))
        fail(file->label, "the file is cut short: it does not end with \"endsolid\"");
}

static void check_glb(const struct model_file *file)
{
    if (!starts_with(file->contents.data, "glTF"))
        fail(file->label, "the file is not binary glTF");
    if (file->contents.size < GLB_LENGTH_OFFSET + 4 ||
        file->contents.size < read_count(&file->contents, GLB_LENGTH_OFFSET))
        fail(file->label, "the file is cut short after %zu bytes", file->contents.size);
}

void model_file_read(struct model_file *file, const char *path)
{
    bool is_input = strcmp(path, "-") == 0;
    *file = (struct model_file){.path = path, .label = is_input ? "standard input" : path};
    file->contents = is_input ? read_stream(stdin, file->label) : read_path(path);
    if (file->contents.size == 0)
        fail(file->label, "the file is empty");

    file->format = identify(file);
    if (file->format == MODEL_UNKNOWN)
        fail(file->label, "not a model in a known format, such as OBJ, STL, PLY, glTF, GLB or VOX");
    if (file->format == MODEL_STL)
        prepare_stl(file);
    else if (file->format == MODEL_GLB)
        check_glb(file);
    else if (file->format == MODEL_OBJ)
        prepare_obj(file);
    else if (file->format != MODEL_OTHER && file->format != MODEL_VOX)
        prepare_text(file);
    if (file->format == MODEL_PLY)
        model_ply_prepare(file);
}

void model_file_finish(struct model_file *file)
{
    free(file->contents.data);
}

bool model_file_is_gltf(const struct model_file *file)
{
    return file->format == MODEL_GLTF || file->format == MODEL_GLB;
}

const char *model_file_extension(const struct model_file *file)
{
    return file->format == MODEL_OTHER ? strrchr(file->path, '.') : extensions[file->format];
}

bool model_file_read_companion(const char *path, struct contents *contents)
{
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return false;
    *contents = read_path(path);
    if (has_extension(path, ".mtl")) {
        trim_text(contents);
        unindent(contents);
    }
    return true;
}
