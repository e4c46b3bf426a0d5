/*
 * Gives shading what the stencil has counted. A pixel on a shadow's edge is shaded once for each sample,
 * since light that is clamped or tone mapped can't be averaged first.
 */
#include "mesh/kernels/stencil.h"

/* The lanes of a block of pixels whose opaque samples differ for some lamp. */
static unsigned find_edges(const struct canvas *canvas, int block)
{
    unsigned edges = 0;
    for (size_t i = 0; i < canvas->frame->volumes->count; i++) {
        const struct darkness *darkness = &canvas->stencil->darknesses[i];
        const uint8_t *dark = &darkness->lanes[0][(ptrdiff_t)block * SAMPLE_LIMIT];
        if (darkness->any)
            edges |= (dark[0] ^ dark[1]) | (dark[0] ^ dark[2]) | (dark[0] ^ dark[3]);
    }
    return edges;
}

bool stencil_hold_back(struct canvas *canvas)
{
    struct stencil *stencil = canvas->stencil;
    const int plane = canvas->plane_blocks;
    stencil->sample = stencil->held_count = 0;
    for (int block = 0; canvas->samples > 1 && block < plane; block++) {
        const unsigned edges = find_edges(canvas, block);
        if (!edges)
            continue;
        stencil->held[stencil->held_count++] = (uint16_t)block;
        for (int i = block + plane; i < SAMPLE_LIMIT * plane; i += plane) {
            const vi32 word = canvas->blocks[i].word, held = vi32_lane_mask(edges) & (word > 0);
            stencil->blocks[i].word = word & held;
            canvas->blocks[i].word = word & ~held;
        }
    }
    return stencil->held_count;
}

void stencil_release(struct canvas *canvas, int sample)
{
    struct stencil *stencil = canvas->stencil;
    stencil->sample = sample;
    for (int k = 0; k < stencil->held_count; k++) {
        const int i = sample * canvas->plane_blocks + stencil->held[k];
        canvas->blocks[i].word |= stencil->blocks[i].word;
    }
}

static vi32 dark_in_spray(const struct canvas *canvas, const struct darkness *darkness,
                          const struct spray *spray)
{
    const vi32 x = vf32_round(spray->x), y = vf32_round(spray->y);
    const vi32 steps = vi32_splat((1 | canvas->row_blocks << 16) * canvas->samples);
    const vi32 bytes =
        vi32_dot16(vi32_pair16(x >> 2, y >> (BLOCK_HEIGHT - 1)), steps) + canvas->stencil->sample;
    const vi32 lanes = (x & 3) | (y & (BLOCK_HEIGHT - 1)) << 2;
    vi32 dark;
#pragma GCC unroll 8
    for (int i = 0; i < SIMD_LANES; i++)
        dark[i] = darkness->lanes[0][bytes[i]] >> lanes[i] & 1;
    return -dark;
}

/* Masks of the lanes in which a fragment has a sample of that kind. */
struct verdict {
    vi32 dark, lit;
};

/* A fragment that lies behind all the levels is lit like the last. */
static struct verdict judge_fragment(const struct canvas *canvas, const struct darkness *darkness,
                                     const struct fragment *fragment, int only)
{
    const struct stencil *stencil = canvas->stencil;
    const ptrdiff_t first = fragment->block - canvas->blocks;
    struct verdict verdict = {0};
    for (int sample = 0; sample < canvas->samples; sample++) {
        if (only != ALL_SAMPLES && sample != only)
            continue;
        const ptrdiff_t i = first + (ptrdiff_t)sample * canvas->plane_blocks;
        vi32 dark = {0};
        for (int level = 0; level < stencil->levels[i]; level++)
            dark =
                vi32_select(stencil->depths[level][i] >= fragment->depths[sample],
                            vi32_lane_mask(darkness->lanes[level][first * canvas->samples + sample]), dark);
        verdict.dark |= fragment->wins[sample] >> 31 & dark;
        verdict.lit |= fragment->wins[sample] >> 31 & ~dark;
    }
    return verdict;
}

bool stencil_divides(const struct canvas *canvas, const struct fragment *fragments, int count)
{
    for (size_t k = 0; canvas->samples > 1 && k < canvas->frame->volumes->count; k++) {
        const struct darkness *darkness = &canvas->stencil->darknesses[k];
        for (int i = 0; darkness->any && i < count; i++) {
            const struct verdict verdict = judge_fragment(canvas, darkness, &fragments[i], ALL_SAMPLES);
            if (vi32_signs(verdict.dark & verdict.lit))
                return true;
        }
    }
    return false;
}

void stencil_dim(const struct canvas *canvas, const struct volume *volume, struct surface *surfaces,
                 int count)
{
    const struct stencil *stencil = canvas->stencil;
    const struct darkness *darkness = &stencil->darknesses[volume - canvas->frame->volumes->items];
    for (int i = 0; darkness->any && i < count; i++) {
        const vi32 dark = canvas->blending
                              ? judge_fragment(canvas, darkness, &canvas->fragments[i], stencil->sample).dark
                              : dark_in_spray(canvas, darkness, &canvas->sprays[i]);
        surfaces[i].reach = (vf32)((vi32)surfaces[i].reach & ~dark);
    }
}
