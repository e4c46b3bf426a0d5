/* Holds shadow maps to shadows that are traced through spheres and boxes. */
#include <malloc.h>
#include <math.h>
#include <stdlib.h>

#include "mesh/vector.h"
#include "staging.h"

#define COLUMNS 480
#define ROWS 320
#define GROUP 4
#define SOLIDS (6 * GROUP)
/* The first group stands within this distance of the eye. */
#define NEARBY 12

/* A slab has a ball sunk in it, which keeps it in the maps. */
enum floor { FLOOR_SHEET, FLOOR_SLAB, FLOOR_CATCHER };

/* A box of no thickness is an open, one-sided card. */
struct solid {
    bool round;
    double centre[3], half[3];
};

struct yard {
    struct shape ball, cube, square;
    struct solid solids[SOLIDS];
    struct prop props[SOLIDS + 1]; /* the floor comes last */
    struct light light;
    struct stage stage;
};

struct findings {
    int lit, acne;   /* pixels that are clearly lit, and those of them that are dimmed */
    int dark, leaks; /* likewise in shadow */
    int contact;     /* floor pixels in the shadow of a thin thing, by its foot */
    double gap,
        blur; /* how far from that foot light reaches, in pixels; the error summed over the near floor */
};

static struct shape make_ball(void)
{
    const int cells = 48;
    struct shape ball = shape_grid(cells, 1);
    for (size_t i = 0; i < ball.vertex_count; i++) {
        double around = ball.positions[3 * i] * M_PI, up = ball.positions[3 * i + 1] * M_PI / 2;
        struct vector point = {cos(up) * sin(around), sin(up), cos(up) * cos(around)};
        vector_to_floats(point, &ball.positions[3 * i]);
        vector_to_floats(point, &ball.normals[3 * i]);
    }
    return ball;
}

static struct prop matte(const struct shape *shape, float grey)
{
    return (struct prop){shape, {SHADING_PHONG, {grey, grey, grey, 1}, 0, 1}};
}

/* A ball, a card, a board and a pole: near the eye, beside the view and all over the floor. */
static void place_solids(struct yard *yard, float grey)
{
    static const struct solid group[GROUP] = {{true, {-2.2, 0.7, 0}, {0.7, 0.7, 0.7}},
                                              {false, {-0.4, 0.6, 0}, {0.6, 0.6, 0}},
                                              {false, {1.3, 0.6, 0}, {0.6, 0.6, 0.01}},
                                              {false, {2.6, 1, 0}, {0.06, 1, 0.06}}};
    static const double places[SOLIDS / GROUP][3] = {{0, 88, 1},   {-9, 85, 1},  {9, 55, 2},
                                                     {-30, 10, 3}, {85, -85, 4}, {-85, -85, 4}};
    for (int i = 0; i < SOLIDS; i++) {
        struct solid *solid = &yard->solids[i];
        const double *place = places[i / GROUP];
        *solid = group[i % GROUP];
        double scale[3];
        for (int k = 0; k < 3; k++) {
            solid->centre[k] = solid->centre[k] * place[2] + (k == 1 ? 0 : place[k / 2]);
            solid->half[k] *= place[2];
            scale[k] = solid->half[k] > 0 ? solid->half[k] : 1;
        }
        yard->props[i] = matte(solid->round         ? &yard->ball
                               : solid->half[2] > 0 ? &yard->cube
                                                    : &yard->square,
                               grey);
        prop_place(&yard->props[i], scale, 0, solid->centre);
    }
}

/* Angles are in degrees, and an azimuth of 0 is behind the eye. The floor is equally bright in any light. */
static struct yard *yard_create(enum floor floor, double elevation, double azimuth)
{
    struct yard *yard = allocate(1, sizeof *yard);
    yard->ball = make_ball();
    yard->cube = shape_cube();
    yard->square = shape_grid(1, 1);
    double up = sin(elevation * M_PI / 180), out = cos(elevation * M_PI / 180), turn = azimuth * M_PI / 180;
    float power = (float)(1 / up);
    yard->light = (struct light){LIGHT_DIRECTIONAL,
                                 {out * sin(turn), up, out * cos(turn)},
                                 {power, power, power},
                                 .casts_shadows = true};
    place_solids(yard, (float)up);
    struct prop *ground = &yard->props[SOLIDS];
    *ground = (struct prop){
        &yard->square, matte(NULL, 1).material, {{100, 0, 0, 0}, {0, 0, 1, 0}, {0, -100, 0, 0}}};
    ground->material.shadow_catcher = floor == FLOOR_CATCHER;
    if (floor == FLOOR_SLAB) {
        ground->shape = &yard->cube;
        prop_place(ground, (double[]){100, 0.01, 100}, 0, (double[]){0, -0.01, 0});
        yard->props[SOLIDS - GROUP].transform[1][3] = yard->solids[SOLIDS - GROUP].centre[1] = 1;
    }
    yard->stage = (struct stage){.view = {.width = COLUMNS,
                                          .height = ROWS,
                                          .samples = 1,
                                          .background = 0xffffffff,
                                          .shadows = SHADOWS_MAP,
                                          .shadow_size = 2048,
                                          .shadow_softness = 1,
                                          .camera = {.eye = {0, 3, 95},
                                                     .target = {0, 0.8, 88},
                                                     .up = {0, 1, 0},
                                                     .fov = 45,
                                                     .near = 0.01,
                                                     .far = 1e4},
                                          .lights = &yard->light,
                                          .light_count = 1},
                                 .props = yard->props,
                                 .prop_count = SOLIDS + 1};
    return yard;
}

static void yard_destroy(struct yard *yard)
{
    shape_finish(&yard->ball);
    shape_finish(&yard->cube);
    shape_finish(&yard->square);
    free(yard);
}

/* How far the ray goes to the solid, swollen or shrunk; or infinity. Shrinking leaves a box on the floor. */
static double trace(const struct solid *solid, double swell, struct vector from, struct vector way,
                    struct vector *normal)
{
    struct vector start = vector_sub(from, vector_of_doubles(solid->centre));
    if (solid->round) {
        double radius = solid->half[0] + swell, along = -vector_dot(start, way);
        double square = radius * radius - vector_dot(start, start) + along * along;
        if (radius <= 0 || square < 0 || along + sqrt(square) < 0)
            return INFINITY;
        *normal = vector_unit(vector_add(start, vector_scale(way, along - sqrt(square))));
        return along - sqrt(square);
    }
    const double origin[3] = {start.x, start.y, start.z}, step[3] = {way.x, way.y, way.z};
    double enter = -INFINITY, leave = INFINITY;
    for (int k = 0; k < 3; k++) {
        /* By as much as moves the outline that the ray sees by `swell`. */
        double high = solid->half[k] + (swell >= 0 ? swell
                                        : k == 2   ? 0
                                                   : swell / sqrt(1 - step[k] * step[k]));
        double low = k == 1 ? -solid->half[1] : -high;
        double first = ((step[k] > 0 ? low : high) - origin[k]) / step[k];
        double last = ((step[k] > 0 ? high : low) - origin[k]) / step[k], side = step[k] > 0 ? -1 : 1;
        if (first > enter) {
            enter = first;
            *normal = (struct vector){side * (k == 0), side * (k == 1), side * (k == 2)};
        }
        leave = last < leave ? last : leave;
    }
    return enter <= leave && leave >= 0 ? enter : INFINITY;
}

/* Whether the ray's line misses a ball that holds the whole group, which spares most of the tracing. */
static bool misses_group(const struct solid *group, double swell, struct vector from, struct vector way)
{
    /* The group stands round its card, and no corner is further off than 6.5 of the card's half widths. */
    const double *centre = group[1].centre, radius = 6.5 * group[1].half[0] + 2 * fabs(swell);
    double x = centre[0] - from.x, y = centre[1] - from.y, z = centre[2] - from.z;
    double along = x * way.x + y * way.y + z * way.z;
    return x * x + y * y + z * z - along * along > radius * radius;
}

/* The first solid but `own` that the ray meets, or SOLIDS. */
static int find_solid(const struct yard *yard, int own, double swell, struct vector from, struct vector way)
{
    int found = SOLIDS;
    double nearest = INFINITY;
    for (int i = 0; i < SOLIDS; i++) {
        if (i % GROUP == 0 && misses_group(&yard->solids[i], swell, from, way)) {
            i += GROUP - 1;
            continue;
        }
        struct vector normal;
        double distance = i == own ? INFINITY : trace(&yard->solids[i], swell, from, way, &normal);
        if (distance < nearest) {
            nearest = distance;
            found = i;
        }
    }
    return found;
}

static struct vector ray_through(const struct camera *camera, int x, int y)
{
    struct vector ahead =
        vector_unit(vector_sub(vector_of_doubles(camera->target), vector_of_doubles(camera->eye)));
    struct vector right = vector_unit(vector_cross(ahead, vector_of_doubles(camera->up)));
    struct vector ray = vector_scale(ahead, ROWS / 2.0 / tan(camera->fov * M_PI / 360));
    ray = vector_add(ray, vector_scale(right, x + 0.5 - COLUMNS / 2.0));
    return vector_unit(vector_add(ray, vector_scale(vector_cross(ahead, right), y + 0.5 - ROWS / 2.0)));
}

/* `seen` is the share of the light that the pixel shows. */
static void judge(const struct yard *yard, struct vector ray, double seen, struct findings *found)
{
    struct vector eye = vector_of_doubles(yard->stage.view.camera.eye), normal = {0, 1, 0};
    int own = find_solid(yard, SOLIDS, 0, eye, ray);
    double distance = own < SOLIDS ? trace(&yard->solids[own], 0, eye, ray, &normal) : -eye.y / ray.y;
    /* A pixel's side there, and the penumbra that is allowed. Outlines depend on the tessellation. */
    double pixel = distance * 0.83 / ROWS, margin = 4 * pixel;
    if (distance < 0 || find_solid(yard, SOLIDS, 0.02, eye, ray) != own ||
        find_solid(yard, SOLIDS, -0.02, eye, ray) != own)
        return;
    struct vector point = vector_add(eye, vector_scale(ray, distance)),
                  light = vector_of_doubles(yard->light.from);
    light = vector_unit(yard->light.type == LIGHT_SPOT ? vector_sub(light, point) : light);
    if (fabs(point.x) > 99 || point.z < -99 || vector_dot(normal, light) < 0.05)
        return;
    int blocker = find_solid(yard, own, -margin, point, light);
    if (own == SOLIDS && distance < NEARBY)
        found->blur += fabs(seen - (find_solid(yard, own, 0, point, light) == SOLIDS));
    if (blocker == SOLIDS) {
        /* The floor swells like the rest: the filter reaches it from the very foot of a solid. */
        bool clear =
            find_solid(yard, own, margin, point, light) == SOLIDS && (own == SOLIDS || point.y > margin);
        found->lit += clear;
        found->acne += clear && seen < 0.97;
        return;
    }
    const struct solid *solid = &yard->solids[blocker];
    double foot = fabs(point.z - solid->centre[2]) - solid->half[2];
    if (solid->round || foot * light.y > margin) {
        found->dark++;
        found->leaks += seen > 0.03;
    } else if (blocker < GROUP) {
        found->contact++;
        /* The floor is foreshortened by the ray's slope. */
        found->gap = fmax(found->gap, seen > 0.5 ? foot * -ray.y / pixel : 0);
    }
}

static struct findings inspect(struct yard *yard)
{
    uint32_t *shaded = picture_of(&yard->stage);
    yard->light.casts_shadows = false;
    uint32_t *plain = picture_of(&yard->stage);
    yard->light.casts_shadows = true;
    struct findings found = {0};
    for (int i = 0; i < COLUMNS * ROWS; i++)
        if ((plain[i] & 255) > 8)
            judge(yard, ray_through(&yard->stage.view.camera, i % COLUMNS, i / COLUMNS),
                  (double)(shaded[i] & 255) / (plain[i] & 255), &found);
    print_message("acne %d of %d, leaks %d of %d, gap %.2f px, blur %.0f\n", found.acne, found.lit,
                  found.leaks, found.dark, found.gap, found.blur);
    free(shaded);
    free(plain);
    return found;
}

static void assert_clean(struct findings found)
{
    assert_true(found.lit > 20000 && found.dark > 50);
    assert_int_equal(found.acne, 0);
    assert_int_equal(found.leaks, 0);
    assert_true(found.gap < 1);
}

static void test_steep_and_grazing(void **state)
{
    static const struct {
        enum floor floor;
        double elevation, azimuth;
    } cases[] = {{FLOOR_SHEET, 65, 165}, {FLOOR_SHEET, 6, 160}, {FLOOR_SLAB, 65, 165},
                 {FLOOR_SLAB, 6, 160},   {FLOOR_SLAB, 8, -50},  {FLOOR_CATCHER, 35, -150}};
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct yard *yard = yard_create(cases[i].floor, cases[i].elevation, cases[i].azimuth);
        struct findings cascaded = inspect(yard);
        yard->stage.view.shadow_cascades = 1;
        struct findings single = inspect(yard);
        yard_destroy(yard);
        assert_clean(cascaded);
        assert_true(cascaded.contact > 50 || fabs(cases[i].azimuth) < 90);
        assert_true(2 * cascaded.blur <= single.blur);
    }
}

static void test_spot(void **state)
{
    struct yard *yard = yard_create(FLOOR_SLAB, 60, 0);
    yard->light = (struct light){LIGHT_SPOT, {2, 7, 82}, {1, 1, 1}, {-2, -7, 7}, 45, 50, true};
    assert_clean(inspect(yard));
    yard_destroy(yard);
}

/* It widens the edge in proportion, across the change from a wider filter to larger texels. */
static void test_softness(void **state)
{
    struct yard *yard = yard_create(FLOOR_SHEET, 40, 170);
    yard->stage.view.shadow_cascades = 4;
    yard->stage.view.shadow_size = 1024;
    yard->stage.view.shadow_softness = 1.5F;
    struct findings sharp = inspect(yard);
    yard->stage.view.shadow_softness = 5.5F;
    struct findings soft = inspect(yard);
    yard_destroy(yard);
    assert_true(soft.blur > 2 * sharp.blur && soft.blur < 4 * sharp.blur);
}

static int count_shaded(struct yard *yard)
{
    uint32_t *pixels = picture_of(&yard->stage);
    int count = 0;
    for (int i = 0; i < COLUMNS * ROWS; i++)
        count += (pixels[i] & 255) < 128;
    free(pixels);
    return count;
}

/* A roof far above the view shades all of the floor, unless it is of a kind that casts nothing. */
static void test_what_casts(void **state)
{
    struct yard *yard = yard_create(FLOOR_SHEET, 90, 0);
    struct prop *roof = &yard->props[SOLIDS - 1];
    *roof = yard->props[SOLIDS];
    roof->transform[1][3] = 500;
    yard->stage.props = roof;
    yard->stage.prop_count = 2;
    assert_true(count_shaded(yard) > COLUMNS * ROWS * 3 / 4);
    roof->material.alpha = ALPHA_BLEND;
    roof->material.color[3] = 0.7F;
    assert_true(count_shaded(yard) > COLUMNS * ROWS * 3 / 4);
    roof->material.color[3] = 0.3F;
    assert_int_equal(count_shaded(yard), 0);
    roof->material.alpha = ALPHA_OPAQUE;
    roof->material.shadow_catcher = true;
    assert_int_equal(count_shaded(yard), 0);
    yard_destroy(yard);
}

/* Level squares over the origin, seen from the side: a floor, a roof, and a thing just under the roof. */
static uint32_t pixel_under_roof(struct yard *yard, float alpha, double half_width, double shift)
{
    const struct material grey = matte(NULL, 0.8F).material;
    struct prop props[] = {{&yard->square, grey, {{6, 0, 0, 0}, {0, 0, 1, 0}, {0, -6, 0, 0}}},
                           {&yard->ball, grey, {{1, 0, 0, -4}, {0, 1, 0, 0}, {0, 0, 1, 0}}},
                           {&yard->square, grey, {{3, 0, 0, shift}, {0, 0, 1, 3}, {0, -3, 0, 0}}},
                           {&yard->square, grey, {{half_width, 0, 0, 0}, {0, 0, 1, 2}, {0, -1, 0, 0}}}};
    props[3].material.alpha = alpha < 1 ? ALPHA_BLEND : ALPHA_OPAQUE;
    props[3].material.color[3] = alpha;
    struct stage stage = yard->stage;
    stage.props = props;
    stage.prop_count = ARRAY_LENGTH(props);
    stage.view.shadow_size = 160;
    stage.view.shadow_cascades = 1;
    stage.view.camera = (struct camera){
        .eye = {0, 2.8, 0.8}, .target = {0, 2, 0}, .up = {0, 1, 0}, .fov = 20, .near = 0.1, .far = 50};
    uint32_t *pixels = picture_of(&stage), middle = pixels[ROWS / 2 * COLUMNS + COLUMNS / 2];
    free(pixels);
    return middle & 255;
}

/* Neither is in the map, where the next surface after the roof is the floor. */
static void test_glass_and_wire_under_a_roof(void **state)
{
    struct yard *yard = yard_create(FLOOR_SHEET, 90, 0);
    for (int side = -1; side <= 1; side += 2)
        assert_int_equal(pixel_under_roof(yard, 0.4F, 1, 2.8 * side), 0);
    assert_int_equal(pixel_under_roof(yard, 1, 0.004, 0), 0);
    assert_true(pixel_under_roof(yard, 1, 0.004, 4) > 150);
    yard_destroy(yard);
}

/*
 * A wire that is too thin to take a texel runs out from under the edge of a roof, which slopes or not. It
 * is dark right up to the filter's reach from that edge, wherever it falls in a cell.
 */
static void test_wire_by_the_edge_of_a_roof(void **state)
{
    struct yard *yard = yard_create(FLOOR_SHEET, 90, 0);
    const struct material grey = matte(NULL, 0.8F).material;
    for (int variant = 0; variant < 8; variant++) {
        const double edge = 0.13 * variant - 0.45, slope = variant % 2 * 0.1, half_view = 1.5;
        struct prop props[] = {{&yard->square, grey, {{6, 0, 0, 0}, {0, 0, 1, 0}, {0, -6, 0, 0}}},
                               {&yard->ball, grey, {{1, 0, 0, -4}, {0, 1, 0, 0}, {0, 0, 1, 0}}},
                               {&yard->square, grey, {{3, 0, 0, edge + 3}, {slope, 0, 1, 3}, {0, -3, 0, 0}}},
                               {&yard->square, grey, {{2, 0, 0, 0}, {0, 0, 1, 2}, {0, -0.002, 0, 0.003}}}};
        struct stage stage = yard->stage;
        stage.props = props;
        stage.prop_count = ARRAY_LENGTH(props);
        stage.view.shadow_size = 80;
        stage.view.shadow_cascades = 1;
        stage.view.camera = (struct camera){.eye = {0, 2.5, 0},
                                            .target = {0, 2, 0},
                                            .up = {0, 0, -1},
                                            .ortho = 2 * half_view * ROWS / COLUMNS,
                                            .near = 0.1,
                                            .far = 50};
        uint32_t *pixels = picture_of(&stage);
        for (int x = 0; x < COLUMNS; x++) {
            const double inside = ((x + 0.5) * 2 / COLUMNS - 1) * half_view - edge;
            if (fabs(inside) > 0.15)
                assert_int_equal(pixels[ROWS / 2 * COLUMNS + x] & 255, inside > 0 ? 0 : 204);
        }
        free(pixels);
    }
    yard_destroy(yard);
}

/* Fresh memory is filled with depths that would shade everything, and then with ones that shade nothing. */
static void test_unwritten_texels(void **state)
{
    struct yard *yard = yard_create(FLOOR_SHEET, 40, 150);
    yard->stage.view.shadow_size = 700;
    for (int softness = 1; softness <= 3; softness += 2) {
        yard->stage.view.shadow_softness = (float)softness;
        mallopt(M_PERTURB, 0x81);
        uint32_t *dark = picture_of(&yard->stage);
        mallopt(M_PERTURB, 0x01);
        uint32_t *light = picture_of(&yard->stage);
        mallopt(M_PERTURB, 0);
        assert_memory_equal(dark, light, sizeof *dark * COLUMNS * ROWS);
        free(dark);
        free(light);
    }
    yard_destroy(yard);
}

static void test_instruction_sets(void **state)
{
    struct yard *yard = yard_create(FLOOR_SLAB, 30, 120);
    yard->stage.view.shadow_size = 512;
    uint32_t *best = picture_of(&yard->stage);
    for (enum isa isa = 0; isa < ISA_COUNT; isa++) {
        if (!isa_supported(isa))
            continue;
        uint32_t *other = picture_by(local_create(&yard->stage, 1, isa), &yard->stage);
        assert_true(pictures_psnr(best, other, (size_t)COLUMNS * ROWS) > (isa == isa_best() ? 90 : 50));
        free(other);
    }
    free(best);
    yard_destroy(yard);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_steep_and_grazing),
        cmocka_unit_test(test_spot),
        cmocka_unit_test(test_softness),
        cmocka_unit_test(test_what_casts),
        cmocka_unit_test(test_glass_and_wire_under_a_roof),
        cmocka_unit_test(test_wire_by_the_edge_of_a_roof),
        cmocka_unit_test(test_unwritten_texels),
        cmocka_unit_test(test_instruction_sets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
