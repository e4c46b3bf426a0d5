/* Missing normals, and geometry at the ends of what numbers can hold. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "staging.h"

static uint32_t *picture_of_shape(const struct shape *shape)
{
    struct prop prop = prop_of(shape, SHADING_PHONG);
    struct stage stage = stage_of(&prop, 1, 1);
    stage.view.camera.eye[0] = stage.view.camera.eye[1] = 4;
    return picture_of(&stage);
}

/* Leaves out the normals, and then the indices too. */
static void assert_normals_are_found(struct shape shape, double least_psnr)
{
    struct shape bare = shape, soup = {3 * shape.triangle_count, shape.triangle_count};
    bare.normals = NULL;
    soup.positions = allocate(3 * soup.vertex_count, sizeof(float));
    for (size_t i = 0; i < soup.vertex_count; i++)
        memcpy(&soup.positions[3 * i], &shape.positions[3 * shape.indices[i]], 3 * sizeof(float));
    assert_alike(picture_of_shape(&shape), picture_of_shape(&bare), least_psnr);
    assert_alike(picture_of_shape(&bare), picture_of_shape(&soup), INFINITY);
    shape_finish(&soup);
    shape_finish(&shape);
}

static void a_bare_tube_is_smooth(void **state)
{
    assert_normals_are_found(shape_knot(300, 12), 45);
}

static void a_bare_cube_keeps_its_edges(void **state)
{
    assert_normals_are_found(shape_cube(), 60);
}

static void a_vertex_may_have_any_number_of_faces(void **state)
{
    const uint32_t count = 5000;
    struct shape disc = shape_blank(count + 1, count);
    for (uint32_t i = 0; i < count; i++) {
        disc.positions[3 * i] = 3 * cosf(2 * (float)M_PI * i / count);
        disc.positions[3 * i + 1] = 3 * sinf(2 * (float)M_PI * i / count);
        disc.normals[3 * i + 2] = disc.normals[3 * count + 2] = 1;
        memcpy(&disc.indices[3 * i], (uint32_t[]){count, i, (i + 1) % count}, 3 * sizeof(uint32_t));
    }
    assert_normals_are_found(disc, 60);
}

/* The knot, camera and lights, all scaled and then moved along x, with the knot's vertices changed to match.
 */
static uint32_t *picture_in_units(float scale, float shift)
{
    struct shape knot = shape_knot(90, 10);
    for (size_t i = 0; i < 3 * knot.vertex_count; i++)
        knot.positions[i] = roundf(knot.positions[i] * 16) / 16 * scale + (i % 3 ? 0 : shift);
    struct prop prop = prop_of(&knot, SHADING_PHONG);
    struct stage stage = stage_of(&prop, 1, 4);
    struct light lights[2] = {stage.view.lights[0], stage.view.lights[1]};
    struct camera *camera = &stage.view.camera;
    for (int k = 0; k < 3; k++) {
        camera->eye[k] = camera->eye[k] * scale + (k ? 0 : shift);
        lights[1].from[k] = lights[1].from[k] * scale + (k ? 0 : shift);
    }
    camera->target[0] = shift;
    camera->near *= scale;
    camera->far *= scale;
    stage.view.lights = lights;
    uint32_t *pixels = picture_of(&stage);
    shape_finish(&knot);
    return pixels;
}

static void units_and_origin_do_not_matter(void **state)
{
    assert_alike(picture_in_units(1, 0), picture_in_units(1e-25F, 0), 50);
    assert_alike(picture_in_units(1, 0), picture_in_units(1e25F, 0), 50);
    assert_alike(picture_in_units(1, 0), picture_in_units(1, 1e6F), 50);
}

static void a_mesh_scaled_flat_is_still_lit(void **state)
{
    struct shape square = shape_grid(3, 3);
    struct prop whole = prop_of(&square, SHADING_PHONG), flat = whole;
    flat.transform[2][2] = 0;
    struct stage a = stage_of(&whole, 1, 1), b = stage_of(&flat, 1, 1);
    assert_alike(picture_of(&a), picture_of(&b), 60);
    shape_finish(&square);
}

static void nothing_is_drawn_of_nothing(void **state)
{
    struct shape cube = shape_cube(), empty = {0}, point = shape_blank(3, 1);
    struct prop props[] = {prop_of(&empty, SHADING_PHONG), prop_of(&point, SHADING_FLAT),
                           prop_of(&cube, SHADING_PHONG),  prop_of(&cube, SHADING_PHONG),
                           prop_of(&cube, SHADING_PHONG),  prop_of(&empty, SHADING_PHONG)};
    memset(props[2].transform, 0, sizeof props[2].transform);
    props[3].transform[0][0] = INFINITY;
    props[4].transform[1][3] = NAN;
    for (size_t count = 0; count <= ARRAY_LENGTH(props); count++) {
        struct stage stage = stage_of(props, count, 4);
        uint32_t *pixels = picture_of(&stage);
        assert_int_equal(count_drawn(pixels), 0);
        free(pixels);
    }
    shape_finish(&cube);
    shape_finish(&point);
}

static double wild_number(uint32_t *seed, double most)
{
    double sign = random_unit(seed) < 0.5 ? -1 : 1, kind = random_unit(seed);
    return sign * (kind < 0.1    ? 0
                   : kind < 0.13 ? most
                   : kind < 0.7  ? 4 * random_unit(seed)
                                 : pow(most, 2 * random_unit(seed) - 1));
}

/* Chiefly for the sanitizers. Whatever shows must still be opaque. */
static void wild_numbers_are_harmless(void **state)
{
    uint32_t seed = 99;
    size_t drawn = 0;
    for (int round = 0; round < 96; round++) {
        struct shape shape = shape_grid(round % 2 ? 2 : 9, 1);
        for (size_t i = 0; i < 3 * shape.vertex_count; i++) {
            shape.positions[i] = (float)wild_number(&seed, FLT_MAX);
            shape.normals[i] = (float)wild_number(&seed, FLT_MAX);
        }
        struct shape used = shape;
        used.normals = round % 5 ? shape.normals : NULL;
        struct prop prop = prop_of(&used, (enum shading)(round / 2 % 4));
        prop.material.two_sided = true;
        prop.material.shininess = (float)fabs(wild_number(&seed, FLT_MAX));
        prop.transform[round % 3][round % 4] = wild_number(&seed, DBL_MAX);
        struct stage stage = stage_of(&prop, 1, 1);
        stage.view.camera.near = fmin(fmax(fabs(wild_number(&seed, 1e300)), DBL_MIN), 100);
        stage.view.camera.ortho = round % 7 ? 0 : fabs(wild_number(&seed, DBL_MAX));
        stage.view.camera.fov = round % 11 ? 60 : round % 2 ? 1e-300 : 179.9999999;
        uint32_t *pixels = picture_by(local_create(&stage, 1, round % 3 ? isa_best() : ISA_NONE), &stage);
        for (size_t i = 0; i < PIXELS; i++)
            if (pixels[i] && pixels[i] >> 24 != 255)
                fail_msg("round %d drew %#x", round, pixels[i]);
        drawn += count_drawn(pixels);
        free(pixels);
        shape_finish(&shape);
    }
    assert_true(drawn > PIXELS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bare_tube_is_smooth),
        cmocka_unit_test(a_bare_cube_keeps_its_edges),
        cmocka_unit_test(a_vertex_may_have_any_number_of_faces),
        cmocka_unit_test(units_and_origin_do_not_matter),
        cmocka_unit_test(a_mesh_scaled_flat_is_still_lit),
        cmocka_unit_test(nothing_is_drawn_of_nothing),
        cmocka_unit_test(wild_numbers_are_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
