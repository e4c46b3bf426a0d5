#include "body/terrain_noise.h"

#include <stdlib.h>

#include "base/util.h"

/* Values have 16 bits of fraction, and places on a lattice 32. */
#define ONE INT64_C(65536)
#define LATTICE_CELL (ONE * ONE)

enum { RUN = 256, MOST_OCTAVES = 16 };

struct octave {
    uint32_t key;
    int64_t start[2], step, strength;
};

/* Shared by the threads of one fill; each writes its own rows. */
struct filling {
    uint16_t *samples;
    int side, octave_count;
    struct octave octaves[MOST_OCTAVES];
    int64_t ridges, total_strength;
    atomic_int least, most;
};

static int64_t times(int64_t a, int64_t b)
{
    return a * b >> 16;
}

static uint32_t scramble(uint32_t bits)
{
    bits = (bits ^ bits >> 16) * 0x7feb352d;
    bits = (bits ^ bits >> 15) * 0x846ca68b;
    return bits ^ bits >> 16;
}

static int64_t fade(int64_t t)
{
    return (t * t * t >> 8) * (times(t, 6 * t - 15 * ONE) + 10 * ONE) >> 40;
}

/* Along a row, the two gradients at one column of the lattice blend into this line. */
struct ramp {
    int64_t slope, level;
};

static struct ramp ramp_at(uint32_t key, uint32_t column, int64_t y)
{
    /* The sines of the odd multiples of 11.25 degrees, so that no gradient lies along an axis. */
    static const int32_t sines[16] = {12785,  36410,  54491,  64277,  64277,  54491,  36410,  12785,
                                      -12785, -36410, -54491, -64277, -64277, -54491, -36410, -12785};
    int64_t fraction = y >> 16 & (ONE - 1), weight = fade(fraction);
    struct ramp ramp = {0};
    for (int below = 0; below < 2; below++) {
        uint32_t angle = scramble(scramble(key + (uint32_t)(y >> 32) + below) + column) % 16;
        int64_t share = below ? weight : ONE - weight;
        ramp.slope += times(share, sines[(angle + 4) % 16]);
        ramp.level += times(share, times(sines[angle], fraction - below * ONE));
    }
    return ramp;
}

/* Each sum is of values from 0 to 1. Detail grows with the height so far, which leaves valleys smooth. */
static void add_octave(const struct filling *job, int number, int x, int y, int count, int64_t *sums,
                       int64_t *weights)
{
    const struct octave *octave = &job->octaves[number];
    int64_t across = octave->start[0] + x * octave->step, down = octave->start[1] + y * octave->step;
    int64_t column = -2;
    struct ramp left = {0}, right = {0};
    for (int i = 0; i < count; i++, across += octave->step) {
        if (across >> 32 != column) {
            left = across >> 32 == column + 1 ? right : ramp_at(octave->key, (uint32_t)(across >> 32), down);
            column = across >> 32;
            right = ramp_at(octave->key, (uint32_t)column + 1, down);
        }
        int64_t t = across >> 16 & (ONE - 1);
        int64_t from = times(left.slope, t) + left.level, to = times(right.slope, t - ONE) + right.level;
        int64_t noise = from + times(fade(t), to - from); /* within 0.71 of 0 */
        int64_t rounded = ONE / 2 + noise * 11 / 16, crest = ONE - llabs(noise) * 11 / 8;
        int64_t value = rounded + times(job->ridges, times(crest, crest) - rounded);
        sums[i] += value * weights[i] * octave->strength >> 24;
        if (number < 2)
            weights[i] = times(weights[i], ONE / 3 + value * 2 / 3);
    }
}

static void widen_range(struct filling *job, int least, int most)
{
    for (int known = job->least; least < known && !atomic_compare_exchange_weak(&job->least, &known, least);)
        ;
    for (int known = job->most; most > known && !atomic_compare_exchange_weak(&job->most, &known, most);)
        ;
}

static int fill_row(void *data, int y, int slot, struct work *work)
{
    struct filling *job = data;
    uint16_t *row = job->samples + (size_t)y * job->side;
    int least = UINT16_MAX, most = 0;
    for (int x = 0; x < job->side; x += RUN) {
        int64_t sums[RUN] = {0}, weights[RUN];
        int count = min_int(RUN, job->side - x);
        for (int i = 0; i < RUN; i++)
            weights[i] = ONE;
        for (int number = 0; number < job->octave_count; number++)
            add_octave(job, number, x, y, count, sums, weights);
        for (int i = 0; i < count; i++) {
            row[x + i] = (uint16_t)clamp_int((int)(sums[i] * 256 / job->total_strength), 0, UINT16_MAX);
            least = min_int(least, row[x + i]);
            most = max_int(most, row[x + i]);
        }
    }
    widen_range(job, least, most);
    return 0;
}

/* Uses the whole range, and flattens the lowlands. */
static int stretch_row(void *data, int y, int slot, struct work *work)
{
    const struct filling *job = data;
    uint16_t *row = job->samples + (size_t)y * job->side;
    int least = job->least, range = max_int(job->most - least, 1);
    int64_t factor = (LATTICE_CELL + range - 1) / range;
    for (int x = 0; x < job->side; x++) {
        int64_t t = times(row[x] - least, factor);
        row[x] = (uint16_t)min_int((int)times(t, ONE / 4 + t * 3 / 4), UINT16_MAX);
    }
    return 0;
}

int terrain_noise_fill(const struct terrain_noise *noise, uint16_t *samples, struct work *work)
{
    struct filling job = {.side = noise->resolution, .ridges = (int64_t)(noise->ridges * ONE), .least = ONE};
    job.samples = samples;
    int64_t step = (int64_t)(noise->frequency * LATTICE_CELL) / (job.side - 1), strength = ONE;
    do {
        uint32_t key = scramble(scramble(noise->seed) + (uint32_t)job.octave_count);
        job.octaves[job.octave_count++] =
            (struct octave){key, {scramble(~key), scramble(key)}, step, strength};
        job.total_strength += strength;
        strength = times(strength, (int64_t)(noise->roughness * ONE));
        step *= 2;
    } while (job.octave_count < min_int(noise->octaves, MOST_OCTAVES) && step <= LATTICE_CELL / 3);
    int error = work_parallel(work, job.side, fill_row, &job);
    return error ? error : work_parallel(work, job.side, stretch_row, &job);
}
