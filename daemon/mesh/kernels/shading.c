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
};

/* A run of sprays on its way through the stages. */
struct run {
    const struct canvas *canvas;
    const struct style *style;
    const struct spray *sprays;
    int count;
    unsigned singles; /* a bit for each spray of a single facet */
    struct sources sources[RUN_LENGTH];
    vf32 main[RUN_LENGTH][4];
    vf32 unweight[RUN_LENGTH];       /* takes the perspective weight out of interpolated values */
    struct probe probes[RUN_LENGTH]; /* into the colour map */
    struct blend blends[RUN_LENGTH];
    struct footprint footprints[RUN_LENGTH]; /* these and the slants are only for PBR */
    struct slant slants[RUN_LENGTH];
    struct texel texels[RUN_LENGTH]; /* of the colour map, or white */
    struct texel tints[RUN_LENGTH];  /* the vertex colours, if the mesh has them */
    struct surface surfaces[RUN_LENGTH];
    struct triple colors[RUN_LENGTH];
    struct lookups lookups;
};

/* Four values, and how they change from one pixel to the next. */
struct gradient {
    vf32 value[4], per_x[4], per_y[4];
};

SIMD_INLINE void spread_field(vf32 fields[4], const quad *field, const struct sources *sources, bool single)
{
    if (single) {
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

SIMD_INLINE void find_gradient(struct gradient *to, const struct run *run, int i, const struct plane *planes,
                               bool single)
{
    const vf32 x = run->sprays[i].x, y = run->sprays[i].y;
    spread_field(to->value, &planes->origin, &run->sources[i], single);
    spread_field(to->per_x, &planes->per_x, &run->sources[i], single);
    spread_field(to->per_y, &planes->per_y, &run->sources[i], single);
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++)
        to->value[k] = vf32_madd(to->per_x[k], x, vf32_madd(to->per_y[k], y, to->value[k]));
}

SIMD_INLINE void find_values(vf32 fields[4], const struct run *run, int i, const struct plane *planes)
{
    struct gradient gradient;
    if (run->singles >> i & 1)
        find_gradient(&gradient, run, i, planes, true);
    else
        find_gradient(&gradient, run, i, planes, false);
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++)
        fields[k] = gradient.value[k];
}

/* Returns a bit for each spray of a single facet. */
static unsigned find_sources(struct run *run)
{
    unsigned singles = 0;
    for (int i = 0, count = run->count; i < count; i++) {
        vi32 facets = run->sprays[i].facets, wanted = facets > 0;
        vi32 first = vi32_splat(run->sprays[i].facets[__builtin_ctz(vi32_signs(wanted))]);
        facets = vi32_select(wanted, facets, first);
        vu32_store(run->sources[i].facets, (vu32)facets);
        singles |= (unsigned)!vi32_signs(facets != first) << i;
    }
    return singles;
}

SIMD_INLINE struct footprint find_footprint(const struct gradient *uv, vf32 unweight, bool perspective,
                                            vi32 wanted)
{
    const vf32 u = uv->value[0] * unweight, v = uv->value[1] * unweight;
    const vf32 fall = vf32_splat(perspective ? -1 : 0);
    const vf32 fall_x = uv->per_x[3] * fall, fall_y = uv->per_y[3] * fall;
    return (struct footprint){.u = u,
                              .v = v,
                              .u_per_x = vf32_madd(u, fall_x, uv->per_x[0]) * unweight,
                              .v_per_x = vf32_madd(v, fall_x, uv->per_x[1]) * unweight,
                              .u_per_y = vf32_madd(u, fall_y, uv->per_y[0]) * unweight,
                              .v_per_y = vf32_madd(v, fall_y, uv->per_y[1]) * unweight,
                              .wanted = wanted};
}

/* This and the next take the sprays that have a bit, which are all single or all not. */
SIMD_INLINE void find_mains(struct run *run, unsigned sprays, bool single)
{
    const struct plane *mains = run->canvas->mains;
    const bool perspective = run->canvas->frame->perspective;
    for (; sprays; sprays &= sprays - 1) {
        const int i = __builtin_ctz(sprays);
        struct gradient main;
        find_gradient(&main, run, i, mains, single);
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++)
            run->main[i][k] = main.value[k];
        run->unweight[i] = perspective ? 1 / main.value[3] : vf32_splat(1);
    }
}

SIMD_INLINE void find_probes(struct run *run, unsigned sprays, bool single, const struct map *map, bool pbr)
{
    const struct canvas *canvas = run->canvas;
    const bool perspective = canvas->frame->perspective;
    const struct gauge gauge = map ? gauge_of(map) : (struct gauge){0};
    for (; sprays; sprays &= sprays - 1) {
        const int i = __builtin_ctz(sprays);
        const vf32 unweight = run->unweight[i];
        struct gradient uv;
        find_gradient(&uv, run, i, canvas->uvs, single);
        const struct footprint at = find_footprint(&uv, unweight, perspective, run->sprays[i].facets > 0);
        if (pbr) {
            run->footprints[i] = at;
            run->slants[i] = (struct slant){uv.per_x[3] * unweight, uv.per_y[3] * unweight, uv.value[2]};
        }
        if (map)
            run->probes[i] = texture_probe(&gauge, &at);
    }
}

/* The stages up to the blends. Returns the image of the colour map, or NULL without one. */
static const struct image *start(struct run *run, const struct canvas *canvas, const struct style *style,
                                 const struct spray *sprays, int count)
{
    run->canvas = canvas;
    run->style = style;
    run->sprays = sprays;
    run->count = count;
    run->lookups.map = NULL;
    const struct map *map = &style->material->maps[MAP_COLOR];
    if (!style->mapped || !map->image)
        map = NULL;
    const unsigned singles = find_sources(run);
    run->singles = singles;
    const unsigned others = ~singles & ((1U << count) - 1);
    find_mains(run, singles, true);
    find_mains(run, others, false);
    if (style->mapped && style->shading == SHADING_PBR) {
        find_probes(run, singles, true, map, true);
        find_probes(run, others, false, map, true);
    } else if (map) {
        find_probes(run, singles, true, map, false);
        find_probes(run, others, false, map, false);
    }
    if (!map)
        return NULL;
    texture_aim(&run->lookups, map, run->probes, count);
    for (int kind = 0; run->lookups.whole && kind < MAP_COUNT; kind++)
        if (style->material->maps[kind].image)
            texture_prefetch(&run->lookups, &style->material->maps[kind]);
    texture_fetch(&run->lookups, map->image, run->blends);
    return map->image;
}

static void find_texels_and_tints(struct run *run, const struct image *image)
{
    const struct canvas *canvas = run->canvas;
    const struct style *style = run->style;
    const int count = run->count;
    const vf32 one = vf32_splat(1);
    for (int i = 0; i < count; i++)
        run->texels[i] =
            image ? texel_of(&run->blends[i], image->opaque) : (struct texel){{one, one, one}, one};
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

/* The same in one loop, for an opaque texture on an opaque material without shadows. */
static void shade_textured(const struct run *run, vi32 *colors)
{
    const struct triple color =
        triple_scale(triple_splat(run->style->material->color), vf32_splat(1.0F / BLEND_RANGE));
    const bool glossy = run->style->glossy;
    for (int i = 0, count = run->count; i < count; i++) {
        struct triple lit =
            triple_mul(triple_mul(color, triple_of(run->main[i])), blend_channels(&run->blends[i]).color);
        if (glossy) {
            vf32 gloss[4];
            find_values(gloss, run, i, run->canvas->glosses);
            lit = triple_add(lit, triple_of(gloss));
        }
        colors[i] = pack_color(lit, run->unweight[i] * 255);
    }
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
                                    .lookups = &run->lookups,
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
    canvas->sprays = sprays;
    const struct image *image = start(&run, canvas, style, sprays, count);
    canvas_spend(canvas, 4 * (size_t)count);
    const bool interpolated = style->shading != SHADING_PHONG && style->shading != SHADING_PBR;
    if (image && image->opaque && interpolated && !style->dimmed && material->alpha != ALPHA_BLEND) {
        shade_textured(&run, colors);
        return;
    }
    find_texels_and_tints(&run, image);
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
    find_texels_and_tints(&run, start(&run, canvas, &canvas->subject.style, &spray, 1));
    /* Rounding in the filter must not take an opaque texel below a cutoff of 1. */
    return vf32_min(find_alpha(&run, 0) * 1.001F, vf32_splat(1));
}
