#include "pixel/mips.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

#define BAND_ROWS 4

/* A level as plain pixels. */
struct mip {
    uint32_t *pixels;
    int width, height;
};

/* One level being made, a band of rows to a thread. */
struct halving {
    struct mip from, to;
    struct mip_pair *pairs; /* from the border's corner */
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
    const size_t stride = job->from.width;
    const bool even = job->from.width % 2 == 0 && job->from.height % 2 == 0;
    for (int y = band * BAND_ROWS; y < (band + 1) * BAND_ROWS && y < job->to.height; y++) {
        const uint32_t *from = &job->from.pixels[2 * stride * y];
        uint32_t *to = &job->to.pixels[(size_t)y * job->to.width];
        struct taps down = find_taps(y, job->from.height, job->to.height);
        for (int x = 0; x < job->to.width; x++, from += 2)
            to[x] = even ? average_four(from, stride)
                         : average_area(from, stride, find_taps(x, job->from.width, job->to.width), down);
    }
    return 0;
}

/* Moves each byte to the low half of 16 bits. */
static uint64_t spread_bytes(uint64_t pixel)
{
    pixel = (pixel | pixel << 16) & 0x0000ffff0000ffff;
    return (pixel | pixel << 8) & 0x00ff00ff00ff00ff;
}

/* Row y of the pairs has the pixels' row y as its lower texels. */
static int pair_band(void *data, int band, int slot, struct work *work)
{
    const struct halving *job = data;
    const size_t width = job->to.width;
    const int height = job->to.height;
    for (int y = band * BAND_ROWS; y < (band + 1) * BAND_ROWS && y <= height; y++) {
        const uint32_t *upper = &job->to.pixels[(y + height - 1) % height * width];
        const uint32_t *lower = &job->to.pixels[y % height * width];
        struct mip_pair *row = &job->pairs[y * (width + 2)];
        for (size_t x = 0; x < width; x++) {
            const uint64_t pair = (spread_bytes(upper[x]) | spread_bytes(lower[x]) << 8) ^ 0x8080808080808080;
            memcpy(&row[x + 1], &pair, sizeof pair);
        }
        row[0] = row[width];
        row[width + 1] = row[1];
    }
    return 0;
}

static struct mip half_of(struct mip level)
{
    return (struct mip){NULL, level.width > 1 ? level.width / 2 : 1, level.height > 1 ? level.height / 2 : 1};
}

static size_t count_pixels(struct mip level)
{
    return (size_t)level.width * level.height;
}

static size_t count_pairs(struct mip level)
{
    return (size_t)(level.width + 2) * (level.height + 1);
}

static int fill_levels(struct mips *mips, struct mip whole, struct budget *budget, struct work *work)
{
    /* The plain levels take turns in the two parts of this. */
    const size_t first = count_pixels(half_of(whole)), second = count_pixels(half_of(half_of(whole)));
    uint32_t *scratch = budget_alloc_array(budget, first + second, sizeof *scratch);
    int error = scratch ? 0 : -ENOMEM;
    struct halving job = {.to = whole, .pairs = mips->pairs};
    for (int i = 0; i < mips->count && !error; i++) {
        job.from = job.to;
        job.to = half_of(job.from);
        job.to.pixels = &scratch[i % 2 * first];
        mips->sizes[i] = (uint32_t)job.to.height << 16 | (uint32_t)job.to.width;
        mips->origins[i] = (uint32_t)(job.pairs - mips->pairs) + job.to.width + 3;
        const int bands = job.to.height / BAND_ROWS + 1;
        error = work_parallel(work, bands, halve_band, &job);
        if (!error)
            error = work_parallel(work, bands, pair_band, &job);
        job.pairs += count_pairs(job.to);
    }
    budget_free(scratch);
    return error;
}

int mips_make(struct image *image, struct work *work)
{
    shelf_borrow(budget_shelf(image->budget), &image->copies);
    if (atomic_load(&image->mips))
        return 0;
    const struct mip whole = {image->pixels, image->width, image->height};
    size_t total = count_pairs(half_of(whole));
    int count = 1;
    for (struct mip level = whole; level.width > 1 || level.height > 1; count++) {
        level = half_of(level);
        total += count_pairs(half_of(level));
    }
    assert(count <= MIP_LIMIT);
    struct mips *mips = budget_alloc(image->budget, sizeof *mips + total * sizeof *mips->pairs);
    if (!mips)
        return -ENOMEM;
    *mips = (struct mips){.count = count};
    const int error = fill_levels(mips, whole, image->budget, work);
    /* Another picture may have needed them at the same time. */
    struct mips *none = NULL;
    if (error || !atomic_compare_exchange_strong(&image->mips, &none, mips))
        budget_free(mips);
    return error;
}
