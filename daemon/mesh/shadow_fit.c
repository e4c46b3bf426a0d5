#include "mesh/shadow_fit.h"

#include <errno.h>
#include <string.h>

#include "mesh/canopy.h"
#include "mesh/cluster.h"
#include "mesh/pass.h"
#include "mesh/slices.h"
#include "mesh/volumes.h"

/* Texels on each side, so that a filter that touches anything of interest lies wholly in the map. */
#define MARGIN (2 * SHADOW_RADIUS_LIMIT + 3)
#define SIDE_LIMIT 8192
/* Degrees from a spot's axis. A flat map cannot reach 90. */
#define CONE_LIMIT 80
/* More cascades must make the nearest shadows this much sharper to pay for drawing the casters again. */
#define CASCADE_GAIN 1.5
#define BOX_TRIANGLES 12
/* Each side adds at most a corner to a convex face. Twice that leaves room for rounding. */
#define POLYGON_LIMIT (4 + 2 * FRUSTUM_SIDES)

/* A box along three unit axes. It is empty while low > high. */
struct extent {
    struct vector axes[3];
    double low[3], high[3];
};

/* A slice of the view. */
struct frustum {
    struct halfspace sides[FRUSTUM_SIDES];
    struct vector corners[8];
};

static struct extent extent_along(const struct vector axes[3])
{
    return (struct extent){
        {axes[0], axes[1], axes[2]}, {INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
}

static void extent_widen(struct extent *extent, int axis, double low, double high)
{
    extent->low[axis] = low < extent->low[axis] ? low : extent->low[axis];
    extent->high[axis] = high > extent->high[axis] ? high : extent->high[axis];
}

static void extent_add_point(struct extent *extent, struct vector point)
{
    for (int k = 0; k < 3; k++)
        extent_widen(extent, k, vector_dot(extent->axes[k], point), vector_dot(extent->axes[k], point));
}

static double crate_reach(const struct crate *crate, struct vector axis)
{
    return fabs(vector_dot(crate->arms[0], axis)) + fabs(vector_dot(crate->arms[1], axis)) +
           fabs(vector_dot(crate->arms[2], axis));
}

static void extent_add_crate(struct extent *extent, const struct crate *crate)
{
    for (int k = 0; k < 3; k++) {
        double middle = vector_dot(crate->centre, extent->axes[k]);
        double reach = crate_reach(crate, extent->axes[k]);
        extent_widen(extent, k, middle - reach, middle + reach);
    }
}

static struct vector crate_corner(const struct crate *crate, int bits)
{
    struct vector corner = crate->centre;
    for (int k = 0; k < 3; k++)
        corner = vector_add(corner, vector_scale(crate->arms[k], bits >> k & 1 ? 1 : -1));
    return corner;
}

static bool crate_holds(const struct crate *crate, struct vector point)
{
    for (int k = 0; k < 3; k++) {
        struct vector normal = vector_cross(crate->arms[(k + 1) % 3], crate->arms[(k + 2) % 3]);
        if (!(fabs(vector_dot(normal, vector_sub(point, crate->centre))) <
              fabs(vector_dot(normal, crate->arms[k]))))
            return false;
    }
    return true;
}

static struct frustum frustum_between(const struct frame *frame, double begin, double end)
{
    double x = (frame->view->width / 2.0 + 1) / frame->focal,
           y = (frame->view->height / 2.0 + 1) / frame->focal;
    struct frustum frustum;
    frame_sides(frame, 1, begin, end, frustum.sides);
    for (int i = 0; i < 8; i++) {
        double z = i & 4 ? end : begin, size = frame->perspective ? z : 1;
        frustum.corners[i] = (struct vector){(i & 1 ? x : -x) * size, (i & 2 ? y : -y) * size, z};
    }
    return frustum;
}

static int cut_polygon(struct vector *corners, int count, const struct halfspace *side)
{
    struct vector kept[POLYGON_LIMIT];
    int kept_count = 0;
    for (int i = 0; i < count && kept_count + 2 <= POLYGON_LIMIT; i++) {
        struct vector a = corners[i], b = corners[(i + 1) % count];
        double from = vector_dot(side->normal, a) + side->offset,
               to = vector_dot(side->normal, b) + side->offset;
        if (from >= 0)
            kept[kept_count++] = a;
        if ((from >= 0) != (to >= 0))
            kept[kept_count++] = vector_add(a, vector_scale(vector_sub(b, a), from / (from - to)));
    }
    memcpy(corners, kept, kept_count * sizeof *kept);
    return kept_count;
}

/* Adds the part of the crate that is inside the frustum. */
static void extent_add_visible(struct extent *extent, const struct crate *crate,
                               const struct frustum *frustum)
{
    static const int faces[6][4] = {{0, 1, 3, 2}, {4, 5, 7, 6}, {0, 1, 5, 4},
                                    {2, 3, 7, 6}, {0, 2, 6, 4}, {1, 3, 7, 5}};
    unsigned crossed = 0;
    for (int i = 0; i < FRUSTUM_SIDES; i++) {
        double inside = vector_dot(frustum->sides[i].normal, crate->centre) + frustum->sides[i].offset;
        double reach = crate_reach(crate, frustum->sides[i].normal);
        if (!(inside >= -reach))
            return;
        crossed |= (unsigned)(inside < reach) << i;
    }
    if (!crossed) {
        extent_add_crate(extent, crate);
        return;
    }
    for (int face = 0; face < 6; face++) {
        struct vector corners[POLYGON_LIMIT];
        int count = 4;
        for (int i = 0; i < count; i++)
            corners[i] = crate_corner(crate, faces[face][i]);
        for (int i = 0; i < FRUSTUM_SIDES; i++)
            if (crossed >> i & 1)
                count = cut_polygon(corners, count, &frustum->sides[i]);
        for (int i = 0; i < count; i++)
            extent_add_point(extent, corners[i]);
    }
    for (int i = 0; i < 8; i++)
        if (crate_holds(crate, frustum->corners[i]))
            extent_add_point(extent, frustum->corners[i]);
}

static struct crate crate_around(const struct placement *placement, const struct bounds *bounds)
{
    struct crate crate = {.centre = placement_apply(placement, vector_of_floats(bounds->centre))};
    for (int k = 0; k < 3; k++)
        crate.arms[k] = vector_scale(placement->columns[k], bounds->half[k]);
    return crate;
}

static struct crate pack_instance(const struct frame *frame, size_t index)
{
    struct placement placement;
    frame_place(frame, &frame->whole->instances[index], &placement);
    return crate_around(&placement, &frame->whole->instances[index].mesh->bounds);
}

static struct crate crate_of(const struct scenery *scenery, size_t index)
{
    const size_t first = view_first_loose(scenery->frame->whole);
    return index < first ? pack_instance(scenery->frame, index) : scenery->crates[index - first];
}

static struct crate crate_of_bough(const struct scenery *scenery, const struct bough *bough)
{
    struct placement box;
    frame_place_box(scenery->frame, bough->low, bough->high, &box);
    return crate_around(&box, &unit_bounds);
}

/* How far one extent reaches beyond another with the same axes. */
static double extent_excess(const struct extent *one, const struct extent *other)
{
    double excess = 0;
    for (int k = 0; k < 3; k++) {
        excess = one->high[k] - other->high[k] > excess ? one->high[k] - other->high[k] : excess;
        excess = other->low[k] - one->low[k] > excess ? other->low[k] - one->low[k] : excess;
    }
    return excess;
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
    const struct crate crate = crate_of_bough(survey->scenery, bough);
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
    const struct crate crate = crate_of(survey->scenery, instance);
    extent_add_visible(survey->found, &crate, survey->frustum);
    return 0;
}

static int find_receivers(const struct scenery *scenery, double begin, double end, struct extent *extent,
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
        error = find_receivers(scenery, frame->near, frame->far, &seen, work);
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

/* Whether the maps must be wide enough for a caster. */
static bool is_fitted(const struct scenery *scenery, size_t instance)
{
    return instance != scenery->floor || scenery->floor_fitted;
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
    const struct crate crate = crate_of(scenery, instance);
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
    const struct crate crate = crate_of_bough(scenery, bough);
    return reaches_beneath(flooring, &crate, 1);
}

static int look_beneath(struct walk *walk, size_t instance)
{
    const struct flooring *flooring = walk->data;
    struct scenery *scenery = flooring->scenery;
    const struct crate crate = crate_of(scenery, instance);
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
    const struct crate floor = crate_of(scenery, flooring.widest);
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

/* The map stands upright in the world, so that a floor under a low light makes it wide and low. */
static void find_axes(const struct frame *frame, struct vector ahead, struct vector axes[3])
{
    const struct vector *turn = frame->axes;
    struct vector up = vector_unit((struct vector){turn[0].y, turn[1].y, turn[2].y});
    if (fabs(vector_dot(up, ahead)) > 0.9999)
        up = (struct vector){turn[0].z, turn[1].z, turn[2].z};
    axes[0] = vector_unit(vector_cross(ahead, up));
    axes[1] = vector_cross(ahead, axes[0]);
    axes[2] = ahead;
}

/* Covers a rectangle with the smallest square texels of which it takes no more than its share. */
static void size_window(struct shadow_window *window, const struct view *view, int shares, double width,
                        double height, double finest)
{
    double border = 2 * MARGIN + 1, sum = border * (width + height);
    double spare = fmax((double)view->shadow_size * view->shadow_size / shares - border * border, 16);
    double texel = (sum + sqrt(sum * sum + 4 * spare * width * height)) / (2 * spare);
    texel = fmax(fmax(texel, finest), fmax(width, height) / (SIDE_LIMIT - border));
    window->texel = texel * fmax(1, (2 * view->shadow_softness + 1) / (2 * SHADOW_RADIUS_LIMIT + 1));
    window->width = (int)fmin(width / window->texel + border, SIDE_LIMIT);
    window->height = (int)fmin(height / window->texel + border, SIDE_LIMIT);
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
    const struct crate crate = crate_of_bough(survey->scenery, bough);
    struct extent one;
    return overlap(&crate, survey->receivers, &one) ? extent_excess(&one, survey->found) : 0;
}

static int add_caster(struct walk *walk, size_t instance)
{
    const struct survey *survey = walk->data;
    if (!scenery_casts(survey->scenery, instance))
        return 0;
    const struct crate crate = crate_of(survey->scenery, instance);
    struct extent one;
    if (overlap(&crate, survey->receivers, &one))
        for (int k = is_fitted(survey->scenery, instance) ? 0 : 2; k < 3; k++)
            extent_widen(survey->found, k, one.low[k], one.high[k]);
    return 0;
}

static int find_casters(const struct scenery *scenery, const struct extent *receivers, struct extent *casters,
                        struct work *work)
{
    struct survey survey = {scenery, casters, .receivers = receivers};
    return view_walk(scenery->frame->whole, &(struct walk){score_casters, add_caster, .data = &survey}, work);
}

/* The mean of the uniform and the logarithmic split. */
static double split_at(const struct scenery *scenery, double share)
{
    double near = scenery->nearest, far = scenery->furthest;
    return (near + (far - near) * share + near * pow(far / near, share)) / 2;
}

static int fit_cascades(const struct scenery *scenery, const struct vector axes[3], int count,
                        struct work *work, struct shadow_window *windows)
{
    const struct frame *frame = scenery->frame;
    int used = 0;
    for (int i = 0; i < count; i++) {
        double begin = split_at(scenery, (double)i / count), end = split_at(scenery, (i + 1.0) / count);
        struct extent receivers = extent_along(axes), box = receivers;
        int error = find_receivers(scenery, begin, end, &receivers, work);
        if (error || (error = find_casters(scenery, &receivers, &box, work)))
            return error;
        double width = box.high[0] - box.low[0], height = box.high[1] - box.low[1];
        double length = fmin(box.high[2], receivers.high[2]) - box.low[2];
        if (!(width > 0 && width + height + length < 1e30))
            continue;
        struct shadow_window *window = &windows[used++];
        *window = (struct shadow_window){
            .begin = i ? begin : 0, .end = i + 1 < count ? end : INFINITY, .ahead = axes[2], .down = axes[1]};
        /* Finer texels could not be seen, and would come near the rounding errors of depths. */
        double pixel = (frame->perspective ? begin : 1) / frame->focal;
        size_window(window, frame->view, count, width, height, fmax(pixel / 4, (length + end) * 1e-6));
        window->near = length / 16 + 32 * window->texel;
        window->far = 3 * window->near + length;
        window->eye = vector_add(vector_add(vector_scale(axes[0], box.low[0] + width / 2),
                                            vector_scale(axes[1], box.low[1] + height / 2)),
                                 vector_scale(axes[2], box.low[2] - 2 * window->near));
    }
    return used;
}

static int fit_directional(const struct scenery *scenery, const struct lamp *lamp, struct work *work,
                           struct shadow_window *windows)
{
    struct vector axes[3];
    find_axes(scenery->frame, vector_unit(vector_scale(vector_of_floats(lamp->from), -1)), axes);
    int wanted = min_int(scenery->frame->view->shadow_cascades, CASCADE_LIMIT);
    int used = fit_cascades(scenery, axes, wanted > 0 ? wanted : 1, work, windows);
    for (int count = 2; !wanted && used > 0 && scenery->frame->perspective && count <= 4; count *= 2) {
        struct shadow_window trial[CASCADE_LIMIT] = {0};
        int found = fit_cascades(scenery, axes, count, work, trial);
        if (found < 0)
            return found;
        if (found && trial[0].texel * CASCADE_GAIN < windows[0].texel) {
            memcpy(windows, trial, found * sizeof *trial);
            used = found;
        }
    }
    return used;
}

/* What a spot's map must hold: depths along its axis, and tangents across it. */
struct beam {
    double half[2], near, far;
};

struct spotting {
    const struct scenery *scenery;
    struct vector axes[3], eye;
    double cone;
    struct beam beam;
};

/* False if the crate lies outside the cone. */
static bool beam_around(const struct spotting *spotting, struct crate crate, struct beam *beam)
{
    crate.centre = vector_sub(crate.centre, spotting->eye);
    struct extent box = extent_along(spotting->axes);
    extent_add_crate(&box, &crate);
    const double cone = spotting->cone, edge = box.high[2] * cone;
    if (!(box.high[2] > 0) || fmax(box.low[0], box.low[1]) > edge || fmin(box.high[0], box.high[1]) < -edge)
        return false;
    *beam = (struct beam){.near = fmax(box.low[2], 0), .far = box.high[2]};
    for (int k = 0; k < 2; k++)
        beam->half[k] = box.low[2] > 0 ? fmin(fmax(-box.low[k], box.high[k]) / box.low[2], cone) : cone;
    return true;
}

static double score_beam(struct walk *walk, const struct bough *bough)
{
    const struct spotting *spotting = walk->data;
    const struct beam *beam = &spotting->beam;
    struct beam one;
    const bool widens = beam_around(spotting, crate_of_bough(spotting->scenery, bough), &one) &&
                        (one.near < beam->near || one.far > beam->far || one.half[0] > beam->half[0] ||
                         one.half[1] > beam->half[1]);
    return widens ? one.far : 0;
}

static int widen_beam(struct walk *walk, size_t instance)
{
    struct spotting *spotting = walk->data;
    struct beam *beam = &spotting->beam, one;
    if (!scenery_casts(spotting->scenery, instance) ||
        !beam_around(spotting, crate_of(spotting->scenery, instance), &one))
        return 0;
    beam->near = fmin(beam->near, one.near);
    beam->far = fmax(beam->far, one.far);
    for (int k = 0; k < 2 && is_fitted(spotting->scenery, instance); k++)
        beam->half[k] = fmax(beam->half[k], one.half[k]);
    return 0;
}

/* The map looks along the spot's axis, and is narrowed from its cone to the casters. */
static int fit_spot(const struct scenery *scenery, const struct light *light, const struct lamp *lamp,
                    struct work *work, struct shadow_window *window)
{
    struct spotting spotting = {.scenery = scenery,
                                .eye = vector_of_floats(lamp->from),
                                .cone = tan(fmin(light->outer_angle, CONE_LIMIT) * M_PI / 180),
                                .beam.near = INFINITY};
    find_axes(scenery->frame, vector_unit(vector_scale(vector_of_floats(lamp->axis), -1)), spotting.axes);
    int error =
        view_walk(scenery->frame->whole, &(struct walk){score_beam, widen_beam, .data = &spotting}, work);
    if (error)
        return error;
    const double *half = spotting.beam.half, near = spotting.beam.near, far = spotting.beam.far;
    if (!(half[0] > 0 && far < 1e30))
        return 0;
    *window = (struct shadow_window){.end = INFINITY,
                                     .eye = spotting.eye,
                                     .ahead = spotting.axes[2],
                                     .down = spotting.axes[1],
                                     .near = fmax(near * 0.9, far * 1e-5),
                                     .far = far * 1.1};
    size_window(window, scenery->frame->view, 1, 2 * half[0], 2 * half[1], 1e-5);
    return 1;
}

int shadow_fit(const struct scenery *scenery, size_t light, struct work *work,
               struct shadow_window windows[CASCADE_LIMIT])
{
    const struct lamp *lamp = &scenery->frame->lamps[light];
    if (!(scenery->nearest < scenery->furthest))
        return 0;
    return lamp->point ? fit_spot(scenery, &scenery->frame->view->lights[light], lamp, work, windows)
                       : fit_directional(scenery, lamp, work, windows);
}
