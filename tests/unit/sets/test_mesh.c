/*
 * Every instruction set renders each 3D feature within 50 dB of the plain path. The pictures are small enough
 * to draw under emulation, and each shows one feature, so that a fault isn't diluted by the rest.
 */
#include <stdlib.h>
#include <string.h>

#include "../mesh/panes.h"
#include "mesh/emission.h"

#define COLUMNS 130
#define ROWS 75
#define AREA ((size_t)COLUMNS * ROWS)
#define LEAST_PSNR 50

enum { KNOT, CUBE, FLOOR, PROPS };

/* A knot of small triangles, a mirrored cube of large ones, and a floor that must be clipped. */
struct scene {
    struct shape shapes[PROPS];
    struct prop props[PROPS];
    struct light lights[3];
    struct stage stage;
    struct pane maps; /* only to own the textures */
};

static int set_up(void **state)
{
    struct scene *scene = *state = allocate(1, sizeof *scene);
    struct shape *knot = &scene->shapes[KNOT];
    *knot = shape_knot(120, 8);
    knot->uvs = allocate(2 * knot->vertex_count, sizeof(float));
    for (size_t i = 0; i < 2 * knot->vertex_count; i++)
        knot->uvs[i] = knot->positions[i / 2 * 3 + i % 2] / 2;
    scene->shapes[CUBE] = shape_cube();
    shape_map_cube(&scene->shapes[CUBE]);
    shape_paint(&scene->shapes[CUBE], 7);
    scene->shapes[FLOOR] = shape_grid(1, 100);
    shape_map_square(&scene->shapes[FLOOR], 25);
    for (int i = 0; i < PROPS; i++)
        scene->props[i] = prop_of(&scene->shapes[i], SHADING_PHONG);
    prop_place(&scene->props[CUBE], (const double[]){-1.5, 1.5, 1.5}, 0.5, (const double[]){3, -1, 2});
    const double lying[3][4] = {{1, 0, 0, 0}, {0, 0, 1, -3}, {0, -1, 0, 0}};
    memcpy(scene->props[FLOOR].transform, lying, sizeof lying);

    scene->stage = stage_of(scene->props, PROPS, 1);
    struct view *view = &scene->stage.view;
    view->width = COLUMNS;
    view->height = ROWS;
    view->environment = view->exposure = 1;
    view->lights = memcpy(scene->lights, view->lights, 2 * sizeof *view->lights);
    scene->lights[2] = (struct light){LIGHT_SPOT, {4, 8, 5}, {0.5F, 0.3F, 0.1F}, {-4, -8, -5}, 15, 30, true};
    pane_init(&scene->maps, SHADING_PBR, 1);
    return 0;
}

static int tear_down(void **state)
{
    struct scene *scene = *state;
    for (int i = 0; i < PROPS; i++)
        shape_finish(&scene->shapes[i]);
    pane_finish(&scene->maps);
    free(scene);
    return 0;
}

/* Gives every prop the material. */
static void assert_sets_agree(struct scene *scene, struct material material)
{
    for (int i = 0; i < PROPS; i++)
        scene->props[i].material = material;
    uint32_t *plain = picture_by(local_create(&scene->stage, 1, ISA_NONE), &scene->stage);
    size_t drawn = 0;
    for (size_t i = 0; i < AREA; i++)
        drawn += plain[i] != 0;
    assert_true(drawn > AREA / 20);
    for (enum isa isa = ISA_NONE + 1; isa < ISA_COUNT; isa++) {
        if (!isa_supported(isa))
            continue;
        uint32_t *other = picture_by(local_create(&scene->stage, 1, isa), &scene->stage);
        double psnr = pictures_psnr(plain, other, AREA);
        free(other);
        if (psnr < LEAST_PSNR)
            fail_msg("%s agrees to %.1f dB with shading %d and %d samples", isa_name(isa), psnr,
                     material.shading, scene->stage.view.samples);
    }
    free(plain);
}

static struct material material_of(enum shading shading)
{
    return (struct material){shading,
                             {0.9F, 0.7F, 0.5F, 1},
                             0.6F,
                             32,
                             .metallic = 0.7F,
                             .roughness = 0.4F,
                             .normal_scale = 0.5F,
                             .occlusion_strength = 0.7F};
}

static void assert_shadings_agree(struct scene *scene, struct material material)
{
    for (material.shading = SHADING_UNLIT; material.shading <= SHADING_PBR; material.shading++)
        assert_sets_agree(scene, material);
}

static void shadings(void **state)
{
    struct scene *scene = *state;
    for (scene->stage.view.light_count = 1; scene->stage.view.light_count <= 3;
         scene->stage.view.light_count += 2)
        assert_shadings_agree(scene, material_of(SHADING_UNLIT));
}

static void four_samples_and_a_parallel_view(void **state)
{
    struct scene *scene = *state;
    scene->stage.view.samples = 4;
    assert_shadings_agree(scene, material_of(SHADING_UNLIT));
    scene->stage.view.camera.ortho = 9;
    assert_sets_agree(scene, material_of(SHADING_PHONG));
}

static void triangles_smaller_than_a_pixel(void **state)
{
    struct scene *scene = *state;
    shape_finish(&scene->shapes[KNOT]);
    scene->shapes[KNOT] = shape_knot(500, 24);
    scene->stage.prop_count = 1;
    assert_sets_agree(scene, material_of(SHADING_GOURAUD));
}

static void textures(void **state)
{
    struct scene *scene = *state;
    struct material material = material_of(SHADING_GOURAUD);
    material.maps[MAP_COLOR] = *pane_map(&scene->maps, MAP_COLOR, 32, 32, NULL);
    assert_shadings_agree(scene, material);
    struct map *map = &material.maps[MAP_COLOR];
    *map = *pane_map(&scene->maps, MAP_COLOR, 21, 13, NULL);
    for (enum wrap wrap = WRAP_REPEAT; wrap <= WRAP_MIRROR; wrap++) {
        map->wrap[0] = map->wrap[1] = wrap;
        assert_sets_agree(scene, material);
    }
}

static void pbr_maps(void **state)
{
    struct scene *scene = *state;
    struct material material = material_of(SHADING_PBR);
    material.emissive[1] = 0.3F;
    for (enum map_kind kind = 0; kind < MAP_COUNT; kind++)
        material.maps[kind] = *pane_map(&scene->maps, kind, 9 + (int)kind, 16, NULL);
    assert_sets_agree(scene, material);
}

static void transparency(void **state)
{
    struct scene *scene = *state;
    struct material material = material_of(SHADING_PHONG);
    material.two_sided = true;
    material.alpha_cutoff = 0.5F;
    material.maps[MAP_COLOR] = *pane_map(&scene->maps, MAP_COLOR, 2, 2,
                                         (const uint32_t[]){0xff204080, 0x20102010, 0x40400000, 0xe0e0c0a0});
    for (material.alpha = ALPHA_MASK; material.alpha <= ALPHA_BLEND; material.alpha++) {
        /* Filtered alpha comes within rounding of the cutoff, and one such pixel is too many here. */
        material.maps[MAP_COLOR].nearest = material.alpha == ALPHA_MASK;
        for (scene->stage.view.samples = 1; scene->stage.view.samples <= 4; scene->stage.view.samples += 3)
            assert_sets_agree(scene, material);
    }
}

static void shadows(void **state)
{
    struct scene *scene = *state;
    struct view *view = &scene->stage.view;
    view->shadows = SHADOWS_MAP;
    scene->lights[0].casts_shadows = true;
    view->shadow_size = 256;
    view->shadow_softness = 1;
    view->light_count = view->shadow_cascades = 1;
    assert_shadings_agree(scene, material_of(SHADING_UNLIT));
    view->light_count = 3;
    view->shadow_softness = view->shadow_cascades = 2;
    assert_sets_agree(scene, material_of(SHADING_PHONG));
}

static void shadow_volumes(void **state)
{
    struct scene *scene = *state;
    struct view *view = &scene->stage.view;
    view->shadows = SHADOWS_VOLUME;
    scene->lights[0].casts_shadows = scene->lights[1].casts_shadows = true;
    struct material material = material_of(SHADING_PHONG);
    assert_sets_agree(scene, material);
    view->samples = 4;
    assert_sets_agree(scene, material);
    /* Without its vertex colours, the cube casts a volume when it is blended too. */
    scene->props[CUBE].shape = &scene->shapes[KNOT];
    material.alpha = ALPHA_BLEND;
    material.color[3] = 0.6F;
    view->light_count = 1;
    assert_sets_agree(scene, material);
}

static void wireframes(void **state)
{
    struct material material = material_of(SHADING_FLAT);
    material.line_width = material.edge_color[1] = material.edge_color[3] = 1;
    material.edge_angle = 30;
    for (material.wireframe = WIREFRAME_ALL; material.wireframe <= WIREFRAME_DASHED; material.wireframe++)
        assert_sets_agree(*state, material);
}

/* Particles around the cube, which is blended. */
struct shower {
    struct scene *scene;
    struct emitter emitter;
    struct map map;
    enum isa isa;
    uint32_t pixels[AREA];
};

static int draw_shower(void *data, struct work *work)
{
    struct shower *shower = data;
    struct budget budget;
    budget_init(&budget, NULL, SIZE_MAX);
    struct mesh *meshes[2];
    struct emission *emission;
    const struct mesh_arrays cube = shape_arrays(&shower->scene->shapes[CUBE]);
    if (emission_create(&budget, work, &meshes[0], &emission) ||
        mesh_create(&cube, &budget, work, &meshes[1]))
        return -1;
    emission->emitter = shower->emitter;
    emission->material = (struct material){SHADING_PHONG, {1, 1, 1, 1}, .maps = {shower->map}};
    emission->far = emission->reach = INFINITY;
    emission->broods[emission->brood_count++] = (struct brood){7, 301, 0, 0.006};
    emission->trail = budget_zalloc(&budget, 1, sizeof *emission->trail);
    emission->trail->step = shower->emitter.life / (TRAIL_KNOTS - 2);
    for (int i = 0; i < TRAIL_KNOTS; i++)
        memcpy(emission->trail->knots[i], (double[3][4]){{1, 0, 0, sin(i * 0.1)}, {0, 1, 0, 0}, {0, 0, 1, 0}},
               sizeof emission->trail->knots[i]);
    const struct material glass = {SHADING_UNLIT, {0.2F, 0.4F, 1, 0.5F}, .alpha = ALPHA_BLEND};
    const struct instance instances[] = {{meshes[0], &emission->material},
                                         {meshes[1], &glass, {{2, 0, 1, 0}, {0, 2, 0, 0}, {-1, 0, 2, 0}}}};
    struct view view = shower->scene->stage.view;
    view.instances = instances;
    view.instance_count = ARRAY_LENGTH(instances);
    struct sheet *sheet = NULL;
    int error = view_render(&view, shower->isa, &budget, work, &sheet);
    for (int i = 0; i < (int)AREA && !error; i++)
        shower->pixels[i] = sheet_pixel(sheet, i % COLUMNS, i / COLUMNS);
    sheet_unref(sheet);
    mesh_unref(meshes[0]);
    mesh_unref(meshes[1]);
    return error;
}

static void particles(void **state)
{
    struct scene *scene = *state;
    struct pool *pool = pool_create(NULL, 1);
    struct shower plain = {scene,
                           {.life = 2,
                            .vary = 0.3F,
                            .extent = {3, 1, 3},
                            .velocity = {0, 3, 0},
                            .spread = {5, 3, 3},
                            .gravity = {0, -4, 0},
                            .drag = 0.8F,
                            .sway = 0.3F,
                            .gust = 0.5F,
                            .frequency = 1,
                            .tumble = 200,
                            .size_count = 2,
                            .sizes = {0.1F, 1.5F},
                            .lit = true,
                            .color = {2, {0, 1}, {{1, 1, 1, 0.9F}, {1, 0.2F, 0, 0.3F}}},
                            .palette = {2, {0, 1}, {{1, 1, 0.5F, 1}, {0.3F, 1, 1, 1}}}}};
    for (int kind = 0; kind <= SPRITE_POINT + 1; kind++) {
        plain.emitter.shape = kind % (SPRITE_POINT + 1);
        plain.emitter.blend = kind % (SPRITE_GLOW + 1);
        plain.emitter.round = kind % 2;
        plain.emitter.sizes[1] = kind == SPRITE_POINT ? 8 : 1.5F;
        plain.emitter.streak = kind == SPRITE_PUFF ? 0.2F : 0;
        scene->stage.view.samples = kind % 2 ? 4 : 1;
        if (kind > SPRITE_POINT)
            plain.map = *pane_map(&scene->maps, MAP_COLOR, 2, 2,
                                  (const uint32_t[]){0xff204080, 0x20102010, 0x40400000, 0xe0e0c0a0});
        assert_int_equal(pool_run(pool, draw_shower, &plain), 0);
        size_t warm = 0;
        for (size_t i = 0; i < AREA; i++)
            warm += (plain.pixels[i] >> 16 & 255) > (plain.pixels[i] & 255);
        assert_true(warm > AREA / 50);
        for (struct shower other = plain; ++other.isa < ISA_COUNT;) {
            if (!isa_supported(other.isa))
                continue;
            assert_int_equal(pool_run(pool, draw_shower, &other), 0);
            double psnr = pictures_psnr(plain.pixels, other.pixels, AREA);
            if (psnr < LEAST_PSNR)
                fail_msg("%s agrees to %.1f dB on kind %d", isa_name(other.isa), psnr, kind);
        }
    }
    pool_destroy(pool);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(shadings),
        TEST(four_samples_and_a_parallel_view),
        TEST(triangles_smaller_than_a_pixel),
        TEST(textures),
        TEST(pbr_maps),
        TEST(transparency),
        TEST(shadows),
        TEST(shadow_volumes),
        TEST(wireframes),
        TEST(particles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
