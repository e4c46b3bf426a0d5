/* From references in the JSON to the bytes and numbers that they stand for. */
#include <endian.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "clients/loader/fail.h"
#include "clients/loader/gltf.h"
#include "protocol/base64.h"
#include "protocol/limits.h"

enum { BYTE = 5120, UNSIGNED_BYTE, SHORT, UNSIGNED_SHORT, UNSIGNED_INT = 5125, FLOAT };

enum { UNFOLDING_FREE_BYTES = 8 << 20 };

/* Elements of `width` components each, all known to lie within their buffer. */
struct elements {
    const uint8_t *data;
    size_t stride, component_size;
    int type;
};

void gltf_fail(const struct gltf *gltf, const char *cause)
{
    fail(gltf->model->file.label, "the file is damaged: %s", cause);
}

void gltf_unfold(struct gltf *gltf, uint64_t count, uint64_t size)
{
    gltf->bytes_unfolded += count * size;
    if (gltf->bytes_unfolded > UNFOLDING_FREE_BYTES + gltf->bytes_read * LIMIT_MODEL_UNFOLDING)
        fail(gltf->model->file.label, "its arrays unfold to more than the limit of %d times the file's size",
             LIMIT_MODEL_UNFOLDING);
}

bool gltf_is_text(const json_t *value, const char *text)
{
    return json_is_string(value) && strcmp(json_string_value(value), text) == 0;
}

void gltf_numbers(const json_t *array, double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        numbers[i] = number_or(json_array_get(array, i), numbers[i]);
}

const char *gltf_title(struct gltf *gltf, const json_t *object)
{
    const char *name = json_string_value(member(object, "name"));
    return name ? model_format(gltf->model, "%s", name) : NULL;
}

size_t gltf_count(const struct gltf *gltf, const char *list)
{
    return json_array_size(member(gltf->document, list));
}

size_t gltf_index(const struct gltf *gltf, const char *list, const json_t *reference)
{
    double index = number_or(reference, -1);
    if (index < 0 || index >= (double)gltf_count(gltf, list))
        fail(gltf->model->file.label, "the file is damaged: it refers to number %g of %zu %s", index,
             gltf_count(gltf, list), list);
    return (size_t)index;
}

json_t *gltf_item(const struct gltf *gltf, const char *list, const json_t *reference)
{
    return json_array_get(member(gltf->document, list), gltf_index(gltf, list, reference));
}

static size_t read_size(const struct gltf *gltf, const json_t *object, const char *key)
{
    double size = number_or(member(object, key), 0);
    if (size < 0 || size > LIMIT_MODEL_FILE_BYTES)
        fail(gltf->model->file.label, "the file is damaged: a %s is %g", key, size);
    return (size_t)size;
}

struct rasterd_bytes gltf_uri(struct gltf *gltf, const char *uri, const char **path)
{
    struct rasterd_bytes bytes = {0};
    *path = NULL;
    if (strncasecmp(uri, "data:", strlen("data:")) == 0) {
        const char *comma = strchr(uri, ',');
        struct refusal refusal;
        if (!comma || base64_parse((struct scan){comma + 1, uri + strlen(uri)}, &gltf->model->arena, &bytes,
                                   &refusal) < 0)
            gltf_fail(gltf, "a data URI is not base64");
        return bytes;
    }
    char *decoded = model_format(gltf->model, "%s", uri);
    model_file_decode_uri(decoded);
    *path = decoded;
    return bytes;
}

static struct rasterd_bytes read_buffer(struct gltf *gltf, const json_t *buffer)
{
    const char *uri = json_string_value(member(buffer, "uri"));
    if (!uri)
        return gltf->binary;
    const char *path = NULL;
    struct rasterd_bytes bytes = gltf_uri(gltf, uri, &path);
    if (!path)
        return bytes;

    const struct model_file *file = &gltf->model->file;
    char *found = model_file_find(file, path);
    struct contents contents;
    if (!found || !model_file_read_companion(found, &contents))
        fail(file->label, "its data file %s is missing", path);
    if (contents.size < read_size(gltf, buffer, "byteLength"))
        fail(file->label, "its data file %s is cut short", path);
    gltf->bytes_read += contents.size;
    void *copy = memcpy(model_allocate(gltf->model, contents.size, 1), contents.data, contents.size);
    free(contents.data);
    free(found);
    return RASTERD_BYTES(copy, contents.size);
}

struct rasterd_bytes gltf_view(struct gltf *gltf, const json_t *reference)
{
    const json_t *view = gltf_item(gltf, "bufferViews", reference);
    struct rasterd_bytes *buffer = &gltf->buffers[gltf_index(gltf, "buffers", member(view, "buffer"))];
    if (!buffer->values)
        *buffer = read_buffer(gltf, gltf_item(gltf, "buffers", member(view, "buffer")));
    size_t offset = read_size(gltf, view, "byteOffset"), size = read_size(gltf, view, "byteLength");
    if (!buffer->values || offset + size > buffer->count)
        gltf_fail(gltf, "a buffer view reaches past its buffer");
    return RASTERD_BYTES(buffer->values + offset, size);
}

/* `place` has the buffer view and offset, and `typed` the type of the components. */
static struct elements find_elements(struct gltf *gltf, const json_t *place, const json_t *typed,
                                     size_t count, int width)
{
    struct elements elements = {.type = (int)read_size(gltf, typed, "componentType")};
    if (elements.type < BYTE || elements.type > FLOAT)
        gltf_fail(gltf, "an accessor has an unknown component type");
    elements.component_size = elements.type <= UNSIGNED_BYTE ? 1 : elements.type <= UNSIGNED_SHORT ? 2 : 4;

    const json_t *reference = member(place, "bufferView");
    struct rasterd_bytes view = gltf_view(gltf, reference);
    size_t size = elements.component_size * width, offset = read_size(gltf, place, "byteOffset");
    size_t stride = read_size(gltf, gltf_item(gltf, "bufferViews", reference), "byteStride");
    elements.stride = stride ? stride : size;
    if (count && offset + (uint64_t)(count - 1) * elements.stride + size > view.count)
        gltf_fail(gltf, "an accessor reaches past its buffer view");
    elements.data = view.values + offset;
    return elements;
}

static double read_component(const struct elements *elements, size_t index, int component, bool normalized)
{
    const uint8_t *at = elements->data + index * elements->stride + component * elements->component_size;
    switch (elements->type) {
    case BYTE:
        return normalized ? fmax((int8_t)*at / 127.0, -1) : (int8_t)*at;
    case UNSIGNED_BYTE:
        return *at / (normalized ? 255.0 : 1);
    case SHORT:
        return normalized ? fmax((int16_t)(at[0] | at[1] << 8) / 32767.0, -1) : (int16_t)(at[0] | at[1] << 8);
    case UNSIGNED_SHORT:
        return (at[0] | at[1] << 8) / (normalized ? 65535.0 : 1);
    default:
        break;
    }
    union {
        uint32_t integer;
        float number;
    } word;
    memcpy(&word, at, sizeof(word));
    word.integer = le32toh(word.integer);
    return elements->type == FLOAT ? (double)word.number : word.integer;
}

/* Where an accessor's elements go: to one of the two arrays. */
struct destination {
    float *numbers;
    uint32_t *integers;
    int width;
    bool normalized;
};

static void copy_element(const struct destination *to, size_t place, const struct elements *from,
                         size_t index)
{
    for (int i = 0; i < to->width; i++) {
        double value = read_component(from, index, i, to->normalized);
        if (to->numbers)
            to->numbers[place * to->width + i] = (float)value;
        else if (to->integers)
            to->integers[place * to->width + i] =
                value >= 0 && value < UINT32_MAX ? (uint32_t)value : UINT32_MAX;
    }
}

static void read_elements(struct gltf *gltf, const json_t *source, size_t count, struct destination to)
{
    to.normalized = json_is_true(member(source, "normalized"));
    if (member(source, "bufferView")) {
        struct elements elements = find_elements(gltf, source, source, count, to.width);
        for (size_t i = 0; i < count; i++)
            copy_element(&to, i, &elements, i);
    }
    const json_t *sparse = member(source, "sparse");
    if (!sparse)
        return;
    size_t changes = read_size(gltf, sparse, "count");
    const json_t *indices = member(sparse, "indices");
    struct elements places = find_elements(gltf, indices, indices, changes, 1);
    struct elements values = find_elements(gltf, member(sparse, "values"), source, changes, to.width);
    for (size_t i = 0; i < changes; i++) {
        double place = read_component(&places, i, 0, false);
        if (isnan(place) || place < 0 || place >= (double)count)
            gltf_fail(gltf, "a sparse accessor has an index past its end");
        copy_element(&to, (size_t)place, &values, i);
    }
}

static int read_width(const struct gltf *gltf, const json_t *source)
{
    static const struct {
        const char *name;
        int width;
    } types[] = {{"SCALAR", 1}, {"VEC2", 2}, {"VEC3", 3}, {"VEC4", 4}, {"MAT4", 16}};
    for (size_t i = 0; i < sizeof(types) / sizeof(*types); i++) {
        if (gltf_is_text(member(source, "type"), types[i].name))
            return types[i].width;
    }
    gltf_fail(gltf, "an accessor has a type that doesn't fit its use");
}

static const struct gltf_accessor *read_accessor(struct gltf *gltf, const json_t *reference, bool integers)
{
    const json_t *source = gltf_item(gltf, "accessors", reference);
    struct gltf_accessor *accessor = &gltf->accessors[gltf_index(gltf, "accessors", reference)];
    if (integers ? accessor->integers != NULL : accessor->numbers != NULL)
        return accessor;
    accessor->count = read_size(gltf, source, "count");
    accessor->width = read_width(gltf, source);
    if (accessor->count > LIMIT_MESH_VERTICES)
        fail(gltf->model->file.label, "an array has %zu elements, and the limit is %d", accessor->count,
             LIMIT_MESH_VERTICES);
    /* A count that the file has no data for is refused before it costs memory. */
    if (member(source, "bufferView"))
        find_elements(gltf, source, source, accessor->count, accessor->width);

    gltf_unfold(gltf, accessor->count, accessor->width * sizeof(float));
    void *values = model_allocate(gltf->model, accessor->count, accessor->width * sizeof(float));
    struct destination to = {.width = accessor->width};
    if (integers)
        accessor->integers = to.integers = values;
    else
        accessor->numbers = to.numbers = values;
    read_elements(gltf, source, accessor->count, to);
    return accessor;
}

const struct gltf_accessor *gltf_read_numbers(struct gltf *gltf, const json_t *reference)
{
    return read_accessor(gltf, reference, false);
}

const struct gltf_accessor *gltf_read_integers(struct gltf *gltf, const json_t *reference)
{
    return read_accessor(gltf, reference, true);
}
