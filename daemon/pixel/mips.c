#include "pixel/mips.h"

#include <errno.h>
#include <string.h>

#define BAND_ROWS 4

/* One level being made, a band of rows to a thread. */
struct halving {
    struct mip from;
    int width, height, stride;
    uint32_t *pixels;
};

/* The pixels that a smaller one covers along an axis, and their shares. */
struct taps {
    int count;
    float shares[3];
};

static struct taps find_taps(int at, int from, int to)
{
    if (from == 1)
        return (struct taps){1, {1}};
    if (from % 2 == 0)
        return (struct taps){2, {0.5F, 0.5F}};
    float part = 1 / (float)from;
    return (struct taps){3, {(float)(to - at) * part, (float)to * part, (float)(at + 1) * part}};
}

static uint32_t average_area(const uint32_t *first, size_t stride, struct taps across, struct taps down)
{
    float sums[4] = {0.5F, 0.5F, 0.5F, 0.5F};
    for (int y = 0; y < down.count; y++)
        for (int x = 0; x < across.count; x++)
            for (int k = 0; k < 4; k++)
                sums[k] += (float)(first[y * stride + x] >> 8 * k & 255) * across.shares[x] * down.shares[y];
    return (uint32_t)sums[0] | (uint32_t)sums[1] << 8 | (uint32_t)sums[2] << 16 | (uint32_t)sums[3] << 24;
}

/* Ties round to even, or each level would be a little brighter than the last. */
static uint32_t quarter_pair(uint32_t sums)
{
    return (sums + 0x10001 + (sums >> 2 & 0x10001)) >> 2 & 0xff00ff;
}

static uint32_t average_four(const uint32_t *first, size_t stride)
{
    const uint32_t pixels[4] = {first[0], first[1], first[stride], first[stride + 1]};
    uint32_t even = 0, odd = 0;
    for (int i = 0; i < 4; i++) {
        even += pixels[i] & 0xff00ff;
        odd += pixels[i] >> 8 & 0xff00ff;
    }
    return quarter_pair(even) | quarter_pair(odd) << 8;
}

static int halve_band(void *data, int band, int slot, struct work *work)
{
    const struct halving *job = data;
    const size_t stride = job->from.stride;
    const bool even = job->from.width % 2 == 0 && job->from.height % 2 == 0;
    for (int y = band * BAND_ROWS; y < (band + 1) * BAND_ROWS && y < job->height; y++) {
        const uint32_t *from = &job->from.pixels[2 * stride * y];
        uint32_t *to = &job->pixels[(size_t)y * job->stride];
        struct taps down = find_taps(y, job->from.height, job->height);
        for (int x = 0; x < job->width; x++, from += 2)
            to[x] = even ? average_four(from, stride)
                         : average_area(from, stride, find_taps(x, job->from.width, job->width), down);
        to[-1] = to[job->width - 1];
        to[job->width] = to[0];
    }
    return 0;
}

static struct mip half_of(struct mip level)
{
    const int width = level.width > 1 ? level.width / 2 : 1;
    const int height = level.height > 1 ? level.height / 2 : 1;
    return (struct mip){NULL, width, height, width + 2, {(float)width, (float)height}};
}

/* Fills the border's first and last row. `pixels` is its corner. */
static void repeat_rows(uint32_t *pixels, size_t stride, size_t height)
{
    memcpy(pixels, &pixels[height * stride], stride * sizeof *pixels);
    memcpy(&pixels[(height + 1) * stride], &pixels[stride], stride * sizeof *pixels);
}

int mips_make(struct image *image, struct work *work)
{
    if (atomic_load(&image->mips))
        return 0;
    const struct mip whole = {image->pixels,
                              image->width,
                              image->height,
                              image->width,
                              {(float)image->width, (float)image->height}};
    size_t total = 0;
    int count = 1;
    for (struct mip level = whole; level.width > 1 || level.height > 1; count++) {
        level = half_of(level);
        total += (size_t)level.stride * (level.height + 2);
    }
    struct mips *mips = budget_alloc(image->budget, sizeof *mips + total * sizeof *mips->pixels);
    if (!mips)
        return -ENOMEM;
    *mips = (struct mips){.count = count, .levels = {whole}};

    uint32_t *pixels = mips->pixels;
    int error = 0;
    for (int i = 1; i < count && !error; i++) {
        struct mip level = half_of(mips->levels[i - 1]);
        struct halving job = {mips->levels[i - 1], level.width, level.height, level.stride,
                              pixels + level.stride + 1};
        error = work_parallel(work, (level.height + BAND_ROWS - 1) / BAND_ROWS, halve_band, &job);
        if (!error)
            repeat_rows(pixels, level.stride, level.height);
        level.pixels = job.pixels;
        mips->levels[i] = level;
        pixels += (size_t)level.stride * (level.height + 2);
    }
    /* Another picture may have needed them at the same time. */
    struct mips *none = NULL;
    if (error || !atomic_compare_exchange_strong(&image->mips, &none, mips))
        budget_free(mips);
    return error;
}
