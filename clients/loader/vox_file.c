#include "clients/loader/vox_file.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "clients/loader/fail.h"
#include "protocol/limits.h"

enum { ID_BYTES = 4, HEADER_BYTES = 20, LONGEST_VALUE = LIMIT_NAME_BYTES, MOST_SHIFT = 1 << 30 };

/* What is left to read of a chunk. */
struct cursor {
    const struct vox_file *file;
    const uint8_t *at;
    size_t left;
    char id[ID_BYTES + 1];
};

static const uint8_t *take(struct cursor *cursor, size_t count, size_t size)
{
    if (count > cursor->left / size)
        vox_fail_damaged(cursor->file, "its chunk %s has less than it announces", cursor->id);
    const uint8_t *start = cursor->at;
    cursor->at += count * size;
    cursor->left -= count * size;
    return start;
}

static uint32_t number_at(const uint8_t *bytes)
{
    uint32_t number;
    memcpy(&number, bytes, sizeof number);
    return le32toh(number);
}

static uint32_t take_number(struct cursor *cursor)
{
    return number_at(take(cursor, 1, sizeof(uint32_t)));
}

int32_t vox_link(const struct vox_item *item, size_t index)
{
    return (int32_t)number_at(item->links + index * sizeof(uint32_t));
}

/* Gives the contents of the next chunk, and passes over its children. */
static struct cursor take_chunk(struct cursor *parent)
{
    struct cursor chunk = {parent->file};
    const uint8_t *id = take(parent, ID_BYTES, 1);
    for (int i = 0; i < ID_BYTES; i++)
        chunk.id[i] = (char)(id[i] >= ' ' && id[i] <= '~' ? id[i] : '?');
    chunk.left = take_number(parent);
    const size_t children = take_number(parent);
    chunk.at = take(parent, chunk.left, 1);
    take(parent, children, 1);
    return chunk;
}

static bool is(const struct cursor *chunk, const char *id)
{
    return strcmp(chunk->id, id) == 0;
}

/* One that is too long to mean anything to us comes out empty. */
static void take_string(struct cursor *cursor, char text[LONGEST_VALUE + 1])
{
    const size_t size = take_number(cursor), kept = size > LONGEST_VALUE ? 0 : size;
    memcpy(text, take(cursor, size, 1), kept);
    text[kept] = '\0';
}

static void parse_numbers(const struct vox_file *file, const char *text, int count, int *numbers)
{
    for (int i = 0; i < count; i++) {
        char *end;
        const long number = strtol(text, &end, 10);
        if (end == text || number < -MOST_SHIFT || number > MOST_SHIFT ||
            (i == count - 1 && end[strspn(end, " ")]))
            vox_fail_damaged(file, "a node's %s is not valid", count == 1 ? "rotation" : "position");
        numbers[i] = (int)number;
        text = end;
    }
}

/* Two bits for the column of the 1 in each of the first two rows, and then one for each row's sign. */
static void set_rotation(const struct vox_file *file, const char *text, int matrix[3][4])
{
    int bits;
    parse_numbers(file, text, 1, &bits);
    const int first = bits & 3, second = bits >> 2 & 3, columns[3] = {first, second, 3 - first - second};
    if (bits < 0 || bits > UINT8_MAX || first == 3 || second == 3 || first == second)
        vox_fail_damaged(file, "%d is not a rotation", bits);
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            matrix[row][column] = column != columns[row] ? 0 : bits >> (4 + row) & 1 ? -1 : 1;
}

static void take_attributes(struct cursor *cursor, struct vox_item *item)
{
    for (uint32_t left = take_number(cursor); left; left--) {
        char key[LONGEST_VALUE + 1], value[LONGEST_VALUE + 1];
        take_string(cursor, key);
        take_string(cursor, value);
        if (strcmp(key, "_name") == 0) {
            item->name = model_format(cursor->file->model, "%s", value);
        } else if (strcmp(key, "_hidden") == 0) {
            item->hidden = strcmp(value, "1") == 0;
        } else if (strcmp(key, "_r") == 0) {
            set_rotation(cursor->file, value, item->matrix);
        } else if (strcmp(key, "_t") == 0) {
            int shift[3];
            parse_numbers(cursor->file, value, 3, shift);
            for (int row = 0; row < 3; row++)
                item->matrix[row][3] = shift[row];
        }
    }
}

/* Of the frames of a transform and the models of a shape, which are an animation, the first is used. */
static struct vox_item take_item(struct cursor *chunk, enum vox_kind kind)
{
    struct vox_item item = {kind, (int32_t)take_number(chunk), -1, .matrix = {{1}, {0, 1}, {0, 0, 1}}},
                    unused;
    take_attributes(chunk, &item);
    if (kind == VOX_TRANSFORM) {
        item.links = take(chunk, 2, sizeof(uint32_t)); /* the second is reserved */
        item.link_count = 1;
        item.layer = (int32_t)take_number(chunk);
        for (uint32_t frame = 0, count = take_number(chunk); frame < count; frame++)
            take_attributes(chunk, frame ? &unused : &item);
    } else if (kind == VOX_GROUP) {
        item.link_count = take_number(chunk);
        item.links = take(chunk, item.link_count, sizeof(uint32_t));
    } else if (kind == VOX_SHAPE) {
        const uint32_t count = take_number(chunk);
        item.links = chunk->at;
        item.link_count = count > 0;
        for (uint32_t i = 0; i < count; i++) {
            take_number(chunk);
            take_attributes(chunk, &unused);
        }
    }
    return item;
}

static struct vox_model take_model(struct cursor *size, struct cursor *rest)
{
    struct vox_model model = {.palette = size->file->palette};
    for (int k = 0; k < 3; k++) {
        const uint32_t side = take_number(size);
        if (side > LIMIT_VOXEL_COORDINATE)
            vox_fail_damaged(size->file, "a model has %u voxels on a side", side);
        model.size[k] = (int)side;
        model.extent[k] = side < VOX_MOST_SIDE ? (int)side : VOX_MOST_SIDE;
    }
    struct cursor chunk = rest->left ? take_chunk(rest) : *rest;
    if (!is(&chunk, "XYZI"))
        vox_fail_damaged(size->file, "a model has a SIZE and no XYZI");
    model.count = take_number(&chunk);
    model.voxels = (const struct vox_voxel *)take(&chunk, model.count, sizeof *model.voxels);
    if (chunk.left)
        vox_fail_damaged(size->file, "its chunk XYZI has more than it announces");
    for (size_t i = 0; i < model.count; i++)
        for (int k = 0; k < 3; k++)
            if (model.voxels[i].at[k] >= model.size[k])
                vox_fail_damaged(size->file, "a voxel lies outside its model of %dx%dx%d", model.size[0],
                                 model.size[1], model.size[2]);
    return model;
}

/* A cube of six steps without black, and then ten more steps each of red, green, blue and grey. */
static void set_default_palette(float *palette)
{
    static const int ramp[] = {14, 13, 11, 10, 8, 7, 5, 4, 2, 1};
    for (int i = 0; i < 6 * 6 * 6 - 1; i++)
        for (int k = 0, weight = 36; k < 3; k++, weight /= 6)
            *palette++ = (float)(5 - i / weight % 6) / 5;
    for (int i = 0; i < 40; i++)
        for (int k = 0; k < 3; k++)
            *palette++ = i / 10 == k || i / 10 == 3 ? (float)ramp[i % 10] / 15 : 0;
}

static void take_palette(struct cursor *chunk, float *palette)
{
    const uint8_t *bytes = take(chunk, VOX_COLORS, 4);
    for (int i = 0; i < VOX_COLORS; i++)
        for (int k = 0; k < 3; k++)
            palette[3 * i + k] = (float)bytes[4 * i + k] / 255;
}

/* Gives the children of MAIN. */
static struct cursor open_main(const struct vox_file *file)
{
    const struct model_file *source = &file->model->file;
    const uint8_t *data = (const uint8_t *)source->contents.data;
    const size_t size = source->contents.size;
    if (memcmp(data, "VOX ", size < ID_BYTES ? size : ID_BYTES) != 0)
        fail(source->label, "not a MagicaVoxel file: it does not start with \"VOX \"");
    if (size < HEADER_BYTES)
        fail(source->label, "the file is cut short after %zu bytes", size);
    if (memcmp(data + 8, "MAIN", ID_BYTES) != 0)
        vox_fail_damaged(file, "its first chunk is not MAIN");
    const uint64_t start = HEADER_BYTES + (uint64_t)number_at(data + 12), end = start + number_at(data + 16);
    if (end > size)
        fail(source->label, "the file is cut short: it has %zu bytes, and its header announces %ju", size,
             (uintmax_t)end);
    return (struct cursor){file, data + start, end - start, "MAIN"};
}

static void make_room(struct vox_file *file, struct cursor rest)
{
    size_t models = 0, nodes = 0, layers = 0;
    while (rest.left) {
        const struct cursor chunk = take_chunk(&rest);
        models += is(&chunk, "SIZE");
        nodes += is(&chunk, "nTRN") || is(&chunk, "nGRP") || is(&chunk, "nSHP");
        layers += is(&chunk, "LAYR");
    }
    if (models >= LIMIT_USER_NODES || nodes / 2 >= LIMIT_USER_NODES || layers >= LIMIT_USER_NODES)
        fail(file->model->file.label, "the model has more parts than the limit of %d nodes",
             LIMIT_USER_NODES);
    file->models = model_allocate(file->model, models + 1, sizeof *file->models);
    file->nodes = model_allocate(file->model, nodes + 1, sizeof *file->nodes);
    file->layers = model_allocate(file->model, layers + 1, sizeof *file->layers);
    file->palette = model_allocate(file->model, VOX_COLORS, sizeof(float[3]));
}

void vox_file_read(struct vox_file *file, struct model *model)
{
    *file = (struct vox_file){model};
    struct cursor rest = open_main(file);
    make_room(file, rest);
    set_default_palette(file->palette);
    int64_t announced = -1;
    while (rest.left) {
        struct cursor chunk = take_chunk(&rest);
        if (is(&chunk, "SIZE"))
            file->models[file->model_count++] = take_model(&chunk, &rest);
        else if (is(&chunk, "XYZI"))
            vox_fail_damaged(file, "a model has an XYZI and no SIZE");
        else if (is(&chunk, "PACK"))
            announced = take_number(&chunk);
        else if (is(&chunk, "RGBA"))
            take_palette(&chunk, file->palette);
        else if (is(&chunk, "nTRN"))
            file->nodes[file->node_count++] = take_item(&chunk, VOX_TRANSFORM);
        else if (is(&chunk, "nGRP"))
            file->nodes[file->node_count++] = take_item(&chunk, VOX_GROUP);
        else if (is(&chunk, "nSHP"))
            file->nodes[file->node_count++] = take_item(&chunk, VOX_SHAPE);
        else if (is(&chunk, "LAYR"))
            file->layers[file->layer_count++] = take_item(&chunk, VOX_LAYER);
    }
    if (announced >= 0 && (size_t)announced != file->model_count)
        vox_fail_damaged(file, "it announces %jd models and has %zu", (intmax_t)announced, file->model_count);
}
