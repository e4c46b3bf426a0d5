/* Looks points up in a lamp's shadow maps. */
#pragma once

#include "mesh/kernels/lighting.h"

#define shadow_dim SIMD_NAME(shadow_dim)
/*
 * Multiplies the `reach` of up to twice RUN_LENGTH surfaces by the share of the lamp that gets to them. Their
 * positions and normals may hold any numbers; a normal is best without a normal map. What faces away from the
 * lamp gets 0, and lanes whose reach is 0 cost nothing.
 */
void shadow_dim(const struct shadow *shadow, struct surface *surfaces, int count);
