#include "ray/tracer.h"

#include "mesh/pass.h"
#include "protocol/limits.h"
#include "ray/site_parts.h"

/* A path that counts for less in its pixel is not followed. */
#define LEAST_WEIGHT (1.0 / 512)
/* A pixel has this many reflected and refracted rays, and one more for each bounce that is allowed. */
#define PIXEL_RAYS 96
/* A ray looks at no more masked and blended faces. */
#define LAYER_LIMIT 256
/* Alpha can't tint the layers below, so coloured glass takes them to be this grey. */
#define ASSUMED_BACKDROP 0.6

/* What a path shows if it leaves the scene. */
enum sky {
    SKY_BEHIND,   /* it has only been refracted: the background, with its transparency */
    SKY_MIRRORED, /* the background, over the studio where it is transparent */
    SKY_STUDIO,   /* it was last reflected by a PBR material */
};

struct path {
    struct ray ray;
    struct beam beam;
    struct vector weight;
    int bounces; /* that it has left */
    enum sky sky;
    bool linear; /* what its colour is wanted in */
};

/* What comes back along a ray. */
struct sight {
    struct vector color;
    double clear;     /* the share of it that is the layers below the scene, seen through glass */
    double escaped;   /* the share of it that met nothing, which the colour leaves out */
    struct glow glow; /* more colour; none if the path is linear */
};

static const struct view *view_of(const struct tracer *tracer)
{
    return tracer->caster.world->frame->view;
}

/* Not a number gives 0. */
static double limit(double value, double most)
{
    return value > 0 ? (value < most ? value : most) : 0;
}

static struct vector color_limit(struct vector color, double most)
{
    return (struct vector){limit(color.x, most), limit(color.y, most), limit(color.z, most)};
}

static struct vector color_between(struct vector color, double least, double most)
{
    return vector_add(color_limit(vector_sub(color, grey(least)), most - least), grey(least));
}

/* The weight is for sRGB values, so its hue is about squared for light. */
static void add_glow(struct glow *sum, struct glow glow, struct vector weight)
{
    double peak = brightest(weight);
    if (!(glow.cover > 0 && peak > 0))
        return;
    sum->light = vector_step(sum->light, vector_times(glow.light, vector_times(weight, weight)), 1 / peak);
    sum->cover += glow.cover * peak;
}

static double brightness(struct vector light)
{
    return light.x * 0.2126 + light.y * 0.7152 + light.z * 0.0722;
}

static struct vector convert(const struct view *view, struct vector color, bool from_linear, bool to_linear)
{
    if (from_linear == to_linear)
        return color;
    return to_linear ? tone_from_picture(view, color_limit(color, 1)) : tone_to_picture(view, color);
}

static struct sight background(const struct view *view)
{
    uint32_t pixel = view->background;
    struct vector color = {pixel >> 16 & 255, pixel >> 8 & 255, pixel & 255};
    return (struct sight){vector_scale(color, 1.0 / 255), 1 - (pixel >> 24) / 255.0};
}

/* What a branch shows where it meets nothing. */
static struct sight sky_along(const struct tracer *tracer, const struct site *site,
                              const struct branch *branch, enum sky sky)
{
    const struct world *world = tracer->caster.world;
    const struct view *view = view_of(tracer);
    if (sky == SKY_STUDIO)
        return (struct sight){convert(view, site_studio(world, site, branch), true, site->linear)};
    struct sight sight = background(view);
    if (sky == SKY_MIRRORED && sight.clear > 0) {
        struct vector studio = tone_to_picture(view, site_studio(world, site, branch));
        sight = (struct sight){vector_step(sight.color, studio, sight.clear)};
    }
    sight.color = convert(view, sight.color, false, site->linear);
    return sight;
}

static struct sight look(struct tracer *tracer, const struct path *path, struct hit hit, int *rays);

/* Adds what a branch brings, out of the rays that it is given. */
static void follow(struct tracer *tracer, const struct path *path, const struct site *site,
                   const struct branch *branch, int *rays, struct sight *sum)
{
    const struct view *view = view_of(tracer);
    struct path next = {.ray = site_leave(site, branch->direction, RAY_SIGHT),
                        .beam = site->beam,
                        .weight = vector_times(path->weight, branch->weight),
                        .bounces = path->bounces - 1,
                        .sky = path->sky,
                        .linear = site->linear};
    if (!(brightest(next.weight) > LEAST_WEIGHT))
        return;
    if (!branch->refracted)
        next.sky = site->linear && view->environment > 0 ? SKY_STUDIO : SKY_MIRRORED;

    struct sight seen = {.escaped = 1};
    if (path->bounces > 0 && *rays > 0) {
        --*rays;
        struct hit hit;
        if (world_nearest(&tracer->caster, &next.ray, &hit))
            seen = look(tracer, &next, hit, rays);
    }
    if (branch->studio) {
        if (seen.escaped == 1)
            return;
        seen.color =
            vector_step(seen.color, site_studio(tracer->caster.world, site, branch), seen.escaped - 1);
    } else if (seen.escaped > 0) {
        struct sight sky = sky_along(tracer, site, branch, next.sky);
        seen.color = vector_step(seen.color, sky.color, seen.escaped);
        seen.clear += sky.clear * seen.escaped;
    }
    sum->color = vector_add(sum->color, vector_times(branch->weight, seen.color));
    add_glow(&sum->glow, seen.glow, branch->weight);
    if (seen.clear > 0) {
        double neutral = -brightest(vector_scale(branch->weight, -1));
        struct vector backdrop = convert(view, grey(ASSUMED_BACKDROP), false, site->linear);
        struct vector tint = vector_times(vector_sub(branch->weight, grey(neutral)), backdrop);
        sum->color = vector_step(sum->color, tint, seen.clear);
        sum->clear += neutral * seen.clear;
    }
}

/* The fainter branch gets rays in proportion to its weight, and the stronger all that are then left. */
static void follow_branches(struct tracer *tracer, const struct path *path, const struct site *site,
                            int *rays, struct sight *sum)
{
    struct branch branches[2];
    int count = site_branches(site, &tracer->dice, branches), strong = 0;
    if (count == 2) {
        const double weights[2] = {brightest(branches[0].weight), brightest(branches[1].weight)};
        strong = weights[1] > weights[0];
        double share = limit(weights[!strong] / (weights[0] + weights[1]), 0.5);
        int given = min_int((int)(*rays * share) + 2, *rays / 2);
        *rays -= given;
        follow(tracer, path, site, &branches[!strong], &given, sum);
        *rays += given;
    }
    if (count)
        follow(tracer, path, site, &branches[strong], rays, sum);
}

/* This and the next keep their arrays off the stack of the recursion. */
static __attribute__((noinline)) struct vector shade(struct tracer *tracer, const struct site *site,
                                                     double weight)
{
    const struct world *world = tracer->caster.world;
    const struct view *view = view_of(tracer);
    struct vector reach[LIMIT_SCENE_LIGHTS], indirect = {0};
    if (site->material->shading == SHADING_UNLIT)
        return site_shade(world, site, NULL, indirect);
    const double matte = brightest(site_albedo(site)) * weight;
    /* Most of a mirror or of glass is far from a highlight, and so needs no shadow rays. */
    if (matte == 0 && view->tracing.shadows) {
        for (size_t i = 0; i < view->light_count; i++)
            reach[i] = grey(!view->lights[i].casts_shadows);
        const struct vector dark = site_shade(world, site, reach, indirect);
        if (brightest(vector_sub(site_shade(world, site, NULL, indirect), dark)) * weight < LEAST_WEIGHT / 2)
            return dark;
    }
    tracer_reach(tracer, site, weight, reach);
    if (tracer->photons && matte > LEAST_WEIGHT) {
        indirect = photons_gather(tracer->photons, &tracer->caster, site, tracer->pixel, &tracer->dice);
        tracer->gathered = true;
    }
    return site_shade(world, site, reach, indirect);
}

/* A catcher is black, and as opaque as the share of all its light that shadows take. */
static __attribute__((noinline)) double catch_shadows(struct tracer *tracer, const struct site *site,
                                                      double weight)
{
    const struct frame *frame = tracer->caster.world->frame;
    struct vector reach[LIMIT_SCENE_LIGHTS];
    tracer_reach(tracer, site, weight, reach);
    double all = brightness(vector_of_floats(frame->view->ambient)), lost = 0;
    for (size_t i = 0; i < frame->view->light_count; i++) {
        const struct lamp *lamp = &frame->lamps[i];
        struct vector toward = vector_of_floats(lamp->from);
        if (lamp->point)
            toward = vector_unit(vector_sub(toward, site->position));
        struct vector light =
            vector_scale(vector_of_floats(lamp->color),
                         limit(vector_dot(site->normal, toward), 1) * lamp_cone(lamp, toward));
        all += brightness(light);
        lost += brightness(vector_times(light, vector_sub(grey(1), reach[i])));
    }
    return lost > 0 ? limit(lost / all, 1) * site->material->color[3] : 0;
}

static struct sight look_at_site(struct tracer *tracer, const struct path *path, const struct site *site,
                                 int *rays)
{
    struct sight sight = {shade(tracer, site, brightest(path->weight))};
    follow_branches(tracer, path, site, rays, &sight);
    if (site->linear && !path->linear && tracer->gathered)
        return (struct sight){.clear = sight.clear, .glow = {color_between(sight.color, -1e6, 1e6), 1}};
    if (!tracer->gathered)
        sight.color = color_limit(sight.color, site->linear ? 1e30 : 1);
    sight.color = convert(view_of(tracer), sight.color, site->linear, path->linear);
    return sight;
}

/* From a ray's first hit on through whatever is masked or blended. */
static struct sight look(struct tracer *tracer, const struct path *path, struct hit hit, int *rays)
{
    struct sight sum = {.escaped = 1};
    struct path rest = *path;
    for (int layer = 0; layer < LAYER_LIMIT; layer++) {
        if (material_pass(hit.instance->material, false) == PASS_HIDING)
            break;
        struct site site;
        site_at(tracer->caster.world, &rest.ray, &hit, path->beam, &site);
        double alpha = limit(site.alpha, 1);
        if (site.material->shadow_catcher) {
            alpha = catch_shadows(tracer, &site, brightest(rest.weight));
        } else if (alpha > 0) {
            double share = sum.escaped * alpha;
            rest.weight = vector_scale(path->weight, share);
            struct sight seen = look_at_site(tracer, &rest, &site, rays);
            sum.color = vector_step(sum.color, seen.color, share);
            sum.clear += seen.clear * share;
            add_glow(&sum.glow, seen.glow, grey(share));
        }
        sum.escaped *= 1 - alpha;
        rest.weight = vector_scale(path->weight, sum.escaped);
        if (alpha > 0 && !(brightest(rest.weight) > LEAST_WEIGHT / 2)) {
            sum.escaped = 0;
            break;
        }
        ray_pass(&rest.ray, &hit);
        if (!world_nearest(&tracer->caster, &rest.ray, &hit))
            break;
    }
    return sum;
}

/* Dithers whose neighbouring pixels differ as much as they can, so that what noise there is is fine. */
static void shift_for(int x, int y, double shift[2])
{
    shift[0] = ((uint32_t)x * 0xc13fa9a9 + (uint32_t)y * 0x91e10da5) * 0x1p-32;
    shift[1] = ((uint32_t)x * 0x8e38e38e + (uint32_t)y * 0x4f1bbcdd) * 0x1p-32;
}

struct sample tracer_sample(struct tracer *tracer, int x, int y, const struct ray *ray, const struct hit *hit)
{
    const struct view *view = view_of(tracer);
    tracer->pixel = (uint32_t)(y * view->width + x);
    tracer->dice = dice_for((uint32_t)tracer->pass, tracer->pixel);
    tracer->gathered = false;
    shift_for(x, y, tracer->shift);

    const struct path path = {.ray = *ray,
                              .beam = site_eye_beam(tracer->caster.world, ray),
                              .weight = grey(1),
                              .bounces = view->tracing.bounces,
                              .sky = SKY_BEHIND};
    int rays = PIXEL_RAYS + path.bounces;
    const struct sight seen = look(tracer, &path, *hit, &rays), behind = background(view);
    struct vector color = vector_step(seen.color, behind.color, seen.escaped);
    return (struct sample){color_between(color, SAMPLE_FLOOR, SAMPLE_CEILING),
                           limit(1 - seen.clear - seen.escaped * behind.clear, 1), seen.glow};
}
