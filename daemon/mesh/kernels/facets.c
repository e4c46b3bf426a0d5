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

/* values[corner][channel]. Every lane is stored, but one that has not won is overwritten by the next. */
SIMD_INLINE void store_planes(const struct canvas *canvas, struct plane *to, const struct slopes *slopes,
                              vf32 values[3][4], unsigned winners)
{
    vf32 weights[3], origin[4], per_x[4], per_y[4];
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++)
        weights[k] = canvas->frame->perspective ? slopes->depth[k] : vf32_splat(1);
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        struct ramp ramp = i < 3 ? ramp_through(slopes, values[0][i] * weights[0], values[1][i] * weights[1],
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

static void light_flat(const struct patch *patch, const uint16_t *triangles, unsigned backs,
                       vf32 values[3][4])
{
    vf32 diffuse[4], gloss[4];
    gather_sided(diffuse, patch->face_diffuse, triangles, CLUSTER_TRIANGLES, backs);
    gather_sided(gloss, patch->face_gloss, triangles, CLUSTER_TRIANGLES, backs);
    for (int k = 0; k < 3; k++)
        for (int i = 0; i < 3; i++)
            values[k][i] = vf32_madd(values[k][i], diffuse[i], gloss[i]);
}

static void blend_corners(vf32 values[3][4], const float *const blends[3])
{
    for (int i = 0; i < 3; i++) {
        vf32 a = values[0][i], b = values[1][i], c = values[2][i];
        for (int k = 0; k < 3; k++)
            values[k][i] = a * blends[k][0] + b * blends[k][1] + c * blends[k][2];
    }
}

SIMD_INLINE void add(struct canvas *canvas, int first, const struct slopes *slopes, unsigned winners,
                     const float *const *blends)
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

    vf32 values[3][4];
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++)
        gather_sided(values[k], patch->main, cluster_corners(patch->cluster, k) + first, CLUSTER_VERTICES,
                     backs);
    if (canvas->subject.instance->material->shading == SHADING_FLAT) {
        uint16_t triangles[SIMD_LANES];
        for (int lane = 0; lane < SIMD_LANES; lane++)
            triangles[lane] = (uint16_t)(first + lane);
        light_flat(patch, triangles, backs, values);
    }
    if (blends)
        blend_corners(values, blends);
    store_planes(canvas, &canvas->mains[canvas->facet_count], slopes, values, winners);

    if (canvas->subject.finish.tinted) {
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++)
            vf32_gather_quads(values[k], patch->tint, cluster_corners(patch->cluster, k) + first);
        if (blends)
            blend_corners(values, blends);
        store_planes(canvas, &canvas->tints[canvas->facet_count], slopes, values, winners);
    }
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
