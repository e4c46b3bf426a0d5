/* Shadow volumes against shadow rays. Each of three lights has a colour channel to itself. */
#include <stdlib.h>
#include <string.h>

#include "panes.h"
#include "shadow_rays.h"

#define COLUMNS 134
#define ROWS 67
#define AREA ((size_t)COLUMNS * ROWS)
#define TOLERANCE 3
/* In pixels. A wrong sample further than this from every edge is a crack, a streak or acne. */
#define DOUBT 0.125

enum { FLOOR, KNOT, CUBE, SOUP, PROPS, PROP_ROOM = PROPS + 3 };

struct scene {
    struct shape shapes[PROPS];
    struct prop props[PROP_ROOM];
    struct light lights[3];
    struct stage stage;
    struct view *view;
    size_t shadowed; /* pixels, in the last picture that was judged */
};

static double random_between(uint32_t *seed, double low, double high)
{
    return low + (high - low) * random_unit(seed);
}

/* Triangles among a few points: open, wound either way, repeated, without area, and many to an edge. */
static struct shape shape_soup(uint32_t seed)
{
    struct shape soup = shape_blank(7, 16);
    for (size_t i = 0; i < 3 * soup.vertex_count; i++)
        soup.positions[i] = (float)random_between(&seed, -1.5, 1.5);
    for (size_t i = 0; i < 3 * soup.triangle_count; i++)
        soup.indices[i] = i < 3 || i >= 6 ? (uint32_t)(7 * random_unit(&seed)) : soup.indices[i - 3];
    return soup;
}

static struct prop matte(const struct shape *shape)
{
    struct prop prop = prop_of(shape, SHADING_FLAT);
    prop.material = (struct material){SHADING_FLAT, {1, 1, 1, 1}, .shininess = 1, .roughness = 1};
    return prop;
}

static struct prop level_pane(const struct scene *scene, double half, double x, double y, double z)
{
    struct prop prop = matte(&scene->shapes[FLOOR]);
    memcpy(prop.transform, (const double[3][4]){{half, 0, 0, x}, {0, 0, 1, y}, {0, -half, 0, z}},
           sizeof prop.transform);
    return prop;
}

static void look(struct scene *scene, struct vector eye, struct vector target)
{
    memcpy(scene->view->camera.eye, &eye, sizeof eye);
    memcpy(scene->view->camera.target, &target, sizeof target);
}

static int set_up(void **state)
{
    struct scene *scene = *state = allocate(1, sizeof *scene);
    scene->shapes[FLOOR] = shape_grid(1, 1);
    scene->shapes[KNOT] = shape_knot(40, 5);
    scene->shapes[CUBE] = shape_cube();
    scene->shapes[SOUP] = shape_soup(3);
    for (int i = 0; i < PROPS; i++)
        scene->props[i] = matte(&scene->shapes[i]);
    scene->props[FLOOR] = level_pane(scene, 100, 0, -4, 0);
    prop_place(&scene->props[CUBE], (const double[]){-1, 1.5, 1}, 0.5, (const double[]){5, -2, 3});
    prop_place(&scene->props[SOUP], (const double[]){1.5, 1, 1.5}, 0, (const double[]){-5, -1, 4});
    scene->props[SOUP].material.two_sided = true;
    scene->lights[0] = (struct light){LIGHT_DIRECTIONAL, {0.4, 0.8, 0.6}, {1, 0, 0}, .casts_shadows = true};
    scene->lights[1] = (struct light){LIGHT_POINT, {-7, 30, 9}, {0, 1, 0}, .casts_shadows = true};
    scene->lights[2] = (struct light){LIGHT_SPOT, {9, 25, -6}, {0, 0, 1}, {-1, -4, 1}, 80, 80, true};
    scene->stage = stage_of(scene->props, PROPS, 1);
    struct view *view = scene->view = &scene->stage.view;
    *view = (struct view){COLUMNS,
                          ROWS,
                          1,
                          .exposure = 1,
                          .shadows = SHADOWS_VOLUME,
                          .shadow_size = 512,
                          .shadow_softness = 1,
                          .camera = view->camera,
                          .lights = scene->lights,
                          .light_count = 3};
    look(scene, (struct vector){1, 7, 13}, (struct vector){0, -2, 0});
    return 0;
}

static int tear_down(void **state)
{
    struct scene *scene = *state;
    for (int i = 0; i < PROPS; i++)
        shape_finish(&scene->shapes[i]);
    free(scene);
    return 0;
}

static int channel(uint32_t pixel, int k)
{
    return (int)(pixel >> (16 - 8 * k) & 255);
}

/* Where the shading isn't flat, the rays say where the picture without shadows is left. */
static double expect(struct sighting sighting, const uint32_t *unshadowed, int k)
{
    if (!unshadowed)
        return 255 * sighting.shadowed[k];
    return sighting.reached[k] ? channel(*unshadowed, k) : 0;
}

/* With some doubt, each sample may show anything between what is seen around it and just in front of it. */
static bool pixel_agrees(struct scene *scene, const struct shadow_rays *rays, size_t i, uint32_t pixel,
                         const uint32_t *unshadowed, double doubt)
{
    static const double places[4][2] = {{0.375, 0.125}, {0.875, 0.375}, {0.125, 0.625}, {0.625, 0.875}};
    const int samples = scene->view->samples, reach = doubt ? 4 : 0, side = 2 * reach + 1;
    const int x = (int)(i % COLUMNS), y = (int)(i / COLUMNS);
    double least[3] = {0}, most[3] = {0}, lost = 0;
    for (int sample = 0; sample < samples; sample++) {
        const double *place = samples == 1 ? (const double[]){0.5, 0.5} : places[sample];
        double low[3] = {255, 255, 255}, high[3] = {0};
        for (int step = 0; step < side * side; step++) {
            const int across = step % side - reach, down = step / side - reach;
            const struct sighting sighting =
                shadow_rays_at(rays, x + place[0] + across * doubt / 4, y + place[1] + down * doubt / 4,
                               step % 2 * doubt / 4);
            for (int k = 0; k < 3; k++) {
                low[k] = fmin(low[k], expect(sighting, unshadowed, k));
                high[k] = fmax(high[k], expect(sighting, unshadowed, k));
                lost += sighting.unshadowed[k] - sighting.shadowed[k];
            }
        }
        for (int k = 0; k < 3; k++) {
            least[k] += low[k] / samples;
            most[k] += high[k] / samples;
        }
    }
    scene->shadowed += !doubt && lost > 0.05;
    for (int k = 0; k < 3; k++)
        if (channel(pixel, k) < least[k] - TOLERANCE || channel(pixel, k) > most[k] + TOLERANCE)
            return false;
    return true;
}

/* Frees both pictures. The second may be NULL. */
static void judge(struct scene *scene, uint32_t *picture, uint32_t *unshadowed)
{
    struct shadow_rays *rays = shadow_rays_create(&scene->stage);
    size_t wrong = scene->shadowed = 0;
    for (size_t i = 0; i < AREA; i++) {
        const uint32_t *without = unshadowed ? &unshadowed[i] : NULL;
        if (pixel_agrees(scene, rays, i, picture[i], without, 0))
            continue;
        wrong++;
        if (!pixel_agrees(scene, rays, i, picture[i], without, DOUBT))
            fail_msg("pixel %zu, %zu is %08x, and not at an edge", i % COLUMNS, i / COLUMNS, picture[i]);
    }
    assert_in_range(wrong, 0, AREA / 200);
    shadow_rays_destroy(rays);
    free(picture);
    free(unshadowed);
}

static void assert_as_traced(struct scene *scene)
{
    judge(scene, picture_of(&scene->stage), NULL);
    assert_true(scene->shadowed > AREA / 50);
}

static bool eye_is_in_shadow(const struct scene *scene, const struct light *light)
{
    struct shadow_rays *rays = shadow_rays_create(&scene->stage);
    const bool blocked = shadow_rays_blocked(rays, vector_of_doubles(scene->view->camera.eye), light);
    shadow_rays_destroy(rays);
    return blocked;
}

static void from_outside_the_shadows(void **state)
{
    struct scene *scene = *state;
    for (int i = 0; i < 3; i++)
        assert_false(eye_is_in_shadow(scene, &scene->lights[i]));
    assert_as_traced(scene);
    scene->view->samples = 4;
    assert_as_traced(scene);
    scene->view->samples = 1;
    scene->view->camera.ortho = 12;
    scene->lights[1].casts_shadows = false;
    assert_as_traced(scene);
}

static void from_inside_the_shadows_of_what_is_out_of_view(void **state)
{
    struct scene *scene = *state;
    scene->props[scene->stage.prop_count++] = level_pane(scene, 4, 2, 8, 11);
    look(scene, (struct vector){1, 2, 10}, (struct vector){0, -4, 0});
    for (int i = 0; i < 2; i++)
        assert_true(eye_is_in_shadow(scene, &scene->lights[i]));
    assert_as_traced(scene);
    scene->view->camera.ortho = 9;
    assert_as_traced(scene);
}

static void near_and_far_planes_cut_the_casters(void **state)
{
    struct scene *scene = *state;
    scene->view->camera.near = 13.5;
    scene->view->camera.far = 19;
    scene->lights[0].from[2] = -1.5;
    assert_as_traced(scene);
    scene->view->camera.ortho = 14;
    assert_as_traced(scene);
}

/* Walls are seen edge on, or lie in the planes of faces. */
static void lights_in_line_with_the_view_and_the_faces(void **state)
{
    struct scene *scene = *state;
    prop_place(&scene->props[CUBE], (const double[]){1, 2, 1}, 0, (const double[]){4, -1, 3});
    look(scene, (struct vector){0, 6, 12}, (struct vector){0, 0, 0});
    memcpy(scene->lights[0].from, scene->view->camera.eye, sizeof scene->lights[0].from);
    memcpy(scene->lights[1].from, scene->view->camera.eye, sizeof scene->lights[1].from);
    scene->lights[2] = (struct light){LIGHT_DIRECTIONAL, {0, 1, 0}, {0, 0, 1}, .casts_shadows = true};
    assert_as_traced(scene);
    scene->view->camera.ortho = 14;
    assert_as_traced(scene);
}

static void a_lamp_within_a_mesh(void **state)
{
    struct scene *scene = *state;
    prop_place(&scene->props[CUBE], (const double[]){9, 7, -9}, 0.3, (const double[]){0, 2.5, 0});
    scene->props[CUBE].material.two_sided = true;
    memcpy(scene->lights[1].from, (const double[]){0.1, 0.2, 0.3}, sizeof scene->lights[1].from);
    look(scene, (struct vector){1, 3, 7}, (struct vector){0, 0, 0});
    assert_as_traced(scene);
    scene->view->camera.ortho = 10;
    assert_as_traced(scene);
}

static void random_scenes(void **state)
{
    struct scene *scene = *state;
    const int count = 12;
    size_t shadowed = 0;
    uint32_t seed = 12345;
    for (int round = 0; round < count; round++) {
        shape_finish(&scene->shapes[SOUP]);
        scene->shapes[SOUP] = shape_soup(seed);
        scene->stage.prop_count = PROP_ROOM;
        for (int i = 1; i < PROP_ROOM; i++) {
            scene->props[i] = matte(&scene->shapes[i == 1 && round % 4 == 1 ? KNOT : i % 2 ? SOUP : CUBE]);
            scene->props[i].material.two_sided = random_unit(&seed) < 0.7F;
            double scale[3], position[3];
            for (int k = 0; k < 3; k++) {
                scale[k] = random_between(&seed, -2, 2);
                position[k] = random_between(&seed, -4, 4);
            }
            prop_place(&scene->props[i], scale, random_between(&seed, 0, 7), position);
        }
        for (int k = 0; k < 3; k++) {
            for (int i = 0; i < 3; i++)
                scene->lights[i].from[k] = random_between(&seed, k == 1 ? -1 : -6, 6);
            scene->view->camera.eye[k] = random_between(&seed, k == 1 ? -3 : -8, 8);
        }
        scene->lights[2].type = LIGHT_POINT;
        scene->view->camera.near = random_between(&seed, 0.01, 3);
        scene->view->camera.far = round % 2 ? 1e30 : 14;
        scene->view->camera.ortho = round % 3 ? 0 : 9;
        scene->view->samples = round % 4 == 2 ? 4 : 1;
        judge(scene, picture_of(&scene->stage), NULL);
        shadowed += scene->shadowed;
    }
    assert_true(shadowed > count * AREA / 10);
}

static void every_lit_shading(void **state)
{
    struct scene *scene = *state;
    scene->stage.prop_count = SOUP;
    for (enum shading shading = SHADING_GOURAUD; shading <= SHADING_PBR; shading++) {
        for (int i = 0; i < SOUP; i++)
            scene->props[i].material.shading = shading;
        /* Tone mapping mixes the channels. */
        if (shading == SHADING_PBR) {
            scene->view->light_count = 1;
            scene->lights[0].color[1] = scene->lights[0].color[2] = 1;
        }
        scene->view->shadows = SHADOWS_OFF;
        uint32_t *unshadowed = picture_of(&scene->stage);
        scene->view->shadows = SHADOWS_VOLUME;
        judge(scene, picture_of(&scene->stage), unshadowed);
        assert_true(scene->shadowed > AREA / 50);
    }
}

/* Each layer has its own shadows, and only the one that is half opaque casts any. */
static void translucent_receivers(void **state)
{
    struct scene *scene = *state;
    for (int i = 0; i < 3; i++) {
        struct prop *pane = &scene->props[scene->stage.prop_count++];
        *pane = i < 2 ? level_pane(scene, 7, i, -3 + 2 * i, 1) : level_pane(scene, 1.5, 2, 1, 5);
        pane->material.alpha = ALPHA_BLEND;
        pane->material.color[3] = i < 2 ? 0.4F : 0.6F;
    }
    assert_as_traced(scene);
    scene->view->samples = 4;
    scene->view->light_count = 1;
    assert_as_traced(scene);
}

static void a_bin_with_more_triangles_than_facets(void **state)
{
    struct scene *scene = *state;
    struct shape fine = shape_grid(110, 1);
    scene->view->light_count = 1;
    scene->view->camera.ortho = 9;
    scene->props[FLOOR] = level_pane(scene, 7, -2, -4, -2);
    for (scene->view->samples = 1; scene->view->samples <= 4; scene->view->samples += 3) {
        scene->props[FLOOR].shape = &fine;
        uint32_t *picture = picture_of(&scene->stage);
        scene->props[FLOOR].shape = &scene->shapes[FLOOR];
        judge(scene, picture, NULL);
    }
    shape_finish(&fine);
}

/* The floor is seen from above, and the light comes from one side, so the pane's shadow lies beside it. */
static void a_masked_caster_keeps_its_holes(void **state)
{
    struct scene *scene = *state;
    struct pane maps;
    pane_init(&maps, SHADING_FLAT, 1);
    shape_map_square(&scene->shapes[FLOOR], 1);
    scene->props[1] = level_pane(scene, 2, 50, 46, 0);
    struct material *material = &scene->props[1].material;
    material->alpha = ALPHA_MASK;
    material->alpha_cutoff = 0.5F;
    material->maps[MAP_COLOR] = *pane_map(&maps, MAP_COLOR, 2, 1, (const uint32_t[]){0xffffffff, 0});
    material->maps[MAP_COLOR].nearest = true;
    scene->props[2] = level_pane(scene, 1, 54, 46, 0);
    scene->stage.prop_count = 3;
    scene->lights[0] = (struct light){LIGHT_DIRECTIONAL, {1, 1, 0}, {1, 0, 0}, .casts_shadows = true};
    scene->lights[1] = (struct light){LIGHT_POINT, {1e4, 1e4 - 4, 0}, {0, 1, 0}, .casts_shadows = true};
    scene->view->light_count = 2;
    scene->view->camera =
        (struct camera){.eye = {0, 1, 0}, .up = {0, 0, -1}, .ortho = ROWS / 10.0, .near = 1, .far = 9};
    uint32_t *picture = picture_of(&scene->stage), *middle = &picture[ROWS / 2 * COLUMNS + COLUMNS / 2];
    assert_int_equal(middle[-30], 0xffb4b400);
    assert_int_equal(middle[-10], 0xff000000);
    assert_int_equal(middle[10], 0xffb40000); /* a point light has no map, so whole triangles cast */
    assert_int_equal(middle[40], 0xff000000);
    free(picture);
    pane_finish(&maps);
}

static void any_numbers_are_safe(void **state)
{
    static const double sizes[] = {0, 1e-30, 1e30};
    struct scene *scene = *state;
    scene->view->width = scene->view->height = 16;
    for (int i = 0; i < 54; i++) {
        const double size = sizes[i % 3], height = sizes[i / 3 % 3], far = sizes[i / 9 % 3];
        prop_place(&scene->props[KNOT], (const double[]){size, height, 1}, 1, (const double[]){0, 0, -far});
        scene->lights[1].from[0] = scene->lights[1].from[1] = scene->lights[1].from[2] = height;
        scene->view->camera.ortho = i < 27 ? 0 : fmax(size, 1e-9);
        scene->view->camera.near = i % 2 ? 1e-30 : 1;
        scene->view->camera.far = 1e30;
        uint32_t *picture = picture_of(&scene->stage);
        scene->view->shadows = SHADOWS_OFF;
        uint32_t *unshadowed = picture_of(&scene->stage);
        scene->view->shadows = SHADOWS_VOLUME;
        for (int pixel = 0; pixel < 16 * 16; pixel++)
            assert_int_equal(picture[pixel] >> 24, unshadowed[pixel] >> 24);
        free(picture);
        free(unshadowed);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(from_outside_the_shadows),
        TEST(from_inside_the_shadows_of_what_is_out_of_view),
        TEST(near_and_far_planes_cut_the_casters),
        TEST(lights_in_line_with_the_view_and_the_faces),
        TEST(a_lamp_within_a_mesh),
        TEST(random_scenes),
        TEST(every_lit_shading),
        TEST(translucent_receivers),
        TEST(a_bin_with_more_triangles_than_facets),
        TEST(a_masked_caster_keeps_its_holes),
        TEST(any_numbers_are_safe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
