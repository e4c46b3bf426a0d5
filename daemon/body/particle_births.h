/*
 * When an emitter's particles are born, in seconds of its node's time. A change of rate is kept for as long
 * as particles from before it live, so that those stay as they are.
 */
#pragma once

#include "mesh/emission.h"

enum { RATE_LIMIT = BROOD_LIMIT / 2, BURST_LIMIT = BROOD_LIMIT / 2 };

/* Until the next one starts, a particle is born at each multiple of 1 / rate. */
struct era {
    double start, rate;
};

struct burst {
    double time;
    uint32_t count;
};

/* The first era has always been going on. */
struct births {
    int era_count, burst_count;
    struct era eras[RATE_LIMIT];
    struct burst bursts[BURST_LIMIT];
};

static inline struct births births_steady(double rate)
{
    return (struct births){.era_count = 1, .eras = {{0, rate}}};
}

static inline double births_rate(const struct births *births)
{
    return births->eras[births->era_count - 1].rate;
}

/* From `start` on, in place of any later change. */
void births_set_rate(struct births *births, double start, double rate);
void births_add_burst(struct births *births, double time, uint32_t count);
/* Drops what was born before a time, but for the last burst, which can then be wound back to. */
void births_forget(struct births *births, double before);

/* No more are ever alive at once. */
uint64_t births_capacity(const struct births *births, double life);
/* Lists those that are alive at a time, and returns how many broods they are. */
int births_alive(const struct births *births, double time, double life, struct brood broods[BROOD_LIMIT]);
/* The first birth after a time, or INFINITY. */
double births_next(const struct births *births, double time);
/* No birth comes after this, which may be infinite either way. */
double births_end(const struct births *births);
