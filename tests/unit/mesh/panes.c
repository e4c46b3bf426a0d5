#include "panes.h"

#include <stdlib.h>

void pane_init(struct pane *pane, enum shading shading, float repeats)
{
    *pane =
        (struct pane){.shape = shape_grid(1, PANE_HALF), .light = {LIGHT_DIRECTIONAL, {0, 0, 1}, {1, 1, 1}}};
    budget_init(&pane->budget, NULL, SIZE_MAX);
    shape_map_square(&pane->shape, repeats);
    pane->prop = prop_of(&pane->shape, shading);
    pane->prop.material = (struct material){shading,        {1, 1, 1, 1},      .shininess = 32,
                                            .roughness = 1, .normal_scale = 1, .occlusion_strength = 1};
    pane->stage = (struct stage){
        .view = {.width = WIDTH,
                 .height = HEIGHT,
                 .samples = 1,
                 .exposure = 1,
                 .camera = {.eye = {0, 0, 500}, .up = {0, 1, 0}, .ortho = HEIGHT, .near = 1, .far = 2000},
                 .lights = &pane->light,
                 .light_count = 1},
        .props = &pane->prop,
        .prop_count = 1};
}

void pane_finish(struct pane *pane)
{
    for (int kind = 0; kind < MAP_COUNT; kind++)
        image_unref(pane->prop.material.maps[kind].image);
    shape_finish(&pane->shape);
    assert_int_equal(pane->budget.used, 0);
}

struct map *pane_map(struct pane *pane, enum map_kind kind, int width, int height, const uint32_t *pixels)
{
    struct image *image = image_create(&pane->budget, width, height);
    assert_non_null(image);
    uint32_t seed = 12345 + kind;
    image->opaque = true;
    for (int i = 0; i < width * height; i++) {
        image->pixels[i] = pixels ? pixels[i] : 0xff000000 | (uint32_t)(random_unit(&seed) * (1 << 24));
        image->opaque &= image->pixels[i] >> 24 == 255;
    }
    struct map *map = &pane->prop.material.maps[kind];
    image_unref(map->image);
    map->image = image;
    return map;
}

struct vector pane_point(int x, int y)
{
    return (struct vector){x + 0.5 - WIDTH / 2.0, HEIGHT / 2.0 - y - 0.5, 0};
}

uint32_t pane_middle(const struct pane *pane)
{
    uint32_t *pixels = picture_of(&pane->stage), middle = pixels[HEIGHT / 2 * WIDTH + WIDTH / 2];
    free(pixels);
    return middle;
}

struct vector color_of(uint32_t pixel)
{
    return vector_scale((struct vector){pixel >> 16 & 255, pixel >> 8 & 255, pixel & 255}, 1.0 / 255);
}

void assert_color(uint32_t pixel, struct vector expected, double tolerance)
{
    expected = (struct vector){fmin(expected.x, 1), fmin(expected.y, 1), fmin(expected.z, 1)};
    struct vector error = vector_sub(color_of(pixel), expected);
    if (pixel >> 24 != 255 || 255 * fmax(fmax(fabs(error.x), fabs(error.y)), fabs(error.z)) > tolerance)
        fail_msg("%08x is not %.1f, %.1f, %.1f", pixel, 255 * expected.x, 255 * expected.y, 255 * expected.z);
}
