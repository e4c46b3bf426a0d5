#include "scans.h"

#include <stdlib.h>

struct scan *scan_create(size_t count, bool colored, int width, int height)
{
    struct scan *scan = allocate(1, sizeof *scan);
    float *positions = allocate(count, 3 * sizeof(float)), *colors = allocate(count, 3 * sizeof(float));
    uint32_t seed = 1;
    for (size_t i = 0; i < count; i++) {
        const float z = 2 * random_unit(&seed) - 1, turn = 2 * (float)M_PI * random_unit(&seed);
        const float at[3] = {sqrtf(1 - z * z) * cosf(turn), sqrtf(1 - z * z) * sinf(turn), z};
        for (int k = 0; k < 3; k++) {
            positions[3 * i + k] = at[k];
            colors[3 * i + k] = (1 + at[k]) / 2;
        }
    }
    *scan = (struct scan){
        .arrays = {count, count, positions, .colors = colored ? colors : NULL, .topology = TOPOLOGY_POINTS},
        .positions = positions,
        .colors = colors,
        .material = {SHADING_PHONG, {1, 1, 1, 1}, .shininess = 1},
        .instance = {NULL, &scan->material, {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}},
        .light = {LIGHT_DIRECTIONAL, {0.6, 0, 0.8}, {1, 1, 1}},
        .view = {width, height, 1, .exposure = 1,
                 .camera = {{0, 0, 3}, {0, 0, 0}, {0, 1, 0}, 45, 0, 0.01, 100}, .lights = &scan->light,
                 .light_count = 1, .instances = &scan->instance, .instance_count = 1},
        .isa = isa_best()};
    budget_init(&scan->budget, NULL, SIZE_MAX);
    return scan;
}

void scan_forget(struct scan *scan)
{
    mesh_unref(scan->mesh);
    sheet_unref(scan->sheet);
    scan->mesh = NULL;
    scan->sheet = NULL;
    assert_int_equal(scan->budget.used, 0);
}

void scan_destroy(struct scan *scan)
{
    scan_forget(scan);
    free(scan->positions);
    free(scan->colors);
    free(scan);
}

static int draw(void *data, struct work *work)
{
    struct scan *scan = data;
    int error = scan->mesh ? 0 : cloud_create_mesh(&scan->arrays, 3, &scan->budget, work, &scan->mesh);
    scan->instance.mesh = scan->mesh;
    sheet_unref(scan->sheet);
    scan->sheet = NULL;
    return error ? error : view_render(&scan->view, scan->isa, &scan->budget, work, &scan->sheet);
}

int scan_try(struct scan *scan, int threads)
{
    struct pool *pool = pool_create(NULL, threads);
    assert_non_null(pool);
    int error = pool_run(pool, draw, scan);
    pool_destroy(pool);
    return error;
}

uint32_t *scan_picture(struct scan *scan, int threads)
{
    const int width = scan->view.width, height = scan->view.height;
    assert_int_equal(scan_try(scan, threads), 0);
    uint32_t *pixels = allocate((size_t)width * height, sizeof *pixels);
    for (int i = 0; i < width * height; i++)
        pixels[i] = sheet_pixel(scan->sheet, i % width, i / width);
    return pixels;
}
