#include "mesh/kernels/facets.h"

/* A linear function of the screen in each lane. */
struct ramp {
    vf32 origin, per_x, per_y;
};

SIMD_INLINE struct ramp ramp_through(const struct slopes *slopes, vf32 a, vf32 b, vf32 c)
{
    vf32 per_x = vf32_madd(b - a, slopes->per_x[0], (c - a) * slopes->per_x[1]);
    vf32 per_y = vf32_madd(b - a, slopes->per_y[0], (c - a) * slopes->per_y[1]);
    return (struct ramp){a - vf32_madd(per_x, slopes->x, per_y * slopes->y), per_x, per_y};
}

/*
 * values[corner][channel], for three channels and the depth or for four. Every lane is stored, but one that
 * has not won is overwritten by the next.
 */
SIMD_INLINE void store_planes(const struct canvas *canvas, struct plane *to, const struct slopes *slopes,
                              vf32 values[3][4], int channels, unsigned winners)
{
    vf32 weights[3], origin[4], per_x[4], per_y[4];
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++)
        weights[k] = canvas->frame->perspective ? slopes->depth[k] : vf32_splat(1);
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        struct ramp ramp = i < channels
                               ? ramp_through(slopes, values[0][i] * weights[0], values[1][i] * weights[1],
                                              values[2][i] * weights[2])
                               : ramp_through(slopes, slopes->depth[0], slopes->depth[1], slopes->depth[2]);
        origin[i] = ramp.origin;
        per_x[i] = ramp.per_x;
        per_y[i] = ramp.per_y;
    }
    vf32_transpose(origin);
    vf32_transpose(per_x);
    vf32_transpose(per_y);
#pragma GCC unroll 8
    for (int lane = 0; lane < SIMD_LANES; lane++) {
        to->origin = vf32_quad(origin[lane % 4], lane / 4);
        to->per_x = vf32_quad(per_x[lane % 4], lane / 4);
        to->per_y = vf32_quad(per_y[lane % 4], lane / 4);
        to += winners >> lane & 1;
    }
}

/* From an array that holds `side` records for front faces and then those for back faces. */
SIMD_INLINE void gather_sided(vf32 fields[4], const quad *records, const uint16_t *indices, int side,
                              unsigned backs)
{
    uint16_t sided[SIMD_LANES];
    if (backs) {
        for (int lane = 0; lane < SIMD_LANES; lane++)
            sided[lane] = (uint16_t)(indices[lane] + (backs >> lane & 1) * side);
        indices = sided;
    }
    vf32_gather_quads(fields, records, indices);
}

/* Each lane's record, from an array with one for each side of each of the patch's triangles. */
static void gather_faces(vf32 fields[4], const quad *records, int first, unsigned backs)
{
    uint16_t triangles[SIMD_LANES];
    for (int lane = 0; lane < SIMD_LANES; lane++)
        triangles[lane] = (uint16_t)(first + lane);
    gather_sided(fields, records, triangles, CLUSTER_TRIANGLES, backs);
}

/* Under a style the highlight stays apart, since maps must not tint it. */
static void light_flat(const struct canvas *canvas, int first, unsigned backs, vf32 values[3][4])
{
    vf32 diffuse[4], gloss[4] = {0};
    gather_faces(diffuse, canvas->patch.face_diffuse, first, backs);
    if (!canvas->subject.style.needed)
        gather_faces(gloss, canvas->patch.face_gloss, first, backs);
    for (int k = 0; k < 3; k++)
        for (int i = 0; i < 3; i++)
            values[k][i] = vf32_madd(values[k][i], diffuse[i], gloss[i]);
}

static void blend_corners(vf32 values[3][4], const float *const blends[3])
{
    for (int i = 0; i < 4; i++) {
        vf32 a = values[0][i], b = values[1][i], c = values[2][i];
        for (int k = 0; k < 3; k++)
            values[k][i] = a * blends[k][0] + b * blends[k][1] + c * blends[k][2];
    }
}

/* A vector of the patch's triangles that become facets. */
struct harvest {
    int first;
    const struct slopes *slopes;
    unsigned winners, backs;
    const float *const *blends; /* NULL unless it is a piece */
};

static void gather_corners(vf32 values[3][4], const struct canvas *canvas, const struct harvest *harvest,
                           const quad *records, bool sided)
{
    for (int k = 0; k < 3; k++)
        gather_sided(values[k], records, cluster_corners(canvas->patch.cluster, k) + harvest->first,
                     CLUSTER_VERTICES, sided ? harvest->backs : 0);
    if (harvest->blends)
        blend_corners(values, harvest->blends);
}

/* From values that are given for faces under flat shading, and else for vertices. */
static void add_lighting(struct canvas *canvas, const struct harvest *harvest, struct plane *planes,
                         const quad *of_faces, const quad *of_vertices)
{
    vf32 values[3][4];
    if (canvas->subject.style.shading == SHADING_FLAT)
        for (int k = 0; k < 3; k++)
            gather_faces(values[k], of_faces, harvest->first, harvest->backs);
    else
        gather_corners(values, canvas, harvest, of_vertices, true);
    store_planes(canvas, &planes[canvas->facet_count], harvest->slopes, values, 3, harvest->winners);
}

static void add_extras(struct canvas *canvas, const struct harvest *harvest)
{
    const struct patch *patch = &canvas->patch;
    const struct style *style = &canvas->subject.style;
    vf32 values[3][4];
    if (style->colored) {
        gather_corners(values, canvas, harvest, patch->tint, false);
        store_planes(canvas, &canvas->tints[canvas->facet_count], harvest->slopes, values, 4,
                     harvest->winners);
    }
    if (style->mapped) {
        gather_corners(values, canvas, harvest, patch->uv, false);
        for (int k = 0; k < 3; k++)
            values[k][2] = vf32_select(harvest->slopes->back, vf32_splat(-1), vf32_splat(1));
        store_planes(canvas, &canvas->uvs[canvas->facet_count], harvest->slopes, values, 3, harvest->winners);
    }
    if (style->glossy)
        add_lighting(canvas, harvest, canvas->glosses, patch->face_gloss, patch->gloss);
    if (style->dimmed)
        add_lighting(canvas, harvest, canvas->normals, patch->normal, patch->normal);
}

/* The corners' normals or colours. Returns the lanes whose back was read. */
SIMD_INLINE unsigned gather_main(vf32 values[3][4], struct canvas *canvas, int first,
                                 const struct slopes *slopes, unsigned winners)
{
    const struct patch *patch = &canvas->patch;
    unsigned backs = vi32_signs(slopes->back) & winners;
    if (backs != winners && !patch->has_side[false])
        vertices_shade(canvas, false);
    if (backs && !patch->has_side[true])
        vertices_shade(canvas, true);
    /* The other lanes must not read a side that was never worked out. */
    if (!patch->has_side[false])
        backs = ~0U;

#pragma GCC unroll 3
    for (int k = 0; k < 3; k++)
        gather_sided(values[k], patch->main, cluster_corners(patch->cluster, k) + first, CLUSTER_VERTICES,
                     backs);
    if (canvas->subject.style.shading == SHADING_FLAT)
        light_flat(canvas, first, backs, values);
    return backs;
}

SIMD_INLINE void add(struct canvas *canvas, int first, const struct slopes *slopes, unsigned winners,
                     const float *const *blends)
{
    vf32 values[3][4];
    const unsigned backs = gather_main(values, canvas, first, slopes, winners);
    if (blends)
        blend_corners(values, blends);
    store_planes(canvas, &canvas->mains[canvas->facet_count], slopes, values, 3, winners);

    if (canvas->subject.finish.tinted || canvas->subject.style.needed)
        add_extras(canvas, &(struct harvest){first, slopes, winners, backs, blends});
    canvas->facet_count += __builtin_popcount(winners);
}

void facets_add(struct canvas *canvas, int first, const struct slopes *slopes, unsigned winners)
{
    add(canvas, first, slopes, winners, NULL);
}

void facets_add_piece(struct canvas *canvas, int triangle, const struct slopes *slopes,
                      const float *const blends[3])
{
    add(canvas, triangle & -SIMD_LANES, slopes, 1U << triangle % SIMD_LANES, blends);
}

/* The lanes whose colours stay in range and whose ramps are right to half a level. */
SIMD_INLINE vi32 find_paintable(const struct canvas *canvas, const struct slopes *slopes, vf32 extent,
                                vf32 values[3][4])
{
    vi32 bits = {0};
    vf32 brightest = {0}, contrast = {0};
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        const vf32 a = values[0][i], b = values[1][i], c = values[2][i], high = vf32_max(vf32_max(a, b), c);
        bits |= (vi32)a | (vi32)b | (vi32)c;
        brightest = vf32_max(brightest, high);
        contrast = vf32_max(contrast, high - vf32_min(vf32_min(a, b), c));
    }
    /* The floats from 0 up to 2 are those without the top two bits. */
    vi32 in_range = (vu32)bits >> 30 == 0;
    const vf32 steepness = (vf32_abs(slopes->per_x[0]) + vf32_abs(slopes->per_x[1])) +
                           (vf32_abs(slopes->per_y[0]) + vf32_abs(slopes->per_y[1]));
    /* As shares of the contrast: what perspective bends, and what floats lose in a sliver. */
    vf32 bend = {0};
    if (canvas->frame->perspective) {
        const vf32 *depth = slopes->depth, least = vf32_min(vf32_min(depth[0], depth[1]), depth[2]);
        bend = (vf32_max(vf32_max(depth[0], depth[1]), depth[2]) - least) / (4 * least);
    }
    const vf32 noise = steepness * (extent + 2 * BLOCK_WIDTH) * 0x1p-22F;
    if (canvas->samples > 1) {
        /* A pixel's centre may lie this share of the triangle outside it. */
        const vf32 beyond = steepness * ((float)SAMPLE_REACH / SUBPIXELS);
        in_range &= vf32_madd(contrast, beyond, brightest) < 2;
        bend *= (1 + 2 * beyond) * (1 + 2 * beyond);
    }
    const vf32 rounding = (extent + 2) * (0.5F / (1 << PAINT_FRACTION_BITS));
    return in_range & (vf32_madd(contrast * 255, bend + noise, rounding) < 0.5F);
}

SIMD_INLINE vi32 round_lanes(vi32 lanes, vf32 value)
{
    return vf32_round((vf32)((vi32)value & lanes));
}

unsigned facets_paint(struct canvas *canvas, int first, const struct slopes *slopes,
                      const struct footing *footing, unsigned lanes, struct paints *paints)
{
    vf32 values[3][4];
    gather_main(values, canvas, first, slopes, lanes);
    const vi32 paintable = find_paintable(canvas, slopes, footing->extent, values) & vi32_lane_mask(lanes);
    const int full = 255 << PAINT_FRACTION_BITS;
    const vf32 x = footing->x - slopes->x, y = footing->y - slopes->y;
    const vf32 half = vf32_splat(((1 << PAINT_FRACTION_BITS) - 1) / 2.0F);
    vi32 start[3], per_x[3], per_y[3];
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        const vf32 a = values[0][i], to1 = (values[1][i] - a) * (float)full,
                   to2 = (values[2][i] - a) * (float)full;
        per_x[i] = round_lanes(paintable, vf32_madd(to1, slopes->per_x[0], to2 * slopes->per_x[1]));
        per_y[i] = round_lanes(paintable, vf32_madd(to1, slopes->per_y[0], to2 * slopes->per_y[1]));
        /* With the rounded steps, so that their error grows from corner 0 and not from the block. */
        const vf32 rise = vf32_madd(vf32_from_int(per_x[i]), x, vf32_from_int(per_y[i]) * y);
        start[i] = round_lanes(paintable, vf32_madd(a, vf32_splat((float)full), half) + rise);
    }
    paints_store(paints->start, start, full);
    paints_store(paints->per_x, per_x, 0);
    paints_store(paints->per_y, per_y, 0);
    return vi32_signs(paintable);
}

static bool same_floats(const float *a, const float *b, int count)
{
    bool same = true;
    for (int i = 0; i < count; i++)
        same &= a[i] == b[i];
    return same;
}

/* Whether pixels would be shaded the same. */
static bool look_alike(const struct material *a, const struct material *b)
{
    if (a == b)
        return true;
    if (!same_floats(a->color, b->color, 4) || a->shading != b->shading || a->alpha != b->alpha ||
        a->shadow_catcher != b->shadow_catcher || a->specular != b->specular || a->shininess != b->shininess)
        return false;
    for (int kind = 0; kind < (a->shading == SHADING_PBR ? MAP_COUNT : MAP_COLOR + 1); kind++) {
        const struct map *one = &a->maps[kind], *other = &b->maps[kind];
        if (one->image != other->image || one->wrap[0] != other->wrap[0] || one->wrap[1] != other->wrap[1] ||
            one->nearest != other->nearest)
            return false;
    }
    return a->metallic == b->metallic && a->roughness == b->roughness && a->normal_scale == b->normal_scale &&
           a->occlusion_strength == b->occlusion_strength && same_floats(a->emissive, b->emissive, 3);
}

/* Facets that share a number are shaded together, so a few recent styles are searched for the same. */
static int recall_style(const struct canvas *canvas, const struct style *style)
{
    for (int number = canvas->finish_count - 1; number > max_int(canvas->finish_count - 9, 0); number--) {
        const struct style *other = &canvas->styles[number];
        if (other->colored == style->colored && other->mapped == style->mapped &&
            look_alike(other->material, style->material))
            return number;
    }
    return 0;
}

void facets_note(struct canvas *canvas, int first)
{
    const struct style *style = &canvas->subject.style;
    int number = style->needed ? recall_style(canvas, style) : 0;
    if (!number) {
        number = canvas->finish_count++;
        canvas->finishes[number] = canvas->subject.finish;
        canvas->styles[number] = *style;
    }
    if (style->needed)
        number |= FACET_STYLED;
    for (int facet = first, end = canvas->facet_count; facet < end; facet++)
        canvas->finish_numbers[facet] = (uint16_t)number;
    if (style->needed) {
        canvas->has_styled = true;
        return;
    }
    if (style->shading != SHADING_PHONG) {
        canvas->varied = true;
        return;
    }
    canvas->varied |= style->colored || (canvas->lit && !look_alike(canvas->lit, style->material));
    canvas->lit = style->material;
}

void facets_reset(struct canvas *canvas)
{
    canvas->mains[0] = canvas->tints[0] = (struct plane){.origin = {1, 1, 1, 1}};
    canvas->finishes[0] = (struct finish){0};
    canvas->finish_numbers[0] = 0;
    canvas->facet_count = canvas->finish_count = 1;
    canvas->varied = canvas->has_styled = false;
    canvas->lit = NULL;
    canvas->waiting = (struct box){0};
}
