/*
 * Every instruction set renders each 3D feature within 50 dB of the plain path. The pictures are small enough
 * to draw under emulation, and each shows one feature, so that a fault isn't diluted by the rest.
 */
#include <stdlib.h>
#include <string.h>

#include "../mesh/panes.h"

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
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
