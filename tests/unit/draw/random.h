/* Seeded random values by xorshift32. */
#pragma once

#include <stdint.h>

static inline uint32_t random_bits(uint32_t *seed)
{
    *seed ^= *seed << 13;
    *seed ^= *seed >> 17;
    *seed ^= *seed << 5;
    return *seed;
}

static inline int random_below(uint32_t *seed, int limit)
{
    return (int)((random_bits(seed) >> 8) % (uint32_t)limit);
}

static inline double random_between(uint32_t *seed, double low, double high)
{
    return low + (high - low) * (random_bits(seed) >> 8) / (1 << 24);
}

/* Often 0 or 255, where kernels take short cuts. */
static inline uint32_t random_level(uint32_t *seed)
{
    return random_below(seed, 3) ? (uint32_t)random_below(seed, 256) : 255U * (uint32_t)random_below(seed, 2);
}

/* Premultiplied. */
static inline uint32_t random_color(uint32_t *seed)
{
    uint32_t alpha = random_level(seed), color = alpha;
    for (int i = 0; i < 3; i++)
        color = color << 8 | (uint32_t)random_below(seed, (int)alpha + 1);
    return color;
}
