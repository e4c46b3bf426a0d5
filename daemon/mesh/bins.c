#include "mesh/bins.h"

#include <errno.h>

#include "base/excess.h"
#include "base/zeroing.h"
#include "mesh/cluster.h"
#include "mesh/pass.h"
#include "mesh/slices.h"

/* A shorter stretch is done before another thread has woken. */
#define STRETCH_LEAST 128
#define STRETCHES_PER_THREAD 4

/* The eye in the mesh's space is at eye / weight, and the weight is 0 in an orthographic view. */
struct viewpoint {
    struct vector eye;
    double weight;
    bool culls;
};

static struct viewpoint find_viewpoint(const struct frame *frame, const struct placement *placement,
                                       const struct material *material)
{
    const struct vector *rows = placement->normal_rows;
    struct vector back = frame->perspective ? vector_scale(placement->offset, -1) : (struct vector){0, 0, -1};
    return (struct viewpoint){
        .eye = {vector_dot(rows[0], back), vector_dot(rows[1], back), vector_dot(rows[2], back)},
        .weight = frame->perspective ? placement->volume : 0,
        .culls = !material_has_backs(material) && !frame->depth_only && placement->volume > 0};
}

static bool faces_away(const struct cluster *cluster, const struct viewpoint *from)
{
    if (!from->culls || cluster->spread >= 1)
        return false;
    struct vector ray =
        vector_sub(vector_scale(vector_of_floats(cluster->bounds.centre), from->weight), from->eye);
    double along = vector_dot(ray, vector_of_floats(cluster->axis));
    if (along <= 0)
        return false;
    double radius = vector_length(vector_of_floats(cluster->bounds.half)) * from->weight;
    return along > (cluster->spread + 1e-3) * vector_length(ray) + radius * (1 + cluster->spread);
}

/* Returns how far the kernels' single precision may move a point of the box. */
static double place_corners(const struct placement *placement, const struct bounds *bounds,
                            struct vector corners[8])
{
    double size = vector_span(placement->offset);
    corners[0] = placement_apply(placement, vector_of_floats(bounds->centre));
    for (int k = 0; k < 3; k++) {
        struct vector arm = vector_scale(placement->columns[k], bounds->half[k]);
        for (int i = 0; i < 1 << k; i++) {
            corners[i + (1 << k)] = vector_add(corners[i], arm);
            corners[i] = vector_sub(corners[i], arm);
        }
        size += vector_span(placement->columns[k]) * (fabs((double)bounds->centre[k]) + bounds->half[k]);
    }
    return size * 3e-7;
}

/* The least z of the part of a box where `heights`, which are linear, are not negative. */
static double closest_above(const struct vector corners[8], const double heights[8])
{
    double closest = INFINITY;
    for (int i = 0; i < 8; i++) {
        if (heights[i] < 0)
            continue;
        closest = min_double(corners[i].z, closest);
        for (int k = 1; k < 8; k *= 2) {
            const double other = heights[i ^ k];
            if (other < 0)
                closest = min_double(corners[i].z + (corners[i ^ k].z - corners[i].z) *
                                                        (heights[i] / (heights[i] - other)),
                                     closest);
        }
    }
    return closest;
}

/* No part of a box that is within the four sides of the frustum is closer. Infinite if none is. */
static double closest_in_view(const struct frame *frame, const struct vector corners[8], double slack)
{
    const double slopes[] = {(frame->view->width / 2.0 + 1) / frame->focal,
                             (frame->view->height / 2.0 + 1) / frame->focal};
    double closest = -INFINITY;
    for (int side = 0; side < 4; side++) {
        double heights[8];
        for (int i = 0; i < 8; i++)
            heights[i] = slopes[side / 2] * (corners[i].z + slack) + slack +
                         (side / 2 ? corners[i].y : corners[i].x) * (side % 2 ? 1 : -1);
        closest = max_double(closest_above(corners, heights), closest);
    }
    return closest - 2 * slack;
}

/* Slides each corner that is closer than z along its edges to there. Gives the number of points. */
static int cut_corners(const struct vector corners[8], double z, struct vector points[8 + 12])
{
    int count = 0;
    for (int i = 0; i < 8; i++) {
        if (corners[i].z < z)
            continue;
        points[count++] = corners[i];
        for (int k = 1; k < 8; k *= 2) {
            const struct vector other = corners[i ^ k];
            if (other.z >= z)
                continue;
            points[count] = vector_step(corners[i], vector_sub(other, corners[i]),
                                        (corners[i].z - z) / (corners[i].z - other.z));
            points[count++].z = z;
        }
    }
    return count;
}

/* Fills in the pixels around some points. False if they are outside. */
static inline bool outline(const struct frame *frame, const struct vector *points, int count, double closest,
                           double slack, struct visit *visit)
{
    double left = INFINITY, top = INFINITY, right = -INFINITY, bottom = -INFINITY;
    for (int i = 0; i < count; i++) {
        double scale = frame->perspective ? frame->focal / points[i].z : frame->focal;
        left = min_double(points[i].x * scale, left);
        right = max_double(points[i].x * scale, right);
        top = min_double(points[i].y * scale, top);
        bottom = max_double(points[i].y * scale, bottom);
    }
    double width = frame->view->width, height = frame->view->height;
    double margin =
        0.01 + slack * (frame->perspective ? (frame->focal + width + height) / closest : frame->focal);
    left = max_double(left + width / 2 - margin, 0);
    right = min_double(right + width / 2 + margin, width - 0.01);
    top = max_double(top + height / 2 - margin, 0);
    bottom = min_double(bottom + height / 2 + margin, height - 0.01);
    if (!(left <= right && top <= bottom))
        return false;
    visit->x0 = (uint16_t)left;
    visit->y0 = (uint16_t)top;
    visit->x1 = (uint16_t)(right + 1);
    visit->y1 = (uint16_t)(bottom + 1);
    return true;
}

bool bins_locate(const struct frame *frame, const struct placement *placement, const struct bounds *bounds,
                 struct visit *visit)
{
    struct vector corners[8];
    double slack = place_corners(placement, bounds, corners);
    double closest = INFINITY, furthest = -INFINITY;
    for (int i = 0; i < 8; i++) {
        closest = min_double(corners[i].z - slack, closest);
        furthest = max_double(corners[i].z + slack, furthest);
    }
    if (!isfinite(slack) || furthest < frame->near || closest > frame->far)
        return false;
    /* A wall that passes the eye comes into view only some way ahead. */
    const bool passes = frame->perspective && closest < frame->near;
    if (passes)
        closest = closest_in_view(frame, corners, slack);
    if (closest > furthest || closest > frame->far)
        return false;
    const double front = max_double(closest, frame->near);
    visit->depth = (float)frame_depth(frame, front);
    visit->distance = (float)((front + min_double(furthest, frame->far)) / 2);
    if (passes && !(closest > frame->near && closest > 1e3 * slack)) {
        visit->x0 = visit->y0 = 0;
        visit->x1 = (uint16_t)frame->view->width;
        visit->y1 = (uint16_t)frame->view->height;
        return true;
    }
    struct vector cut[8 + 12];
    return passes ? outline(frame, cut, cut_corners(corners, closest, cut), closest, slack, visit)
                  : outline(frame, corners, 8, closest, slack, visit);
}

/* Culls the clusters of one instance from visit.cluster up to `end`. */
static int cull_instance(const struct bins *bins, struct visit visit, size_t end, struct survivors *survivors,
                         struct work *work)
{
    const struct frame *frame = bins->frame;
    const struct instance *instance = &frame->view->instances[visit.instance];
    const struct mesh *mesh = instance->mesh;
    if (material_pass(instance->material, frame->depth_only) == PASS_NONE)
        return 0;
    struct placement placement;
    frame_place(frame, instance, &placement);
    if (mesh->cluster_count > 1 && !bins_locate(frame, &placement, &mesh->bounds, &visit))
        return 0;
    struct viewpoint viewpoint = find_viewpoint(frame, &placement, instance->material);
    for (; visit.cluster < end; visit.cluster++) {
        int error = slice_yield(work, visit.cluster);
        if (error)
            return error;
        const struct cluster *cluster = &mesh->clusters[visit.cluster];
        if (faces_away(cluster, &viewpoint) || !bins_locate(frame, &placement, &cluster->bounds, &visit))
            continue;
        if (budget_reserve(bins->budget, &survivors->items, &survivors->capacity, survivors->count + 1,
                           sizeof *survivors->items))
            return -ENOMEM;
        survivors->items[survivors->count++] = visit;
        survivors->pixels += (uint64_t)(visit.x1 - visit.x0) * (uint64_t)(visit.y1 - visit.y0);
        if (survivors->pixels > LIMIT_VIEW_PIXELS)
            return -EXCESS_OVERDRAW;
    }
    return 0;
}

static int cull_stretch(const struct bins *bins, const struct stretch *stretch, struct survivors *survivors,
                        struct work *work)
{
    struct visit at = stretch->first;
    uint64_t left = stretch->length, unyielded = 0;
    int error = 0;
    for (; left && !error; at = (struct visit){at.instance + 1, 0}) {
        uint64_t count = bins->frame->view->instances[at.instance].mesh->cluster_count - at.cluster;
        count = count < left ? count : left;
        error = cull_instance(bins, at, at.cluster + count, survivors, work);
        left -= count;
        unyielded += count + 1;
        if (!error && unyielded >= SLICE_LENGTH) {
            unyielded = 0;
            error = work_yield(work);
        }
    }
    return error;
}

/* One pass of a counting sort: counts while the stretch has no visits yet, then places them from the back. */
static int distribute(struct stretch *stretch, const struct survivors *survivors, const struct frame *frame,
                      struct work *work)
{
    const int shift = __builtin_ctz(frame->bin_size);
    size_t steps = 0;
    for (size_t i = survivors->count; i-- > 0;) {
        const struct visit *visit = &survivors->items[i];
        for (int row = visit->y0 >> shift; row <= (visit->y1 - 1) >> shift; row++) {
            size_t *starts = &stretch->starts[(size_t)row * frame->bin_columns];
            for (int column = visit->x0 >> shift; column <= (visit->x1 - 1) >> shift; column++)
                if (stretch->visits)
                    stretch->visits[--starts[column]] = *visit;
                else
                    starts[column]++;
            steps += 1 + ((visit->x1 - visit->x0) >> shift);
            if (steps < SLICE_LENGTH)
                continue;
            steps = 0;
            int error = work_yield(work);
            if (error)
                return error;
        }
    }
    return 0;
}

static int sort_survivors(const struct bins *bins, struct stretch *stretch, const struct survivors *survivors,
                          struct work *work)
{
    int count = bins->frame->bin_columns * bins->frame->bin_rows;
    stretch->starts = budget_zalloc(bins->budget, (size_t)count + 1, sizeof *stretch->starts);
    int error = stretch->starts ? distribute(stretch, survivors, bins->frame, work) : -ENOMEM;
    if (error)
        return error;
    for (int bin = 0; bin < count; bin++)
        stretch->starts[bin + 1] += stretch->starts[bin];
    stretch->visits =
        work_alloc_scattered(work, bins->budget, stretch->starts[count], sizeof *stretch->visits, &error);
    return stretch->visits ? distribute(stretch, survivors, bins->frame, work) : error;
}

static int cull_step(void *data, int index, int slot, struct work *work)
{
    struct bins *bins = data;
    struct survivors survivors = {0};
    int error = cull_stretch(bins, &bins->stretches[index], &survivors, work);
    bins->stretches[index].survivors = survivors;
    return error;
}

static int sort_step(void *data, int index, int slot, struct work *work)
{
    struct bins *bins = data;
    struct stretch *stretch = &bins->stretches[index];
    int error = stretch->survivors.count ? sort_survivors(bins, stretch, &stretch->survivors, work) : 0;
    budget_free(stretch->survivors.items);
    stretch->survivors.items = NULL;
    return error;
}

static int bin_step(void *data, int index, int slot, struct work *work)
{
    int error = cull_step(data, index, slot, work);
    return error ? error : sort_step(data, index, slot, work);
}

/* For a scene that might be past the limit: all of it is culled before any visits take memory. */
static int bin_warily(struct bins *bins, struct work *work)
{
    int error = work_parallel(work, bins->stretch_count, cull_step, bins);
    uint64_t pixels = 0;
    for (int i = 0; i < bins->stretch_count; i++)
        pixels += bins->stretches[i].survivors.pixels;
    if (!error && pixels > LIMIT_VIEW_PIXELS)
        error = -EXCESS_OVERDRAW;
    return error ? error : work_parallel(work, bins->stretch_count, sort_step, bins);
}

static void divide_scene(struct bins *bins, uint64_t total)
{
    const struct instance *instances = bins->frame->view->instances;
    uint32_t instance = 0;
    uint64_t before = 0; /* the clusters of earlier instances */
    for (int i = 0; i < bins->stretch_count; i++) {
        uint64_t start = total * i / bins->stretch_count, end = total * (i + 1) / bins->stretch_count;
        while (before + instances[instance].mesh->cluster_count <= start)
            before += instances[instance++].mesh->cluster_count;
        bins->stretches[i] =
            (struct stretch){.first = {instance, (uint32_t)(start - before)}, .length = end - start};
    }
}

int bins_init(struct bins *bins, const struct frame *frame, struct budget *budget, struct work *work)
{
    *bins = (struct bins){.frame = frame, .budget = budget};
    uint64_t total = 0;
    for (size_t i = 0; i < frame->view->instance_count; i++)
        total += frame->view->instances[i].mesh->cluster_count;
    if (!total)
        return 0;
    int width = work_width(work), count = width > 1 ? STRETCHES_PER_THREAD * width : 1;
    if (total / STRETCH_LEAST < (uint64_t)count)
        count = (int)(total / STRETCH_LEAST) + 1;
    if (count > width)
        count -= count % width;
    bins->stretches = budget_alloc_array(budget, count, sizeof *bins->stretches);
    if (!bins->stretches)
        return -ENOMEM;
    bins->stretch_count = count;
    divide_scene(bins, total);
    bool harmless = (double)total * frame->view->width * frame->view->height <= LIMIT_VIEW_PIXELS;
    return harmless ? work_parallel(work, count, bin_step, bins) : bin_warily(bins, work);
}

void bins_finish(struct bins *bins)
{
    for (int i = 0; i < bins->stretch_count; i++) {
        budget_free(bins->stretches[i].survivors.items);
        budget_free(bins->stretches[i].visits);
        budget_free(bins->stretches[i].starts);
    }
    budget_free(bins->stretches);
}
