/*
 * Shades the facets that have a style: those with maps, alpha, metallic-roughness, or shadows over light that
 * was worked out for vertices or faces. A run has one material, so every choice is made once for all of it.
 */
#include "mesh/kernels/shading.h"

#include "mesh/kernels/pbr.h"
#include "mesh/kernels/pixels.h"

/* Which facet each pixel of a spray is interpolated from. Pixels that have none borrow a neighbour's. */
struct sources {
    uint32_t facets[SIMD_LANES] __attribute__((aligned(SIMD_BYTES)));
    bool single;
};

/* A run of sprays on its way through the stages. */
struct run {
    const struct canvas *canvas;
    const struct style *style;
    const struct spray *sprays;
    int count;
    struct sources sources[RUN_LENGTH];
    vf32 main[RUN_LENGTH][4];
    vf32 unweight[RUN_LENGTH]; /* takes the perspective weight out of interpolated values */
    struct footprint footprints[RUN_LENGTH];
    struct slant slants[RUN_LENGTH];
    struct texel texels[RUN_LENGTH]; /* of the colour map, or white */
    struct texel tints[RUN_LENGTH];  /* the vertex colours, if the mesh has them */
    struct surface surfaces[RUN_LENGTH];
    struct triple colors[RUN_LENGTH];
};

/* Four values, and how they change from one pixel to the next. */
struct gradient {
    vf32 value[4], per_x[4], per_y[4];
};

SIMD_INLINE void spread_field(vf32 fields[4], const quad *field, const struct sources *sources)
{
    if (sources->single) {
        const float *own = (const float *)((const char *)field + sizeof(struct plane) * sources->facets[0]);
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++)
            fields[k] = vf32_splat(own[k]);
        return;
    }
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++)
        fields[k] = load_column(field, sources->facets, k);
    vf32_transpose(fields);
}

SIMD_INLINE void find_gradient(struct gradient *to, const struct run *run, int i, const struct plane *planes)
{
    const vf32 x = run->sprays[i].x, y = run->sprays[i].y;
    spread_field(to->value, &planes->origin, &run->sources[i]);
    spread_field(to->per_x, &planes->per_x, &run->sources[i]);
    spread_field(to->per_y, &planes->per_y, &run->sources[i]);
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++)
        to->value[k] = vf32_madd(to->per_x[k], x, vf32_madd(to->per_y[k], y, to->value[k]));
}

SIMD_INLINE void find_values(vf32 fields[4], const struct run *run, int i, const struct plane *planes)
{
    struct gradient gradient;
    find_gradient(&gradient, run, i, planes);
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++)
        fields[k] = gradient.value[k];
}

static void find_mains(struct run *run)
{
    const bool perspective = run->canvas->frame->perspective;
    for (int i = 0; i < run->count; i++) {
        vi32 facets = run->sprays[i].facets, wanted = facets > 0;
        vi32 first = vi32_splat(run->sprays[i].facets[__builtin_ctz(vi32_signs(wanted))]);
        facets = vi32_select(wanted, facets, first);
        vu32_store(run->sources[i].facets, (vu32)facets);
        run->sources[i].single = !vi32_signs(facets != first);
        run->footprints[i].wanted = wanted;
        vf32 fields[4];
        find_values(fields, run, i, run->canvas->mains);
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++)
            run->main[i][k] = fields[k];
        run->unweight[i] = perspective ? 1 / fields[3] : vf32_splat(1);
    }
}

static void find_footprints(struct run *run)
{
    const bool perspective = run->canvas->frame->perspective;
    for (int i = 0; i < run->count; i++) {
        struct gradient uv;
        find_gradient(&uv, run, i, run->canvas->uvs);
        const vf32 unweight = run->unweight[i], u = uv.value[0] * unweight, v = uv.value[1] * unweight;
        const vf32 fall_x = perspective ? -uv.per_x[3] : (vf32){0};
        const vf32 fall_y = perspective ? -uv.per_y[3] : (vf32){0};
        struct footprint *at = &run->footprints[i];
        at->u = u;
        at->v = v;
        at->u_per_x = vf32_madd(u, fall_x, uv.per_x[0]) * unweight;
        at->v_per_x = vf32_madd(v, fall_x, uv.per_x[1]) * unweight;
        at->u_per_y = vf32_madd(u, fall_y, uv.per_y[0]) * unweight;
        at->v_per_y = vf32_madd(v, fall_y, uv.per_y[1]) * unweight;
        run->slants[i] = (struct slant){uv.per_x[3] * unweight, uv.per_y[3] * unweight, uv.value[2]};
    }
}

/* The stages up to the texels and tints. */
static void start(struct run *run, const struct canvas *canvas, const struct style *style,
                  const struct spray *sprays, int count)
{
    run->canvas = canvas;
    run->style = style;
    run->sprays = sprays;
    run->count = count;
    find_mains(run);
    if (style->mapped)
        find_footprints(run);
    const struct map *map = &style->material->maps[MAP_COLOR];
    const vf32 one = vf32_splat(1);
    if (style->mapped && map->image)
        texture_sample(map, run->footprints, count, run->texels);
    else
        for (int i = 0; i < count; i++)
            run->texels[i] = (struct texel){{one, one, one}, one};
    for (int i = 0; style->colored && i < count; i++) {
        vf32 tint[4];
        find_values(tint, run, i, canvas->tints);
        run->tints[i] =
            (struct texel){triple_scale(triple_of(tint), run->unweight[i]), tint[3] * run->unweight[i]};
    }
}

SIMD_INLINE vf32 find_alpha(const struct run *run, int i)
{
    vf32 alpha = run->texels[i].alpha * run->style->material->color[3];
    return vf32_clamp(run->style->colored ? alpha * run->tints[i].alpha : alpha, 0, 1);
}

static void place_surfaces(struct run *run, vf32 (*normals)[4])
{
    const struct canvas *canvas = run->canvas;
    const struct frame *frame = canvas->frame;
    const bool perspective = frame->perspective, positioned = frame->has_point_lamp || frame->shadowed;
    const float per_pixel = (float)(1 / frame->focal);
    const float x = (float)canvas->centre_x / SUBPIXELS, y = (float)canvas->centre_y / SUBPIXELS;
    for (int i = 0; i < run->count; i++) {
        struct triple ray = {(run->sprays[i].x - x) * per_pixel, (run->sprays[i].y - y) * per_pixel,
                             vf32_splat(1)};
        place_pixel(&run->surfaces[i], ray, normals[i], perspective, positioned);
    }
}

/* Takes from the interpolated light the share that shadows keep from this very pixel. */
static void dim_by_shadows(struct canvas *canvas, struct run *run, struct triple *glosses)
{
    vf32 normals[RUN_LENGTH][4];
    for (int i = 0; i < run->count; i++)
        find_values(normals[i], run, i, canvas->normals);
    place_surfaces(run, normals);
    lighting_weigh_shadows(canvas, run->surfaces, run->count);
    for (int i = 0; i < run->count; i++) {
        const struct triple all = run->surfaces[i].diffuse, lost = run->surfaces[i].gloss;
        const struct triple kept = {1 - lost.x / (all.x + 1e-20F), 1 - lost.y / (all.y + 1e-20F),
                                    1 - lost.z / (all.z + 1e-20F)};
        struct triple ambient = triple_splat(canvas->frame->view->ambient);
        if (run->style->colored)
            ambient = triple_mul(ambient, run->tints[i].color);
        run->colors[i] = triple_add(ambient, triple_mul(triple_sub(run->colors[i], ambient), kept));
        glosses[i] = triple_mul(glosses[i], kept);
    }
}

/* Unlit, flat and Gouraud. */
static void shade_interpolated(struct canvas *canvas, struct run *run)
{
    const struct style style = *run->style;
    struct triple glosses[RUN_LENGTH];
    for (int i = 0; i < run->count; i++) {
        run->colors[i] = triple_scale(triple_of(run->main[i]), run->unweight[i]);
        vf32 gloss[4] = {0};
        if (style.glossy)
            find_values(gloss, run, i, canvas->glosses);
        glosses[i] = triple_scale(triple_of(gloss), run->unweight[i]);
    }
    if (style.dimmed)
        dim_by_shadows(canvas, run, glosses);
    const struct triple color = triple_splat(style.material->color);
    for (int i = 0; i < run->count; i++)
        run->colors[i] =
            triple_add(triple_mul(triple_mul(color, run->texels[i].color), run->colors[i]), glosses[i]);
}

static void shade_phong(struct canvas *canvas, struct run *run)
{
    const struct material *material = run->style->material;
    place_surfaces(run, run->main);
    for (int i = 0; i < run->count; i++) {
        run->surfaces[i].specular = vf32_splat(material->specular);
        run->surfaces[i].shininess = vf32_splat(material->shininess);
    }
    lighting_run(canvas, run->surfaces, run->count, true);
    for (int i = 0; i < run->count; i++) {
        struct triple color = triple_mul(triple_splat(material->color), run->texels[i].color);
        if (run->style->colored)
            color = triple_mul(color, run->tints[i].color);
        run->colors[i] = lighting_apply(&run->surfaces[i], color);
    }
}

static void shade_pbr(struct canvas *canvas, struct run *run)
{
    const struct style *style = run->style;
    place_surfaces(run, run->main);
    const struct pbr_input input = {.material = style->material,
                                    .surfaces = run->surfaces,
                                    .texels = run->texels,
                                    .tints = style->colored ? run->tints : NULL,
                                    .footprints = style->mapped ? run->footprints : NULL,
                                    .slants = run->slants,
                                    .count = run->count};
    pbr_shade(canvas, &input, run->colors);
}

SIMD_INLINE vf32 brightness(struct triple light)
{
    return light.x * 0.2126F + light.y * 0.7152F + light.z * 0.0722F;
}

/* Black, and as opaque as the share of all light that shadows take. */
static void catch_shadows(struct canvas *canvas, struct run *run, vi32 *colors)
{
    const struct view *view = canvas->frame->view;
    place_surfaces(run, run->main);
    lighting_weigh_shadows(canvas, run->surfaces, run->count);
    const vf32 ambient = brightness(triple_splat(view->ambient)) + 1e-20F;
    for (int i = 0; i < run->count; i++) {
        vf32 share = brightness(run->surfaces[i].gloss) / (ambient + brightness(run->surfaces[i].diffuse));
        colors[i] = (vi32)((vu32)vf32_round(vf32_clamp(share, 0, 1) * find_alpha(run, i) * 255) << 24);
    }
}

SIMD_INLINE vi32 pack_translucent(struct triple color, vf32 alpha)
{
    const vf32 one = vf32_splat(1), scale = alpha * 255;
    color = (struct triple){vf32_min(color.x, one), vf32_min(color.y, one), vf32_min(color.z, one)};
    return (pack_color(color, scale) & ~OPAQUE) | (vi32)((vu32)vf32_round(scale) << 24);
}

void shading_run(struct canvas *canvas, const struct style *style, const struct spray *sprays, int count,
                 vi32 *colors)
{
    const struct material *material = style->material;
    struct run run;
    start(&run, canvas, style, sprays, count);
    canvas_spend(canvas, 4 * (size_t)count);
    if (material->shadow_catcher) {
        catch_shadows(canvas, &run, colors);
        return;
    }
    if (material->shading == SHADING_PBR)
        shade_pbr(canvas, &run);
    else if (material->shading == SHADING_PHONG)
        shade_phong(canvas, &run);
    else
        shade_interpolated(canvas, &run);
    for (int i = 0; i < count; i++)
        colors[i] = material->alpha == ALPHA_BLEND ? pack_translucent(run.colors[i], find_alpha(&run, i))
                                                   : pack_color(run.colors[i], vf32_splat(255));
}

SIMD_INLINE struct spray spray_of(int facet, struct site site)
{
    return (struct spray){vi32_splat(facet), vf32_from_int(block_lane_x() + site.x),
                          vf32_from_int(block_lane_y() + site.y)};
}

void shading_colors(struct canvas *canvas, int facet, const struct site *sites, int count, vi32 *colors)
{
    if (count < 1)
        return;
    struct spray sprays[RUN_LENGTH];
    for (int i = 0; i < count; i++)
        sprays[i] = spray_of(facet, sites[i]);
    shading_run(canvas, &canvas->subject.style, sprays, count, colors);
}

vf32 shading_alpha(const struct canvas *canvas, int facet, struct site site)
{
    const struct spray spray = spray_of(facet, site);
    struct run run;
    start(&run, canvas, &canvas->subject.style, &spray, 1);
    /* Rounding in the filter must not take an opaque texel below a cutoff of 1. */
    return vf32_min(find_alpha(&run, 0) * 1.001F, vf32_splat(1));
}
