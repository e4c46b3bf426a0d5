/*
 * An octree of voxels, whose leaves are bricks of 8x8x8. A cube of one colour needs no node. Nodes never
 * change and don't know where they are, so versions of a volume share them, and so do places in one volume.
 * Any thread may use them. Coordinates here have VOXEL_BIAS added, and are never negative.
 */
#pragma once

#include "base/budget.h"
#include "base/stamp.h"

enum {
    BRICK_SIDE = 8,
    BRICK_VOXELS = BRICK_SIDE * BRICK_SIDE * BRICK_SIDE,
    VOXEL_ROOT_HEIGHT = 13, /* a brick's is 0 */
    VOXEL_BIAS = BRICK_SIDE << (VOXEL_ROOT_HEIGHT - 1),
    VOXEL_SOLID = 1 << 24, /* a colour is this and 0xRRGGBB, or else 0 for no voxel */
    VOXEL_RUN_SHIFT = 25,  /* above its colour, a run has its length less one */
    VOXEL_SIDES = 6,       /* each is twice its axis, plus one at the high end */
};

struct voxel_cube {
    struct voxel_node *node; /* NULL if all of it has this colour */
    uint32_t color;
};

struct voxel_summary {
    uint64_t count, hash;
    /*
     * Which voxels of the outermost layer are solid: 0 for none and all ones for all. Between those a brick
     * has a bit for each, along the next axis and then the one after, and a fork has a hash.
     */
    uint64_t skins[VOXEL_SIDES];
    uint32_t looks[VOXEL_SIDES]; /* the colour that prevails, seen from each side */
    uint32_t only_color;         /* or 0 if there are several */
    int low[3], high[3];         /* around the solid voxels, from the cube's corner; `high` is past them */
};

struct voxel_node {
    atomic_size_t refs;
    struct stamp stamp;
    struct voxel_summary summary;
    uint32_t weight;    /* its nodes, as if none were shared, up to a bound */
    uint32_t run_count; /* 0 in a fork */
    /* Bit k of the index is set for the high half of axis k. A brick has its runs here instead. */
    struct voxel_cube children[];
};

static inline const uint32_t *voxel_runs(const struct voxel_node *brick)
{
    return (const void *)brick->children;
}

static inline int voxel_side(int height)
{
    return BRICK_SIDE << height;
}

/* Along x, then z, then y, as the ground lies in layers. */
static inline int brick_index(int x, int y, int z)
{
    return x + BRICK_SIDE * (z + BRICK_SIDE * y);
}

static inline struct voxel_cube voxel_child(struct voxel_cube cube, int index)
{
    return cube.node ? cube.node->children[index] : cube;
}

static inline void voxel_child_corner(const int corner[3], int half, int index, int result[3])
{
    for (int k = 0; k < 3; k++)
        result[k] = corner[k] + (index >> k & 1) * half;
}

static inline bool voxel_is_empty(struct voxel_cube cube)
{
    return !cube.node && !cube.color;
}

static inline uint64_t voxel_skin(struct voxel_cube cube, int side)
{
    return cube.node ? cube.node->summary.skins[side] : cube.color ? UINT64_MAX : 0;
}

static inline uint64_t voxel_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
    return (hash ^ hash >> 29) + 1;
}

struct voxel_cube voxel_ref(struct voxel_cube cube);
void voxel_unref(struct voxel_cube cube);

void voxel_unpack(struct voxel_cube brick, uint32_t voxels[BRICK_VOXELS]);
/* These make a cube that is like `old`, or give another reference to that if it is the same. 0 or -ENOMEM. */
int voxel_pack(const uint32_t voxels[BRICK_VOXELS], struct voxel_cube old, struct budget *budget,
               struct voxel_cube *brick);
int voxel_join(const struct voxel_cube children[8], int height, struct voxel_cube old, struct budget *budget,
               struct voxel_cube *fork);

/* The result lasts as long as the cube and `room`. */
const struct voxel_summary *voxel_summary(struct voxel_cube cube, int height, struct voxel_summary *room);
/* The `looks` of a smaller cube within a brick. They are 0 if it is empty. */
void voxel_looks(const uint32_t voxels[BRICK_VOXELS], const int corner[3], int size,
                 uint32_t looks[VOXEL_SIDES]);

/* Finds the solid voxel that is nearest to a point. False if there is none. */
bool voxel_nearest(struct voxel_cube root, const double point[3], int voxel[3]);
