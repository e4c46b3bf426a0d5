/* All of it is whole-number arithmetic that gives the same bits on every instruction set. */
#include "pixel/yuv_kernels.h"

#include "pixel/simd.h"

enum {
    LEVELS = 2 * SIMD_LANES, /* in a vector */
    CACHE_LINE = 64,
};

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

/* Each lane must be below 32768. */
SIMD_INLINE void store_narrowed(int16_t *to, vu32 values)
{
#if defined(SIMD_AVX2)
    __m128i low = _mm256_castsi256_si128((__m256i)values),
            high = _mm256_extracti128_si256((__m256i)values, 1);
    _mm_storeu_si128((void *)to, _mm_packs_epi32(low, high));
#elif defined(SIMD_SSE2)
    _mm_storel_epi64((void *)to, _mm_packs_epi32((__m128i)values, (__m128i)values));
#else
    typedef uint16_t narrow __attribute__((vector_size(SIMD_BYTES / 2)));
    narrow levels = __builtin_convertvector(values, narrow);
    memcpy(to, &levels, sizeof levels);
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

/* Rows that are blended and wait to be stretched. Doing several at once shares the work on the taps. */
struct lines {
    const int16_t *levels; /* from the tile's first tap on */
    ptrdiff_t stride;
    int count;
};

SIMD_INLINE void stretch_doubled(int16_t *restrict to, struct lines lines, const struct yuv_taps *taps)
{
    int odd = taps->start[1] - taps->start[0];
    for (const int16_t *line = lines.levels; lines.count--; line += lines.stride, to += TILE_SIZE)
        for (int x = 0; x < TILE_SIZE / 2; x += LEVELS)
            store_in_turns(to + 2 * x, mix_neighbours(line + x, taps->weights[0][0]),
                           mix_neighbours(line + odd + x, taps->weights[0][1]));
}

SIMD_INLINE uint32_t pair_at(const int16_t *line, int index)
{
    uint32_t pair;
    memcpy(&pair, line + index, sizeof pair);
    return pair;
}

/* For each lane, the two levels at its offset. `close` says that all offsets are below LEVELS. */
SIMD_INLINE vi16 gather_pairs(const int16_t *line, vi32 offsets, bool close)
{
#if defined(SIMD_AVX2)
    if (close) {
        __m256i halves = (__m256i)(offsets >> 1);
        __m256i even = _mm256_permutevar8x32_epi32((__m256i)load(line), halves);
        __m256i odd = _mm256_permutevar8x32_epi32((__m256i)load(line + 1), halves);
        return (vi16)_mm256_blendv_ps((__m256)even, (__m256)odd, (__m256)((vu32)offsets << 31));
    }
#endif
#define PAIR(lane) pair_at(line, offsets[lane])
#if SIMD_LANES == 8
    return (vi16)(vu32){PAIR(0), PAIR(1), PAIR(2), PAIR(3), PAIR(4), PAIR(5), PAIR(6), PAIR(7)};
#else
    return (vi16)(vu32){PAIR(0), PAIR(1), PAIR(2), PAIR(3)};
#endif
#undef PAIR
}

/* Makes SIMD_LANES columns, from x on. */
SIMD_INLINE void stretch_columns(int16_t *restrict to, struct lines lines, const struct yuv_taps *taps, int x,
                                 int pairs, bool close)
{
    vi32 offsets = (vi32)vu32_load(taps->start + x) - taps->start[x];
    const int16_t *line = lines.levels + (taps->start[x] - taps->start[0]);
    const int16_t *weights = taps->weights[0][x];
    for (; lines.count--; line += lines.stride, to += TILE_SIZE) {
        vu32 sum = vu32_splat(YUV_COLUMN_ONE / 2);
        for (int pair = 0; pair < pairs; pair++)
            sum += multiply_pairs(gather_pairs(line + 2 * pair, offsets, close),
                                  load(weights + pair * 2 * TILE_SIZE));
        store_narrowed(to + x, sum / YUV_COLUMN_ONE);
    }
}

SIMD_INLINE void stretch_any(int16_t *to, struct lines lines, const struct yuv_taps *taps)
{
    for (int x = 0; x < TILE_SIZE; x += SIMD_LANES) {
        bool close = taps->start[x + SIMD_LANES - 1] - taps->start[x] < LEVELS;
        if (close && taps->pairs == 1)
            stretch_columns(to, lines, taps, x, 1, true);
        else if (close)
            stretch_columns(to, lines, taps, x, taps->pairs, true);
        else
            stretch_columns(to, lines, taps, x, taps->pairs, false);
    }
}

/* A tile reads a little of many rows, which no processor foresees. This asks for what the next will read. */
SIMD_INLINE void prefetch_beyond(const struct blend *blend, int width, int rest_of_row)
{
    int end = min_int(2 * width + CACHE_LINE, rest_of_row);
    for (int tap = blend->count / 2; tap < blend->count; tap++)
        for (int x = width + CACHE_LINE - 1; x < end; x += CACHE_LINE)
            __builtin_prefetch(blend->first + tap * blend->stride + x, 0, 2);
}

static void resample(int16_t block[TILE_PIXELS], const struct yuv_plane *plane, const struct yuv_taps *across,
                     const struct yuv_taps *down, int16_t *scratch)
{
    int left = across->start[0], rest = plane->x.count - left;
    bool same = across->pattern == YUV_SAME;
    int width = same ? TILE_SIZE : min_int(across->start[TILE_SIZE - 1] - left + 2 * across->pairs, rest);
    ptrdiff_t stride = (width + LEVELS - 1) / LEVELS * LEVELS;
    for (int top = down->first; top < down->end; top += YUV_LINES) {
        int16_t *to = block + top * TILE_SIZE, *blended = same ? to : scratch;
        struct lines lines = {blended, stride, min_int(YUV_LINES, down->end - top)};
        for (int row = top; row < top + lines.count; row++, blended += stride) {
            struct blend blend = {plane->samples + (ptrdiff_t)down->start[row] * plane->x.count + left,
                                  plane->x.count, down, row, 2 * down->pairs};
            while (!weight_of(&blend, blend.count - 1))
                blend.count--;
            prefetch_beyond(&blend, width, rest);
            blend_rows(blended, &blend, width);
        }
        if (across->pattern == YUV_DOUBLED)
            stretch_doubled(to, lines, across);
        else if (!same)
            stretch_any(to, lines, across);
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
