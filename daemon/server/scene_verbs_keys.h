/* Taking over the value of a key. The set_ functions do nothing if it was not given. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "protocol/command.h"

static inline void set_vector(double to[3], struct rasterd_vector from)
{
    if (from.given)
        memcpy(to, (double[3]){from.x, from.y, from.z}, 3 * sizeof(double));
}

static inline void set_rgb(float to[3], struct rasterd_color from)
{
    if (from.given)
        memcpy(to, (float[3]){from.r, from.g, from.b}, 3 * sizeof(float));
}

static inline void set_rgba(float to[4], struct rasterd_color from)
{
    if (from.given)
        memcpy(to, (float[4]){from.r, from.g, from.b, from.a}, 4 * sizeof(float));
}

static inline void set_switch(bool *to, enum rasterd_switch from)
{
    if (from)
        *to = from == RASTERD_ON;
}

static inline void set_float(float *to, struct rasterd_number from)
{
    if (from.given)
        *to = (float)from.value;
}

static inline void set_int(int *to, struct rasterd_integer from)
{
    if (from.given)
        *to = (int)from.value;
}

static inline double given_or(struct rasterd_number number, double otherwise)
{
    return number.given ? number.value : otherwise;
}

/* The words of a choice count from 1, in the order of the renderer's enum for it. */
#define SAME_ORDER(word, value) _Static_assert((int)(word) == (int)(value) + 1, #word " is out of order")
