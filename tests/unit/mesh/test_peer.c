/* Holds pictures to llvmpipe's. */
#include "staging.h"

static void assert_like_llvmpipe(const struct stage *stage)
{
    assert_alike(picture_of(stage), picture_by(llvmpipe_create(stage, 1), stage), 40);
}

static void try_shadings(const struct shape *shape, struct camera camera, bool two_sided)
{
    for (enum shading shading = SHADING_UNLIT; shading <= SHADING_PHONG; shading++)
        for (int samples = 1; samples <= 4; samples += 3) {
            struct prop prop = prop_of(shape, shading);
            prop.material.two_sided = two_sided;
            struct stage stage = stage_of(&prop, 1, samples);
            stage.view.camera = camera;
            assert_like_llvmpipe(&stage);
        }
}

static void each_shading_and_sample_count(void **state)
{
    struct shape knot = shape_knot(90, 10);
    try_shadings(&knot, stage_of(NULL, 0, 1).view.camera, false);
    shape_finish(&knot);
}

static void cut_open_by_the_near_and_far_planes(void **state)
{
    struct shape knot = shape_knot(60, 8);
    shape_paint(&knot, 1);
    try_shadings(&knot, (struct camera){.eye = {3, 0.5, 2}, .up = {0, 1, 0}, .fov = 100, .near = 1, .far = 6},
                 true);
    shape_finish(&knot);
}

static void orthographic(void **state)
{
    struct shape knot = shape_knot(90, 10);
    try_shadings(&knot, (struct camera){.eye = {3, 2, 4}, .up = {0.2, 1, 0}, .ortho = 8, .near = 3, .far = 8},
                 false);
    shape_finish(&knot);
}

static void many_instances_and_materials(void **state)
{
    struct crowd *crowd = crowd_create();
    for (int samples = 1; samples <= 4; samples += 3) {
        struct stage stage = stage_of(crowd->props, ARRAY_LENGTH(crowd->props), samples);
        stage.view.background = samples == 1 ? 0xff203040 : 0x80102030;
        assert_like_llvmpipe(&stage);
    }
    crowd_destroy(crowd);
}

/* Enough of them to use up a bin's facets several times, and to have clusters culled by their cones. */
static void tiny_triangles_mirrored_and_stretched(void **state)
{
    struct shape knot = shape_knot(1500, 60);
    struct prop prop = prop_of(&knot, SHADING_PHONG);
    prop_place(&prop, (const double[]){-0.7, 1.2, 2}, 0.5, (const double[]){0, 0, -1});
    for (int samples = 1; samples <= 4; samples += 3) {
        struct stage stage = stage_of(&prop, 1, samples);
        assert_like_llvmpipe(&stage);
    }
    shape_finish(&knot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_shading_and_sample_count),
        cmocka_unit_test(cut_open_by_the_near_and_far_planes),
        cmocka_unit_test(orthographic),
        cmocka_unit_test(many_instances_and_materials),
        cmocka_unit_test(tiny_triangles_mirrored_and_stretched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
