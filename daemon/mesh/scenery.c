#include "mesh/scenery.h"

#include <errno.h>

#include "mesh/pass.h"
#include "mesh/slices.h"
#include "mesh/volumes.h"

#define BOX_TRIANGLES 12

static struct crate pack_instance(const struct frame *frame, size_t index)
{
    struct placement placement;
    frame_place(frame, &frame->whole->instances[index], &placement);
    return crate_around(&placement, &frame->whole->instances[index].mesh->bounds);
}

struct crate scenery_crate(const struct scenery *scenery, size_t index)
{
    const size_t first = view_first_loose(scenery->frame->whole);
    return index < first ? pack_instance(scenery->frame, index) : scenery->crates[index - first];
}

struct crate scenery_bough_crate(const struct scenery *scenery, const struct bough *bough)
{
    struct placement box;
    frame_place_box(scenery->frame, bough->low, bough->high, &box);
    return crate_around(&box, &unit_bounds);
}

/* A walk that widens an extent, and skips the boughs that can't. */
struct survey {
    const struct scenery *scenery;
    struct extent *found;
    const struct frustum *frustum;
    const struct extent *receivers;
};

static double score_receivers(struct walk *walk, const struct bough *bough)
{
    const struct survey *survey = walk->data;
    const struct crate crate = scenery_bough_crate(survey->scenery, bough);
    struct extent one = extent_along(survey->found->axes);
    extent_add_crate(&one, &crate);
    if (!(extent_excess(&one, survey->found) > 0))
        return 0;
    for (const struct halfspace *side = survey->frustum->sides; side < survey->frustum->sides + FRUSTUM_SIDES;
         side++)
        if (vector_dot(side->normal, crate.centre) + side->offset < -crate_reach(&crate, side->normal))
            return 0;
    return extent_excess(&one, survey->found);
}

static int add_receiver(struct walk *walk, size_t instance)
{
    const struct survey *survey = walk->data;
    const struct crate crate = scenery_crate(survey->scenery, instance);
    extent_add_visible(survey->found, &crate, survey->frustum);
    return 0;
}

int scenery_find_receivers(const struct scenery *scenery, double begin, double end, struct extent *extent,
                           struct work *work)
{
    const struct frustum frustum = frustum_between(scenery->frame, begin, end);
    struct survey survey = {scenery, extent, &frustum};
    return view_walk(scenery->frame->whole, &(struct walk){score_receivers, add_receiver, .data = &survey},
                     work);
}

int scenery_init(struct scenery *scenery, const struct frame *frame, struct budget *budget, struct work *work)
{
    const size_t first = view_first_loose(frame->whole), count = frame->whole->instance_count - first;
    *scenery = (struct scenery){frame, budget_alloc_array(budget, count + 1, sizeof *scenery->crates)};
    int error = scenery->crates ? 0 : -ENOMEM;
    for (size_t i = 0; i < count && !error; i++) {
        scenery->crates[i] = pack_instance(frame, first + i);
        error = slice_yield(work, i);
    }
    /* Only depths are wanted. */
    struct extent seen = extent_along((struct vector[]){{0, 0, 0}, {0, 0, 0}, {0, 0, 1}});
    if (!error)
        error = scenery_find_receivers(scenery, frame->near, frame->far, &seen, work);
    /* A wall that faces the eye still gets a slice with some thickness. */
    scenery->nearest = fmax(seen.low[2], frame->near) * (1 - 1e-6);
    scenery->furthest = seen.high[2] * (1 + 1e-6);
    return error;
}

void scenery_finish(struct scenery *scenery)
{
    budget_free(scenery->crates);
}

bool shadow_map_takes(const struct view *view, const struct instance *instance, const struct light *light)
{
    return instance->mesh->cluster_count && material_pass(instance->material, true) != PASS_NONE &&
           (view->shadows == SHADOWS_MAP || volumes_leave_to_map(instance, light));
}

bool scenery_casts(const struct scenery *scenery, size_t instance)
{
    const struct view *view = scenery->frame->whole;
    return instance == scenery->floor ? scenery->floor_casts
                                      : shadow_map_takes(view, &view->instances[instance], scenery->light);
}

bool scenery_fits(const struct scenery *scenery, size_t instance)
{
    return instance != scenery->floor || scenery->floor_fitted;
}

/* Across the light, where it overlaps the receivers; along it, all of it. False if it shades none. */
static bool overlap(const struct crate *crate, const struct extent *receivers, struct extent *one)
{
    *one = extent_along(receivers->axes);
    extent_add_crate(one, crate);
    for (int k = 0; k < 2; k++) {
        one->low[k] = fmax(one->low[k], receivers->low[k]);
        one->high[k] = fmin(one->high[k], receivers->high[k]);
    }
    return one->low[0] < one->high[0] && one->low[1] < one->high[1] && one->low[2] < receivers->high[2];
}

static double score_casters(struct walk *walk, const struct bough *bough)
{
    const struct survey *survey = walk->data;
    const struct crate crate = scenery_bough_crate(survey->scenery, bough);
    struct extent one;
    return overlap(&crate, survey->receivers, &one) ? extent_excess(&one, survey->found) : 0;
}

static int add_caster(struct walk *walk, size_t instance)
{
    const struct survey *survey = walk->data;
    if (!scenery_casts(survey->scenery, instance))
        return 0;
    const struct crate crate = scenery_crate(survey->scenery, instance);
    struct extent one;
    if (overlap(&crate, survey->receivers, &one))
        for (int k = scenery_fits(survey->scenery, instance) ? 0 : 2; k < 3; k++)
            extent_widen(survey->found, k, one.low[k], one.high[k]);
    return 0;
}

int scenery_find_casters(const struct scenery *scenery, const struct extent *receivers,
                         struct extent *casters, struct work *work)
{
    struct survey survey = {scenery, casters, .receivers = receivers};
    return view_walk(scenery->frame->whole, &(struct walk){score_casters, add_caster, .data = &survey}, work);
}

/* The mesh is flat or a box, and so cannot shade itself. */
static bool is_plain(const struct mesh *mesh)
{
    const float *centre = mesh->bounds.centre, *half = mesh->bounds.half;
    if (half[0] == 0 || half[1] == 0 || half[2] == 0)
        return true;
    if (mesh->cluster_count != 1 || mesh->clusters[0].triangle_count != BOX_TRIANGLES)
        return false;
    for (int k = 0; k < 3; k++) {
        const float *values = cluster_stream(&mesh->clusters[0], STREAM_POSITION + k);
        for (int i = 0; i < mesh->clusters[0].vertex_count; i++)
            if (fabsf(values[i] - centre[k]) < 0.999F * half[k])
                return false;
    }
    return true;
}

/* Across the crate's thinnest arm, and as long as a quarter of that side's area. */
static struct vector broadside(const struct crate *crate)
{
    struct vector widest = {0};
    for (int k = 0; k < 3; k++) {
        struct vector normal = vector_cross(crate->arms[(k + 1) % 3], crate->arms[(k + 2) % 3]);
        widest = vector_length(normal) > vector_length(widest) ? normal : widest;
    }
    return widest;
}

struct flooring {
    struct scenery *scenery;
    size_t widest;
    double area;
    struct vector centre, up;
    double top;
};

static double score_floors(struct walk *walk, const struct bough *bough)
{
    const struct frame *frame = ((struct flooring *)walk->data)->scenery->frame;
    return vector_dot(frame->axes[0], frame->axes[0]) * bough->girth * bough->girth / 4;
}

static int try_floor(struct walk *walk, size_t instance)
{
    struct flooring *flooring = walk->data;
    const struct scenery *scenery = flooring->scenery;
    const struct crate crate = scenery_crate(scenery, instance);
    const double area = vector_length(broadside(&crate));
    if ((area > flooring->area || (area > 0 && area == flooring->area && instance < flooring->widest)) &&
        scenery_casts(scenery, instance) && is_plain(scenery->frame->whole->instances[instance].mesh)) {
        flooring->widest = instance;
        flooring->area = area;
        walk->bar = area < INFINITY ? area : walk->bar;
    }
    return 0;
}

static bool reaches_beneath(const struct flooring *flooring, const struct crate *crate, double share)
{
    double height = vector_dot(vector_sub(crate->centre, flooring->centre), flooring->up) - flooring->top;
    return !(height - crate_reach(crate, flooring->up) * share > -1e-7 * sqrt(flooring->area));
}

static double score_beneath(struct walk *walk, const struct bough *bough)
{
    const struct flooring *flooring = walk->data;
    const struct scenery *scenery = flooring->scenery;
    if (scenery->floor_casts && scenery->frame->view->shadows == SHADOWS_MAP &&
        !(bough->traits & TRAIT_SHADOWLESS))
        return 0;
    const struct crate crate = scenery_bough_crate(scenery, bough);
    return reaches_beneath(flooring, &crate, 1);
}

static int look_beneath(struct walk *walk, size_t instance)
{
    const struct flooring *flooring = walk->data;
    struct scenery *scenery = flooring->scenery;
    const struct crate crate = scenery_crate(scenery, instance);
    if (instance == scenery->floor || !reaches_beneath(flooring, &crate, 1 - 1e-4))
        return 0;
    scenery->floor_casts = true;
    scenery->floor_fitted = !scenery_casts(scenery, instance);
    walk->bar = scenery->floor_fitted ? INFINITY : 0;
    return 0;
}

int scenery_choose(struct scenery *scenery, size_t light, struct work *work)
{
    const struct view *view = scenery->frame->whole;
    const struct lamp *lamp = &scenery->frame->lamps[light];
    scenery->light = &view->lights[light];
    scenery->floor = SIZE_MAX;
    struct flooring flooring = {scenery, SIZE_MAX};
    int error = view_walk(view, &(struct walk){score_floors, try_floor, .data = &flooring}, work);
    if (flooring.widest == SIZE_MAX || error)
        return error;
    const struct crate floor = scenery_crate(scenery, flooring.widest);
    const struct vector from = vector_of_floats(lamp->from), up = vector_unit(broadside(&floor));
    const double side = vector_dot(up, lamp->point ? vector_sub(from, floor.centre) : from);
    flooring.centre = floor.centre;
    flooring.top = crate_reach(&floor, up);
    flooring.up = vector_scale(up, side < 0 ? -1 : 1);
    if (lamp->point && fabs(side) <= flooring.top)
        return 0;
    scenery->floor = flooring.widest;
    scenery->floor_casts = scenery->floor_fitted = false;
    return view_walk(view, &(struct walk){score_beneath, look_beneath, .data = &flooring}, work);
}
