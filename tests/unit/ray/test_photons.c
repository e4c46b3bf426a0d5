/* Indirect light and caustics against their formulas. */
#include "lab.h"

#define V(x, y, z) ((struct vector){x, y, z})
#define assert_near(value, expected, margin) check_near(value, expected, margin, __LINE__)

/* So dark that nothing comes back from it. */
static const float soot = 1e-4F;

static void check_near(double value, double expected, double margin, int line)
{
    if (!(fabs(value - expected) <= margin))
        fail_msg("line %d: %g is not within %g of %g", line, value, margin, expected);
}

static struct meter measure(struct lab *lab, struct vector from, struct vector toward)
{
    struct meter meter = {from, toward};
    assert_int_equal(lab_measure(lab, &meter, 1), 0);
    return meter;
}

/* What lands at a place on the plane z = 0. */
static struct vector on_floor(struct lab *lab, double x, double y)
{
    return measure(lab, V(x, y, 1e-3), V(0, 0, -1)).indirect;
}

static struct material *start_sphere(struct lab *lab, float albedo)
{
    lab_init(lab);
    lab->view.camera.eye[2] = 0.5;
    lab->pixels = 256;
    return lab_add(lab, FORM_SPHERE, V(0, 0, 0), V(1, 1, 1), albedo);
}

static struct meter on_sphere(struct lab *lab)
{
    return measure(lab, V(0, 0, 0), V(0.3, 0.2, -1));
}

static void start_floor(struct lab *lab, double half)
{
    lab_init(lab);
    lab->pixels = 1;
    lab->passes = 16;
    lab_add(lab, FORM_SQUARE, V(0, 0, 0), V(half, half, 1), soot);
}

/* A square that stands on the floor at x = 0. */
static struct material *add_wall(struct lab *lab, double half, float albedo)
{
    struct material *material = lab_add(lab, FORM_SQUARE, V(0, 0, half), V(0, half, 0), albedo);
    struct instance *wall = &lab->instances[lab->view.instance_count - 1];
    wall->transform[0][2] = 1;
    wall->transform[2][0] = -half;
    return material;
}

static float encode(double light)
{
    return (float)(1.055 * pow(light, 1 / 2.4) - 0.055);
}

static void a_closed_sphere_has_the_sum_of_all_bounces(void **state)
{
    static const double albedos[] = {0.2, 0.5, 0.8, 0.93};
    for (size_t i = 0; i < 2 * ARRAY_LENGTH(albedos); i++) {
        double a = albedos[i / 2];
        struct lab lab;
        start_sphere(&lab, i % 2 ? encode(a) : (float)a)->shading = i % 2 ? SHADING_PBR : SHADING_PHONG;
        lab_light(&lab, LIGHT_POINT, V(0, 0, 0));
        assert_near(on_sphere(&lab).shown.y, a / (1 - a), 0.05 * a / (1 - a));
    }
}

static void a_bulb_within_a_lamp_holds_no_light_back(void **state)
{
    struct lab lab;
    start_sphere(&lab, 0.75F);
    lab_add(&lab, FORM_CUBE, V(0, 0, 0), V(0.05, 0.05, 0.05), 0);
    lab_light(&lab, LIGHT_POINT, V(0, 0, 0))->radius = 0.09;
    assert_near(measure(&lab, V(0, 0, -0.5), V(0.3, 0.2, -1)).indirect.y, 3, 0.15);
}

static void a_white_room_ends_at_the_limit(void **state)
{
    struct lab lab;
    start_sphere(&lab, 1);
    lab_light(&lab, LIGHT_POINT, V(0, 0, 0));
    lab.passes = 1;
    assert_near(on_sphere(&lab).indirect.y, 64, 3);
}

/* A sphere spreads whatever lands in it evenly, so only the mean of the direct light counts. */
static void a_lamp_anywhere_in_a_sphere_gives_even_indirect_light(void **state)
{
    struct lab lab;
    start_sphere(&lab, 0.75F);
    lab_light(&lab, LIGHT_POINT, V(0.8, 0, 0))->radius = 0.05;
    struct meter meters[] = {{.toward = {1, 0.1, 0.1}}, {.toward = {-1, 0.1, 0.1}}};
    assert_int_equal(lab_measure(&lab, meters, 2), 0);
    for (int i = 0; i < 2; i++)
        assert_near(meters[i].indirect.y, 3 * (1 - 0.8 * 0.8 / 3), 0.1);

    lab.lights[0] = (struct light){LIGHT_SPOT, {0}, {1, 1, 1}, {1, 0, 0}, 30, 60, true};
    lab.pixels = 1024;
    double inner = cos(M_PI / 6), outer = 0.5, mean = (1 - inner + (inner - outer) / 3) / 2;
    assert_near(on_sphere(&lab).indirect.y, 3 * mean, 0.15 * mean);
}

static void a_glowing_room_of_any_shape_has_the_sum_of_all_bounces(void **state)
{
    struct lab lab;
    struct material *material = start_sphere(&lab, encode(0.6));
    material->shading = SHADING_PBR;
    material->emissive[1] = 1;
    struct vector shown = on_sphere(&lab).shown;
    assert_near(shown.y, 1 / (1 - 0.6), 0.1);
    assert_near(shown.x, 0, 0);
    /* Discs that reach round its corners lose some light. */
    lab.forms[0] = FORM_CUBE;
    assert_near(on_sphere(&lab).shown.y, 1 / (1 - 0.6), 0.125);
}

static void a_glowing_panel_lights_by_its_form_factor(void **state)
{
    for (int large = 0; large < 2; large++) {
        struct lab lab;
        start_floor(&lab, 10);
        lab.pixels = 16;
        double half = large ? 2 : 0.05, slant = half / sqrt(1 + half * half);
        struct material *panel = lab_add(&lab, FORM_SQUARE, V(0, 0, 1), V(half, half, -1), 0);
        *panel = (struct material){SHADING_PBR, {0, 0, 0, 1}, .roughness = 1, .emissive = {1, 1, 1}};
        double factor = 4 / M_PI * slant * atan(slant);
        assert_near(on_floor(&lab, 0, 0).y, factor, 0.04 * factor);
        lab.instances[1].transform[2][2] = 1;
        assert_near(on_floor(&lab, 0, 0).y, 0, 1e-4);
    }
}

static void a_wall_bleeds_its_colour_over_half_of_the_sky(void **state)
{
    struct lab lab;
    start_floor(&lab, 100);
    lab.pixels = 16;
    struct material *wall = add_wall(&lab, 100, 0.1F);
    wall->color[0] = 0.9F;
    lab_light(&lab, LIGHT_DIRECTIONAL, V(4, 0, 3));
    struct vector light = on_floor(&lab, 0.1, 0);
    assert_near(light.x, 0.9 * 0.8 / 2, 0.01);
    assert_near(light.z, 0.1 * 0.8 / 2, 0.002);
    /* None leaks behind it. */
    assert_near(on_floor(&lab, -0.001, 0).x, 0, 1e-3);
}

static void neighbours_replace_the_ambient_light_that_they_hide(void **state)
{
    struct lab lab;
    start_floor(&lab, 100);
    lab.pixels = 16;
    lab.view.ambient[0] = lab.view.ambient[1] = 0.4F;
    assert_near(on_floor(&lab, 0.1, 0).x, 0, 0);
    add_wall(&lab, 100, 1)->color[1] = 0;
    struct vector light = on_floor(&lab, 0.1, 0);
    assert_near(light.x, 0, 1e-6);
    assert_near(light.y, -0.2, 0.005);
}

static void a_small_mirror_on_a_huge_floor_throws_a_sharp_patch(void **state)
{
    struct lab lab;
    start_floor(&lab, 1e4);
    add_wall(&lab, 0.5, 1)->reflect = 1;
    lab_light(&lab, LIGHT_DIRECTIONAL, V(1, 0, 1));
    lab.passes = 32;
    struct meter meters[] = {
        {{0.5, 0, 1}, {0, 0, -1}}, {{0.5, 0.4, 1}, {0, 0, -1}}, {{0.5, 0.6, 1}, {0, 0, -1}}};
    /* The same when the floor is a mirror too, and wants photons of its own. */
    for (int shiny = 0; shiny < 2; shiny++) {
        lab.materials[0].reflect = shiny ? 1e-3F : 0;
        assert_int_equal(lab_measure(&lab, meters, 3), 0);
        assert_near(meters[0].indirect.y, M_SQRT1_2, 0.05);
        assert_near(meters[1].indirect.y, M_SQRT1_2, 0.07);
        assert_near(meters[2].indirect.y, 0, 0.03);
    }
}

static void a_point_lamp_shines_from_its_mirror_image(void **state)
{
    struct lab lab;
    start_floor(&lab, 5);
    add_wall(&lab, 1, 1)->reflect = 1;
    lab_light(&lab, LIGHT_POINT, V(2, 0, 3));
    lab.passes = 32;
    assert_near(on_floor(&lab, 2, 0).y, 3.0 / 5, 0.04);
    lab.view.tracing.bounces = 0;
    lab.passes = 1;
    assert_near(on_floor(&lab, 2, 0).y, 0, 0);
}

static void light_through_glass_is_counted_once(void **state)
{
    struct lab lab;
    start_floor(&lab, 5);
    lab_add(&lab, FORM_CUBE, V(0, 0, 1), V(1, 1, 0.1), 1)->transmit = 1;
    struct light *sun = lab_light(&lab, LIGHT_DIRECTIONAL, V(0, 0, 1));
    assert_near(on_floor(&lab, 0, 0).y, (1 - 0.04) / (1 + 0.04), 0.05);
    /* Direct light has it if there is no shadow, and what goes through a veil. */
    lab.passes = 2;
    sun->casts_shadows = false;
    assert_near(on_floor(&lab, 0, 0).y, 0, 1e-3);
    sun->casts_shadows = true;
    lab.materials[1].alpha = ALPHA_BLEND;
    lab.materials[1].color[3] = 0;
    assert_near(on_floor(&lab, 0, 0).y, 0, 1e-3);
}

/* Near its axis a ball of radius 1 has a focal length of n / (2 (n - 1)), counted from its centre. */
static void a_glass_ball_focuses_as_a_lens(void **state)
{
    struct lab lab;
    start_floor(&lab, 1000);
    lab_add(&lab, FORM_SPHERE, V(0, 0, 1.1), V(1, 1, 1), 1)->transmit = 1;
    lab.materials[1].ior = 1.1F;
    lab_light(&lab, LIGHT_DIRECTIONAL, V(0, 0, 1));
    double gain = pow(5.5 / (5.5 - 1.1), 2);
    assert_near(on_floor(&lab, 0.01, 0.01).y, gain, 0.07 * gain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_closed_sphere_has_the_sum_of_all_bounces),
        cmocka_unit_test(a_bulb_within_a_lamp_holds_no_light_back),
        cmocka_unit_test(a_white_room_ends_at_the_limit),
        cmocka_unit_test(a_lamp_anywhere_in_a_sphere_gives_even_indirect_light),
        cmocka_unit_test(a_glowing_room_of_any_shape_has_the_sum_of_all_bounces),
        cmocka_unit_test(a_glowing_panel_lights_by_its_form_factor),
        cmocka_unit_test(a_wall_bleeds_its_colour_over_half_of_the_sky),
        cmocka_unit_test(neighbours_replace_the_ambient_light_that_they_hide),
        cmocka_unit_test(a_small_mirror_on_a_huge_floor_throws_a_sharp_patch),
        cmocka_unit_test(a_point_lamp_shines_from_its_mirror_image),
        cmocka_unit_test(light_through_glass_is_counted_once),
        cmocka_unit_test(a_glass_ball_focuses_as_a_lens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
