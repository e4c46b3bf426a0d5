/* Photons with several threads, with failures on the way, and with numbers that make no sense. */
#include <errno.h>

#include "../core/wrapping.h"
#include "lab.h"

/* How many succeed before one fails; negative for never. */
static _Thread_local int allocations_left = -1, yields_left = -1;
static int allocations_allowed, yields_allowed;

WRAP(void *, malloc, (size_t size), (size), allocations_left >= 0 && allocations_left-- == 0, NULL)
WRAP(int, work_yield, (struct work * work), (work), yields_left >= 0 && yields_left-- == 0, -ECANCELED)

static void arm(bool armed)
{
    allocations_left = armed ? allocations_allowed : -1;
    yields_left = armed ? yields_allowed : -1;
}

/* A room with every kind of source, and more mirrors and glasses than there are targets. */
static void furnish(struct lab *lab)
{
    lab_init(lab);
    lab->passes = 1;
    lab_add(lab, FORM_CUBE, (struct vector){0, 0, 0}, (struct vector){5, 5, 5}, 0.5F);
    struct material *glowing =
        lab_add(lab, FORM_CUBE, (struct vector){0, 3, 0}, (struct vector){1, 1, 1}, 0.5F);
    glowing->shading = SHADING_PBR;
    glowing->emissive[0] = 1;
    for (int i = 0; i < 20; i++) {
        struct material *material =
            lab_add(lab, FORM_CUBE, (struct vector){0.4 * i - 4, 0, -4}, (struct vector){0.15, 1, 0.2}, 1);
        *(i % 2 ? &material->reflect : &material->transmit) = 0.8F;
    }
    lab_light(lab, LIGHT_POINT, (struct vector){1, 1, 1})->radius = 0.2;
    lab_light(lab, LIGHT_DIRECTIONAL, (struct vector){1, 2, 3})->radius = 0.2;
}

static const struct meter on_wall = {.from = {0, 0, -4.9}, .toward = {0, 0.1, -1}};

static void the_thread_count_changes_no_bit(void **state)
{
    struct meter meters[2] = {on_wall, on_wall};
    for (int i = 0; i < 2; i++) {
        struct lab lab;
        furnish(&lab);
        lab.passes = 2;
        lab.threads = 1 + 3 * i;
        assert_int_equal(lab_measure(&lab, &meters[i], 1), 0);
    }
    assert_true(meters[0].indirect.x > 0.1);
    assert_memory_equal(&meters[0], &meters[1], sizeof *meters);
}

static void failures_leak_nothing(void **state)
{
    struct lab lab;
    furnish(&lab);
    lab.arm = arm;
    struct meter meter = on_wall;
    int error;
    yields_allowed = -1;
    for (allocations_allowed = 0; (error = lab_measure(&lab, &meter, 1)); allocations_allowed++)
        assert_int_equal(error, -ENOMEM);
    assert_true(allocations_allowed >= 6);
    allocations_allowed = -1;
    for (yields_allowed = 0; (error = lab_measure(&lab, &meter, 1)); yields_allowed += 1 + yields_allowed / 4)
        assert_int_equal(error, -ECANCELED);
    assert_true(yields_allowed > 20);
}

static void memory_is_bounded_for_the_largest_picture(void **state)
{
    struct lab lab;
    furnish(&lab);
    lab.view.width = lab.view.height = 8192;
    lab.passes = 0;
    assert_int_equal(lab_measure(&lab, NULL, 0), 0);
    assert_in_range(lab.peak, 1 << 20, 9 << 20);
}

static void extreme_numbers_give_finite_light(void **state)
{
    static const double extremes[] = {0, 1e-30, 1e30};
    for (size_t i = 0; i < 4 * ARRAY_LENGTH(extremes); i++) {
        struct lab lab;
        furnish(&lab);
        lab.view.instance_count = 4;
        double extreme = extremes[i / 4];
        for (int k = 0; k < 3; k++) {
            if (i % 4 == 0)
                lab.instances[1].transform[k][k] = lab.instances[2].transform[k][k] = extreme;
            else if (i % 4 == 1)
                lab.instances[k].transform[1][1] = extreme;
            else if (i % 4 == 2)
                lab.lights[0].from[k] = lab.lights[0].radius = extreme;
            else
                lab.lights[0].color[k] = lab.lights[1].color[k] = lab.materials[1].emissive[k] =
                    (float)extreme;
        }
        struct meter meter = on_wall;
        assert_int_equal(lab_measure(&lab, &meter, 1), 0);
        assert_true(isfinite(vector_span(meter.indirect)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_thread_count_changes_no_bit),
        cmocka_unit_test(failures_leak_nothing),
        cmocka_unit_test(memory_is_bounded_for_the_largest_picture),
        cmocka_unit_test(extreme_numbers_give_finite_light),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
