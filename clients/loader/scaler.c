#include "clients/loader/scaler.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "clients/loader/fail.h"

/* R, G and B times alpha, and alpha, so that the colour of a clear pixel counts for nothing. */
typedef float color __attribute__((vector_size(16), aligned(4)));
typedef int32_t channels __attribute__((vector_size(16)));

/* Pixel i is the weighted sum of `taps` source pixels from first[i], which never falls as i rises. */
struct filter {
    int count, taps;
    int *first;
    float *weights;
};

struct scaler {
    struct filter x, y;
    struct destination destination;
    int next_row;     /* of the source */
    int begun, ended; /* the rows being made are those from `ended` up to `begun` */
    color *wide;      /* one source row */
    color *narrow;    /* the same, filtered along x */
    color *sums;      /* a ring of the rows being made */
    int ring_rows;
};

static double catmull_rom(double x)
{
    return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? ((2.5 - 0.5 * x) * x - 4) * x + 2 : 0;
}

static struct filter filter_create(const char *subject, struct span span, bool nearest)
{
    double step = span.length / span.count;
    bool picks = nearest || (step == 1 && span.start == floor(span.start));
    double reach = picks ? 0.5 : step > 1 ? 2 * step : 1;
    struct filter filter = {.count = span.count, .taps = (int)fmin(ceil(2 * reach), span.available)};
    filter.first = allocate(subject, filter.count, sizeof(int));
    filter.weights = allocate(subject, (size_t)filter.count * filter.taps, sizeof(float));

    for (int i = 0; i < filter.count; i++) {
        double centre = fmin(fmax(span.start + (i + 0.5) * step - 0.5, 0), span.available - 1);
        filter.first[i] = (int)fmin(fmax(floor(centre - reach) + 1, 0), span.available - filter.taps);
        float *weights = filter.weights + (size_t)i * filter.taps;
        double sum = 0;
        for (int tap = 0; tap < filter.taps; tap++) {
            double distance = fabs(filter.first[i] + tap - centre);
            weights[tap] = (float)(picks ? 1 : step > 1 ? catmull_rom(distance / step) : 1 - distance);
            sum += weights[tap];
        }
        for (int tap = 0; tap < filter.taps; tap++)
            weights[tap] = (float)(weights[tap] / sum);
    }
    return filter;
}

/* The most pixels that one source pixel goes into. */
static int filter_overlap(const struct filter *filter)
{
    int most = 1;
    for (int low = 0, high = 0; high < filter->count; high++) {
        while (filter->first[low] + filter->taps <= filter->first[high])
            low++;
        most = high - low + 1 > most ? high - low + 1 : most;
    }
    return most;
}

struct scaler *scaler_create(const char *subject, struct span x, struct span y, bool nearest,
                             struct destination destination)
{
    struct scaler *scaler = allocate(subject, 1, sizeof(*scaler));
    scaler->x = filter_create(subject, x, nearest);
    scaler->y = filter_create(subject, y, nearest);
    scaler->destination = destination;
    scaler->ring_rows = filter_overlap(&scaler->y);
    scaler->wide = allocate(subject, x.available, sizeof(color));
    scaler->narrow = allocate(subject, x.count, sizeof(color));
    scaler->sums = allocate(subject, (size_t)scaler->ring_rows * x.count, sizeof(color));
    return scaler;
}

void scaler_destroy(struct scaler *scaler)
{
    free(scaler->x.first);
    free(scaler->x.weights);
    free(scaler->y.first);
    free(scaler->y.weights);
    free(scaler->wide);
    free(scaler->narrow);
    free(scaler->sums);
    free(scaler);
}

static uint8_t *pixel_at(const struct destination *destination, int x, int y)
{
    return destination->origin + x * destination->across + y * destination->down;
}

static void copy_row(struct scaler *scaler, const uint8_t *row, int y)
{
    const struct destination destination = scaler->destination;
    const struct filter filter = scaler->x;
    for (int x = 0; x < filter.count; x++)
        memcpy(pixel_at(&destination, x, y), row + (size_t)filter.first[x] * 4, 4);
}

static void filter_row(struct scaler *scaler, const uint8_t *row)
{
    const struct filter filter = scaler->x;
    color *wide = scaler->wide;
    for (size_t x = filter.first[0], end = filter.first[filter.count - 1] + filter.taps; x < end; x++) {
        const uint8_t *pixel = row + x * 4;
        wide[x] =
            __builtin_convertvector((channels){pixel[0], pixel[1], pixel[2], 1}, color) * (float)pixel[3];
    }
    const float *weight = filter.weights;
    for (int x = 0; x < filter.count; x++) {
        const color *from = wide + filter.first[x];
        color sum = {0};
        for (int tap = 0; tap < filter.taps; tap++)
            sum += from[tap] * *weight++;
        scaler->narrow[x] = sum;
    }
}

static color *sums_of(const struct scaler *scaler, int y)
{
    return scaler->sums + (size_t)(y % scaler->ring_rows) * scaler->x.count;
}

static void end_row(struct scaler *scaler, int y)
{
    const struct destination destination = scaler->destination;
    color *sums = sums_of(scaler, y);
    for (int x = 0, count = scaler->x.count; x < count; x++) {
        float inverse = sums[x][3] >= 0.5F ? 1 / sums[x][3] : 0;
        channels value =
            __builtin_convertvector(sums[x] * (color){inverse, inverse, inverse, 1} + 0.5F, channels);
        value = (value & (value > 0)) | (value > 255); /* the filter overshoots either way */
        uint8_t bytes[4] = {(uint8_t)value[0], (uint8_t)value[1], (uint8_t)value[2], (uint8_t)value[3]};
        memcpy(pixel_at(&destination, x, y), bytes, 4);
        sums[x] = (color){0};
    }
}

void scaler_add(struct scaler *scaler, const uint8_t *row)
{
    const struct filter *down = &scaler->y;
    int at = scaler->next_row++;
    while (scaler->begun < down->count && down->first[scaler->begun] <= at)
        scaler->begun++;
    if (scaler->x.taps == 1 && down->taps == 1) {
        while (scaler->ended < scaler->begun)
            copy_row(scaler, row, scaler->ended++);
    }
    if (scaler->ended == scaler->begun)
        return;

    filter_row(scaler, row);
    const color *narrow = scaler->narrow;
    for (int y = scaler->ended; y < scaler->begun; y++) {
        int tap = at - down->first[y];
        float weight = down->weights[(size_t)y * down->taps + tap];
        color *sums = sums_of(scaler, y);
        for (int x = 0, count = scaler->x.count; x < count; x++)
            sums[x] += narrow[x] * weight;
        if (tap == down->taps - 1)
            end_row(scaler, scaler->ended++);
    }
}
