/* Even and odd channels are weighted apart, in 16 bits each. Weights add up to 256, so no sum overflows. */
#include "render/kernels.h"

#include "pixel/simd_pixel.h"

#if SIMD_LANES == 8
#define LANES ((vu32){0, 1, 2, 3, 4, 5, 6, 7})
#else
#define LANES ((vu32){0, 1, 2, 3})
#endif

/* A processor's own prefetching stops at each page, which is 16 rows of a tile. */
#define ROWS_AHEAD 8
#define PIXELS_PER_LINE 16

struct sum {
    vu16 even, odd;
};

SIMD_INLINE struct sum sum_start(void)
{
    return (struct sum){(vu16){0} + WHOLE_SHARE / 2, (vu16){0} + WHOLE_SHARE / 2};
}

SIMD_INLINE struct sum sum_add(struct sum sum, vu32 pixels, vu16 weights)
{
    return (struct sum){sum.even + ((vu16)pixels & 0xff) * weights, sum.odd + ((vu16)pixels >> 8) * weights};
}

SIMD_INLINE vu32 sum_mean(struct sum sum)
{
    return (vu32)(sum.even >> 8 | (sum.odd & 0xff00));
}

SIMD_INLINE vu32 load_some(const uint32_t *from, int count)
{
    vu32 pixels = {0};
    memcpy(&pixels, from, (size_t)count * sizeof *from);
    return pixels;
}

static void mix(uint32_t *to, int stride, const uint32_t *a, const uint32_t *b, int width, int height,
                uint32_t share_of_b)
{
    vu16 share = factors_from(vu32_splat(share_of_b));
    int whole = width & -SIMD_LANES, rest = width - whole;
    for (int y = 0; y < height; y++, to += stride, a += TILE_SIZE, b += TILE_SIZE) {
        for (int x = 0; y + ROWS_AHEAD < height && x < width; x += PIXELS_PER_LINE) {
            __builtin_prefetch(a + ROWS_AHEAD * TILE_SIZE + x);
            __builtin_prefetch(b + ROWS_AHEAD * TILE_SIZE + x);
        }
#pragma GCC unroll 4
        for (int x = 0; x < whole; x += SIMD_LANES)
            vu32_store(to + x, pixels_mix(vu32_load(a + x), vu32_load(b + x), share));
        if (rest) {
            vu32 end = pixels_mix(load_some(a + whole, rest), load_some(b + whole, rest), share);
            memcpy(to + whole, &end, (size_t)rest * sizeof *to);
        }
    }
}

static void tint(uint32_t *to, int stride, const uint32_t *from, uint32_t color, int width, int height,
                 uint32_t share)
{
    vu16 shares = factors_from(vu32_splat(share));
    for (int y = 0; y < height; y++, to += stride, from += TILE_SIZE) {
        for (int x = 0; x < width; x += SIMD_LANES) {
            int count = min_int(SIMD_LANES, width - x);
            vu32 pixels = load_some(from + x, count);
            pixels = pixels_mix(pixels, pixels_scale(vu32_splat(color), pixels_alpha(pixels)), shares);
            memcpy(to + x, &pixels, (size_t)count * sizeof *to);
        }
    }
}

SIMD_INLINE struct sum add_pairs(struct sum sum, const uint32_t *pairs)
{
    vu16 quarter = (vu16){0} + WHOLE_SHARE / 4;
    vu32 low = vu32_load(pairs), high = vu32_load(pairs + SIMD_LANES);
    return sum_add(sum_add(sum, pixels_lefts(low, high), quarter), pixels_rights(low, high), quarter);
}

static void halve(uint32_t *to, int stride, const uint32_t from[TILE_PIXELS], int width, int height)
{
    for (int y = 0; y < height; y++, to += stride, from += 2 * TILE_SIZE)
        for (int x = 0; x < width; x += SIMD_LANES)
            vu32_store(to + x,
                       sum_mean(add_pairs(add_pairs(sum_start(), from + 2 * x), from + 2 * x + TILE_SIZE)));
}

SIMD_INLINE vu32 gather(const uint32_t *from, const int32_t *indices, bool dense)
{
#if defined(SIMD_AVX2)
    if (dense)
        return (vu32)_mm256_permutevar8x32_epi32((__m256i)vu32_load(from + indices[0]),
                                                 (__m256i)(vu32_load(indices) - (uint32_t)indices[0]));
#endif
    vu32 pixels = {0};
#pragma GCC unroll 8
    for (int lane = 0; lane < SIMD_LANES; lane++)
        pixels[lane] = from[indices[lane]];
    return pixels;
}

SIMD_INLINE void across_by(uint32_t *restrict to, int stride, const uint32_t *from, const struct taps *taps,
                           int width, int height, int count, bool dense)
{
    for (int x = 0; x < width; x += SIMD_LANES) {
        for (int y = 0; y < height; y++) {
            struct sum sum = sum_start();
            for (int tap = 0; tap < count; tap++)
                sum = sum_add(sum, gather(from + y * SOURCE_STRIDE + tap, taps->first + x, dense),
                              (vu16)vu32_load(taps->weights[tap] + x));
            vu32_store(to + y * stride + x, sum_mean(sum));
        }
    }
}

static void across(uint32_t *to, int stride, const uint32_t *from, const struct taps *taps, int width,
                   int height)
{
    if (taps->dense && taps->most == 2)
        across_by(to, stride, from, taps, width, height, 2, true);
    else
        across_by(to, stride, from, taps, width, height, taps->most, false);
}

SIMD_INLINE void down_row(uint32_t *restrict to, const uint32_t *from, int from_stride,
                          const struct taps *taps, int y, int width, int count)
{
    for (int x = 0; x < width; x += SIMD_LANES) {
        struct sum sum = sum_start();
        for (int tap = 0; tap < count; tap++)
            sum = sum_add(sum, vu32_load(from + tap * from_stride + x),
                          (vu16)vu32_splat(taps->weights[tap][y]));
        vu32_store(to + x, sum_mean(sum));
    }
}

static void down(uint32_t *to, int stride, const uint32_t *from, int from_stride, const struct taps *taps,
                 int width, int height)
{
    for (int y = 0; y < height; y++, to += stride) {
        const uint32_t *first = from + taps->first[y] * from_stride;
        if (taps->count[y] == 2)
            down_row(to, first, from_stride, taps, y, width, 2);
        else
            down_row(to, first, from_stride, taps, y, width, taps->count[y]);
    }
}

SIMD_INLINE vu32 bilinear(const uint32_t *from, const int32_t *indices, vu32 u, vu32 v)
{
    uint32_t upper[2 * SIMD_LANES], lower[2 * SIMD_LANES];
#pragma GCC unroll 8
    for (int lane = 0; lane < SIMD_LANES; lane++) {
        memcpy(upper + 2 * lane, from + indices[lane], 2 * sizeof *from);
        memcpy(lower + 2 * lane, from + indices[lane] + SOURCE_STRIDE, 2 * sizeof *from);
    }
    vu16 right = factors_from(u >> (TURN_SHIFT - 8) & 255), below = factors_from(v >> (TURN_SHIFT - 8) & 255);
    return pixels_mix(pixels_mix_pairs(upper, right), pixels_mix_pairs(lower, right), below);
}

/* Lanes beyond the width may wander off the block; the mask keeps them within its memory. */
static void turn(uint32_t to[TILE_PIXELS], const uint32_t *from, struct turn_steps steps, int width,
                 int height)
{
    uint32_t fractions = (uint32_t)(steps.u_right | steps.v_right | steps.u_down | steps.v_down);
    bool on_pixels = !(fractions << (32 - TURN_SHIFT)) && !((steps.u | steps.v) >> (TURN_SHIFT - 8) & 255);
    for (int y = 0; y < height; y++, to += TILE_SIZE) {
        vu32 u = LANES * (uint32_t)steps.u_right + (steps.u + (uint32_t)y * (uint32_t)steps.u_down);
        vu32 v = LANES * (uint32_t)steps.v_right + (steps.v + (uint32_t)y * (uint32_t)steps.v_down);
        for (int x = 0; x < width; x += SIMD_LANES) {
            int32_t indices[SIMD_LANES];
            vu32_store(indices, (v >> TURN_SHIFT & 127) * SOURCE_STRIDE + (u >> TURN_SHIFT & 127));
            vu32_store(to + x, on_pixels ? gather(from, indices, false) : bilinear(from, indices, u, v));
            u += (uint32_t)steps.u_right * SIMD_LANES;
            v += (uint32_t)steps.v_right * SIMD_LANES;
        }
    }
}

const struct render_kernels SIMD_NAME(render_kernels) = {mix, tint, halve, across, down, turn};
