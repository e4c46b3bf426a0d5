#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* xorshift32, reduced to 0 .. bound - 1. */
static inline int random_below(uint32_t *seed, int bound)
{
    *seed ^= *seed << 13;
    *seed ^= *seed >> 17;
    *seed ^= *seed << 5;
    return (int)((*seed >> 8) % (uint32_t)bound);
}
