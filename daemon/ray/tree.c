#include "ray/tree.h"

#include <errno.h>

#include "base/shelf.h"
#include "mesh/slices.h"
#include "protocol/limits.h"
#include "ray/pairs.h"

#define COORDINATE_BITS 30
#define PATCH_CLUSTERS (SLICE_LENGTH / CLUSTER_TRIANGLES)
#define LEAVES_PER_STEP 512

_Static_assert(LIMIT_MESH_TRIANGLES <= HIERARCHY_ITEMS, "a hierarchy must hold any mesh");

/* A mesh's place for its tree, which is given up when memory is short. */
struct plot {
    struct annex annex;
    struct shelved shelved;
    _Atomic(struct tree *) tree;
};

/* The pairs of one slice of the triangles. */
struct patch {
    uint32_t count, first_item;
    float reach;
};

/* Shared by the threads of one build; each writes only its own slice of an array. */
struct planting {
    const struct mesh *mesh;
    struct tree *tree;
    struct patch *patches;
    struct pair *pairs; /* with room for each triangle to be alone */
    struct item *items; /* named by the apexes of a pair */
    uint32_t item_count;
    struct hierarchy hierarchy;
};

static void tree_destroy(struct tree *tree)
{
    if (!tree)
        return;
    budget_free(tree->forks);
    budget_free(tree->leaves);
    budget_free(tree);
}

static int pair_slice(void *data, int slice, int slot, struct work *work)
{
    struct planting *job = data;
    struct patch patch = {0};
    size_t first = (size_t)slice * PATCH_CLUSTERS;
    for (size_t i = first; i < first + PATCH_CLUSTERS && i < job->mesh->cluster_count; i++)
        patch.count += pairs_find(job->mesh, i, &job->pairs[slice_start(slice) + patch.count], &patch.reach);
    job->patches[slice] = patch;
    return 0;
}

static inline void read_corner(const struct planting *job, uint32_t apex, int steps, float corner[3])
{
    const struct cluster *cluster = apex_cluster(job->mesh, apex);
    int vertex = cluster_corners(cluster, apex_corner(apex, steps))[apex_triangle(apex)];
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++)
        corner[k] = (float)(cluster_stream(cluster, STREAM_POSITION + k)[vertex] * job->tree->scale);
}

/* The first triangle, and then the tip of the second. */
static void read_pair(const struct planting *job, struct pair pair, float corners[4][3])
{
    for (int steps = 0; steps < 3; steps++)
        read_corner(job, pair.first, steps, corners[steps]);
    read_corner(job, pair.second, pair.second == pair.first ? 2 : 0, corners[3]);
}

static int box_slice(void *data, int slice, int slot, struct work *work)
{
    struct planting *job = data;
    const struct patch *patch = &job->patches[slice];
    for (uint32_t i = 0; i < patch->count; i++) {
        struct pair pair = job->pairs[slice_start(slice) + i];
        float corners[4][3];
        read_pair(job, pair, corners);
        struct item *item = &job->items[patch->first_item + i];
        item->name = pair.first;
        item->second_name = pair.second;
        for (int k = 0; k < 3; k++) {
            float low = corners[0][k], high = low;
#pragma GCC unroll 3
            for (int j = 1; j < 4; j++) {
                low = corners[j][k] < low ? corners[j][k] : low;
                high = corners[j][k] > high ? corners[j][k] : high;
            }
            item->low[k] = low;
            item->high[k] = high;
        }
    }
    return 0;
}

static int make_items(struct planting *job, struct budget *budget, struct work *work)
{
    size_t room = job->mesh->cluster_count * CLUSTER_TRIANGLES;
    int slices = slice_count(room);
    job->patches = budget_alloc_array(budget, slices, sizeof *job->patches);
    job->pairs = budget_alloc_array(budget, room, sizeof *job->pairs);
    int error = job->patches && job->pairs ? work_parallel(work, slices, pair_slice, job) : -ENOMEM;
    float reach = 0;
    for (int i = 0; i < slices && !error; i++) {
        job->patches[i].first_item = job->item_count;
        job->item_count += job->patches[i].count;
        reach = fmaxf(reach, job->patches[i].reach);
    }
    job->tree->scale = reach > 0 ? ldexp(1, COORDINATE_BITS - ilogbf(reach)) : 1;
    if (job->item_count) {
        job->items = budget_alloc_array(budget, job->item_count, sizeof *job->items);
        error = job->items ? work_parallel(work, slices, box_slice, job) : -ENOMEM;
    }
    budget_free(job->patches);
    budget_free(job->pairs);
    return error;
}

static int fill_leaves(void *data, int step, int slot, struct work *work)
{
    struct planting *job = data;
    const uint32_t *starts = job->hierarchy.starts;
    int end = min_int((step + 1) * LEAVES_PER_STEP, (int)job->hierarchy.leaf_count);
    for (int i = step * LEAVES_PER_STEP; i < end; i++) {
        struct leaf *leaf = &job->tree->leaves[i];
        *leaf = (struct leaf){0};
        for (uint32_t j = 0; j < starts[i + 1] - starts[i]; j++) {
            const struct item *item = &job->items[starts[i] + j];
            float corners[4][3];
            read_pair(job, (struct pair){item->name, item->second_name}, corners);
            for (int k = 0; k < 3; k++) {
                leaf->tips[k][j] = corners[0][k];
                leaf->rims[k][j] = corners[1][k];
                leaf->rims[k][j + LEAF_PAIRS] = corners[2][k];
                leaf->tips[k][j + LEAF_PAIRS] = corners[3][k];
            }
            leaf->apexes[j] = item->name;
            leaf->apexes[j + LEAF_PAIRS] = item->second_name;
        }
    }
    return 0;
}

static int grow(struct planting *job, struct budget *budget, struct work *work)
{
    struct tree *tree = job->tree;
    struct hierarchy *hierarchy = &job->hierarchy;
    int error =
        hierarchy_build(job->items, job->item_count, LEAF_PAIRS, job->mesh->budget, budget, work, hierarchy);
    if (error)
        return error;
    tree->forks = hierarchy->forks;
    for (int k = 0; k < 3; k++) {
        tree->centre[k] = ((double)hierarchy->high[k] + hierarchy->low[k]) / 2;
        tree->half[k] = ((double)hierarchy->high[k] - hierarchy->low[k]) / 2;
        tree->radius = fmax(tree->radius, tree->half[k]);
    }
    tree->leaves = budget_alloc_array(job->mesh->budget, hierarchy->leaf_count, sizeof *tree->leaves);
    int steps = (int)(hierarchy->leaf_count + LEAVES_PER_STEP - 1) / LEAVES_PER_STEP;
    error = tree->leaves ? work_parallel(work, steps, fill_leaves, job) : -ENOMEM;
    budget_free(hierarchy->starts);
    return error;
}

static int plant(struct plot *plot, const struct mesh *mesh, struct budget *budget, struct work *work)
{
    struct planting job = {mesh, budget_zalloc(mesh->budget, 1, sizeof *job.tree)};
    int error = job.tree ? work_yield(work) : -ENOMEM;
    if (!error)
        error = make_items(&job, budget, work);
    if (!error && job.item_count)
        error = grow(&job, budget, work);
    budget_free(job.items);
    /* Another picture may have needed it at the same time. */
    struct tree *none = NULL;
    if (error || !atomic_compare_exchange_strong(&plot->tree, &none, job.tree))
        tree_destroy(job.tree);
    return error;
}

static void give_up(struct shelved *shelved, bool lent)
{
    struct plot *plot = container_of(shelved, struct plot, shelved);
    if (!lent)
        tree_destroy(atomic_exchange(&plot->tree, NULL));
}

static void plot_destroy(struct annex *annex)
{
    struct plot *plot = container_of(annex, struct plot, annex);
    shelf_remove(budget_shelf(plot->shelved.budget), &plot->shelved);
    tree_destroy(plot->tree);
    budget_free(plot);
}

int tree_obtain(const struct mesh *mesh, struct budget *budget, struct work *work, const struct tree **tree)
{
    struct annex *annex = mesh->annexes[ANNEX_TREE];
    if (!annex) {
        struct plot *made = budget_alloc(mesh->budget, sizeof *made);
        if (!made)
            return -ENOMEM;
        *made = (struct plot){{plot_destroy}, {.budget = mesh->budget, .give_up = give_up}};
        annex = mesh_attach(mesh, ANNEX_TREE, &made->annex);
    }
    struct plot *plot = container_of(annex, struct plot, annex);
    shelf_borrow(budget_shelf(mesh->budget), &plot->shelved);
    int error = plot->tree ? 0 : plant(plot, mesh, budget, work);
    *tree = plot->tree;
    return error;
}
