/*
 * Scans triangles of a few pixels, with one sample. A block would hold mostly misses, so here each lane keeps
 * its own triangle and all walk their boxes in step. Only the pixels that they cover are then visited.
 */
#pragma once

#include <endian.h>
#include <limits.h>

#include "mesh/kernels/scan.h"

/* The most steps of one walk. */
#define SPECK_STEPS 40

/* A triangle in each lane. Steps are per pixel. */
struct specks {
    vi32 x, y, last_x, last_y; /* the box, in pixels; the last row is -1 in a lane that is not in use */
    int width, height;         /* of the largest */
    struct scan start, across, down;
};

/* What each lane found at each step. */
struct trail {
    float depths[SPECK_STEPS * CHAR_BIT] __attribute__((aligned(SIMD_BYTES)));
    uint32_t places[SPECK_STEPS * CHAR_BIT];         /* of the depth, in floats from the first block */
    uint8_t covered[SPECK_STEPS + sizeof(uint64_t)]; /* a bit for each of those, and then zeros */
    size_t steps;
};

/* Returns the lanes that cover a pixel. */
SIMD_INLINE unsigned specks_walk(const struct specks *specks, int row_blocks, struct trail *trail)
{
    const int row_shift = BLOCK_HEIGHT - 1, block_floats = 2 * SIMD_LANES;
    struct scan row = specks->start;
    vi32 y = specks->y, missed = vi32_splat(-1);
    size_t step = 0;
    for (int rows = specks->height; rows; rows--, y += 1, row = scan_add(row, specks->down)) {
        const vi32 row_place =
            vi32_dot16(y >> row_shift, vi32_splat(row_blocks * block_floats)) + (y & row_shift) * BLOCK_WIDTH;
        const vi32 last_x = specks->last_x | (y > specks->last_y);
        struct scan at = row;
        vi32 x = specks->x;
        for (size_t end = step + specks->width; step < end;
             step++, x += 1, at = scan_add(at, specks->across)) {
            vi32 outside = at.edges[0] | at.edges[1] | at.edges[2] | (last_x - x);
            missed &= outside;
            vu32_store(&trail->depths[step * CHAR_BIT], (vu32)at.depth);
            vu32_store(&trail->places[step * CHAR_BIT],
                       (vu32)(row_place + (x >> 2) * block_floats + (x & 3)));
            trail->covered[step] = (uint8_t)(vi32_signs(outside) ^ ((1 << SIMD_LANES) - 1));
        }
    }
    memset(&trail->covered[step], 0, sizeof(uint64_t));
    trail->steps = step;
    return vi32_signs(~missed);
}

/* Returns lanes that were given the next facet numbers in turn: none, or all that cover a pixel. */
SIMD_INLINE unsigned specks_scan(struct canvas *canvas, const struct specks *specks)
{
    struct trail trail;
    const unsigned lanes = specks_walk(specks, canvas->row_blocks, &trail);
    int32_t facets[SIMD_LANES], facet = canvas->facet_count;
#pragma GCC unroll 8
    for (int lane = 0; lane < SIMD_LANES; lane++) {
        facets[lane] = facet;
        facet += (int)(lanes >> lane & 1);
    }
    float *const depths = (float *)canvas->blocks;
    int32_t *const words = (int32_t *)canvas->blocks + SIMD_LANES;
    bool won = false, tied = false;
    for (size_t step = 0; step < trail.steps; step += sizeof(uint64_t)) {
        uint64_t covered;
        memcpy(&covered, &trail.covered[step], sizeof covered);
        for (covered = le64toh(covered); covered; covered &= covered - 1) {
            const size_t hit = step * CHAR_BIT + (size_t)__builtin_ctzll(covered), place = trail.places[hit];
            if (trail.depths[hit] > depths[place]) {
                depths[place] = trail.depths[hit];
                words[place] = facets[hit % SIMD_LANES];
                won = true;
            } else {
                tied |= trail.depths[hit] >= depths[place];
            }
        }
    }
    canvas->tied |= tied;
    return won ? lanes : 0;
}
