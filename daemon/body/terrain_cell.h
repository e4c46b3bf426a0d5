/*
 * The triangles of a tile. A cell is a fan of four about its middle sample, and where the next tile is finer,
 * the triangle along it is halved, so that both have the same vertices there. At level 0 a cell has two.
 */
#pragma once

#include "base/util.h"
#include "body/terrain_field.h"

/* Counter-clockwise from above. A tile's `seams` has a bit for each side with a finer tile. */
enum { TERRAIN_WEST, TERRAIN_SOUTH, TERRAIN_EAST, TERRAIN_NORTH, TERRAIN_SIDES };
enum { TERRAIN_ALL_SEAMS = 15, TERRAIN_CELL_TRIANGLES = 8 };

struct terrain_point {
    int x, y;
};

struct terrain_triangle {
    struct terrain_point corners[3];
};

/* Twice the area, positive if the corners run counter-clockwise from above. */
static inline int terrain_area(struct terrain_point a, struct terrain_point b, struct terrain_point c)
{
    return (b.y - a.y) * (c.x - a.x) - (b.x - a.x) * (c.y - a.y);
}

/* Which of the tile's sides a cell lies along. */
static inline unsigned terrain_cell_sides(int column, int row)
{
    return (column == 0) << TERRAIN_WEST | (row == TERRAIN_CELLS - 1) << TERRAIN_SOUTH |
           (column == TERRAIN_CELLS - 1) << TERRAIN_EAST | (row == 0) << TERRAIN_NORTH;
}

static inline struct terrain_point terrain_clamp(const struct terrain_field *field, int x, int y)
{
    return (struct terrain_point){min_int(x, field->source.columns - 1), min_int(y, field->source.rows - 1)};
}

/* Gives their number. Corners beyond the grid move to its edge, and triangles that collapse are left out. */
static inline int terrain_cell(const struct terrain_field *field, struct terrain_tile tile, int column,
                               int row, unsigned seams,
                               struct terrain_triangle triangles[TERRAIN_CELL_TRIANGLES])
{
    int step = 1 << tile.level, count = 0;
    int x = (tile.column * TERRAIN_CELLS + column) * step, y = (tile.row * TERRAIN_CELLS + row) * step;
    struct terrain_point far = terrain_clamp(field, x + step, y + step);
    if (far.x <= x || far.y <= y)
        return 0;
    const struct terrain_point ring[] = {{x, y}, {x, far.y}, far, {far.x, y}, {x, y}};
    if (tile.level == 0) {
        int turn = (x + y) & 1; /* so that the diagonals are those of level 1 */
        triangles[0] = (struct terrain_triangle){{ring[turn], ring[turn + 1], ring[turn + 2]}};
        triangles[1] = (struct terrain_triangle){{ring[turn], ring[turn + 2], ring[turn + 3]}};
        return 2;
    }
    const struct terrain_point middle = terrain_clamp(field, x + step / 2, y + step / 2);
    const struct terrain_point halves[] = {
        {x, middle.y}, {middle.x, far.y}, {far.x, middle.y}, {middle.x, y}};
    seams &= terrain_cell_sides(column, row);
    for (int side = 0; side < TERRAIN_SIDES; side++) {
        struct terrain_point end = ring[side + 1], half = seams >> side & 1 ? halves[side] : end;
        if (terrain_area(ring[side], half, middle) > 0)
            triangles[count++] = (struct terrain_triangle){{ring[side], half, middle}};
        if (terrain_area(half, end, middle) > 0)
            triangles[count++] = (struct terrain_triangle){{half, end, middle}};
    }
    return count;
}
