/*
 * Builds a cloud from the top down. A node's box fits its points and is halved along its longer sides, so
 * empty space costs no levels, and a far outlier takes no detail from the rest. Floats can be halved
 * about 250 times, which bounds the depth.
 */
#include "mesh/cloud.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "mesh/cloud_points.h"
#include "mesh/slices.h"

#define PARALLEL_LEAST 32768

/* Of so many points from all over the cloud, so many at each end of each axis may be outliers. */
#define POLLED 4096
#define POLLED_OUTLIERS 8
/* Discs stop growing at twice the size that all but this share of the points need, so strays stay small. */
#define STRAY_SHARE 0.05
#define CHANCE_RATIO 1.4F
#define OCTAVES 320

typedef float place __attribute__((vector_size(16)));
typedef int32_t place_mask __attribute__((vector_size(16)));

struct record {
    float at[3];
    uint32_t vertex;
};

struct extent {
    place low, high;
};

/* Shared by the threads of one build; each writes only its own nodes and records. */
struct source {
    const struct mesh_arrays *arrays;
    int color_width;
    struct budget *budget;
    struct record *records;
};

/* A node whose children are being built. */
struct family {
    const struct source *source;
    struct cloud_node *node;
    struct record *starts[CLOUD_CHILDREN + 1];
};

static const struct extent nowhere = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};

static inline void extent_add(struct extent *extent, const struct record *record)
{
    place at;
    memcpy(&at, record, sizeof at);
    at = (place)((place_mask)at & (place_mask){-1, -1, -1, 0});
    const place_mask lower = at<extent->low, higher = at> extent->high;
    extent->low = (place)((lower & (place_mask)at) | (~lower & (place_mask)extent->low));
    extent->high = (place)((higher & (place_mask)at) | (~higher & (place_mask)extent->high));
}

static int fit_box(struct cloud_node *node, const struct record *records, size_t count, struct work *work)
{
    struct extent extent = nowhere;
    int error = 0;
    for (int slice = 0; slice < slice_count(count) && !error; slice++) {
        for (size_t i = slice_start(slice), end = slice_end(slice, count); i < end; i++)
            extent_add(&extent, &records[i]);
        error = cluster_yield(work, slice);
    }
    for (int k = 0; k < 3; k++) {
        node->low[k] = extent.low[k];
        node->size[k] = extent.high[k] - extent.low[k];
    }
    return error;
}

/* Moves the records up to the middle to the front, without a branch, and says where the others start. */
static int part(struct record *records, size_t count, int axis, double middle, struct record **second,
                struct work *work)
{
    struct record *to = records;
    int error = 0;
    for (int slice = 0; slice < slice_count(count) && !error; slice++) {
        for (size_t i = slice_start(slice), end = slice_end(slice, count); i < end; i++) {
            const bool first = records[i].at[axis] <= middle;
            const struct record record = records[i];
            records[i] = *to;
            *to = record;
            to += first;
        }
        error = cluster_yield(work, slice);
    }
    *second = to;
    return error;
}

/* Leaves the starts of the octants that have points, and gives the node their number. */
static int divide(struct family *family, struct record *records, size_t count, struct work *work)
{
    struct cloud_node *node = family->node;
    struct record **starts = family->starts;
    starts[0] = records;
    starts[CLOUD_CHILDREN] = records + count;
    int error = 0;
    for (int axis = 0, step = CLOUD_CHILDREN; axis < 3; axis++, step /= 2)
        for (int i = 0; i < CLOUD_CHILDREN && !error; i += step) {
            const size_t length = starts[i + step] - starts[i];
            starts[i + step / 2] = starts[i];
            if (node->size[axis] > cloud_node_side(node) * 0.5)
                error = part(starts[i], length, axis, node->low[axis] + node->size[axis] * 0.5,
                             &starts[i + step / 2], work);
        }
    for (int i = 0; i < CLOUD_CHILDREN && !error; i++)
        if (starts[i + 1] > starts[node->child_count])
            starts[++node->child_count] = starts[i + 1];
    return error;
}

static void read_point(const struct source *source, size_t vertex, struct cloud_point *point)
{
    const struct mesh_arrays *arrays = source->arrays;
    for (int k = 0; k < 4; k++)
        point->color[k] = arrays->colors && k < source->color_width
                              ? 255 * arrays->colors[vertex * source->color_width + k]
                              : 255;
    for (int k = 0; k < 3; k++)
        point->normal[k] = arrays->normals ? arrays->normals[3 * vertex + k] : 0;
}

/* Leaves the node empty if its steps are too coarse for the points, as they are beside an outlier. */
static __attribute__((noinline)) int fill_leaf(const struct source *source, struct cloud_node *node,
                                               const struct record *records, int count)
{
    struct cloud_point points[CLOUD_LEAF_POINTS];
    const double side = cloud_node_side(node), per_side = side > 0 ? 1 / side : 0;
    for (int i = 0; i < count; i++) {
        read_point(source, records[i].vertex, &points[i]);
        for (int k = 0; k < 3; k++)
            points[i].at[k] = (float)(((double)records[i].at[k] - node->low[k]) * per_side);
    }
    int lost;
    count = cloud_drop_doubles(points, count, &lost);
    if (lost > count / 8)
        return 0;
    if (!source->arrays->normals && !source->arrays->colors)
        cloud_estimate_normals(points, count);
    node->radius = (float)side * cloud_measure_gaps(points, count);
    return cloud_pack(node, points, count, source->budget);
}

/* Measurements of one density differ this much by chance, and the lower ones would leave holes. */
static bool are_alike(float a, float b)
{
    return a < b * CHANCE_RATIO && b < a * CHANCE_RATIO;
}

/* The mean of the children's radii that are like that of the fullest, or 0. */
static float common_radius(const struct cloud_node *node)
{
    const struct cloud_node *end = node->children + node->child_count;
    float fullest = 0;
    int most = 0, weight = 0;
    for (const struct cloud_node *child = node->children; child < end; child++)
        if (child->radius > 0 && child->count > most) {
            most = child->count;
            fullest = child->radius;
        }
    double sum = 0;
    for (const struct cloud_node *child = node->children; child < end; child++)
        if (are_alike(child->radius, fullest)) {
            sum += (double)child->radius * child->count;
            weight += child->count;
        }
    return weight ? (float)(sum / weight) : 0;
}

/* Until finish_radii, a radius is only what the gaps between the cloud's own points need, or 0 if unknown. */
static int fill_from_children(struct cloud_node *node, struct budget *budget)
{
    int count;
    struct cloud_point *points = cloud_thin(node, &count, budget);
    if (!points)
        return -ENOMEM;
    node->radius = common_radius(node);
    if (node->radius == 0)
        node->radius = cloud_node_side(node) * cloud_measure_gaps(points, count);
    int error = cloud_pack(node, points, count, budget);
    budget_free(points);
    return error;
}

static work_step build_child;

static int build(const struct source *source, struct cloud_node *node, struct record *records, size_t count,
                 struct work *work)
{
    int error = fit_box(node, records, count, work);
    if (cloud_node_side(node) == 0)
        count = 1;
    if (!error && count <= CLOUD_LEAF_POINTS)
        error = fill_leaf(source, node, records, (int)count);
    if (error || (error = work_yield(work)) || node->count)
        return error;
    struct family family = {source, node};
    if ((error = divide(&family, records, count, work)))
        return error;
    node->children = budget_zalloc(source->budget, node->child_count, sizeof *node->children);
    if (!node->children)
        return -ENOMEM;
    if (count >= PARALLEL_LEAST)
        error = work_parallel(work, node->child_count, build_child, &family);
    for (int i = 0; count < PARALLEL_LEAST && i < node->child_count && !error; i++)
        error = build_child(&family, i, 0, work);
    if (!error)
        error = fill_from_children(node, source->budget);
    return error ? error : work_yield(work);
}

static int build_child(void *data, int index, int slot, struct work *work)
{
    const struct family *family = data;
    return build(family->source, &family->node->children[index], family->starts[index],
                 family->starts[index + 1] - family->starts[index], work);
}

/* Counts the points by the octave of their radius. */
static int tally_radii(const struct cloud_node *node, size_t tally[OCTAVES], struct work *work)
{
    if (!node->child_count && node->radius > 0)
        tally[ilogbf(node->radius) + OCTAVES / 2] += node->count;
    int error = node->child_count ? work_yield(work) : 0;
    for (int i = 0; i < node->child_count && !error; i++)
        error = tally_radii(&node->children[i], tally, work);
    return error;
}

static float greatest_radius(const size_t tally[OCTAVES])
{
    size_t total = 0, above = 0;
    for (int i = 0; i < OCTAVES; i++)
        total += tally[i];
    for (int i = OCTAVES; i-- > 0;)
        if ((double)(above += tally[i]) > (double)total * STRAY_SHARE)
            return ldexpf(4, i - OCTAVES / 2);
    return INFINITY;
}

static int finish_radii(struct cloud_node *node, float inherited, float greatest, struct work *work)
{
    const float own = node->radius > 0 ? fminf(node->radius, greatest) : inherited;
    const float gaps = are_alike(own, inherited) ? fmaxf(own, (own + 3 * inherited) / 4) : own;
    node->reach = node->radius = hypotf(gaps, CLOUD_CELL_COVER * node->cell);
    int error = node->child_count ? work_yield(work) : 0;
    for (int i = 0; i < node->child_count && !error; i++) {
        error = finish_radii(&node->children[i], gaps, greatest, work);
        node->reach = fmaxf(node->reach, node->children[i].reach);
    }
    return error;
}

static int compare_floats(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* The box around the points that are no further from the bulk than that is long. */
static int find_core(struct mesh *mesh, const struct record *records, size_t count, struct work *work)
{
    float values[POLLED], low[3], high[3], side = 0;
    int error = 0;
    for (int k = 0; k < 3; k++) {
        for (uint64_t i = 0; i < POLLED; i++)
            values[i] = records[(uint32_t)(i * 0x9e3779b9) * (uint64_t)count >> 32].at[k];
        qsort(values, POLLED, sizeof *values, compare_floats);
        low[k] = values[POLLED_OUTLIERS];
        high[k] = values[POLLED - 1 - POLLED_OUTLIERS];
        side = fmaxf(side, high[k] - low[k]);
        error = error ? error : work_yield(work);
    }
    side = side > 0 ? side : INFINITY;
    struct extent core = nowhere;
    for (size_t i = 0; i < count && !error; i++) {
        bool near = true;
        for (int k = 0; k < 3; k++)
            near = near && records[i].at[k] >= low[k] - side && records[i].at[k] <= high[k] + side;
        if (near)
            extent_add(&core, &records[i]);
        error = slice_yield(work, i);
    }
    memcpy(mesh->low, &core.low, sizeof mesh->low);
    memcpy(mesh->high, &core.high, sizeof mesh->high);
    return error;
}

static int record_slice(void *data, int slice, int slot, struct work *work)
{
    const struct source *source = data;
    for (size_t i = slice_start(slice); i < slice_end(slice, source->arrays->triangle_count); i++) {
        const size_t vertex = corner_vertex(source->arrays, i);
        source->records[i].vertex = (uint32_t)vertex;
        memcpy(source->records[i].at, &source->arrays->positions[3 * vertex], sizeof source->records[i].at);
    }
    return 0;
}

static void free_node(struct cloud_node *node)
{
    for (int i = 0; node->children && i < node->child_count; i++)
        free_node(&node->children[i]);
    budget_free(node->children);
    budget_free(node->groups);
}

static void destroy(struct annex *annex)
{
    free_node(&((struct cloud *)annex)->root);
    budget_free(annex);
}

static int fill_mesh(struct mesh *mesh, struct source *source, struct work *work)
{
    const struct mesh_arrays *arrays = source->arrays;
    struct cloud *cloud = budget_alloc(source->budget, sizeof *cloud);
    if (!cloud)
        return -ENOMEM;
    *cloud = (struct cloud){.annex = {destroy},
                            .count = arrays->triangle_count,
                            .has_normals = arrays->normals || !arrays->colors};
    mesh_attach(mesh, ANNEX_CLOUD, &cloud->annex);
    size_t tally[OCTAVES] = {0};
    struct cloud_node *root = &cloud->root;
    int error = work_parallel(work, slice_count(cloud->count), record_slice, source);
    if (error || (error = find_core(mesh, source->records, cloud->count, work)) ||
        (error = build(source, root, source->records, cloud->count, work)) ||
        (error = tally_radii(root, tally, work)) ||
        (error = finish_radii(root, 0, greatest_radius(tally), work)))
        return error;
    for (int k = 0; k < 3; k++) {
        mesh->bounds.half[k] = root->size[k] / 2;
        mesh->bounds.centre[k] = root->low[k] + root->size[k] / 2;
    }
    return 0;
}

int cloud_create_mesh(const struct mesh_arrays *arrays, int color_width, struct budget *budget,
                      struct work *work, struct mesh **mesh)
{
    struct source source = {arrays, color_width, budget,
                            budget_alloc_array(budget, arrays->triangle_count, sizeof(struct record))};
    const struct mesh_arrays none = {.topology = TOPOLOGY_POINTS};
    struct mesh *made = NULL;
    int error = source.records ? mesh_create(&none, budget, work, &made) : -ENOMEM;
    if (!error)
        error = fill_mesh(made, &source, work);
    work_stand_aside(work);
    budget_free(source.records);
    if (error)
        mesh_unref(made);
    else
        *mesh = made;
    work_rejoin(work);
    return error;
}
