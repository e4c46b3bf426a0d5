/* Draws a picture on a canvas with one thread or three. */
#pragma once

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "draw/clip.h"
#include "draw/sampler.h"
#include "random.h"

#include <cmocka.h>

#define WIDTH 333
#define HEIGHT 211
#define WHITE ((struct paint){0xffffffff})

struct rig {
    struct pool *one, *three;
    struct budget budget;
};

/* What to draw, and what came of it. */
struct picture {
    void (*draw)(struct canvas *canvas, const struct picture *picture);
    const struct sheet *base;
    uint32_t seed;
    int count;
    struct polygon *polygon;
    struct style style;
    struct rect rect;
    enum isa isa;
    bool threaded;

    struct budget *budget;
    struct sheet *sheet;
};

int try_render(struct rig *rig, struct picture *picture);
struct sheet *render(struct rig *rig, struct picture picture);
void assert_sheets_equal(const struct sheet *a, const struct sheet *b);
int set_up(void **state);
int tear_down(void **state);

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
