#include "pixel/reduce.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#define ROWS_PER_STEP 8
#define CHUNK 32

typedef float channels __attribute__((vector_size(16)));

/* For each new pixel along one direction, `taps` weights that apply from source pixel firsts[i] on. */
struct filter {
    int taps;
    int *firsts;
    float *weights;
};

struct reduction {
    const struct image *source;
    struct image *result;
    struct filter across, down;
    float *rows[POOL_MAX_WIDTH]; /* each thread's source row, filtered downward */
};

static double catmull_rom(double x)
{
    x = fabs(x);
    return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? ((2.5 - 0.5 * x) * x - 4) * x + 2 : 0;
}

static int filter_init(struct filter *filter, int from, int to, struct budget *budget)
{
    double ratio = (double)from / to;
    filter->taps = from == to ? 1 : min_int(from, (int)ceil(4 * ratio) + 1);
    filter->firsts = budget_alloc_array(budget, (size_t)to, sizeof *filter->firsts);
    filter->weights = budget_alloc_array(budget, (size_t)to * (size_t)filter->taps, sizeof *filter->weights);
    if (!filter->firsts || !filter->weights)
        return -ENOMEM;

    for (int i = 0; i < to; i++) {
        double centre = (i + 0.5) * ratio, sum = 0;
        int first = clamp_int((int)floor(centre - filter->taps / 2.0 + 0.5), 0, from - filter->taps);
        float *weights = &filter->weights[(size_t)i * (size_t)filter->taps];
        for (int tap = 0; tap < filter->taps; tap++)
            sum += weights[tap] = (float)catmull_rom((first + tap + 0.5 - centre) / ratio);
        for (int tap = 0; tap < filter->taps; tap++)
            weights[tap] /= (float)sum;
        filter->firsts[i] = first;
    }
    return 0;
}

/* The inner loop has a fixed length so that the compiler vectorizes it. */
static void add_row(float *restrict sums, const uint8_t *restrict bytes, size_t count, float weight)
{
    size_t i = 0;
    for (; i + CHUNK <= count; i += CHUNK)
        for (size_t j = 0; j < CHUNK; j++)
            sums[i + j] += weight * bytes[i + j];
    for (; i < count; i++)
        sums[i] += weight * bytes[i];
}

/* The filter overshoots, and no colour may exceed its alpha. */
static uint32_t pack(channels sum)
{
    sum += 0.5F;
    int alpha = clamp_int((int)sum[3], 0, 255);
    return (uint32_t)alpha << 24 |
           (uint32_t)(clamp_int((int)sum[2], 0, alpha) << 16 | clamp_int((int)sum[1], 0, alpha) << 8 |
                      clamp_int((int)sum[0], 0, alpha));
}

static int reduce_row(const struct reduction *reduction, int y, float *row, struct work *work)
{
    const struct image *source = reduction->source;
    const struct filter *across = &reduction->across, *down = &reduction->down;
    size_t width = (size_t)source->width;
    memset(row, 0, width * sizeof(channels));
    for (int tap = 0; tap < down->taps; tap++) {
        add_row(row, (const uint8_t *)&source->pixels[(size_t)(down->firsts[y] + tap) * width], width * 4,
                down->weights[(size_t)y * (size_t)down->taps + (size_t)tap]);
        int error = tap % 16 ? 0 : work_yield(work);
        if (error)
            return error;
    }

    uint32_t *to = &reduction->result->pixels[(size_t)y * (size_t)reduction->result->width];
    const float *weight = across->weights;
    for (int x = 0; x < reduction->result->width; x++) {
        const channels *from = (const channels *)row + across->firsts[x];
        channels sum = {0};
        for (int tap = 0; tap < across->taps; tap++)
            sum += from[tap] * *weight++;
        to[x] = pack(sum);
    }
    return 0;
}

static int reduce_rows(void *data, int index, int slot, struct work *work)
{
    struct reduction *reduction = data;
    const struct image *source = reduction->source;
    if (!reduction->rows[slot])
        reduction->rows[slot] = budget_alloc_array(source->budget, (size_t)source->width, sizeof(channels));
    int error = reduction->rows[slot] ? 0 : -ENOMEM;
    int end = min_int((index + 1) * ROWS_PER_STEP, reduction->result->height);
    for (int y = index * ROWS_PER_STEP; y < end && !error; y++)
        error = reduce_row(reduction, y, reduction->rows[slot], work);
    return error;
}

int reduce_image(const struct image *source, int width, int height, struct work *work, struct image **reduced)
{
    struct reduction reduction = {source, image_create(source->budget, width, height)};
    int error =
        reduction.result ? filter_init(&reduction.across, source->width, width, source->budget) : -ENOMEM;
    if (!error)
        error = filter_init(&reduction.down, source->height, height, source->budget);
    if (!error)
        error = work_parallel(work, (height + ROWS_PER_STEP - 1) / ROWS_PER_STEP, reduce_rows, &reduction);
    if (!error)
        error = image_seal(reduction.result, work);

    for (int slot = 0; slot < POOL_MAX_WIDTH; slot++)
        budget_free(reduction.rows[slot]);
    budget_free(reduction.across.firsts);
    budget_free(reduction.across.weights);
    budget_free(reduction.down.firsts);
    budget_free(reduction.down.weights);
    if (error)
        image_unref(reduction.result);
    *reduced = error ? NULL : reduction.result;
    return error;
}
