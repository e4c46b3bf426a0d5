/* All of it is whole-number arithmetic that gives the same bits on every instruction set. */
#include "pixel/yuv_kernels.h"

#include "pixel/simd.h"

enum { LEVELS = 2 * SIMD_LANES }; /* in a vector */

#if SIMD_LANES == 8
#define LOW_HALVES 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#define HIGH_HALVES 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31
#else
#define LOW_HALVES 0, 8, 1, 9, 2, 10, 3, 11
#define HIGH_HALVES 4, 12, 5, 13, 6, 14, 7, 15
#endif

SIMD_INLINE vi16 load(const int16_t *from)
{
    return (vi16)vu32_load(from);
}

SIMD_INLINE vi16 splat(int16_t value)
{
    return (vi16){0} + value;
}

/* Stores a[0], b[0], a[1], b[1]... */
SIMD_INLINE void store_in_turns(void *to, vi16 a, vi16 b)
{
    vu32_store(to, (vu32)__builtin_shufflevector(a, b, LOW_HALVES));
    vu32_store((char *)to + SIMD_BYTES, (vu32)__builtin_shufflevector(a, b, HIGH_HALVES));
}

SIMD_INLINE vu16 load_samples(const uint8_t *from)
{
#if defined(SIMD_AVX2)
    return (vu16)_mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)from));
#elif defined(SIMD_SSE2)
    return (vu16)_mm_unpacklo_epi8(_mm_loadl_epi64((const void *)from), _mm_setzero_si128());
#else
    uint8_t samples __attribute__((vector_size(LEVELS)));
    memcpy(&samples, from, sizeof samples);
    return __builtin_convertvector(samples, vu16);
#endif
}

/* a * b >> 16 */
SIMD_INLINE vi16 multiply_high(vi16 a, vi16 b)
{
#if defined(SIMD_AVX2)
    return (vi16)_mm256_mulhi_epi16((__m256i)a, (__m256i)b);
#elif defined(SIMD_SSE2)
    return (vi16)_mm_mulhi_epi16((__m128i)a, (__m128i)b);
#elif defined(SIMD_NEON)
    return vshrq_n_s16(vqdmulhq_s16(a, b), 1);
#else
    typedef int32_t wide __attribute__((vector_size(2 * SIMD_BYTES)));
    return __builtin_convertvector(__builtin_convertvector(a, wide) * __builtin_convertvector(b, wide) >> 16,
                                   vi16);
#endif
}

/* a[0] * b[0] + a[1] * b[1], and so on. No lane may be negative. */
SIMD_INLINE vu32 multiply_pairs(vi16 a, vi16 b)
{
#if defined(SIMD_AVX2)
    return (vu32)_mm256_madd_epi16((__m256i)a, (__m256i)b);
#elif defined(SIMD_SSE2)
    return (vu32)_mm_madd_epi16((__m128i)a, (__m128i)b);
#else
    return ((vu32)a & 0xffff) * ((vu32)b & 0xffff) + ((vu32)a >> 16) * ((vu32)b >> 16);
#endif
}

/* All of a and then all of b, each below 32768. */
SIMD_INLINE vu32 narrow(vu32 a, vu32 b)
{
#if defined(SIMD_AVX2)
    return (vu32)_mm256_permute4x64_epi64(_mm256_packs_epi32((__m256i)a, (__m256i)b), 0xd8);
#elif defined(SIMD_SSE2)
    return (vu32)_mm_packs_epi32((__m128i)a, (__m128i)b);
#else
    return (vu32)__builtin_shufflevector((vu16)a, (vu16)b, 0, 2, 4, 6, 8, 10, 12, 14);
#endif
}

/* From sixteenths to a channel. */
SIMD_INLINE vu16 channel(vi16 value)
{
    value >>= 4;
#if defined(SIMD_AVX2)
    return (vu16)_mm256_min_epi16(_mm256_max_epi16((__m256i)value, (__m256i)splat(0)), (__m256i)splat(255));
#elif defined(SIMD_SSE2)
    return (vu16)_mm_min_epi16(_mm_max_epi16((__m128i)value, (__m128i)splat(0)), (__m128i)splat(255));
#elif defined(SIMD_NEON)
    return vmovl_u8(vqmovun_s16(value));
#else
    return (vu16)((value | (value > 255)) & (value > 0) & 255);
#endif
}

/* The rows of a plane that make one output row. Those at the end that weigh nothing are left out. */
struct blend {
    const uint8_t *first;
    ptrdiff_t stride;
    const struct yuv_taps *taps;
    int row, count;
};

SIMD_INLINE uint16_t weight_of(const struct blend *blend, int tap)
{
    return (uint16_t)blend->taps->weights[tap >> 1][blend->row][tap & 1];
}

SIMD_INLINE void blend_vector(int16_t *line, const struct blend *blend, int x, int count)
{
    vu16 sum = {0};
    for (int tap = 0; tap < count; tap++)
        sum += load_samples(blend->first + tap * blend->stride + x) * weight_of(blend, tap);
    vu32_store(line + x, (vu32)(sum >> 1));
}

/* The last vector overlaps its predecessor, so that nothing beyond the plane is read. */
SIMD_INLINE void blend_vectors(int16_t *restrict line, const struct blend *blend, int width, int count)
{
    for (int x = 0; x < width - LEVELS; x += LEVELS)
        blend_vector(line, blend, x, count);
    blend_vector(line, blend, width - LEVELS, count);
}

SIMD_INLINE void blend_rows(int16_t *line, const struct blend *blend, int width)
{
    if (width < LEVELS) {
        for (int x = 0; x < width; x++) {
            int sum = 0;
            for (int tap = 0; tap < blend->count; tap++)
                sum += blend->first[tap * blend->stride + x] * weight_of(blend, tap);
            line[x] = (int16_t)(sum >> 1);
        }
    } else if (blend->count == 1) {
        blend_vectors(line, blend, width, 1);
    } else if (blend->count == 2) {
        blend_vectors(line, blend, width, 2);
    } else {
        blend_vectors(line, blend, width, blend->count);
    }
}

SIMD_INLINE vi16 mix_neighbours(const int16_t *line, const int16_t weights[2])
{
    return (multiply_high(load(line), splat(weights[0])) + multiply_high(load(line + 1), splat(weights[1]))) *
           (int16_t)(65536 / YUV_COLUMN_ONE);
}

SIMD_INLINE void stretch_doubled(int16_t *restrict to, const int16_t *line, const struct yuv_taps *taps)
{
    const int16_t *odd = line + taps->start[1] - taps->start[0];
    for (int x = 0; x < TILE_SIZE / 2; x += LEVELS)
        store_in_turns(to + 2 * x, mix_neighbours(line + x, taps->weights[0][0]),
                       mix_neighbours(odd + x, taps->weights[0][1]));
}

SIMD_INLINE uint32_t pair_at(const int16_t *line, int index)
{
    uint32_t pair;
    memcpy(&pair, line + index, sizeof pair);
    return pair;
}

/* For each lane, the two levels that begin at its start, less `origin`. */
SIMD_INLINE vi16 gather_pairs(const int16_t *line, const int32_t *start, int origin)
{
#if defined(SIMD_AVX2)
    /* Unless the picture is much reduced, they all lie in one vector, and a shuffle is quicker. */
    if (start[7] - start[0] < LEVELS) {
        const int16_t *first = line + (start[0] - origin);
        vi32 offsets = (vi32)vu32_load(start) - start[0];
        __m256i halves = (__m256i)(offsets >> 1);
        __m256i even = _mm256_permutevar8x32_epi32((__m256i)load(first), halves);
        __m256i odd = _mm256_permutevar8x32_epi32((__m256i)load(first + 1), halves);
        return (vi16)_mm256_blendv_ps((__m256)even, (__m256)odd, (__m256)((vu32)offsets << 31));
    }
#endif
#define PAIR(lane) pair_at(line, start[lane] - origin)
#if SIMD_LANES == 8
    return (vi16)(vu32){PAIR(0), PAIR(1), PAIR(2), PAIR(3), PAIR(4), PAIR(5), PAIR(6), PAIR(7)};
#else
    return (vi16)(vu32){PAIR(0), PAIR(1), PAIR(2), PAIR(3)};
#endif
#undef PAIR
}

SIMD_INLINE vu32 stretch_vector(const int16_t *line, const struct yuv_taps *taps, int x, int pairs)
{
    vu32 sum = vu32_splat(YUV_COLUMN_ONE / 2);
    for (int pair = 0; pair < pairs; pair++)
        sum += multiply_pairs(gather_pairs(line + 2 * pair, taps->start + x, taps->start[0]),
                              load(taps->weights[pair][x]));
    return sum / YUV_COLUMN_ONE;
}

SIMD_INLINE void stretch_any(int16_t *restrict to, const int16_t *line, const struct yuv_taps *taps,
                             int pairs)
{
    for (int x = 0; x < TILE_SIZE; x += LEVELS)
        vu32_store(to + x, narrow(stretch_vector(line, taps, x, pairs),
                                  stretch_vector(line, taps, x + SIMD_LANES, pairs)));
}

static void resample(int16_t block[TILE_PIXELS], const struct yuv_plane *plane, const struct yuv_taps *across,
                     const struct yuv_taps *down, int16_t *line)
{
    int left = across->start[0];
    int width = min_int(across->start[TILE_SIZE - 1] + 2 * across->pairs, plane->x.count) - left;
    for (int row = down->first; row < down->end; row++) {
        int16_t *to = block + row * TILE_SIZE;
        struct blend blend = {plane->samples + (ptrdiff_t)down->start[row] * plane->x.count + left,
                              plane->x.count, down, row, 2 * down->pairs};
        while (!weight_of(&blend, blend.count - 1))
            blend.count--;
        if (across->pattern == YUV_SAME) {
            blend_rows(to, &blend, TILE_SIZE);
            continue;
        }
        blend_rows(line, &blend, width);
        if (across->pattern == YUV_DOUBLED)
            stretch_doubled(to, line, across);
        else if (across->pairs == 1)
            stretch_any(to, line, across, 1);
        else
            stretch_any(to, line, across, across->pairs);
    }
}

/* A level times a factor, shifted down by 16, is in sixteenths of a channel's step. */
static void convert(uint32_t pixels[TILE_PIXELS], const int16_t *y, const int16_t *cb, const int16_t *cr,
                    const struct yuv_factors *factors)
{
    /* Half a step, and what the products lose by being rounded down. */
    const int16_t rounding = 9, neutral = 128 << YUV_LEVEL_SHIFT;
    vi16 black = splat(factors->black), luma = splat(factors->luma), red_cr = splat(factors->red_cr);
    vi16 green_cb = splat(factors->green_cb), green_cr = splat(factors->green_cr);
    vi16 blue_cb = splat(factors->blue_cb);
    for (int i = 0; i < TILE_PIXELS; i += LEVELS) {
        vi16 grey = multiply_high(load(y + i) - black, luma) + rounding;
        vi16 blueness = load(cb + i) - neutral, redness = load(cr + i) - neutral;
        vu16 red = channel(grey + multiply_high(redness, red_cr));
        vu16 green = channel(grey + multiply_high(blueness, green_cb) + multiply_high(redness, green_cr));
        vu16 blue = channel(grey + multiply_high(blueness, blue_cb));
        store_in_turns(pixels + i, (vi16)(blue | green << 8), (vi16)(red | 0xff00));
    }
}

const struct yuv_kernels SIMD_NAME(yuv_kernels) = {resample, convert};
