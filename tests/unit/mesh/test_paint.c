/* Colours that are painted during the scan, against the formula for perspective-correct interpolation. */
#include <math.h>
#include <stdlib.h>

#include "staging.h"

#define CELL 40
#define COLUMNS (WIDTH / CELL)
#define TRIANGLES ((size_t)COLUMNS * (HEIGHT / CELL))
/* With a field of view of 90 degrees. */
#define FOCAL (HEIGHT / 2.0)
/* Half a level for rounding, and half for the ramp. */
#define TOLERANCE 1.01

/* One triangle to a cell of the screen, from slivers to whole cells, some steep and some beyond white. */
struct scatter {
    struct shape shape;
    double x[3 * TRIANGLES], y[3 * TRIANGLES], distance[3 * TRIANGLES];
};

static void scatter_triangle(struct scatter *scatter, size_t triangle, uint32_t *seed)
{
    const size_t column = triangle % COLUMNS, row = triangle / COLUMNS;
    const double size = 6 + (CELL - 8) * random_unit(seed), tilt = pow(random_unit(seed), 6);
    const float contrast = random_unit(seed), level = random_unit(seed);
    for (size_t i = 3 * triangle; i < 3 * triangle + 3; i++) {
        /* Multiples of 1/16 are not moved by snapping. */
        scatter->x[i] = (double)(column * CELL) + 1 + round(16 * size * random_unit(seed)) / 16;
        scatter->y[i] = (double)(row * CELL) + 1 + round(16 * size * random_unit(seed)) / 16;
        scatter->distance[i] = 2 + tilt * random_unit(seed);
        float *position = &scatter->shape.positions[3 * i], *color = &scatter->shape.colors[4 * i];
        position[0] = (float)((scatter->x[i] - WIDTH / 2.0) * scatter->distance[i] / FOCAL);
        position[1] = (float)((HEIGHT / 2.0 - scatter->y[i]) * scatter->distance[i] / FOCAL);
        position[2] = (float)-scatter->distance[i];
        scatter->shape.normals[3 * i + 2] = 1;
        for (int k = 0; k < 3; k++)
            color[k] = level * (1 - contrast) + contrast * random_unit(seed);
        color[3] = 1;
        scatter->shape.indices[i] = (uint32_t)i;
    }
}

/* In levels, at the centre of a pixel that need not be inside the triangle. */
static double exact_level(const struct scatter *scatter, int x, int y, int channel, double light)
{
    const size_t first = 3 * (size_t)(y / CELL * COLUMNS + x / CELL);
    double sum = 0, total = 0;
    for (size_t k = 0; k < 3; k++) {
        const size_t a = first + (k + 1) % 3, b = first + (k + 2) % 3;
        const double area = (scatter->x[a] - x - 0.5) * (scatter->y[b] - y - 0.5) -
                            (scatter->x[b] - x - 0.5) * (scatter->y[a] - y - 0.5);
        const double weight = area / scatter->distance[first + k];
        sum += weight * scatter->shape.colors[4 * (first + k) + channel];
        total += weight;
    }
    return fmin(fmax(255 * light * sum / total, 0), 255);
}

/* A partly covered pixel holds its share of the colour at its centre, rounded once more. */
static void check_picture(const struct scatter *scatter, const uint32_t *pixels, double light)
{
    assert_true(count_drawn(pixels) > 10 * TRIANGLES);
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            const uint32_t pixel = pixels[y * WIDTH + x];
            const double share = round((pixel >> 24) * 4 / 255.0) / 4;
            for (int channel = 0; pixel && channel < 3; channel++) {
                const double exact = share * exact_level(scatter, x, y, channel, light);
                const unsigned level = pixel >> (16 - 8 * channel) & 255;
                if (fabs(level - exact) > (share < 1 ? share * TOLERANCE + 0.5 : TOLERANCE))
                    fail_msg("channel %d at %d, %d is %u, not %.2f", channel, x, y, level, exact);
            }
        }
}

static void colors_are_within_a_level(void **state)
{
    struct scatter scatter = {shape_blank(3 * TRIANGLES, TRIANGLES)};
    scatter.shape.colors = allocate(3 * TRIANGLES, 4 * sizeof(float));
    struct prop prop = prop_of(&scatter.shape, SHADING_GOURAUD);
    prop.material = (struct material){SHADING_GOURAUD, {1, 1, 1, 1}, .shininess = 1, .two_sided = true};
    uint32_t seed = 12345;
    for (int variant = 0; variant < 12; variant++) {
        for (size_t i = 0; i < TRIANGLES; i++)
            scatter_triangle(&scatter, i, &seed);
        const float light = (const float[]){0.3F, 1, 3}[variant % 3];
        struct stage stage = stage_of(&prop, 1, variant & 1 ? 4 : 1);
        stage.view.camera =
            (struct camera){.target = {0, 0, -1}, .up = {0, 1, 0}, .fov = 90, .near = 0.5, .far = 9};
        stage.view.light_count = 0;
        for (int k = 0; k < 3; k++)
            stage.view.ambient[k] = light;
        for (enum isa isa = ISA_NONE; isa < ISA_COUNT; isa++) {
            if (!isa_supported(isa))
                continue;
            uint32_t *pixels = picture_by(local_create(&stage, 1, isa), &stage);
            check_picture(&scatter, pixels, light);
            free(pixels);
        }
    }
    shape_finish(&scatter.shape);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(colors_are_within_a_level)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
