#include "mesh/shadow_fit.h"

#include <string.h>

/* Texels on each side, so that a filter that touches anything of interest lies wholly in the map. */
#define MARGIN (2 * SHADOW_RADIUS_LIMIT + 3)
#define SIDE_LIMIT 8192
/* Degrees from a spot's axis. A flat map cannot reach 90. */
#define CONE_LIMIT 80
/* More cascades must make the nearest shadows this much sharper to pay for drawing the casters again. */
#define CASCADE_GAIN 1.5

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
        int error = scenery_find_receivers(scenery, begin, end, &receivers, work);
        if (error || (error = scenery_find_casters(scenery, &receivers, &box, work)))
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
    const bool widens = beam_around(spotting, scenery_bough_crate(spotting->scenery, bough), &one) &&
                        (one.near < beam->near || one.far > beam->far || one.half[0] > beam->half[0] ||
                         one.half[1] > beam->half[1]);
    return widens ? one.far : 0;
}

static int widen_beam(struct walk *walk, size_t instance)
{
    struct spotting *spotting = walk->data;
    struct beam *beam = &spotting->beam, one;
    if (!scenery_casts(spotting->scenery, instance) ||
        !beam_around(spotting, scenery_crate(spotting->scenery, instance), &one))
        return 0;
    beam->near = fmin(beam->near, one.near);
    beam->far = fmax(beam->far, one.far);
    for (int k = 0; k < 2 && scenery_fits(spotting->scenery, instance); k++)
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
