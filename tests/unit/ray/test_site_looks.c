/* Holds what sites show to the rasterizer's pixels. */
#include <stdlib.h>

#include "site_rig.h"

static const struct light lights[] = {
    {LIGHT_DIRECTIONAL, {0.4, 0.8, 0.6}, {0.5F, 0.5F, 0.4F}},
    {LIGHT_POINT, {-3, 1, 6}, {0.1F, 0.3F, 0.5F}},
    {LIGHT_SPOT, {4, 5, 6}, {0.6F, 0.2F, 0.2F}, {-4, -6, -6}, 5, 30},
};

static struct vector shown_by(struct rig *rig, const struct site *site)
{
    const struct vector light = site_shade(rig->world, site, NULL, (struct vector){0});
    const struct vector color = site->linear ? tone_to_picture(&rig->view, light) : light;
    return vector_scale((struct vector){fmin(color.x, 1), fmin(color.y, 1), fmin(color.z, 1)}, site->alpha);
}

/* A few pixels lie on edges, where the two may choose different triangles. */
static void assert_rasterized(const struct stage *stage, const char *what)
{
    uint32_t *pixels = picture_of(stage);
    struct rig rig;
    rig_init(&rig, stage);
    int count = 0, wrong = 0;
    for (int i = 0; i < WIDTH * HEIGHT; i += 17) {
        struct site site;
        if (!rig_look(&rig, i % WIDTH, i / WIDTH, &site))
            continue;
        const struct vector error = vector_sub(shown_by(&rig, &site), color_of(pixels[i]));
        count++;
        wrong += !(255 * fmax(fmax(fabs(error.x), fabs(error.y)), fabs(error.z)) < 2.5) ||
                 fabs(255 * site.alpha - (pixels[i] >> 24)) > 2.5;
    }
    rig_finish(&rig);
    free(pixels);
    assert_true(count > 300);
    if (wrong > count / 200)
        fail_msg("%s, shading %d: %d of %d pixels differ", what, stage->props->material.shading, wrong,
                 count);
}

static struct stage lit_stage(const struct prop *prop, bool ortho)
{
    struct stage stage = stage_of(prop, 1, 1);
    stage.view.lights = lights;
    stage.view.light_count = ARRAY_LENGTH(lights);
    stage.view.environment = 0.6F;
    stage.view.exposure = 1.2F;
    stage.view.camera.ortho = ortho ? 9 : 0;
    return stage;
}

static void every_shading(void **state)
{
    struct shape balls[2] = {shape_ball(12), shape_ball(12)};
    shape_paint(&balls[1], 5);
    for (int variant = 0; variant < 20; variant++) {
        const bool painted = variant & 1, ortho = variant & 2;
        struct prop prop = prop_of(&balls[painted], (enum shading)(variant / 4));
        prop.material.metallic = (float)(variant % 4) / 3;
        prop.material.roughness = 0.9F - 0.28F * (float)(variant % 4);
        prop_place(&prop, (const double[]){painted ? -4 : 4, 3, 2}, 0.5, (const double[]){0.5, 0, 0});
        const struct stage stage = lit_stage(&prop, ortho);
        assert_rasterized(&stage, "a ball");
    }
    shape_finish(&balls[0]);
    shape_finish(&balls[1]);
}

/* It reaches from enlarged texels to the smallest levels. */
static void lay_floor(struct pane *pane, enum shading shading, bool from_behind)
{
    pane_init(pane, shading, 12);
    const double side = from_behind ? -1 : 1;
    const double lying[3][4] = {{0.16, 0.06, 0, 0}, {0, 0, side, -1}, {0.06 * side, -0.16 * side, 0, -8}};
    for (int i = 0; i < 12; i++)
        pane->prop.transform[i / 4][i % 4] = lying[i / 4][i % 4];
    pane->prop.material.two_sided = true;
    pane->prop.material.specular = 0.4F;
    pane->prop.material.shininess = 20;
}

static void textures_at_every_level(void **state)
{
    for (int variant = 0; variant < 6; variant++) {
        struct pane pane;
        lay_floor(&pane, (enum shading)(variant % 5), variant & 1);
        struct map *map = pane_map(&pane, MAP_COLOR, 64, 24, NULL);
        map->wrap[variant & 1] = variant % 3 ? WRAP_MIRROR : WRAP_REPEAT;
        struct stage stage = lit_stage(&pane.prop, variant == 5);
        stage.view.camera.eye[1] = 4;
        assert_rasterized(&stage, "a texture");
        pane_finish(&pane);
    }
}

static void every_map(void **state)
{
    for (int variant = 0; variant < 2 * MAP_COUNT; variant++) {
        struct pane pane;
        lay_floor(&pane, SHADING_PBR, variant & 1);
        struct material *material = &pane.prop.material;
        material->metallic = material->occlusion_strength = material->roughness = 0.8F;
        material->normal_scale = 0.7F;
        material->emissive[0] = variant / 2 == MAP_EMISSIVE ? 0.7F : 0.1F;
        uint32_t texels[16 * 16], seed = 7;
        for (size_t i = 0; i < ARRAY_LENGTH(texels); i++)
            texels[i] = 0xff4040c0 + ((uint32_t)(random_unit(&seed) * (1 << 24)) & 0x7f7f3f);
        pane_map(&pane, (enum map_kind)(variant / 2), 16, 16, texels);
        const struct stage stage = lit_stage(&pane.prop, false);
        assert_rasterized(&stage, "a map");
        pane_finish(&pane);
    }
}

static void alpha_in_every_mode(void **state)
{
    static const uint32_t texels[] = {0xffff8000, 0x80004080, 0x20101010, 0xc0c0c0c0};
    for (enum alpha_mode mode = ALPHA_OPAQUE; mode <= ALPHA_BLEND; mode++) {
        struct pane pane;
        lay_floor(&pane, SHADING_PHONG, false);
        pane_map(&pane, MAP_COLOR, 2, 2, texels);
        pane.prop.material.alpha = mode;
        pane.prop.material.color[3] = 0.9F;
        pane.prop.material.alpha_cutoff = 0.4F;
        const struct stage stage = lit_stage(&pane.prop, false);
        assert_rasterized(&stage, "alpha");
        pane_finish(&pane);
    }
}

static void the_tone_curve_is_undone(void **state)
{
    const struct view view = {.exposure = 1.5F};
    uint32_t seed = 3;
    for (int i = 0; i < 2000; i++) {
        const double top = i < 256 ? i / 255.0 : 0.88;
        struct vector color = {top, top, top};
        if (i >= 256)
            color = vector_times(color,
                                 (struct vector){random_unit(&seed), random_unit(&seed), random_unit(&seed)});
        const struct vector back = tone_to_picture(&view, tone_from_picture(&view, color));
        assert_true(vector_span(vector_sub(back, color)) < 4.5 / 255);
    }
    const struct vector red = tone_to_picture(&view, tone_from_picture(&view, (struct vector){1, 0, 0}));
    assert_true(red.x > 0.9 && red.y < 0.06);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_shading),
        cmocka_unit_test(textures_at_every_level),
        cmocka_unit_test(every_map),
        cmocka_unit_test(alpha_in_every_mode),
        cmocka_unit_test(the_tone_curve_is_undone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
