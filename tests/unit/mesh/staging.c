#include "staging.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct stage stage_of(const struct prop *props, size_t count, int samples)
{
    static const struct light lights[] = {{LIGHT_DIRECTIONAL, {0.4, 0.8, 0.6}, {0.6F, 0.6F, 0.6F}},
                                          {LIGHT_POINT, {-3, 1, 4}, {0.1F, 0.3F, 0.5F}}};
    return (struct stage){
        .view = {.width = WIDTH,
                 .height = HEIGHT,
                 .samples = samples,
                 .ambient = {0.15F, 0.1F, 0.2F},
                 .camera = {.eye = {0.3, 1.5, 10.2}, .up = {0, 1, 0}, .fov = 45, .near = 0.5, .far = 200},
                 .lights = lights,
                 .light_count = ARRAY_LENGTH(lights)},
        .props = props,
        .prop_count = count};
}

struct prop prop_of(const struct shape *shape, enum shading shading)
{
    return (struct prop){
        shape, {shading, {0.9F, 0.45F, 0.2F, 1}, 0.588F, 32}, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
}

void prop_place(struct prop *prop, const double scale[3], double yaw, const double position[3])
{
    const double transform[3][4] = {{scale[0] * cos(yaw), 0, scale[2] * sin(yaw), position[0]},
                                    {0, scale[1], 0, position[1]},
                                    {-scale[0] * sin(yaw), 0, scale[2] * cos(yaw), position[2]}};
    memcpy(prop->transform, transform, sizeof transform);
}

void shape_paint(struct shape *shape, uint32_t seed)
{
    shape->colors = allocate(4 * shape->vertex_count, sizeof(float));
    for (size_t i = 0; i < 4 * shape->vertex_count; i++)
        shape->colors[i] = i % 4 == 3 ? 1 : random_unit(&seed);
}

struct crowd *crowd_create(void)
{
    struct crowd *crowd = allocate(1, sizeof *crowd);
    crowd->knot = shape_knot(300, 30);
    crowd->cube = shape_cube();
    crowd->floor = shape_grid(2, 100);
    shape_paint(&crowd->floor, 7);
    crowd->props[0] = prop_of(&crowd->knot, SHADING_PHONG);
    crowd->props[1] = prop_of(&crowd->floor, SHADING_PHONG);
    const double lying[3][4] = {{1, 0, 0, 0}, {0, 0, 1, -3}, {0, -1, 0, 0}};
    memcpy(crowd->props[1].transform, lying, sizeof lying);

    uint32_t seed = 12345;
    for (int i = 0; i < 1200; i++) {
        struct prop *prop = &crowd->props[2 + i];
        *prop = prop_of(&crowd->cube, (enum shading)(i / 300));
        prop->material.two_sided = i % 300 < 50;
        prop->material.shininess = 1 + 99 * random_unit(&seed);
        double scale[3], position[3];
        for (int k = 0; k < 3; k++) {
            prop->material.color[k] = random_unit(&seed);
            scale[k] = (0.1 + 0.4 * random_unit(&seed)) * (i % 7 == k ? -1 : 1);
            position[k] = 30 * random_unit(&seed) - (k == 2 ? 22 : 15);
        }
        prop_place(prop, scale, 2 * M_PI * random_unit(&seed), position);
    }
    return crowd;
}

void crowd_destroy(struct crowd *crowd)
{
    shape_finish(&crowd->knot);
    shape_finish(&crowd->cube);
    shape_finish(&crowd->floor);
    free(crowd);
}

uint32_t *picture_by(struct renderer *renderer, const struct stage *stage)
{
    renderer->draw(renderer, &stage->view.camera);
    uint32_t *pixels = renderer->read(renderer);
    renderer->destroy(renderer);
    return pixels;
}

uint32_t *picture_of(const struct stage *stage)
{
    return picture_by(local_create(stage, 2, isa_best()), stage);
}

size_t count_drawn(const uint32_t *pixels)
{
    size_t count = 0;
    for (size_t i = 0; i < PIXELS; i++)
        count += pixels[i] != 0;
    return count;
}

void assert_alike(uint32_t *a, uint32_t *b, double least_psnr)
{
    double psnr = pictures_psnr(a, b, PIXELS);
    size_t drawn = count_drawn(a);
    free(a);
    free(b);
    assert_true(drawn > PIXELS / 50);
    if (psnr < least_psnr)
        fail_msg("the pictures agree to %.1f dB, not %.0f", psnr, least_psnr);
}
