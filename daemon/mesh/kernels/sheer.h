/* Masked and blended triangles, whose facets are made first because their alpha decides what they cover. */
#pragma once

#include "mesh/kernels/scan.h"

#define sheer_scan SIMD_NAME(sheer_scan)

/*
 * Draws a facet of the subject. Sample s begins with starts[s], in place of the sweep's start, and has
 * sweep->samples[s] added after each step. So depths round as they would for an opaque triangle of any size.
 */
void sheer_scan(struct canvas *canvas, const struct sweep *sweep, const struct scan *starts, int facet);
