/*
 * A larger cell is solid if any of its voxels is, and a face on a chunk's border is hidden only by the
 * neighbour's own voxels. So no hole opens between two chunks, whatever the size of their cells.
 */
#include "body/voxel_grid.h"

#include <errno.h>
#include <string.h>

enum { BRICKS_PER_YIELD = 32 };

struct sampler {
    struct voxel_grid *grid;
    int level; /* a cell is 2 to the power of this voxels wide */
    struct work *work;
    unsigned bricks;
};

static void fill_cells(const struct sampler *sampler, const int corner[3], int size,
                       const uint32_t looks[VOXEL_SIDES])
{
    for (int z = corner[2]; z < corner[2] + size; z++)
        for (int y = corner[1]; y < corner[1] + size; y++) {
            sampler->grid->solid.rows[z][y] |= UINT32_MAX >> (CHUNK_SIDE - size) << corner[0];
            for (int side = 0; side < (sampler->level ? VOXEL_SIDES : 1); side++) {
                uint32_t *row = &sampler->grid->looks[side][cell_index((int[3]){corner[0], y, z})];
                for (int x = 0; x < size; x++)
                    row[x] = looks[side];
            }
        }
}

static void sample_brick(const struct sampler *sampler, struct voxel_cube brick, const int corner[3])
{
    uint32_t voxels[BRICK_VOXELS], looks[VOXEL_SIDES];
    voxel_unpack(brick, voxels);
    const int level = sampler->level, cells = BRICK_SIDE >> level;
    for (int y = 0; y < cells; y++)
        for (int z = 0; z < cells; z++)
            for (int x = 0; x < cells; x++) {
                const int at[3] = {corner[0] + x, corner[1] + y, corner[2] + z};
                if (level) {
                    voxel_looks(voxels, (int[3]){x << level, y << level, z << level}, 1 << level, looks);
                    if (looks[0])
                        fill_cells(sampler, at, 1, looks);
                } else if (voxels[brick_index(x, y, z)]) {
                    cell_flip(&sampler->grid->solid, at);
                    sampler->grid->looks[0][cell_index(at)] = voxels[brick_index(x, y, z)];
                }
            }
}

// NOLINTNEXTLINE(misc-no-recursion): the tree's height is fixed
static int sample(struct sampler *sampler, struct voxel_cube cube, int height, const int corner[3])
{
    const int size = voxel_side(height) >> sampler->level;
    if (voxel_is_empty(cube))
        return 0;
    if (!cube.node || size == 1) {
        struct voxel_summary room;
        fill_cells(sampler, corner, size, voxel_summary(cube, height, &room)->looks);
        return 0;
    }
    if (height == 0) {
        sample_brick(sampler, cube, corner);
        return ++sampler->bricks % BRICKS_PER_YIELD ? 0 : work_yield(sampler->work);
    }
    int error = 0;
    for (int i = 0; i < 8 && !error; i++) {
        int at[3];
        voxel_child_corner(corner, size / 2, i, at);
        error = sample(sampler, cube.node->children[i], height - 1, at);
    }
    return error;
}

static void find_faces(struct voxel_grid *grid)
{
    uint32_t(*solid)[CHUNK_SIDE] = grid->solid.rows;
    for (int z = 0; z < CHUNK_SIDE; z++)
        for (int y = 0; y < CHUNK_SIDE; y++) {
            const uint32_t beyond[VOXEL_SIDES] = {
                solid[z][y] << 1,        solid[z][y] >> 1,
                y ? solid[z][y - 1] : 0, y + 1 < CHUNK_SIDE ? solid[z][y + 1] : 0,
                z ? solid[z - 1][y] : 0, z + 1 < CHUNK_SIDE ? solid[z + 1][y] : 0};
            for (int side = 0; side < VOXEL_SIDES; side++)
                grid->faces[side].rows[z][y] = solid[z][y] & ~beyond[side];
        }
}

static void border_cell(int side, int u, int v, int at[3])
{
    at[side / 2] = side % 2 * (CHUNK_SIDE - 1);
    at[(side / 2 + 1) % 3] = u;
    at[(side / 2 + 2) % 3] = v;
}

static bool skin_covers(uint64_t skin, int u, int v, int level)
{
    const uint64_t row = ((UINT64_C(1) << (1 << level)) - 1) << (u << level);
    for (int i = v << level; i < (v + 1) << level; i++)
        if ((skin >> BRICK_SIDE * i & row) != row)
            return false;
    return true;
}

/* Drops the faces on one side that a part of the neighbour there covers.
 * NOLINTNEXTLINE(misc-no-recursion): the tree's height is fixed */
static void hide(const struct sampler *sampler, int side, struct voxel_cube cube, int height, int u, int v)
{
    const uint64_t skin = voxel_skin(cube, side ^ 1);
    const int size = voxel_side(height) >> sampler->level, axis = side / 2;
    if (!skin || (size == 1 && skin != UINT64_MAX))
        return;
    if (skin != UINT64_MAX && height > 0) {
        for (int i = 0; i < 4; i++) {
            const int index = (1 - side % 2) << axis | i % 2 << (axis + 1) % 3 | i / 2 << (axis + 2) % 3;
            hide(sampler, side, voxel_child(cube, index), height - 1, u + i % 2 * size / 2,
                 v + i / 2 * size / 2);
        }
        return;
    }
    for (int j = 0; j < size; j++)
        for (int i = 0; i < size; i++) {
            int at[3];
            border_cell(side, u + i, v + j, at);
            if (cell_is_in(&sampler->grid->solid, at) &&
                (skin == UINT64_MAX || skin_covers(skin, i, j, sampler->level)))
                cell_flip(&sampler->grid->faces[side], at);
        }
}

/* The look of a face that shows and shares an edge with this hidden one on the border, or 0. */
static uint32_t skirt_look(const struct voxel_grid *grid, int side, const int at[3])
{
    for (int other = 0; other < VOXEL_SIDES; other++) {
        if (other / 2 == side / 2)
            continue;
        if (cell_is_in(&grid->faces[other], at))
            return grid->looks[other][cell_index(at)] | (uint32_t)(other + 1) << LOOK_FACING_SHIFT;
        int next[3] = {at[0], at[1], at[2]};
        next[other / 2] += other % 2 ? 1 : -1;
        if (next[other / 2] >= 0 && next[other / 2] < CHUNK_SIDE && cell_is_in(&grid->faces[side], next))
            return grid->looks[side][cell_index(next)];
    }
    return 0;
}

/*
 * Larger cells don't share their corners with the neighbour's, so a sample can slip between the two. It then
 * meets a skirt: a buried face that looks like the surface above it.
 */
static void add_skirts(struct voxel_grid *grid)
{
    uint32_t skirts[VOXEL_SIDES][CHUNK_SIDE] = {0};
    int at[3];
    for (int side = 0; side < VOXEL_SIDES; side++)
        for (int i = 0; i < CHUNK_SIDE * CHUNK_SIDE; i++) {
            border_cell(side, i % CHUNK_SIDE, i / CHUNK_SIDE, at);
            const bool hidden = cell_is_in(&grid->solid, at) && !cell_is_in(&grid->faces[side], at);
            const uint32_t look = hidden ? skirt_look(grid, side, at) : 0;
            if (look) {
                grid->looks[side][cell_index(at)] = look;
                skirts[side][i / CHUNK_SIDE] |= 1U << i % CHUNK_SIDE;
            }
        }
    for (int side = 0; side < VOXEL_SIDES; side++)
        for (int v = 0; v < CHUNK_SIDE; v++)
            for (uint32_t row = skirts[side][v]; row; row &= row - 1) {
                border_cell(side, __builtin_ctz(row), v, at);
                cell_flip(&grid->faces[side], at);
            }
}

int voxel_grid_create(const struct voxel_chunk *chunk, struct budget *budget, struct work *work,
                      struct voxel_grid **grid)
{
    const int level = chunk->height - CHUNK_HEIGHT;
    const size_t planes = level ? VOXEL_SIDES : 1;
    struct voxel_grid *made = *grid =
        budget_alloc(budget, sizeof *made + planes * sizeof(uint32_t[CHUNK_CELLS]));
    if (!made)
        return -ENOMEM;
    memset(&made->solid, 0, sizeof made->solid);
    for (size_t side = 0; side < VOXEL_SIDES; side++)
        made->looks[side] = (uint32_t *)(made + 1) + side % planes * CHUNK_CELLS;
    struct sampler sampler = {made, level, work};
    const int error = sample(&sampler, chunk->cube, chunk->height, (int[3]){0});
    if (error)
        return error;
    find_faces(made);

    /* Cells are cut back to the box around the voxels, which may part them from the neighbour. */
    for (int side = 0; side < VOXEL_SIDES; side++)
        if (voxel_skin(chunk->cube, side))
            hide(&sampler, side, chunk->around[side], chunk->height, 0, 0);
    if (level)
        add_skirts(made);
    return 0;
}
