/* What a site sends back of the lamps and its surroundings, by the rasterizer's formulas. */
#include "ray/lanes.h"

#include "mesh/kernels/brdf.h"
#include "mesh/kernels/environment.h"
#include "mesh/kernels/tone.h"
#include "ray/site_parts.h"

SIMD_INLINE struct triple toward_eye(const struct site *site)
{
    return lanes_spread(vector_scale(site->arrival, -1));
}

SIMD_INLINE void find_matter(const struct site *site, struct matter *matter)
{
    matter->normal = lanes_spread(site->normal);
    brdf_mix(matter, lanes_spread(site->color), lanes_of(site->metallic), lanes_of(site->roughness));
    brdf_face(matter, toward_eye(site));
}

struct vector site_find_gloss(const struct site *site)
{
    struct matter matter;
    struct triple share;
    find_matter(site, &matter);
    brdf_mirrored_shares(&matter, 1, &share);
    return lanes_first(share);
}

/* The studio and the ambient light: as a matte surface takes them, and blurred around a direction. */
struct surroundings {
    struct vector matte, mirrored;
};

static struct surroundings find_surroundings(const struct view *view, struct vector normal,
                                             struct vector direction, double roughness)
{
    const struct vector ambient = lanes_first(tone_decode_bright(view->ambient));
    if (!(view->environment > 0))
        return (struct surroundings){ambient, ambient};
    const struct triple along = lanes_spread(direction);
    const vf32 rough = vf32_clamp(lanes_of(roughness), LEAST_ROUGHNESS, 1), alpha = rough * rough;
    const vf32 matte = environment_diffuse(lanes_spread(normal));
    vf32 mirrored = matte;
    environment_specular(&along, &alpha, 1, &mirrored);
    return (struct surroundings){vector_add(ambient, grey(view->environment * matte[0])),
                                 vector_add(ambient, grey(view->environment * mirrored[0]))};
}

static struct surroundings surroundings_of(const struct view *view, const struct site *site)
{
    return find_surroundings(view, site->normal, mirrored_by(site->arrival, site->normal), site->roughness);
}

struct vector site_studio(const struct world *world, const struct site *site, const struct branch *branch)
{
    const struct view *view = world->frame->view;
    if (branch->studio)
        return surroundings_of(view, site).mirrored;
    return find_surroundings(view, site->normal, branch->direction, 0).mirrored;
}

/* The share of even light that comes back from under the gloss. */
static struct vector find_diffuse(const struct site *site)
{
    const struct vector under = vector_sub(grey(1), site->gloss);
    return vector_scale(vector_times(site->color, under), site_body(site));
}

struct vector site_albedo(const struct site *site)
{
    if (site->material->shading == SHADING_UNLIT)
        return grey(0);
    return lanes_channels(vf32_clamp(lanes_of_channels(find_diffuse(site)), 0, 1));
}

struct vector site_surroundings(const struct world *world, const struct site *site)
{
    const struct view *view = world->frame->view;
    if (!site->linear)
        return vector_of_floats(view->ambient);
    return vector_scale(find_surroundings(view, site->normal, site->normal, 1).matte, site->occlusion);
}

static struct vector shade_pbr(const struct frame *frame, const struct site *site, const struct vector *reach,
                               struct vector indirect)
{
    const struct surroundings around = surroundings_of(frame->view, site);
    struct vector light = vector_times(find_diffuse(site), around.matte);
    light = vector_step(light, vector_times(site->gloss, around.mirrored), site->plain);
    light = vector_step(vector_scale(light, site->occlusion), site->emissive, 1.0 - site->material->reflect);
    light = vector_add(light, vector_times(find_diffuse(site), indirect));

    struct surface surface;
    struct matter matter;
    surface.position = lanes_spread(site->position);
    surface.eye = toward_eye(site);
    find_matter(site, &matter);
    matter.albedo = lanes_spread(vector_scale(site->color, site_body(site)));
    for (size_t i = 0; i < frame->view->light_count; i++) {
        const struct vector share = reach ? reach[i] : grey(1);
        if (vector_span(share) == 0)
            continue;
        struct incidence at;
        brdf_meet(&at, &matter, &frame->lamps[i], &surface);
        if (!(at.strength[0] > 0))
            continue;
        const struct vector color = vector_times(vector_of_floats(frame->lamps[i].linear), share);
        light = vector_step(light, vector_times(color, lanes_first(brdf_reflect(&at))), at.strength[0]);
    }
    return light;
}

/* Sets the surface's `diffuse` and `gloss`. */
SIMD_INLINE void light_surface(const struct frame *frame, const struct material *material,
                               const struct vector *reach, struct surface *s)
{
    s->diffuse = triple_splat(frame->view->ambient);
    s->gloss = (struct triple){0};
    for (size_t i = 0; i < frame->view->light_count; i++) {
        const struct lamp *lamp = &frame->lamps[i];
        struct triple color = triple_splat(lamp->color);
        if (reach && vector_span(reach[i]) == 0)
            continue;
        if (reach)
            color = triple_mul(color, lanes_spread(reach[i]));
        const struct triple toward = lighting_toward_lamp(lamp, s), half = triple_add(toward, s->eye);
        const vf32 cone = lighting_cone(lamp, toward);
        s->diffuse =
            triple_madd(color, vf32_max(triple_dot(s->normal, toward), (vf32){0}) * cone, s->diffuse);
        if (!(material->specular > 0))
            continue;
        const vf32 alignment = vf32_clamp(triple_dot(s->normal, half) * triple_inverse_length(half), 0, 1);
        const vf32 power = vf32_exp2(vf32_clamp(vf32_log2(alignment) * material->shininess, -60, 0));
        s->gloss = triple_madd(color, power * material->specular * cone, s->gloss);
    }
}

SIMD_INLINE struct triple in_lanes(const struct vector v[3])
{
    return (struct triple){{(float)v[0].x, (float)v[1].x, (float)v[2].x},
                           {(float)v[0].y, (float)v[1].y, (float)v[2].y},
                           {(float)v[0].z, (float)v[1].z, (float)v[2].z}};
}

SIMD_INLINE struct vector blend_lanes(const struct site *site, struct triple t)
{
    const struct vector corners[3] = {
        {t.x[0], t.y[0], t.z[0]}, {t.x[1], t.y[1], t.z[1]}, {t.x[2], t.y[2], t.z[2]}};
    return site_blend(site, corners);
}

/* Phong shading lights the site itself, flat its face's centre, and Gouraud a corner in each lane. */
SIMD_INLINE void place_surface(const struct frame *frame, const struct site *site, struct surface *surface)
{
    const enum shading shading = site->material->shading;
    const struct vector *corners = site->corners;
    surface->normal = shading == SHADING_GOURAUD ? in_lanes(site->normals) : lanes_spread(site->normal);
    if (shading == SHADING_GOURAUD)
        surface->position = in_lanes(corners);
    else if (shading == SHADING_FLAT)
        surface->position =
            lanes_spread(vector_scale(vector_add(vector_add(corners[0], corners[1]), corners[2]), 1.0 / 3));
    else
        surface->position = lanes_spread(site->position);
    surface->eye = shading != SHADING_PHONG && site->sighted
                       ? lighting_toward_eye(frame->perspective, surface->position)
                       : toward_eye(site);
}

static struct vector shade_phong(const struct frame *frame, const struct site *site,
                                 const struct vector *reach, struct vector indirect)
{
    struct surface surface;
    place_surface(frame, site, &surface);
    light_surface(frame, site->material, reach, &surface);
    surface.diffuse = triple_add(surface.diffuse, lanes_spread(indirect));
    if (site->material->shading != SHADING_GOURAUD)
        return vector_step(lanes_first(surface.gloss),
                           vector_times(site->color, lanes_first(surface.diffuse)), site->plain);
    if (site->hit.instance->mesh->colored) {
        struct vector tints[3];
        for (int k = 0; k < 3; k++)
            tints[k] = site_corner_vector(site, STREAM_COLOR, k);
        surface.diffuse = triple_mul(surface.diffuse, in_lanes(tints));
    }
    return vector_step(blend_lanes(site, surface.gloss),
                       vector_times(site->paint, blend_lanes(site, surface.diffuse)), site->plain);
}

struct vector site_shade(const struct world *world, const struct site *site, const struct vector *reach,
                         struct vector indirect)
{
    if (site->material->shading == SHADING_UNLIT)
        return vector_scale(site->color, site->plain);
    const struct vector light = (site->linear ? shade_pbr : shade_phong)(world->frame, site, reach, indirect);
    /* Light beyond the range of floats must not spoil a sum with infinities or NaN. */
    return lanes_channels(vf32_clamp(lanes_of_channels(light), 0, 1e30F));
}
