/* Random numbers that depend only on what they are for, so that the thread count changes nothing. */
#pragma once

#include <stdint.h>

struct dice {
    uint64_t state;
};

static inline uint64_t dice_mix(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

/* For one pixel or photon of one pass. */
static inline struct dice dice_for(uint32_t pass, uint32_t subject)
{
    return (struct dice){dice_mix((uint64_t)pass << 32 | subject)};
}

/* From 0 to just under 1. */
static inline double dice_roll(struct dice *dice)
{
    dice->state += 0x9e3779b97f4a7c15;
    return (double)(dice_mix(dice->state) >> 11) * 0x1p-53;
}
