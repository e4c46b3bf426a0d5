/* Draws only the depths of a view. */
#pragma once

#include <math.h>

#include "mesh/view.h"

#define DEPTH_CELL 8

/*
 * Bounds on the texels in a square: two levels, and a plane that none lies above. `base` is the plane's depth
 * at the middle of the first DEPTH_CELL texels, and `slopes` has the upper halves of two floats, y's above
 * x's.
 */
struct depth_cell {
    _Alignas(16) float high;
    float low, base;
    uint32_t slopes;
};

#define DEPTH_CELL_EMPTY ((struct depth_cell){-INFINITY, -INFINITY, -INFINITY, 0})
/* From the centre of a cell's first texel to its middle. */
#define DEPTH_CELL_HALF ((DEPTH_CELL - 1) / 2.0F)

/*
 * A texel holds the frame_depth behind which a point is hidden: halfway between the two nearest surfaces, but
 * only a few texels behind the first. Where there is no surface it is minus infinity.
 *
 * There is a cell for each DEPTH_CELL texels, and it bounds the square of twice that side which starts there.
 * Only the squares that hold a surface are written. Once drawn, all threads read it.
 */
struct depth_map {
    float **rows;
    struct depth_cell *cells;
    int cell_columns, cell_rows;
};

/*
 * The view must have one sample. Faces count from both sides. 0, -ENOMEM, an excess or the error of
 * work_yield; depth_map_finish is needed either way.
 */
int depth_map_init(struct depth_map *map, const struct view *view, enum isa isa, struct budget *budget,
                   struct work *work);
void depth_map_finish(struct depth_map *map);

static inline struct depth_cell *depth_map_cell(const struct depth_map *map, int column, int row)
{
    return &map->cells[(size_t)row * map->cell_columns + column];
}
