/* Random numbers that depend only on what they are for, so that the thread count changes nothing. */
#pragma once

#include <stdint.h>

struct dice {
    uint64_t state;
    uint32_t pass, subject, pairs; /* for dice_roll_pair */
};

static inline uint64_t dice_mix(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static inline uint32_t reverse_bits(uint32_t bits)
{
    bits = __builtin_bswap32(bits);
    bits = (bits & 0x0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f);
    bits = (bits & 0x33333333) << 2 | (bits >> 2 & 0x33333333);
    return (bits & 0x55555555) << 1 | (bits >> 1 & 0x55555555);
}

/* For one pixel or photon of one pass. */
static inline struct dice dice_for(uint32_t pass, uint32_t subject)
{
    return (struct dice){dice_mix((uint64_t)pass << 32 | subject), pass, subject};
}

/* From 0 to just under 1. */
static inline double dice_roll(struct dice *dice)
{
    dice->state += 0x9e3779b97f4a7c15;
    return (double)(dice_mix(dice->state) >> 11) * 0x1p-53;
}

/* Two such numbers. The first two pairs of a subject fill their square evenly as the passes go by. */
static inline void dice_roll_pair(struct dice *dice, double pair[2])
{
    /* Fractions of 2^32: the plastic number's inverse and its square, and the roots of 2 and 3. */
    static const uint32_t strides[2][2] = {{0xc13fa9a9, 0x91e10da5}, {0x6a09e667, 0xbb67ae85}};
    if (dice->pairs >= 2) {
        pair[0] = dice_roll(dice);
        pair[1] = dice_roll(dice);
        return;
    }
    const uint32_t *stride = strides[dice->pairs++];
    const uint64_t start = dice_mix(~((uint64_t)dice->pairs << 32 | dice->subject));
    pair[0] = (uint32_t)(start + (uint64_t)dice->pass * stride[0]) * 0x1p-32;
    pair[1] = (uint32_t)((start >> 32) + (uint64_t)dice->pass * stride[1]) * 0x1p-32;
}
