/* Draws only the depths of a view. */
#pragma once

#include <math.h>

#include "mesh/view.h"

#define DEPTH_CELL 8

/*
 * Bounds on the texels in a square. All are maxima, so that squares are joined by one vector operation.
 * CELL_INNER is like CELL_HIGH, but lets the halfway depth lie far behind the first surface. That is sound
 * for points on surfaces which are in the map, since none lies between the two nearest.
 */
enum { CELL_HIGH, CELL_MINUS_LOW, CELL_INNER, CELL_BOUNDS = 4 };

struct depth_cell {
    _Alignas(16) float bounds[CELL_BOUNDS];
};

#define DEPTH_CELL_EMPTY ((struct depth_cell){{-INFINITY, INFINITY, -INFINITY, -INFINITY}})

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
    bool complete; /* no opaque receiver was left out, so none lies behind a lone surface */
};

/*
 * The view must have one sample. Faces count from both sides. 0, -ENOMEM or the error of work_yield;
 * depth_map_finish is needed either way.
 */
int depth_map_init(struct depth_map *map, const struct view *view, bool complete, enum isa isa,
                   struct budget *budget, struct work *work);
void depth_map_finish(struct depth_map *map);

static inline struct depth_cell *depth_map_cell(const struct depth_map *map, int column, int row)
{
    return &map->cells[(size_t)row * map->cell_columns + column];
}
