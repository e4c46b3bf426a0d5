/* The cells of one chunk of a volume, and which of their faces show. */
#pragma once

#include "base/pool.h"
#include "body/voxel_tree.h"

enum {
    CHUNK_HEIGHT = 2, /* of a chunk whose cells are voxels; in a higher one they are larger cubes */
    CHUNK_SIDE = BRICK_SIDE << CHUNK_HEIGHT,
    CHUNK_CELLS = CHUNK_SIDE * CHUNK_SIDE * CHUNK_SIDE,
    /* Above its colour, a look may have one more than the side that it is to be lit as. */
    LOOK_FACING_SHIFT = 25,
};

/* All that a chunk's mesh depends on. The cubes are lent. */
struct voxel_chunk {
    struct voxel_cube cube, around[VOXEL_SIDES];
    int height, corner[3];
    float lap; /* how far its faces reach past its border, in their own planes */
};

/* A bit for each x, in a word for each z and y. */
struct cell_set {
    uint32_t rows[CHUNK_SIDE][CHUNK_SIDE];
};

struct voxel_grid {
    struct cell_set solid, faces[VOXEL_SIDES];
    uint32_t *looks[VOXEL_SIDES]; /* by cell_index, and only of solid cells */
};

static inline int cell_index(const int at[3])
{
    return at[0] + CHUNK_SIDE * (at[1] + CHUNK_SIDE * at[2]);
}

static inline bool cell_is_in(const struct cell_set *set, const int at[3])
{
    return set->rows[at[2]][at[1]] >> at[0] & 1;
}

static inline void cell_flip(struct cell_set *set, const int at[3])
{
    set->rows[at[2]][at[1]] ^= 1U << at[0];
}

/* 0, -ENOMEM or the error of work_yield. In any case the caller frees the grid with budget_free. */
int voxel_grid_create(const struct voxel_chunk *chunk, struct budget *budget, struct work *work,
                      struct voxel_grid **grid);
