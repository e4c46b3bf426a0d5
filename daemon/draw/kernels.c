/* Compiled once for each instruction set. A run of 8 pixels is one vector or two. */
#include "draw/kernels.h"

#include "pixel/simd_float.h"
#include "pixel/simd_pixel_coverage.h"

static const float centers[RUN_LENGTH] = {0.5F, 1.5F, 2.5F, 3.5F, 4.5F, 5.5F, 6.5F, 7.5F};

/* Sweeping the deltas of a path. */

/* May exceed 255, which storing clamps. Wrapping the area at two windings gives the even-odd rule. */
SIMD_INLINE vi32 levels_of(vu32 areas, bool even_odd)
{
    const int spare_bits = 32 - (AREA_SHIFT + 1);
    vi32 wrapped = even_odd ? (vi32)(areas << spare_bits) >> spare_bits : (vi32)areas;
    vu32 size = coverage_magnitude(wrapped);
    size -= (size + 255) >> 8; /* times 255 / 256 */
    return (vi32)((size + (1 << (AREA_SHIFT - 9))) >> (AREA_SHIFT - 8));
}

/* Runs that no edge touched have the level of the pixel before them. Between 0 and 255 that is rare. */
SIMD_INLINE void set_untouched(struct mask *mask, int word, uint64_t runs, uint8_t level, uint64_t *full,
                               uint64_t *partial)
{
    *full |= runs & -(uint64_t)(level == 255);
    runs &= -(uint64_t)((uint8_t)(level - 1) < 254);
    *partial |= runs;
    while (runs)
        memset(mask->levels + take_run(&runs, word), level, RUN_LENGTH);
}

SIMD_INLINE uint64_t bits_below_lowest(uint64_t bits)
{
    return (bits - 1) & ~bits;
}

/* Reads and clears the marks of one word's rows, as a bit for each run. */
SIMD_INLINE uint64_t take_marks(struct scanner *scan, int x, int word)
{
    size_t stride = (size_t)scan->stride / RUN_LENGTH;
    uint8_t *marks = scan->marks + (size_t)word * WORD_ROWS * stride + x / RUN_LENGTH;
    uint64_t touched = 0;
#pragma GCC unroll 8
    for (int row = 0; row < WORD_ROWS; row++, marks += stride) {
        uint64_t bytes;
        memcpy(&bytes, marks, sizeof bytes);
        memset(marks, 0, sizeof bytes);
        /* The product gathers the low bit of each byte in its top byte. */
        touched |= bytes * UINT64_C(0x0102040810204080) >> 56 << (row * 8);
    }
    return touched;
}

/* The runs of each row before its first touched one carry on from the tile on the left. */
SIMD_INLINE void sweep_leads(struct mask *mask, const uint32_t *sums, int word, uint64_t touched,
                             bool even_odd)
{
    uint64_t full = 0, partial = touched, any;
    uint8_t levels[WORD_ROWS] = {0};
#pragma GCC unroll 2
    for (int i = 0; i < RUN_LENGTH; i += SIMD_LANES)
        coverage_store(levels + i, levels_of(vu32_load(sums + i), even_odd));
    memcpy(&any, levels, sizeof any);

    for (int row = 0; any && row < WORD_ROWS; row++) {
        uint64_t lead = bits_below_lowest(touched >> (row * 8)) & 0xff;
        set_untouched(mask, word, lead << (row * 8), levels[row], &full, &partial);
    }
    mask->full.words[word] = full;
    mask->partial.words[word] = partial;
}

SIMD_INLINE void sweep_word(struct mask *mask, struct scanner *scan, int x, int word, bool even_odd)
{
    size_t stride = (size_t)scan->stride, top = (size_t)word * WORD_ROWS;
    uint32_t *sums = scan->sums + top, *deltas = scan->deltas + top * stride + x;
    uint64_t touched = take_marks(scan, x, word), full = 0, partial = 0;
    sweep_leads(mask, sums, word, touched, even_odd);

    while (touched) {
        size_t run = (size_t)__builtin_ctzll(touched), row = run / 8;
        uint8_t *levels = mask->levels + take_run(&touched, word);
        uint32_t *from = deltas + row * stride + run % 8 * RUN_LENGTH;
#pragma GCC unroll 2
        for (int i = 0; i < RUN_LENGTH; i += SIMD_LANES) {
            vu32 areas = coverage_running_sum(vu32_load(from + i));
            vu32_store(from + i, vu32_splat(0));
            coverage_store(levels + i, levels_of(areas + sums[row], even_odd));
            sums[row] += areas[SIMD_LANES - 1];
        }
        uint64_t next_row = UINT64_C(0x100) << (row * 8), after = ~UINT64_C(1) << run;
        set_untouched(mask, word, bits_below_lowest(touched | next_row) & after, levels[RUN_LENGTH - 1],
                      &full, &partial);
    }
    mask->full.words[word] |= full;
    mask->partial.words[word] |= partial;
}

static void sweep(struct mask *mask, struct scanner *scan, int x)
{
    mask_begin(mask, scan->y0, scan->y1);
    for (int word = mask->first_word; word < mask->end_word; word++) {
        if (scan->even_odd)
            sweep_word(mask, scan, x, word, true);
        else
            sweep_word(mask, scan, x, word, false);
    }
}

/* Round boxes, from each pixel's distance to the core. */

/* A pixel whose centre is farther from a border than this is wholly on one side. */
#define HALF_DIAGONAL 0.7072F
/* Keeps divisors above zero. */
#define TINY 1e-6F

struct core {
    float x0, y0, x1, y1;
};

SIMD_INLINE vf32 distance_outside(vf32 at, float low, float high)
{
    return vf32_max(low - at, at - high);
}

/* The bits of the runs left of x, which is rounded down to a run's border. */
SIMD_INLINE vi32 runs_left_of(vf32 x)
{
    vf32 runs = vf32_clamp(x * (1.0F / RUN_LENGTH), 0, 8);
    vi32 power_of_two = (__builtin_convertvector(runs, vi32) + 127) << 23;
    return __builtin_convertvector((vf32)power_of_two, vi32) - 1;
}

/* For each row, the runs that have any, or all, of their pixel centres within `radius` of the core. */
SIMD_INLINE vi32 runs_within(struct core core, vf32 dy, float radius, bool all)
{
    vf32 squared = radius * radius - dy * dy;
    vf32 reach = coverage_sqrt(vf32_max(squared, vf32_splat(0)));
    float near = 0.5F, far = RUN_LENGTH - 0.5F;
    vi32 before = runs_left_of(core.x0 - reach + (all ? far : near));
    vi32 up_to = runs_left_of(core.x1 + reach + (all ? near : far));
    return up_to & ~before & (squared > 0);
}

SIMD_INLINE void classify_rows(struct mask *mask, const struct round_box *shape, struct core core, int y,
                               int y0, int y1)
{
    vf32 rows = vf32_load(centers) + (float)y;
    vf32 dy = vf32_max(distance_outside(rows, core.y0, core.y1), vf32_splat(0));
    vi32 touched = runs_within(core, dy, shape->outer + HALF_DIAGONAL, false);
    vi32 full = runs_within(core, dy, shape->outer - HALF_DIAGONAL, true);
    if (shape->inner > 0) {
        touched &= ~runs_within(core, dy, shape->inner - HALF_DIAGONAL, true);
        full &= ~runs_within(core, dy, shape->inner + HALF_DIAGONAL, false);
    }
    touched &= (rows > (float)y0) & (rows < (float)y1);
    coverage_store(mask->full.rows + y, touched & full);
    coverage_store(mask->partial.rows + y, touched & ~full);
}

/*
 * The part of a pixel behind a straight border `depth` past its centre, less a half. `major` and `minor` are
 * the larger and smaller size of the components of the border's normal, and `depth` is multiplied by
 * the normal's length.
 */
SIMD_INLINE vf32 area_behind(vf32 depth, vf32 major, vf32 minor)
{
    vi32 sign = (vi32)depth & INT32_MIN;
    vf32 inside = vf32_min((vf32)((vi32)depth ^ sign), (major + minor) * 0.5F);
    vf32 corner = vf32_max(inside - (major - minor) * 0.5F, vf32_splat(0));
    vf32 area = (inside * minor - corner * corner * 0.5F) / (major * minor);
    return (vf32)((vi32)area ^ sign);
}

/* On average over a pixel, an arc lies this far inside its tangent. */
SIMD_INLINE vf32 effective_radius(float radius, vi32 curved)
{
    return radius - (vf32)((vi32)vf32_splat(1 / (24 * radius)) & curved);
}

SIMD_INLINE void measure_runs(struct mask *mask, struct round_box shape, struct core core, int word,
                              bool hole)
{
    for (uint64_t runs = mask->partial.words[word]; runs;) {
        int start = take_run(&runs, word), x = start & (TILE_SIZE - 1), y = start >> TILE_SHIFT;
        vf32 dy = distance_outside(vf32_splat((float)y + 0.5F), core.y0, core.y1);
#pragma GCC unroll 2
        for (int i = 0; i < RUN_LENGTH; i += SIMD_LANES) {
            vf32 dx = distance_outside(vf32_load(centers + i) + (float)x, core.x0, core.x1);
            vf32 lesser = vf32_min(dx, dy);
            vi32 curved = lesser >= 0;
            vf32 major = vf32_max(vf32_max(dx, dy), vf32_splat(TINY));
            vf32 minor = vf32_max(lesser, vf32_splat(TINY));
            vf32 distance = coverage_sqrt(major * major + minor * minor);

            vf32 depth = effective_radius(shape.outer, curved) - distance;
            vf32 area = area_behind(depth * distance, major, minor);
            if (hole) {
                depth = effective_radius(shape.inner, curved) - distance;
                area -= area_behind(depth * distance, major, minor);
            } else {
                area += 0.5F;
            }
            coverage_store(mask->levels + start + i, __builtin_convertvector(area * 255 + 0.5F, vi32));
        }
    }
}

static void round_box(struct mask *mask, const struct round_box *shape, int y0, int y1)
{
    const float unit = 1.0F / FIXED_ONE;
    struct core core = {(float)shape->core.x0 * unit, (float)shape->core.y0 * unit,
                        (float)shape->core.x1 * unit, (float)shape->core.y1 * unit};
    mask_begin(mask, y0, y1);
    for (int y = mask->first_word * WORD_ROWS; y < y1; y += SIMD_LANES)
        classify_rows(mask, shape, core, y, y0, y1);
    for (int word = mask->first_word; word < mask->end_word; word++) {
        if (shape->inner > 0)
            measure_runs(mask, *shape, core, word, true);
        else
            measure_runs(mask, *shape, core, word, false);
    }
}

/* Levels that are already known. A run of them is two lanes. */

static void from_levels(struct mask *mask, const uint8_t *levels, int stride, int y0, int y1)
{
    mask_begin(mask, y0, y1);
    for (ptrdiff_t y = y0; y < y1; y++) {
        unsigned clear = 0, full = 0;
#pragma GCC unroll 2
        for (int x = 0; x < TILE_SIZE; x += 2 * SIMD_BYTES) {
            vu32 low = vu32_load(levels + y * stride + x),
                 high = vu32_load(levels + y * stride + x + SIMD_BYTES);
            vu32_store(mask->levels + y * TILE_SIZE + x, low);
            vu32_store(mask->levels + y * TILE_SIZE + x + SIMD_BYTES, high);
            vu32 lefts = pixels_lefts(low, high), rights = pixels_rights(low, high);
            clear |= vi32_signs((lefts | rights) == 0) << (x / RUN_LENGTH);
            full |= vi32_signs((lefts & rights) == UINT32_MAX) << (x / RUN_LENGTH);
        }
        mask->full.rows[y] = (uint8_t)full;
        mask->partial.rows[y] = (uint8_t) ~(clear | full);
    }
}

/* Blending. */

SIMD_INLINE void over_full_runs(uint32_t *pixels, uint64_t runs, int word, vu32 colors, bool opaque)
{
    while (runs) {
        uint32_t *to = pixels + take_run(&runs, word);
#pragma GCC unroll 2
        for (int i = 0; i < RUN_LENGTH; i += SIMD_LANES)
            vu32_store(to + i, opaque ? colors : pixels_over(colors, vu32_load(to + i)));
    }
}

static void over_color(uint32_t *pixels, const struct mask *mask, uint32_t color)
{
    vu32 colors = vu32_splat(color);
    for (int word = mask->first_word; word < mask->end_word; word++) {
        if (color >> 24 == 255)
            over_full_runs(pixels, mask->full.words[word], word, colors, true);
        else
            over_full_runs(pixels, mask->full.words[word], word, colors, false);

        for (uint64_t runs = mask->partial.words[word]; runs;) {
            int start = take_run(&runs, word);
#pragma GCC unroll 2
            for (int i = 0; i < RUN_LENGTH; i += SIMD_LANES) {
                vu32 above = pixels_scale(colors, coverage_load_factors(mask->levels + start + i));
                vu32_store(pixels + start + i, pixels_over(above, vu32_load(pixels + start + i)));
            }
        }
    }
}

/* Flooding. */

static void match(uint64_t *rows, const uint32_t *pixels, int height, uint32_t color, uint8_t tolerance)
{
    vu32 margins = vu32_splat(tolerance * 0x01010101U);
    vu8 lowest = (vu8)~pixels_add(vu32_splat(~color), margins);
    vu8 highest = (vu8)pixels_add(vu32_splat(color), margins);
    for (int y = 0; y < height; y++, pixels += TILE_SIZE) {
        uint64_t bits = 0;
        for (int x = 0; x < TILE_SIZE; x += SIMD_LANES) {
            vu8 channels = (vu8)vu32_load(pixels + x);
            bits |= (uint64_t)vi32_signs((vi32)((channels < lowest) | (channels > highest)) == 0) << x;
        }
        rows[y] = bits;
    }
}

const struct draw_kernels SIMD_NAME(draw_kernels) = {sweep, round_box, from_levels, over_color, match};
