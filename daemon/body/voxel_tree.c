#include "body/voxel_tree.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/util.h"

enum { LONGEST_RUN = 1 << (32 - VOXEL_RUN_SHIFT), MOST_WEIGHT = 1 << 24 };

static const int brick_strides[3] = {1, BRICK_VOXELS / BRICK_SIDE, BRICK_SIDE};

struct voxel_cube voxel_ref(struct voxel_cube cube)
{
    if (cube.node)
        atomic_fetch_add_explicit(&cube.node->refs, 1, memory_order_relaxed);
    return cube;
}

// NOLINTNEXTLINE(misc-no-recursion): the tree's height is fixed
void voxel_unref(struct voxel_cube cube)
{
    if (!cube.node || atomic_fetch_sub_explicit(&cube.node->refs, 1, memory_order_acq_rel) > 1)
        return;
    for (int i = 0; i < 8 && !cube.node->run_count; i++)
        voxel_unref(cube.node->children[i]);
    budget_free(cube.node);
}

void voxel_unpack(struct voxel_cube brick, uint32_t voxels[BRICK_VOXELS])
{
    for (int i = 0; !brick.node && i < BRICK_VOXELS; i++)
        voxels[i] = brick.color;
    for (uint32_t i = 0; brick.node && i < brick.node->run_count; i++) {
        const uint32_t run = voxel_runs(brick.node)[i];
        for (uint32_t k = 0; k <= run >> VOXEL_RUN_SHIFT; k++)
            *voxels++ = run % (1U << VOXEL_RUN_SHIFT);
    }
}

/* Boyer and Moore's vote: the colour of the majority if there is one, and else one of them. */
struct vote {
    uint32_t color;
    int lead;
};

static void cast(struct vote *vote, uint32_t color)
{
    if (!color)
        return;
    if (!vote->lead)
        vote->color = color;
    vote->lead += vote->color == color ? 1 : -1;
}

void voxel_looks(const uint32_t voxels[BRICK_VOXELS], const int corner[3], int size,
                 uint32_t looks[VOXEL_SIDES])
{
    for (int side = 0; side < VOXEL_SIDES; side++) {
        const int axis = side / 2, inward = side % 2 ? -brick_strides[axis] : brick_strides[axis];
        const int first = brick_index(corner[0], corner[1], corner[2]) - side % 2 * (size - 1) * inward;
        struct vote vote = {0};
        for (int v = 0; v < size; v++)
            for (int u = 0; u < size; u++) {
                int at = first + u * brick_strides[(axis + 1) % 3] + v * brick_strides[(axis + 2) % 3];
                for (int depth = 1; depth < size && !voxels[at]; depth++)
                    at += inward;
                cast(&vote, voxels[at]);
            }
        looks[side] = vote.color;
    }
}

static void summarize_brick(struct voxel_node *node, const uint32_t voxels[BRICK_VOXELS])
{
    struct voxel_summary *summary = &node->summary;
    uint64_t layers[3][BRICK_SIDE] = {0};
    uint32_t any = 0, all = UINT32_MAX;
    for (int i = 0; i < BRICK_VOXELS; i++) {
        if (!voxels[i])
            continue;
        const int x = i % BRICK_SIDE, z = i / BRICK_SIDE % BRICK_SIDE, y = i / BRICK_SIDE / BRICK_SIDE;
        layers[0][x] |= UINT64_C(1) << (y + BRICK_SIDE * z);
        layers[1][y] |= UINT64_C(1) << (z + BRICK_SIDE * x);
        layers[2][z] |= UINT64_C(1) << (x + BRICK_SIDE * y);
        any |= voxels[i];
        all &= voxels[i];
        summary->count++;
    }
    summary->only_color = any == all ? any : 0;
    for (int side = 0; side < VOXEL_SIDES; side++)
        summary->skins[side] = layers[side / 2][side % 2 ? BRICK_SIDE - 1 : 0];
    for (int k = 0; k < 3; k++)
        for (int i = 0; i < BRICK_SIDE; i++) {
            summary->low[k] += !layers[k][i] && summary->low[k] == i;
            summary->high[k] = layers[k][i] ? i + 1 : summary->high[k];
        }
    for (uint32_t i = 0; i < node->run_count; i++)
        summary->hash = voxel_mix(summary->hash, voxel_runs(node)[i]);
    voxel_looks(voxels, (int[3]){0}, BRICK_SIDE, summary->looks);
}

static struct voxel_node *node_create(struct budget *budget, const void *contents, size_t size)
{
    struct voxel_node *node = budget_zalloc(budget, 1, sizeof *node + size);
    if (!node)
        return NULL;
    memcpy(node->children, contents, size);
    atomic_init(&node->refs, 1);
    node->weight = 1;
    return node;
}

int voxel_pack(const uint32_t voxels[BRICK_VOXELS], struct voxel_cube old, struct budget *budget,
               struct voxel_cube *brick)
{
    *brick = (struct voxel_cube){.color = voxels[0]};
    if (memcmp(voxels, voxels + 1, (BRICK_VOXELS - 1) * sizeof *voxels) == 0)
        return 0;
    uint32_t runs[BRICK_VOXELS], count = 0;
    for (uint32_t start = 0, end = 1; start < BRICK_VOXELS; start = end++) {
        while (end < BRICK_VOXELS && end - start < LONGEST_RUN && voxels[end] == voxels[start])
            end++;
        runs[count++] = voxels[start] | (end - start - 1) << VOXEL_RUN_SHIFT;
    }
    if (old.node && old.node->run_count == count &&
        memcmp(voxel_runs(old.node), runs, count * sizeof *runs) == 0) {
        *brick = voxel_ref(old);
        return 0;
    }
    *brick = (struct voxel_cube){node_create(budget, runs, count * sizeof *runs)};
    if (!brick->node)
        return -ENOMEM;
    brick->node->run_count = count;
    summarize_brick(brick->node, voxels);
    return 0;
}

const struct voxel_summary *voxel_summary(struct voxel_cube cube, int height, struct voxel_summary *room)
{
    if (cube.node)
        return &cube.node->summary;
    const int size = cube.color ? voxel_side(height) : 0;
    *room = (struct voxel_summary){.count = (uint64_t)size * size * size,
                                   .hash = cube.color,
                                   .only_color = cube.color,
                                   .high = {size, size, size}};
    for (int side = 0; side < VOXEL_SIDES; side++) {
        room->skins[side] = voxel_skin(cube, side);
        room->looks[side] = cube.color;
    }
    return room;
}

static void summarize_side(struct voxel_summary *whole, const struct voxel_summary *const parts[8], int side)
{
    const int bit = 1 << side / 2;
    uint64_t any = 0, all = UINT64_MAX, hash = 0;
    struct vote vote = {0};
    for (int i = 0; i < 8; i++) {
        if ((i & bit) != side % 2 * bit)
            continue;
        any |= parts[i]->skins[side];
        all &= parts[i]->skins[side];
        hash = voxel_mix(hash, parts[i]->skins[side]);
        cast(&vote, parts[parts[i]->count ? i : i ^ bit]->looks[side]);
    }
    whole->skins[side] = !any || all == UINT64_MAX ? any : hash;
    whole->looks[side] = vote.color;
}

static void summarize_fork(struct voxel_node *node, int height)
{
    struct voxel_summary *whole = &node->summary, rooms[8];
    const struct voxel_summary *parts[8];
    for (int i = 0; i < 8; i++) {
        const struct voxel_summary *part = parts[i] = voxel_summary(node->children[i], height - 1, &rooms[i]);
        whole->hash = voxel_mix(whole->hash, part->hash);
        if (!part->count)
            continue;
        for (int k = 0; k < 3; k++) {
            const int offset = (i >> k & 1) * voxel_side(height - 1);
            whole->low[k] = min_int(whole->count ? whole->low[k] : INT32_MAX, part->low[k] + offset);
            whole->high[k] = max_int(whole->high[k], part->high[k] + offset);
        }
        whole->only_color = !whole->count || whole->only_color == part->only_color ? part->only_color : 0;
        whole->count += part->count;
        if (node->children[i].node)
            node->weight = min_int((int)(node->weight + node->children[i].node->weight), MOST_WEIGHT);
    }
    for (int side = 0; side < VOXEL_SIDES; side++)
        summarize_side(whole, parts, side);
}

static bool same_cube(struct voxel_cube a, struct voxel_cube b)
{
    return a.node == b.node && a.color == b.color;
}

int voxel_join(const struct voxel_cube children[8], int height, struct voxel_cube old, struct budget *budget,
               struct voxel_cube *fork)
{
    bool uniform = !children[0].node, unchanged = true;
    for (int i = 0; i < 8; i++) {
        uniform = uniform && same_cube(children[i], children[0]);
        unchanged = unchanged && same_cube(children[i], voxel_child(old, i));
    }
    if (uniform || unchanged) {
        *fork = uniform ? children[0] : voxel_ref(old);
        return 0;
    }
    *fork = (struct voxel_cube){node_create(budget, children, 8 * sizeof *children)};
    if (!fork->node)
        return -ENOMEM;
    for (int i = 0; i < 8; i++)
        voxel_ref(children[i]);
    summarize_fork(fork->node, height);
    return 0;
}

struct search {
    const double *point;
    double least; /* squared distance */
    int *voxel;
};

/* The squared distance to the middle of the nearest voxel in a box, which it gives too. */
static double reach(const double point[3], const int corner[3], const struct voxel_summary *box, int voxel[3])
{
    double sum = 0;
    for (int k = 0; k < 3; k++) {
        voxel[k] = (int)fmin(fmax(point[k], corner[k] + box->low[k]), corner[k] + box->high[k] - 1);
        sum += (voxel[k] + 0.5 - point[k]) * (voxel[k] + 0.5 - point[k]);
    }
    return sum;
}

/* A single voxel has a height of -1.  NOLINTNEXTLINE(misc-no-recursion): the tree's height is fixed */
static void search_cube(struct search *search, struct voxel_cube cube, int height, const int corner[3])
{
    if (voxel_is_empty(cube))
        return;
    struct voxel_summary room = {.high = {1, 1, 1}};
    int at[3];
    const double distance =
        reach(search->point, corner, height < 0 ? &room : voxel_summary(cube, height, &room), at);
    if (!(distance < search->least))
        return;
    if (!cube.node) {
        search->least = distance;
        memcpy(search->voxel, at, sizeof at);
    } else if (height == 0) {
        uint32_t voxels[BRICK_VOXELS];
        voxel_unpack(cube, voxels);
        for (int i = 0; i < BRICK_VOXELS; i++) {
            for (int k = 0; k < 3; k++)
                at[k] = corner[k] + i / brick_strides[k] % BRICK_SIDE;
            search_cube(search, (struct voxel_cube){.color = voxels[i]}, -1, at);
        }
    } else {
        const int half = voxel_side(height - 1);
        int first = 0;
        for (int k = 0; k < 3; k++)
            first |= (at[k] >= corner[k] + half) << k;
        for (int i = 0; i < 8; i++) {
            voxel_child_corner(corner, half, i ^ first, at);
            search_cube(search, cube.node->children[i ^ first], height - 1, at);
        }
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): the search writes it
bool voxel_nearest(struct voxel_cube root, const double point[3], int voxel[3])
{
    struct search search = {point, INFINITY, voxel};
    search_cube(&search, root, VOXEL_ROOT_HEIGHT, (int[3]){0});
    return search.least < INFINITY;
}
