#include "body/particle_births.h"

#include <string.h>

static double era_start(const struct births *births, int era)
{
    return era ? births->eras[era].start : -INFINITY;
}

static double era_end(const struct births *births, int era)
{
    return era + 1 < births->era_count ? births->eras[era + 1].start : INFINITY;
}

static void drop_era(struct births *births, int era)
{
    memmove(&births->eras[era], &births->eras[era + 1], (--births->era_count - era) * sizeof(struct era));
}

static void drop_burst(struct births *births, int burst)
{
    memmove(&births->bursts[burst], &births->bursts[burst + 1],
            (--births->burst_count - burst) * sizeof(struct burst));
}

/* With too many changes, the one that lasted the shortest never happened. */
void births_set_rate(struct births *births, double start, double rate)
{
    while (era_start(births, births->era_count - 1) >= start)
        births->era_count--;
    if (births_rate(births) == rate)
        return;
    if (births->era_count == RATE_LIMIT) {
        int shortest = 1;
        for (int i = 2; i + 1 < RATE_LIMIT; i++)
            if (era_end(births, i) - era_start(births, i) <
                era_end(births, shortest) - era_start(births, shortest))
                shortest = i;
        drop_era(births, shortest);
    }
    births->eras[births->era_count++] = (struct era){start, rate};
}

void births_add_burst(struct births *births, double time, uint32_t count)
{
    for (int i = births->burst_count; i-- > 0;)
        if (births->bursts[i].time == time)
            drop_burst(births, i);
    if (births->burst_count == BURST_LIMIT)
        drop_burst(births, 0);
    births->bursts[births->burst_count++] = (struct burst){time, count};
}

void births_forget(struct births *births, double before)
{
    while (era_end(births, 0) < before)
        drop_era(births, 0);
    for (int i = births->burst_count - 1; i-- > 0;)
        if (births->bursts[i].time < before)
            drop_burst(births, i);
}

/* Each change of rate may add one more, which is too few to count. */
uint64_t births_capacity(const struct births *births, double life)
{
    double rate = 0;
    for (int i = 0; i < births->era_count; i++)
        rate = fmax(rate, births->eras[i].rate);
    uint64_t count = (uint64_t)ceil(rate * life * (1 - 1e-12));
    for (int i = 0; i < births->burst_count; i++)
        count += births->bursts[i].count;
    return count;
}

/* Sets the particles of different rates and bursts apart. */
static uint32_t salt_of(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15;
    return (uint32_t)(bits >> 32);
}

int births_alive(const struct births *births, double time, double life, struct brood broods[BROOD_LIMIT])
{
    int count = 0;
    for (int i = births->burst_count; i-- > 0;) {
        const struct burst *burst = &births->bursts[i];
        if (time >= burst->time && time - burst->time < life)
            broods[count++] =
                (struct brood){salt_of(burst->time) ^ 0x80000000, burst->count, time - burst->time};
    }
    for (int i = births->era_count; i-- > 0;) {
        const double rate = births->eras[i].rate;
        if (rate == 0)
            continue;
        const double last = fmin(floor(time * rate), ceil(era_end(births, i) * rate) - 1);
        const double age = time - last / rate;
        const double alive =
            fmin(ceil((life - fmax(age, 0)) * rate - 1e-9), last + 1 - ceil(era_start(births, i) * rate));
        if (alive > 0)
            broods[count++] = (struct brood){(uint32_t)(int64_t)last + salt_of(rate), (uint32_t)alive,
                                             fmax(age, 0), fmin(1 / rate, life)};
    }
    return count;
}

double births_next(const struct births *births, double time)
{
    double next = INFINITY;
    for (int i = 0; i < births->burst_count; i++)
        if (births->bursts[i].time > time)
            next = fmin(next, births->bursts[i].time);
    for (int i = 0; i < births->era_count; i++) {
        const double rate = births->eras[i].rate;
        if (rate == 0)
            continue;
        const double birth = fmax(floor(time * rate) + 1, ceil(era_start(births, i) * rate)) / rate;
        if (birth < era_end(births, i))
            next = fmin(next, birth);
    }
    return next;
}

double births_end(const struct births *births)
{
    double end = -INFINITY;
    for (int i = 0; i < births->burst_count; i++)
        end = fmax(end, births->bursts[i].time);
    for (int i = 0; i < births->era_count; i++)
        if (births->eras[i].rate > 0)
            end = fmax(end, era_end(births, i));
    return end;
}
