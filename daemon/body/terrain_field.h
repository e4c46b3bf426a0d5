/*
 * A grid of heights, kept in the form that they came in, and a quadtree of tiles over it. A tile has 16 cells
 * a side, each 2^level samples wide, and is cut off where the grid ends. Any thread may use a field.
 */
#pragma once

#include <math.h>

#include "body/terrain_noise.h"
#include "model/scene_geometry.h"
#include "pixel/image.h"

enum { TERRAIN_CELLS = 16, TERRAIN_LEVELS = 11 };

enum terrain_form { TERRAIN_NOISE, TERRAIN_IMAGE, TERRAIN_FLOATS, TERRAIN_BYTES, TERRAIN_WORDS };

struct terrain_source {
    enum terrain_form form;
    int columns, rows; /* from 2 to LIMIT_IMAGE_SIDE */
    struct terrain_noise noise;
    struct image *image;
    struct scene_array *array;
};

struct terrain_tile {
    int level, column, row;
};

struct terrain_field {
    atomic_size_t refs;
    struct terrain_source source;                /* its image or array is referenced */
    int top;                                     /* the level of the root */
    size_t starts[TERRAIN_LEVELS], parent_count; /* tiles above level 0 are numbered, level by level */

    /* Made by terrain_field_prepare. Workers that race make equal ones, and the first to finish wins. */
    _Atomic(uint16_t *) generated;
    _Atomic(struct terrain_notes *) notes;
};

/* Of a tile above level 0, in the units of terrain_field_at. */
struct terrain_survey {
    float low, high;
    float error; /* the furthest that a sample lies above or below its triangles, however they are stitched */
};

/* Takes references of its own. NULL if memory is refused. */
struct terrain_field *terrain_field_create(const struct terrain_source *source, struct budget *budget);
struct terrain_field *terrain_field_ref(struct terrain_field *field);
void terrain_field_unref(struct terrain_field *field);

/* Comes before any use of the heights. 0, -ENOMEM or the error of work_yield. */
int terrain_field_prepare(struct terrain_field *field, struct budget *budget, struct work *work);

/* The first reads the tile's samples, and remembers the result for both. 0 or the error of work_yield. */
int terrain_field_survey(struct terrain_field *field, struct terrain_tile tile, struct work *work);
bool terrain_field_recall(const struct terrain_field *field, struct terrain_tile tile,
                          struct terrain_survey *survey);

static inline bool terrain_field_has(const struct terrain_field *field, struct terrain_tile tile)
{
    int side = TERRAIN_CELLS << tile.level;
    return tile.column >= 0 && tile.row >= 0 && tile.column * side < field->source.columns - 1 &&
           tile.row * side < field->source.rows - 1;
}

/* One of four, which the field may not have. */
static inline struct terrain_tile terrain_tile_child(struct terrain_tile tile, int index)
{
    return (struct terrain_tile){tile.level - 1, 2 * tile.column + index % 2, 2 * tile.row + index / 2};
}

static inline size_t terrain_tiles_along(int samples, int level)
{
    return (size_t)(samples - 2) / (TERRAIN_CELLS << level) + 1;
}

/* Below parent_count, for a tile above level 0. */
static inline size_t terrain_field_number(const struct terrain_field *field, struct terrain_tile tile)
{
    return field->starts[tile.level] + tile.row * terrain_tiles_along(field->source.columns, tile.level) +
           tile.column;
}

/* What terrain_field_at gives for white. */
static inline double terrain_field_white(const struct terrain_field *field)
{
    enum terrain_form form = field->source.form;
    return form == TERRAIN_FLOATS  ? 1
           : form == TERRAIN_BYTES ? 255
           : form == TERRAIN_IMAGE ? 255 * 256
                                   : 65535;
}

static inline float terrain_field_at(const struct terrain_field *field, int x, int y)
{
    const struct terrain_source *source = &field->source;
    size_t index = (size_t)y * source->columns + x;
    if (source->form == TERRAIN_NOISE)
        return atomic_load_explicit(&field->generated, memory_order_relaxed)[index];
    if (source->form == TERRAIN_WORDS)
        return ((const uint16_t *)source->array->values)[index];
    if (source->form == TERRAIN_BYTES)
        return ((const uint8_t *)source->array->values)[index];
    if (source->form == TERRAIN_FLOATS)
        return ((const float *)source->array->values)[index];
    uint32_t pixel = source->image->pixels[index];
    return (float)(77 * (pixel >> 16 & 255) + 150 * (pixel >> 8 & 255) + 29 * (pixel & 255));
}
