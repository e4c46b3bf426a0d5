/* What the 3D tests share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "renderer.h"

/* Neither side is a multiple of a tile or of a vector. */
#define WIDTH 322
#define HEIGHT 243
#define PIXELS ((size_t)WIDTH * HEIGHT)

/* Looks at the knot over a transparent background, with a directional light and a coloured point light. */
struct stage stage_of(const struct prop *props, size_t count, int samples);
struct prop prop_of(const struct shape *shape, enum shading shading);
/* Scales by each factor, turns about y and moves. */
void prop_place(struct prop *prop, const double scale[3], double yaw, const double position[3]);
void shape_paint(struct shape *shape, uint32_t seed);

/* A floor, a knot and cubes that run through one another, in every shading, some mirrored or two-sided. */
struct crowd {
    struct shape knot, cube, floor;
    struct prop props[1202];
};
struct crowd *crowd_create(void);
void crowd_destroy(struct crowd *crowd);

/* These give pixels for the caller to free. The first also destroys the renderer. */
uint32_t *picture_by(struct renderer *renderer, const struct stage *stage);
uint32_t *picture_of(const struct stage *stage);

size_t count_drawn(const uint32_t *pixels);
/* Frees both pictures, which must show something. */
void assert_alike(uint32_t *a, uint32_t *b, double least_psnr);
