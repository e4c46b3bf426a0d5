/* Compiled once for each instruction set. Even and odd channels are worked apart, in 16-bit lanes. */
#include "draw/blend.h"

#include "pixel/simd_pixel_coverage.h"

SIMD_INLINE vu16 channels_min(vu16 a, vu16 b)
{
    return b ^ ((a ^ b) & (vu16)((vi16)a < (vi16)b));
}

/*
 * With no channel above its alpha, the sum is at most 255 * 255. It is rounded once, which keeps that true.
 */
SIMD_INLINE vu16 channels_multiply(vu16 above, vu16 above_alpha, vu16 below, vu16 below_alpha)
{
    above = channels_min(above, above_alpha);
    below = channels_min(below, below_alpha);
    return vu16_div255(above * (255 - below_alpha + below) + below * (255 - above_alpha));
}

SIMD_INLINE vu32 pixels_multiply(vu32 above, vu32 below)
{
    vu16 above_alpha = pixels_alpha(above), below_alpha = pixels_alpha(below);
    vu16 even = channels_multiply((vu16)above & 0xff, above_alpha, (vu16)below & 0xff, below_alpha);
    vu16 odd = channels_multiply((vu16)above >> 8, above_alpha, (vu16)below >> 8, below_alpha);
    return (vu32)(even | odd << 8);
}

SIMD_INLINE vu32 pixels_screen(vu32 above, vu32 below)
{
    vu16 even = vu16_div255(((vu16)below & 0xff) * ((vu16)~above & 0xff));
    vu16 odd = vu16_div255(((vu16)below >> 8) * ((vu16)~above >> 8));
    return pixels_add(above, (vu32)(even | odd << 8));
}

/* `above` is already scaled by the levels. */
SIMD_INLINE vu32 pixels_blend(enum blend blend, vu32 above, vu16 levels, vu32 below)
{
    switch (blend) {
    case BLEND_OVER:
        return pixels_over(above, below);
    case BLEND_SOURCE:
        return pixels_add(above, pixels_scale(below, 255 - levels));
    case BLEND_ERASE:
        return pixels_scale(below, pixels_alpha(~above));
    case BLEND_ADD:
        return pixels_add(above, below);
    case BLEND_SCREEN:
        return pixels_screen(above, below);
    case BLEND_MULTIPLY:
        break;
    }
    return pixels_multiply(above, below);
}

/* One colour is read as a run that repeats. */
struct supply {
    const uint32_t *colors;
    int index_mask;
    uint32_t opacity;
};

SIMD_INLINE vu32 supply_load(struct supply supply, int index)
{
    vu32 colors = vu32_load(supply.colors + (index & supply.index_mask));
    return supply.opacity == 255 ? colors : pixels_scale(colors, factors_from(vu32_splat(supply.opacity)));
}

SIMD_INLINE void blend_word(uint32_t *pixels, const struct mask *mask, int word, struct supply supply,
                            enum blend blend)
{
    for (uint64_t runs = mask->full.words[word]; runs;) {
        int start = take_run(&runs, word);
#pragma GCC unroll 2
        for (int i = 0; i < RUN_LENGTH; i += SIMD_LANES) {
            vu32 above = supply_load(supply, start + i);
            if (blend != BLEND_SOURCE)
                above = pixels_blend(blend, above, (vu16){0}, vu32_load(pixels + start + i));
            vu32_store(pixels + start + i, above);
        }
    }
    for (uint64_t runs = mask->partial.words[word]; runs;) {
        int start = take_run(&runs, word);
#pragma GCC unroll 2
        for (int i = 0; i < RUN_LENGTH; i += SIMD_LANES) {
            vu16 levels = coverage_load_factors(mask->levels + start + i);
            vu32 above = pixels_scale(supply_load(supply, start + i), levels);
            vu32_store(pixels + start + i, pixels_blend(blend, above, levels, vu32_load(pixels + start + i)));
        }
    }
}

static void apply(uint32_t *pixels, const struct mask *mask, const struct coat *coat)
{
    uint32_t run[SIMD_LANES];
    vu32_store(run, vu32_splat(coat->color));
    struct supply supply = {run, 0, 255};
    if (coat->colors)
        supply = (struct supply){coat->colors, -1, coat->color >> 24};

    for (int word = coat->first_word; word < coat->end_word; word++) {
        /* Each mode gets loops of its own. */
        switch (coat->blend) {
        case BLEND_OVER:
            blend_word(pixels, mask, word, supply, BLEND_OVER);
            break;
        case BLEND_SOURCE:
            blend_word(pixels, mask, word, supply, BLEND_SOURCE);
            break;
        case BLEND_ERASE:
            blend_word(pixels, mask, word, supply, BLEND_ERASE);
            break;
        case BLEND_ADD:
            blend_word(pixels, mask, word, supply, BLEND_ADD);
            break;
        case BLEND_MULTIPLY:
            blend_word(pixels, mask, word, supply, BLEND_MULTIPLY);
            break;
        case BLEND_SCREEN:
            blend_word(pixels, mask, word, supply, BLEND_SCREEN);
            break;
        }
    }
}

const struct blend_kernels SIMD_NAME(blend_kernels) = {apply};
