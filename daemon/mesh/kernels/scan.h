/* What small and large triangles share: the inner loop, and the making of facets. */
#pragma once

#include "mesh/kernels/canvas.h"

/* How far from a pixel's centre its samples reach, in subpixels. */
#define SAMPLE_REACH 96

/* The standard positions, in subpixels from the pixel's centre. */
SIMD_INLINE int sample_x(int samples, int sample)
{
    static const int offsets[SAMPLE_LIMIT] = {-32, 96, -96, 32};
    return samples == 1 ? 0 : offsets[sample];
}

SIMD_INLINE int sample_y(int samples, int sample)
{
    return samples == 1 ? 0 : 64 * sample - SAMPLE_REACH;
}

/* Three edge functions, which are negative outside the triangle, and the depth: values or steps. */
struct scan {
    vi32 edges[3];
    vf32 depth;
};

SIMD_INLINE struct scan scan_add(struct scan a, struct scan b)
{
    return (struct scan){{a.edges[0] + b.edges[0], a.edges[1] + b.edges[1], a.edges[2] + b.edges[2]},
                         a.depth + b.depth};
}

/*
 * Writes the depth and the facet's number where the triangle is strictly nearest, in a rectangle of blocks.
 * Returns a vector with a negative lane if it won any sample.
 */
SIMD_INLINE vi32 scan_blocks(struct block *first, ptrdiff_t row_blocks, int columns, int rows,
                             struct scan start, struct scan across, struct scan down, vi32 facet)
{
    vi32 won = {0};
    do {
        struct scan at = start;
        struct block *block = first++;
        int left = rows;
        do {
            vi32 wins = ~(at.edges[0] | at.edges[1] | at.edges[2]) & (at.depth > block->depth);
            block->depth = vf32_select(wins, at.depth, block->depth);
            block->word = vi32_select(wins, facet, block->word);
            won |= wins;
            at = scan_add(at, down);
            block += row_blocks;
        } while (--left);
        start = scan_add(start, across);
    } while (--columns);
    return won;
}

/* In pixels: where corner 0 is, and how the barycentric coordinates of corners 1 and 2 change. */
struct slopes {
    float x, y;
    float per_x[2], per_y[2];
};

SIMD_INLINE struct plane plane_through(const quad values[3], const quad weights[3], struct slopes slopes)
{
    quad base = values[0] * weights[0], to1 = values[1] * weights[1] - base,
         to2 = values[2] * weights[2] - base;
    quad per_x = to1 * slopes.per_x[0] + to2 * slopes.per_x[1];
    quad per_y = to1 * slopes.per_y[0] + to2 * slopes.per_y[1];
    return (struct plane){base - per_x * slopes.x - per_y * slopes.y, per_x, per_y};
}

struct corner_attributes {
    quad main[3], tint[3];
};

SIMD_INLINE struct corner_attributes facet_attributes(struct canvas *canvas, enum shading shading,
                                                      int triangle, const int vertices[3], bool back)
{
    const struct patch *patch = &canvas->patch;
    if (!patch->has_side[back])
        vertices_shade(canvas, back);
    struct corner_attributes corners = {0};
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        corners.main[k] = patch->main[back][vertices[k]];
        if (shading == SHADING_FLAT)
            corners.main[k] =
                corners.main[k] * patch->face_diffuse[back][triangle] + patch->face_gloss[back][triangle];
        if (shading == SHADING_PHONG)
            corners.tint[k] = patch->tint[vertices[k]];
    }
    return corners;
}

/* Makes the facet whose number the samples were just given. */
SIMD_INLINE void facet_add(struct canvas *canvas, enum shading shading,
                           const struct corner_attributes *corners, const float depths[3],
                           struct slopes slopes)
{
    quad weights[3];
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++)
        weights[k] = canvas->weight_per_depth * depths[k] + canvas->weight_fixed;
    int number = canvas->facet_count++;
    canvas->facets[number].main = plane_through(corners->main, weights, slopes);
    canvas->facets[number].finish = canvas->subject.finish;
    if (shading == SHADING_PHONG)
        canvas->tints[number] = plane_through(corners->tint, weights, slopes);
}
