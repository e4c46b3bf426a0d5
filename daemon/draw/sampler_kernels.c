/*
 * Bilinear sampling. Positions are 16.16, stepped from the tile's corner so that a pixel's value doesn't
 * depend on the box it is asked in. Source pixels are fetched one by one, and blended in vectors by 256ths.
 */
#include "draw/sampler_kernels.h"

#include "pixel/simd_float.h"
#include "pixel/simd_pixel.h"

#define ONE 65536

#if SIMD_LANES == 8
#define LEFTS ((vu32){0, 2, 4, 6, 8, 10, 12, 14})
#else
#define LEFTS ((vu32){0, 2, 4, 6})
#endif

/* The columns of a tile to work out: whole vectors around those asked for. */
struct columns {
    int first, end;
};

static struct columns columns_of(struct box pixels)
{
    int first = pixels.x0 & (TILE_SIZE - 1);
    return (struct columns){first & -SIMD_LANES, (first + box_width(pixels) + SIMD_LANES - 1) & -SIMD_LANES};
}

/* Half a 256th is added, so that cutting a fraction to 8 bits rounds it. */
static int32_t fixed_position(double position, int size, bool repeat)
{
    return (int32_t)floor(sampler_near(position - 0.5, size, repeat) * ONE + 128.5);
}

static int32_t fixed_step(double step)
{
    return (int32_t)floor(step * ONE + 0.5);
}

SIMD_INLINE vu16 fractions(int32_t start, int32_t step, int x)
{
    return factors_from(((LEFTS / 2 + (uint32_t)x) * (uint32_t)step + (uint32_t)start) >> 8 & 255);
}

static const uint32_t *image_row(const struct sampler *sampler, int y)
{
    const struct image *image = sampler->image;
    return &image->pixels[(size_t)sampler_wrap(y, image->height, sampler->repeat) * (size_t)image->width];
}

/* The same source columns serve every row of an upright image. */
struct taps {
    struct columns columns;
    int left[TILE_SIZE], right[TILE_SIZE];
    vu16 fractions[TILE_SIZE / SIMD_LANES];
};

static void stretch_row(const struct taps *taps, const uint32_t *from, uint32_t *to)
{
    for (int x = taps->columns.first; x < taps->columns.end; x += SIMD_LANES) {
        vu32 lefts = {0}, rights = {0};
#pragma GCC unroll 8
        for (int lane = 0; lane < SIMD_LANES; lane++) {
            lefts[lane] = from[taps->left[x + lane]];
            rights[lane] = from[taps->right[x + lane]];
        }
        vu32_store(to + x, pixels_mix(lefts, rights, taps->fractions[x / SIMD_LANES]));
    }
}

static void shade_upright(const struct shader *shader, struct box pixels, uint32_t *tile)
{
    const struct sampler *sampler = container_of(shader, struct sampler, shader);
    const struct image *image = sampler->image;
    struct point corner = {(pixels.x0 & -TILE_SIZE) + 0.5, (pixels.y0 & -TILE_SIZE) + 0.5};
    corner = matrix_apply(&sampler->inverse, corner);
    int32_t u = fixed_position(corner.x, image->width, sampler->repeat), du = fixed_step(sampler->inverse.a);
    int32_t v = fixed_position(corner.y, image->height, sampler->repeat), dv = fixed_step(sampler->inverse.d);

    struct taps taps;
    taps.columns = columns_of(pixels);
    for (int x = taps.columns.first; x < taps.columns.end; x++) {
        taps.left[x] = sampler_wrap((u + x * du) >> 16, image->width, sampler->repeat);
        taps.right[x] = sampler_wrap(((u + x * du) >> 16) + 1, image->width, sampler->repeat);
    }
    for (int x = taps.columns.first; x < taps.columns.end; x += SIMD_LANES)
        taps.fractions[x / SIMD_LANES] = fractions(u, du, x);

    /* Source row n is stretched once, into stretched[n & 1]. */
    uint32_t stretched[2][TILE_SIZE];
    int holds[2] = {INT32_MIN, INT32_MIN};
    for (int y = pixels.y0 & (TILE_SIZE - 1), end = y + box_height(pixels); y < end; y++) {
        int top = (v + y * dv) >> 16;
        for (int row = top; row <= top + 1; row++) {
            if (holds[row & 1] != row)
                stretch_row(&taps, image_row(sampler, row), stretched[row & 1]);
            holds[row & 1] = row;
        }
        vu16 share = fractions(v + y * dv, 0, 0);
        for (int x = taps.columns.first; x < taps.columns.end; x += SIMD_LANES)
            vu32_store(tile + y * TILE_SIZE + x, pixels_mix(vu32_load(stretched[top & 1] + x),
                                                            vu32_load(stretched[~top & 1] + x), share));
    }
}

SIMD_INLINE void fetch_pairs(const struct sampler *sampler, int column, int row, uint32_t *upper,
                             uint32_t *lower)
{
    const struct image *image = sampler->image;
    int width = image->width;
    if ((unsigned)column < (unsigned)width - 1 && (unsigned)row < (unsigned)image->height - 1) {
        const uint32_t *from = &image->pixels[row * width + column];
        memcpy(upper, from, 2 * sizeof *from);
        memcpy(lower, from + width, 2 * sizeof *from);
        return;
    }
    int left = sampler_wrap(column, width, sampler->repeat),
        right = sampler_wrap(column + 1, width, sampler->repeat);
    const uint32_t *above = image_row(sampler, row), *below = image_row(sampler, row + 1);
    upper[0] = above[left];
    upper[1] = above[right];
    lower[0] = below[left];
    lower[1] = below[right];
}

/*
 * For an image of at least 2x2 pixels that doesn't repeat. A position beyond the outer pixel centres is moved
 * onto them, and on the last one it is all of the second pixel of the last pair.
 */
SIMD_INLINE vu32 sample_clamped(const struct image *image, vi32 u, vi32 v)
{
    int width = image->width, height = image->height;
    u = vi32_min(vi32_max(u >> 8, vi32_splat(0)), vi32_splat((width - 1) << 8));
    v = vi32_min(vi32_max(v >> 8, vi32_splat(0)), vi32_splat((height - 1) << 8));
    vi32 column = vi32_min(u >> 8, vi32_splat(width - 2)), row = vi32_min(v >> 8, vi32_splat(height - 2));
    uint32_t indices[SIMD_LANES];
    vu32_store(indices, (vu32)(vi32_dot16(row, vi32_splat(width)) + column));

    vu32 upper[2], lower[2];
    vu32_gather_pairs(upper, image->pixels, indices);
    vu32_gather_pairs(lower, image->pixels + width, indices);
    vu16 across = factors_from((vu32)(u - (column << 8))), down = factors_from((vu32)(v - (row << 8)));
    return pixels_mix(pixels_mix(upper[0], upper[1], across), pixels_mix(lower[0], lower[1], across), down);
}

static void shade_turned(const struct shader *shader, struct box pixels, uint32_t *tile)
{
    const struct sampler *sampler = container_of(shader, struct sampler, shader);
    struct columns columns = columns_of(pixels);
    int32_t du = fixed_step(sampler->inverse.a), dv = fixed_step(sampler->inverse.b);
    vi32 u_steps = vi32_lane_numbers() * du, v_steps = vi32_lane_numbers() * dv;
    bool clamps = !sampler->repeat && sampler->image->width > 1 && sampler->image->height > 1;
    for (int y = pixels.y0; y < pixels.y1; y++) {
        struct point start =
            matrix_apply(&sampler->inverse, (struct point){(pixels.x0 & -TILE_SIZE) + 0.5, y + 0.5});
        int32_t u = fixed_position(start.x, sampler->image->width, sampler->repeat);
        int32_t v = fixed_position(start.y, sampler->image->height, sampler->repeat);

        if (clamps) {
            for (int x = columns.first; x < columns.end; x += SIMD_LANES)
                vu32_store(tile + (y & (TILE_SIZE - 1)) * TILE_SIZE + x,
                           sample_clamped(sampler->image, u_steps + (u + x * du), v_steps + (v + x * dv)));
            continue;
        }
        uint32_t upper[2 * TILE_SIZE], lower[2 * TILE_SIZE];
        for (int x = columns.first; x < columns.end; x++)
            fetch_pairs(sampler, (u + x * du) >> 16, (v + x * dv) >> 16, upper + 2 * x, lower + 2 * x);
        for (int x = columns.first; x < columns.end; x += SIMD_LANES) {
            vu16 across = fractions(u, du, x);
            vu32_store(tile + (y & (TILE_SIZE - 1)) * TILE_SIZE + x,
                       pixels_mix(pixels_mix_pairs(upper + 2 * x, across),
                                  pixels_mix_pairs(lower + 2 * x, across), fractions(v, dv, x)));
        }
    }
}

const struct sampler_kernels SIMD_NAME(sampler_kernels) = {shade_upright, shade_turned};
