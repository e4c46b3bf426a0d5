/*
 * Triangles that share edges cover each sample exactly once. Each triangle is drawn alone in white over
 * nothing, so the alphas count its samples. Their sum must be the whole mesh's, and that must have no holes.
 */
#include <math.h>
#include <stdlib.h>

#include "staging.h"

#define SEEDS 3

static void add_samples(const struct shape *shape, struct view view, enum isa isa, int sign, int *counts)
{
    struct prop prop = prop_of(shape, SHADING_UNLIT);
    struct stage stage = {view, &prop, 1};
    uint32_t *pixels = picture_by(local_create(&stage, 1, isa), &stage);
    for (int i = 0; i < view.width * view.height; i++)
        counts[i] += sign * (int)(((pixels[i] >> 24) * view.samples + 127) / 255);
    free(pixels);
}

/* The mesh must fill the view from `first_row` down. */
static void assert_covered_once(const struct shape *shape, struct view view, enum isa isa, int first_row)
{
    int *counts = allocate((size_t)view.width * view.height, sizeof *counts);
    add_samples(shape, view, isa, 1, counts);
    for (int i = first_row * view.width; i < view.width * view.height; i++)
        if (counts[i] != view.samples)
            fail_msg("%s leaves a hole at %d, %d", isa_name(isa), i % view.width, i / view.width);
    for (size_t i = 0; i < shape->triangle_count; i++) {
        struct shape one = *shape;
        one.indices += 3 * i;
        one.triangle_count = 1;
        add_samples(&one, view, isa, -1, counts);
    }
    for (int i = 0; i < view.width * view.height; i++)
        if (counts[i])
            fail_msg("%s covers %d, %d twice", isa_name(isa), i % view.width, i / view.width);
    free(counts);
}

/* Moves each vertex by up to a fifth of a cell, to a multiple of `step`. */
static struct shape shaken_grid(int cells, float half, float step, uint32_t seed)
{
    struct shape grid = shape_grid(cells, half);
    for (size_t i = 0; i < 3 * grid.vertex_count; i++)
        if (i % 3 != 2) {
            float moved = grid.positions[i] + (random_unit(&seed) - 0.5F) * 0.8F * half / (float)cells;
            grid.positions[i] = roundf(moved / step) * step;
        }
    return grid;
}

static void try_grids(struct camera camera, int cells, float half, float step, int first_row)
{
    for (uint32_t seed = 1; seed <= SEEDS; seed++) {
        struct shape grid = shaken_grid(cells, half, step, seed * 2654435761U);
        /* The seeds take turns among the instruction sets. */
        enum isa isa = seed == 1 ? ISA_NONE : seed == 2 && isa_supported(ISA_SSE2) ? ISA_SSE2 : isa_best();
        for (int samples = 1; samples <= 4; samples += 3) {
            struct view view = {.width = 150, .height = 100, .samples = samples, .camera = camera};
            assert_covered_once(&grid, view, isa, first_row);
        }
        shape_finish(&grid);
    }
}

/* One unit is one pixel, so that vertices and edges fall exactly on samples, in small and large triangles. */
static void edges_through_samples(void **state)
{
    struct camera camera = {.eye = {0, 0, 1}, .up = {0, 1, 0}, .ortho = 100, .near = 0.5, .far = 2};
    try_grids(camera, 6, 96, 0.125F, 0);
    try_grids(camera, 4, 120, 16, 0);
    camera.eye[0] = camera.eye[1] = camera.target[0] = camera.target[1] = 0.5;
    try_grids(camera, 4, 120, 16, 0);
    try_grids(camera, 6, 96, 4, 0);
}

static void in_perspective(void **state)
{
    struct camera camera = {.eye = {1, -2, 4}, .up = {0.3, 1, 0}, .fov = 50, .near = 0.1, .far = 100};
    try_grids(camera, 7, 9, 1e-4F, 0);
}

/* The ground runs behind the eye. The near plane cuts it outside the view, and then within it. */
static void across_the_near_plane(void **state)
{
    struct camera camera = {
        .eye = {0.1, 0.2, 1}, .target = {1, 3, 0}, .up = {0, 0, 1}, .fov = 70, .near = 0.01, .far = 1000};
    try_grids(camera, 6, 12, 1e-4F, 50);
    camera.near = 0.9;
    try_grids(camera, 6, 12, 1e-4F, 50);
    camera.near = 2;
    try_grids(camera, 6, 12, 1e-4F, 100);
}

static void far_beyond_the_guard_band(void **state)
{
    struct camera camera = {
        .eye = {0.1, 0.2, 1}, .target = {0.2, 0.5, 0}, .up = {0, 0, 1}, .fov = 60, .near = 0.01, .far = 1000};
    try_grids(camera, 1, 1e6F, 1, 0);
    try_grids(camera, 2, 3000, 3000, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edges_through_samples),
        cmocka_unit_test(in_perspective),
        cmocka_unit_test(across_the_near_plane),
        cmocka_unit_test(far_beyond_the_guard_band),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
