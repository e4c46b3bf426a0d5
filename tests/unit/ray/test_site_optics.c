/* Holds mirrors, glass and gloss to the formulas, and the rays that leave a site to their side of it. */
#include "site_rig.h"

#define assert_near(value, expected, tolerance) assert_true(fabs((value) - (expected)) <= (tolerance))

/* One white shape. View space has its middle at (0, 0, 2), and its z reversed. */
struct table {
    struct shape shape;
    struct prop prop;
    struct stage stage;
    struct rig rig;
};

static struct material *table_init(struct table *table, struct shape shape, enum shading shading)
{
    table->shape = shape;
    table->prop = prop_of(&table->shape, shading);
    table->prop.material = (struct material){shading, {1, 1, 1, 1}, .two_sided = true, .ior = 1.5F};
    table->stage = stage_of(&table->prop, 1, 1);
    table->stage.view.camera =
        (struct camera){.eye = {0, 0, 2}, .up = {0, 1, 0}, .fov = 90, .near = 0.01, .far = 100};
    rig_init(&table->rig, &table->stage);
    return &table->prop.material;
}

static void table_finish(struct table *table)
{
    rig_finish(&table->rig);
    shape_finish(&table->shape);
}

/* Meets the plane at that z, which it travels along if `sign` is 1 and against if -1. */
static struct site strike(struct table *table, double z, double sign, double angle)
{
    const struct vector direction = {sin(angle), 0, sign * cos(angle)};
    struct site site;
    assert_true(rig_cast(
        &table->rig,
        (struct ray){vector_step((struct vector){0.1, 0.2, z}, direction, -0.5), direction, 0, 9}, &site));
    return site;
}

/* In Fresnel's own form, with angles. */
static double reflectance(double in, double out)
{
    return (pow(sin(in - out) / sin(in + out), 2) + pow(tan(in - out) / tan(in + out), 2)) / 2;
}

static void glass_obeys_snell_and_fresnel(void **state)
{
    struct table table;
    struct material *glass = table_init(&table, shape_cube(), SHADING_PHONG);
    glass->transmit = 1;
    for (int i = 0; i < 4 * 89; i++) {
        glass->ior = i & 2 ? 2.4F : 1.5F;
        const bool leaving = i & 1;
        const int degrees = 1 + i / 4;
        const double angle = degrees * M_PI / 180, sign = leaving ? -1 : 1;
        const double sine = sin(angle) * (leaving ? glass->ior : 1.0 / glass->ior);
        const struct site site = strike(&table, 1, sign, angle);
        struct branch ways[2];
        assert_int_equal(site_branches(&site, &(struct dice){0}, ways), sine < 1 ? 2 : 1);
        assert_near(ways[0].direction.x, sin(angle), 1e-9);
        assert_near(ways[0].direction.z, -sign * cos(angle), 1e-9);
        assert_near(ways[0].weight.y, sine < 1 ? reflectance(angle, asin(sine)) : 1, 1e-9);
        assert_true(vector_span(site_albedo(&site)) == 0 && !ways[0].refracted);
        if (sine >= 1)
            continue;
        assert_true(ways[1].refracted);
        assert_near(ways[1].direction.x, sine, 1e-9);
        assert_near(ways[1].direction.z, sign * sqrt(1 - sine * sine), 1e-9);
        assert_near(ways[0].weight.y + ways[1].weight.y, 1, 1e-9);
    }
    table_finish(&table);
}

static void a_sheet_is_a_thin_pane_from_both_sides(void **state)
{
    struct table table;
    struct material *glass = table_init(&table, shape_grid(2, 1), SHADING_PHONG);
    glass->transmit = 1;
    glass->color[0] = 0.25F;
    for (int sign = -1; sign <= 1; sign += 2) {
        const struct site site = strike(&table, 2, sign, 1);
        const double once = reflectance(1, asin(sin(1) / 1.5)),
                     through = (1 - once) * (1 - once) / (1 - once * once);
        struct branch ways[2];
        assert_int_equal(site_branches(&site, &(struct dice){0}, ways), 2);
        assert_near(vector_dot(ways[1].direction, site.arrival), 1, 1e-12);
        assert_near(ways[0].weight.x, 1 - through, 1e-9);
        assert_near(ways[1].weight.x, through / 4, 1e-9);
        assert_near(site_clearness(&site, true).x, through / 4, 1e-9);
        assert_true(vector_span(site_clearness(&site, false)) == 0);
    }
    table_finish(&table);
}

static void a_full_mirror_is_perfect_whatever_else_it_is(void **state)
{
    for (enum shading shading = SHADING_UNLIT; shading <= SHADING_PBR; shading++) {
        struct table table;
        struct material *mirror = table_init(&table, shape_cube(), shading);
        mirror->reflect = mirror->transmit = mirror->roughness = mirror->emissive[0] = 1;
        mirror->color[2] = 0;
        const struct site site = strike(&table, 1, 1, 0.7);
        struct branch ways[2];
        assert_int_equal(site_branches(&site, &(struct dice){0}, ways), 1);
        assert_near(ways[0].direction.x, sin(0.7), 1e-9);
        assert_true(fabs(ways[0].weight.x - 1) < 1e-4 && ways[0].weight.z == 0 && !ways[0].studio);
        const struct vector dark[2] = {0};
        assert_true(vector_span(site_shade(table.rig.world, &site, dark, (struct vector){1, 1, 1})) == 0);
        table_finish(&table);
    }
}

/* Head-on, a GGX bump leans less than atan(alpha * k) with the probability k^2 / (1 + k^2). */
static void rough_metal_scatters_as_ggx(void **state)
{
    struct table table;
    struct material *metal = table_init(&table, shape_cube(), SHADING_PBR);
    metal->metallic = 1;
    metal->roughness = 0.4F;
    const struct site site = strike(&table, 1, 1, 0);
    int within[3] = {0};
    for (uint32_t pass = 0; pass < 1000; pass++) {
        struct dice dice = dice_for(pass, 2);
        struct branch ways[2];
        assert_true(site_branches(&site, &dice, ways) == 1 && ways[0].studio && ways[0].weight.x > 0.999);
        for (int k = 1; k <= 3; k++)
            within[k - 1] += tan(acos(-ways[0].direction.z) / 2) < 0.16 * k;
    }
    for (int k = 1; k <= 3; k++)
        assert_near(within[k - 1] / 1000.0, k * k / (1.0 + k * k), 0.005);
    table_finish(&table);
}

static struct vector any_direction(struct dice *dice)
{
    return vector_unit((struct vector){dice_roll(dice) - 0.5, dice_roll(dice) - 0.5, dice_roll(dice) - 0.5});
}

static float any_share(struct dice *dice)
{
    return (float)fmin(fmax(2 * dice_roll(dice) - 0.5, 0), 1);
}

static void no_light_is_gained_or_sent_through_the_face(void **state)
{
    struct table table;
    struct material *material = table_init(&table, shape_ball(5), SHADING_PHONG);
    struct dice dice = dice_for(3, 4);
    for (int i = 0; i < 20000; i++) {
        *material =
            (struct material){i & 1 ? SHADING_PBR : SHADING_PHONG, {1, 1, 0.5F, 1}, .two_sided = true};
        float *const shares[] = {&material->reflect, &material->transmit, &material->metallic,
                                 &material->roughness};
        for (size_t k = 0; k < ARRAY_LENGTH(shares); k++)
            *shares[k] = any_share(&dice);
        material->ior = 1 + 2 * any_share(&dice);
        material->color[1] = i & 2 ? 1 : 0;
        const struct vector from =
            vector_step((struct vector){0, 0, 2}, any_direction(&dice), 1.2 * dice_roll(&dice));
        struct site site;
        if (!rig_cast(&table.rig, (struct ray){from, any_direction(&dice), 0, 9}, &site))
            continue;
        struct branch ways[2];
        struct vector sum = site_albedo(&site);
        for (int k = site_branches(&site, &dice, ways); k-- > 0;) {
            sum = vector_add(sum, ways[k].weight);
            assert_near(vector_length(ways[k].direction), 1, 1e-6);
            assert_true(vector_dot(ways[k].direction, site.face) * (ways[k].refracted ? -1 : 1) > 0);
            assert_true(fmin(fmin(ways[k].weight.x, ways[k].weight.y), ways[k].weight.z) >= 0);
        }
        assert_true(sum.x < 1.001 && sum.y < 1.001 && sum.z < 1.001);
        assert_true(site.linear || sum.x > 0.999);
    }
    table_finish(&table);
}

static bool is_clear(struct rig *rig, struct ray ray)
{
    return world_obstacle(&rig->caster, &ray) == OBSTACLE_NONE;
}

/* Rays that leave a box meet nothing, and none inside it gets out, not even from its corners. */
static void assert_tight(const double scale[3], double away)
{
    struct shape cube = shape_cube();
    struct prop prop = prop_of(&cube, SHADING_PHONG);
    prop_place(&prop, scale, 0.7, (const double[]){away, 0, 0});
    struct stage stage = stage_of(&prop, 1, 1);
    struct rig rig;
    rig_init(&rig, &stage);
    const struct placement *placement = rig.world->placements;
    struct dice dice = dice_for(5, 6);
    for (int i = 0; i < 3000; i++) {
        const struct vector within = vector_scale(any_direction(&dice), 0.9);
        const struct vector aim = {i & 1 ? 1 : within.y, i & 2 ? -1 : within.z, 1};
        const struct vector from = placement_apply(placement, within);
        const struct vector direction = vector_unit(vector_sub(placement_apply(placement, aim), from));
        struct site site;
        assert_true(rig_cast(&rig, (struct ray){from, direction, 0, INFINITY, RAY_LIGHT}, &site));
        const struct vector onward = any_direction(&dice);
        const bool outward = vector_dot(onward, site.face) < 0;
        if (is_clear(&rig, site_leave(&site, onward, RAY_LIGHT)) != outward)
            fail_msg("%s at scale %g, %g, %g", outward ? "acne" : "a leak", scale[0], scale[1], scale[2]);
        assert_false(is_clear(&rig, site_shadow_ray(&site, onward)));
    }
    rig_finish(&rig);
    shape_finish(&cube);
}

static void no_acne_and_no_leaks_at_any_scale(void **state)
{
    assert_tight((const double[]){1, 1, 1}, 0);
    assert_tight((const double[]){-1e-6, 1e-6, 1e-6}, 0);
    assert_tight((const double[]){1e20, 1e20, 1e20}, 0);
    assert_tight((const double[]){1, 1, 1}, 1e7);
    assert_tight((const double[]){1000, 1000, 0.001}, 0);
    assert_tight((const double[]){100, 0.01, 1}, 50);
}

static void a_box_scaled_flat_has_no_acne(void **state)
{
    struct shape cube = shape_cube();
    struct prop prop = prop_of(&cube, SHADING_PHONG);
    prop_place(&prop, (const double[]){30, 30, 0}, 0.3, (const double[]){0, 0, 0});
    const struct stage stage = stage_of(&prop, 1, 1);
    struct rig rig;
    rig_init(&rig, &stage);
    for (int i = 0; i < WIDTH * HEIGHT; i += 97) {
        struct site site;
        assert_true(rig_look(&rig, i % WIDTH, i / WIDTH, &site));
        assert_true(is_clear(&rig, site_shadow_ray(&site, (struct vector){0, -0.6, -0.8})));
    }
    rig_finish(&rig);
    shape_finish(&cube);
}

static void a_coarse_ball_has_a_round_terminator(void **state)
{
    struct table table;
    table_init(&table, shape_ball(16), SHADING_PHONG);
    const struct vector toward = vector_unit((struct vector){1, -0.4, -0.2});
    int rescued = 0;
    for (int i = 0; i < WIDTH * HEIGHT; i += 3) {
        struct site site;
        if (!rig_look(&table.rig, i % WIDTH, i / WIDTH, &site) || vector_dot(site.normal, toward) < 0.02)
            continue;
        const struct ray ray = site_shadow_ray(&site, toward);
        assert_true(is_clear(&table.rig, ray));
        rescued += vector_dot(site.face, toward) < 0;
        /* Away from it, cast shadows stay in place. */
        if (vector_dot(site.face, toward) > 0.3)
            assert_true(vector_length(vector_sub(ray.origin, site.position)) < 1e-5);
    }
    assert_true(rescued > 20);
    table_finish(&table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(glass_obeys_snell_and_fresnel),
        cmocka_unit_test(a_sheet_is_a_thin_pane_from_both_sides),
        cmocka_unit_test(a_full_mirror_is_perfect_whatever_else_it_is),
        cmocka_unit_test(rough_metal_scatters_as_ggx),
        cmocka_unit_test(no_light_is_gained_or_sent_through_the_face),
        cmocka_unit_test(no_acne_and_no_leaks_at_any_scale),
        cmocka_unit_test(a_box_scaled_flat_has_no_acne),
        cmocka_unit_test(a_coarse_ball_has_a_round_terminator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
