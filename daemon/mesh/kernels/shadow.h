/* Looks points up in a lamp's shadow maps. */
#pragma once

#include "mesh/kernels/lighting.h"

struct shadow;

#define shadow_visibility SIMD_NAME(shadow_visibility)
/*
 * How much of the lamp reaches each point, from 0 to 1. Both arguments are in view space, and may hold any
 * numbers. The normal is a unit vector, best without a normal map. What faces away from the lamp gets 0.
 */
vf32 shadow_visibility(const struct shadow *shadow, const struct triple *position,
                       const struct triple *normal);
