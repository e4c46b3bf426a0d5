/* Shapes for the easel, given or seeded. */
#pragma once

#include "easel.h"

struct polygon {
    struct point corners[12];
    int count;
};

struct style filled(uint32_t color);
struct point random_point(uint32_t *seed);
struct rect random_rect(uint32_t *seed);
void draw_random_shape(struct canvas *canvas, struct style style, uint32_t *seed);
void draw_random(struct canvas *canvas, const struct picture *picture);
void trace_polygon(const void *data, struct pen *pen);
void draw_polygon(struct canvas *canvas, const struct picture *picture);
void draw_stripes(struct canvas *canvas, const struct picture *picture);
