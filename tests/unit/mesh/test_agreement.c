/* Instruction sets agree closely, and thread counts exactly. */
#include <math.h>
#include <stdlib.h>

#include "staging.h"

static void instruction_sets_agree(void **state)
{
    struct crowd *crowd = crowd_create();
    for (int variant = 0; variant < 4; variant++) {
        struct stage stage = stage_of(crowd->props, ARRAY_LENGTH(crowd->props), variant & 1 ? 4 : 1);
        stage.view.camera.ortho = variant & 2 ? 9 : 0;
        for (enum isa isa = ISA_NONE + 1; isa < ISA_COUNT; isa++)
            if (isa_supported(isa))
                assert_alike(picture_by(local_create(&stage, 2, ISA_NONE), &stage),
                             picture_by(local_create(&stage, 2, isa), &stage), 50);
    }
    crowd_destroy(crowd);
}

static void thread_counts_change_no_bit(void **state)
{
    struct crowd *crowd = crowd_create();
    /* Enough clusters to be binned in several stretches, and every depth among them a tie. */
    for (int i = 2; i < 1202; i += 20) {

        prop_place(&crowd->props[i], (const double[]){1, 1, 1}, 0.3, (const double[]){0, 0, 3});
    }
    struct shape fine = shape_knot(600, 40);
    for (int i = 1180; i < 1202; i++) {
        crowd->props[i].shape = &fine;
        prop_place(&crowd->props[i], (const double[]){0.3, 0.3, 0.3}, 0, (const double[]){-2, 2, 3});
    }
    for (int samples = 1; samples <= 4; samples += 3) {
        struct stage stage = stage_of(crowd->props, ARRAY_LENGTH(crowd->props), samples);
        assert_alike(picture_by(local_create(&stage, 1, isa_best()), &stage),
                     picture_by(local_create(&stage, samples + 2, isa_best()), &stage), INFINITY);
    }
    shape_finish(&fine);
    crowd_destroy(crowd);
}

static void nor_do_they_with_shadow_volumes(void **state)
{
    struct crowd *crowd = crowd_create();
    struct stage stage = stage_of(crowd->props, 60, 4);
    struct light lights[] = {stage.view.lights[0], stage.view.lights[1]};
    lights[0].casts_shadows = lights[1].casts_shadows = true;
    stage.view.lights = lights;
    stage.view.shadows = SHADOWS_VOLUME;
    stage.view.width = WIDTH / 2;
    uint32_t *one = picture_by(local_create(&stage, 1, isa_best()), &stage);
    uint32_t *many = picture_by(local_create(&stage, 5, isa_best()), &stage);
    assert_memory_equal(one, many, sizeof *one * stage.view.width * HEIGHT);
    free(one);
    free(many);
    crowd_destroy(crowd);
}

static void the_earlier_instance_wins_a_tie(void **state)
{
    struct shape knot = shape_knot(500, 30);
    struct prop props[12];
    for (size_t i = 0; i < ARRAY_LENGTH(props); i++)
        props[i] = prop_of(&knot, i ? SHADING_UNLIT : SHADING_GOURAUD);
    struct stage first = stage_of(props, 1, 1), all = stage_of(props, ARRAY_LENGTH(props), 1);
    assert_alike(picture_of(&first), picture_of(&all), INFINITY);
    shape_finish(&knot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(instruction_sets_agree),
        cmocka_unit_test(thread_counts_change_no_bit),
        cmocka_unit_test(nor_do_they_with_shadow_volumes),
        cmocka_unit_test(the_earlier_instance_wins_a_tie),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
