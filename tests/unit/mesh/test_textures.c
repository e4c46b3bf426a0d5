/* Holds textures to llvmpipe and to the formulas, and spot lights and shaded shadows to theirs. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "panes.h"
#include "pixel/mips.h"

static void a_floor_and_a_cube_match_llvmpipe(void **state)
{
    struct pane pane;
    pane_init(&pane, SHADING_UNLIT, 25);
    uint32_t checks[64 * 32];
    for (uint32_t i = 0; i < ARRAY_LENGTH(checks); i++)
        checks[i] = ((i ^ i >> 6) & 16 ? 0xffd0c090 : 0xff506890) + 0x010101 * (i * 37 % 23);
    pane_map(&pane, MAP_COLOR, 64, 32, checks);
    struct shape cube = shape_cube(), knot = shape_knot(60, 8);
    shape_map_cube(&cube);
    shape_paint(&cube, 3);
    for (enum shading shading = SHADING_UNLIT; shading <= SHADING_PHONG; shading++) {
        struct prop props[] = {prop_of(&pane.shape, shading), prop_of(&cube, shading),
                               prop_of(&knot, shading)};
        const double lying[3][4] = {{0.3, 0, 0, 0}, {0, 0, 1, -3}, {0, -0.3, 0, 0}};
        memcpy(props[0].transform, lying, sizeof lying);
        prop_place(&props[1], (const double[]){-1.5, 1, 1}, 0.6, (const double[]){1, 0, 3});
        for (int i = 0; i < 2; i++) {
            props[i].material.maps[MAP_COLOR] = pane.prop.material.maps[MAP_COLOR];
            /* The peer's texture would tint a highlight that was worked out for vertices. */
            props[i].material.specular = shading == SHADING_PHONG ? 0.5F : 0;
        }
        struct stage stage = stage_of(props, ARRAY_LENGTH(props), shading % 2 ? 4 : 1);
        assert_alike(picture_of(&stage), picture_by(llvmpipe_create(&stage, 1), &stage), 40);
    }
    shape_finish(&cube);
    shape_finish(&knot);
    pane_finish(&pane);
}

static int wrap_index(int index, int size, enum wrap wrap)
{
    if (wrap == WRAP_CLAMP)
        return max_int(0, min_int(index, size - 1));
    int period = wrap == WRAP_REPEAT ? size : 2 * size, rest = (index % period + period) % period;
    return rest < size ? rest : period - 1 - rest;
}

static struct vector texel_at(const struct map *map, double x, double y)
{
    const struct image *image = map->image;
    return color_of(image->pixels[wrap_index((int)floor(y), image->height, map->wrap[1]) * image->width +
                                  wrap_index((int)floor(x), image->width, map->wrap[0])]);
}

static struct vector enlarged(const struct map *map, double u, double v)
{
    double x = u * map->image->width, y = v * map->image->height;
    if (map->nearest)
        return texel_at(map, x, y);
    double right = x - 0.5 - floor(x - 0.5), below = y - 0.5 - floor(y - 0.5);
    struct vector sum = {0};
    for (int k = 0; k < 4; k++)
        sum = vector_add(sum, vector_scale(texel_at(map, x + (k & 1) - 0.5, y + (k >> 1) - 0.5),
                                           (k & 1 ? right : 1 - right) * (k >> 1 ? below : 1 - below)));
    return sum;
}

static void every_wrap_mode_at_any_size(void **state)
{
    static const int sizes[][2] = {{5, 3}, {1, 7}, {4, 1}, {1, 1}, {2, 2}};
    for (int variant = 0; variant < 18; variant++) {
        struct pane pane;
        pane_init(&pane, SHADING_UNLIT, 8);
        /* No pixel's centre falls on a texel's edge. */
        for (int i = 0; i < 8; i++)
            pane.shape.uvs[i] -= 4.003F;
        struct map *map = pane_map(&pane, MAP_COLOR, sizes[variant % 5][0], sizes[variant % 5][1], NULL);
        *map = (struct map){map->image, {variant % 3, variant / 3 % 3}, variant >= 9};
        uint32_t *pixels = picture_of(&pane.stage);
        for (int i = 0; i < WIDTH * HEIGHT; i += 7) {
            struct vector at = vector_scale(pane_point(i % WIDTH, i / WIDTH), 4.0 / PANE_HALF);
            assert_color(pixels[i], enlarged(map, at.x - 0.003, -at.y - 0.003), 2);
        }
        free(pixels);
        pane_finish(&pane);
    }
}

/* The mean of the image's texels under one of a smaller level. */
static struct vector reduced_texel(const struct map *map, int level, int x, int y)
{
    const int side = 1 << level, rows = min_int(side, map->image->height);
    const int left = side * wrap_index(x, map->image->width / side, map->wrap[0]);
    const int top = rows * wrap_index(y, map->image->height / rows, map->wrap[1]);
    struct vector sum = {0};
    for (int i = 0; i < side * rows; i++)
        sum = vector_add(sum, texel_at(map, left + i % side, top + (i >> level)));
    return vector_scale(sum, 1.0 / (side * rows));
}

static struct vector reduced(const struct map *map, int level, double u, double v)
{
    double x = u * (map->image->width >> level) - 0.5, y = v * max_int(map->image->height >> level, 1) - 0.5;
    double right = x - floor(x), below = y - floor(y);
    struct vector sum = {0};
    for (int k = 0; k < 4; k++)
        sum = vector_add(
            sum, vector_scale(reduced_texel(map, level, (int)floor(x) + (k & 1), (int)floor(y) + (k >> 1)),
                              (k & 1 ? right : 1 - right) * (k >> 1 ? below : 1 - below)));
    return sum;
}

static void assert_halfway_between_levels(struct pane *pane, const struct map *map, int level,
                                          double per_pixel, int step)
{
    uint32_t *pixels = picture_of(&pane->stage);
    for (int i = 0; i < WIDTH * HEIGHT; i += step) {
        struct vector at = vector_scale(pane_point(i % WIDTH, i / WIDTH), per_pixel);
        struct vector sum =
            vector_add(reduced(map, level, at.x, -at.y), reduced(map, level + 1, at.x, -at.y));
        assert_color(pixels[i], vector_scale(sum, 0.5), 2);
    }
    free(pixels);
}

/* A pixel is the root of 2 or of 8 texels wide, which is halfway between two levels. */
static void every_wrap_mode_between_levels(void **state)
{
    for (int variant = 0; variant < 18; variant++) {
        const int level = variant / 9, side = 16;
        const double per_pixel = M_SQRT2 * (1 << level) / side;
        struct pane pane;
        pane_init(&pane, SHADING_UNLIT, (float)(2 * PANE_HALF * per_pixel));
        for (int i = 0; i < 8; i++)
            pane.shape.uvs[i] -= (float)(PANE_HALF * per_pixel);
        struct map *map = pane_map(&pane, MAP_COLOR, side, side, NULL);
        *map = (struct map){map->image, {variant % 3, variant / 3 % 3}};
        assert_halfway_between_levels(&pane, map, level, per_pixel, 23);
        pane_finish(&pane);
    }
}

/* A strip of 16 colours, whose height is 1 long before its width. */
static void a_long_strip_between_its_last_levels(void **state)
{
    uint32_t strip[2][2048];
    for (int x = 0; x < 2048; x++)
        strip[0][x] = strip[1][x] = 0xff000000 | (uint32_t)(x / 128 + 1) * 0x9e3779b1;
    for (int level = 7; level <= 10; level++) {
        const double per_pixel = M_SQRT2 * (1 << level) / 2048;
        struct pane pane;
        pane_init(&pane, SHADING_UNLIT, (float)(2 * PANE_HALF * per_pixel));
        for (int i = 0; i < 8; i++)
            pane.shape.uvs[i] -= (float)(PANE_HALF * per_pixel);
        struct map *map = pane_map(&pane, MAP_COLOR, 2048, 2, (const uint32_t *)strip);
        *map = (struct map){map->image, {WRAP_REPEAT, WRAP_REPEAT}};
        assert_halfway_between_levels(&pane, map, level, per_pixel, 997);
        pane_finish(&pane);
    }
}

/* More materials than queues, in stripes, where some differ only in their map or colour. */
static void many_materials_in_a_bin_keep_their_own_looks(void **state)
{
    enum { STRIPES = 40, PITCH = 3 };
    static const uint32_t texels[] = {0xffff8040, 0xff4080ff};
    struct pane panes[2];
    for (int k = 0; k < 2; k++) {
        pane_init(&panes[k], SHADING_UNLIT, 1);
        pane_map(&panes[k], MAP_COLOR, 1, 1, &texels[k]);
    }
    struct prop props[STRIPES];
    for (int i = 0; i < STRIPES; i++) {
        props[i] = panes[i / 2 % 2].prop;
        props[i].material.color[1] = (float)(i - i % 4) / STRIPES;
        if (i % 5 == 0)
            props[i].material.maps[MAP_COLOR].image = NULL;
        prop_place(&props[i], (const double[]){0.5 * PITCH / PANE_HALF, 1, 1}, 0,
                   (const double[]){pane_point(i * PITCH + 1, 0).x, 0, 0});
    }
    struct stage stage = {panes[0].stage.view, props, STRIPES};
    for (stage.view.samples = 1; stage.view.samples <= 4; stage.view.samples += 3) {
        uint32_t *pixels = picture_of(&stage);
        for (int i = 0; i < STRIPES * PITCH * HEIGHT; i++) {
            const int x = i / HEIGHT, stripe = x / PITCH;
            struct vector expected = color_of(stripe % 5 ? texels[stripe / 2 % 2] : 0xffffffff);
            expected.y *= props[stripe].material.color[1];
            assert_color(pixels[i % HEIGHT * WIDTH + x], expected, 1);
        }
        free(pixels);
    }
    for (int k = 0; k < 2; k++)
        pane_finish(&panes[k]);
}

static uint32_t *picture_of_glow(int color_height, enum wrap wrap, bool nearest)
{
    struct pane pane;
    uint32_t white[16];
    memset(white, 255, sizeof white);
    pane_init(&pane, SHADING_PBR, 9);
    pane_map(&pane, MAP_COLOR, 4, color_height, white);
    struct map *map = pane_map(&pane, MAP_EMISSIVE, 4, 4, NULL);
    *map = (struct map){map->image, {WRAP_REPEAT, wrap}, nearest};
    pane.prop.material.emissive[1] = pane.stage.view.exposure = 1;
    pane.stage.view.light_count = 0;
    uint32_t *pixels = picture_of(&pane.stage);
    pane_finish(&pane);
    return pixels;
}

static void a_map_looks_the_same_beside_another_of_its_size(void **state)
{
    for (int variant = 0; variant < 3; variant++) {
        const enum wrap wrap = variant == 1 ? WRAP_MIRROR : WRAP_REPEAT;
        uint32_t *shared = picture_of_glow(4, wrap, variant == 2),
                 *apart = picture_of_glow(3, wrap, variant == 2);
        assert_int_not_equal(apart[0], apart[15]);
        assert_memory_equal(shared, apart, PIXELS * sizeof *apart);
        free(shared);
        free(apart);
    }
}

static void from_afar_a_texture_of_any_size_is_its_mean(void **state)
{
    static const int sizes[][2] = {{3, 3}, {7, 5}, {1, 11}, {100, 2}, {127, 255}, {256, 256}};
    for (size_t i = 0; i < ARRAY_LENGTH(sizes); i++) {
        struct pane pane;
        pane_init(&pane, SHADING_UNLIT, 1e5F);
        const int count = sizes[i][0] * sizes[i][1];
        const struct image *image = pane_map(&pane, MAP_COLOR, sizes[i][0], sizes[i][1], NULL)->image;
        struct vector mean = {0};
        for (int k = 0; k < count; k++)
            mean = vector_add(mean, vector_scale(color_of(image->pixels[k]), 1.0 / count));
        assert_color(pane_middle(&pane), mean, 1.5);
        const struct mips *kept = image->mips;
        assert_color(pane_middle(&pane), mean, 1.5);
        assert_ptr_equal(image->mips, kept);
        pane_finish(&pane);
    }
}

static int make_mips(void *image, struct work *work)
{
    return mips_make(image, work);
}

static void mips_that_are_refused_can_be_made_later(void **state)
{
    struct pane pane;
    pane_init(&pane, SHADING_UNLIT, 1);
    struct image *image = pane_map(&pane, MAP_COLOR, 64, 20, NULL)->image;
    struct pool *pool = pool_create(NULL, 2);
    assert_non_null(pool);
    pane.budget.limit = pane.budget.used;
    assert_int_equal(pool_run(pool, make_mips, image), -ENOMEM);
    pane.budget.limit = SIZE_MAX;
    assert_int_equal(pool_run(pool, make_mips, image), 0);
    assert_int_equal(atomic_load(&image->mips)->count, 7);
    pool_destroy(pool);
    pane_finish(&pane);
}

static void wild_coordinates_stay_within_the_texture(void **state)
{
    static const float scales[] = {0, 1e-30F, -1e9F, 3e38F};
    for (int variant = 0; variant < 12; variant++) {
        struct pane pane;
        pane_init(&pane, SHADING_UNLIT, scales[variant / 3]);
        const uint32_t green[] = {0xff00ff00, 0xff00ff00, 0xff00ff00, 0xff00ff00, 0xff00ff00, 0xff00ff00};
        struct map *map = pane_map(&pane, MAP_COLOR, 3, 2, green);
        *map = (struct map){map->image, {variant % 3, variant % 3}, variant % 2};
        assert_int_equal(pane_middle(&pane), 0xff00ff00);
        pane_finish(&pane);
    }
}

/* The texel is half transparent, which an opaque material ignores. */
static void a_texture_tints_the_colour_but_not_the_highlight(void **state)
{
    for (enum shading shading = SHADING_FLAT; shading <= SHADING_PHONG; shading++) {
        struct pane pane;
        pane_init(&pane, shading, 1);
        pane_map(&pane, MAP_COLOR, 1, 1, (const uint32_t[]){0x80804000});
        pane.prop.material.color[0] = 0.6F;
        pane.prop.material.specular = 0.25F;
        assert_color(pane_middle(&pane), (struct vector){0.6 + 0.25, 0.5 + 0.25, 0.25}, 1);
        pane_finish(&pane);
    }
}

static void opaque_texels_reach_a_cutoff_of_1_between_levels(void **state)
{
    for (int repeats = 200; repeats < 400; repeats += 17) {
        struct pane pane;
        pane_init(&pane, SHADING_UNLIT, (float)repeats);
        uint32_t white[16];
        memset(white, 255, sizeof white);
        pane_map(&pane, MAP_COLOR, 4, 4, white)->image->opaque = false;
        pane.prop.material.alpha = ALPHA_MASK;
        pane.prop.material.alpha_cutoff = 1;
        assert_int_equal(pane_middle(&pane), 0xffffffff);
        pane_finish(&pane);
    }
}

static void a_spot_fades_between_its_angles(void **state)
{
    struct pane pane;
    pane_init(&pane, SHADING_PHONG, 1);
    pane.light = (struct light){LIGHT_SPOT, {20, -10, 150}, {1, 0.5F, 0}, {-0.6, 0.4, -3}, 15, 35};
    pane.stage.view.ambient[2] = 0.2F;
    uint32_t *pixels = picture_of(&pane.stage);
    const double inner = cos(15 * M_PI / 180), outer = cos(35 * M_PI / 180);
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        struct vector ray =
            vector_unit(vector_sub(pane_point(i % WIDTH, i / WIDTH), vector_of_doubles(pane.light.from)));
        double cosine = vector_dot(ray, vector_unit(vector_of_doubles(pane.light.direction)));
        double light = -ray.z * pow(fmin(fmax((cosine - outer) / (inner - outer), 0), 1), 2);
        assert_color(pixels[i], (struct vector){light, light / 2, 0.2}, 1);
    }
    free(pixels);
    pane_finish(&pane);
}

static uint32_t *picture_of_shadow(enum shading shading, size_t light_count, bool shadows)
{
    const struct light lights[] = {
        {LIGHT_DIRECTIONAL, {1, 0.5, 2}, {0.6F, 0.5F, 0.3F}, .casts_shadows = true},
        {LIGHT_DIRECTIONAL, {-1, 0, 1}, {0.1F, 0.2F, 0.4F}}};
    struct pane pane;
    pane_init(&pane, shading, 3);
    pane_map(&pane, MAP_COLOR, 4, 4, NULL);
    shape_paint(&pane.shape, 5);
    pane.prop.material.specular = light_count == 1 ? 0.5F : 0;
    struct prop props[] = {pane.prop, pane.prop};
    prop_place(&props[1], (const double[]){0.2, 0.2, 1}, 0, (const double[]){30, 0, 150});
    struct stage stage = {pane.stage.view, props, ARRAY_LENGTH(props)};
    stage.view.ambient[1] = 0.2F;
    stage.view.lights = lights;
    stage.view.light_count = light_count;
    stage.view.shadows = shadows ? SHADOWS_MAP : SHADOWS_OFF;
    stage.view.shadow_size = 256;
    stage.view.shadow_softness = 1;
    uint32_t *pixels = picture_of(&stage);
    pane_finish(&pane);
    return pixels;
}

/* On planes under parallel light the three shadings are the same. */
static void flat_and_gouraud_receive_shadows_like_phong(void **state)
{
    for (size_t light_count = 1; light_count <= 2; light_count++)
        for (enum shading shading = SHADING_FLAT; shading <= SHADING_GOURAUD; shading++)
            assert_alike(picture_of_shadow(shading, light_count, true),
                         picture_of_shadow(SHADING_PHONG, light_count, true), 55);
    uint32_t *with = picture_of_shadow(SHADING_FLAT, 1, true),
             *without = picture_of_shadow(SHADING_FLAT, 1, false);
    assert_true(pictures_psnr(with, without, PIXELS) < 35);
    free(with);
    free(without);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_floor_and_a_cube_match_llvmpipe),
        cmocka_unit_test(every_wrap_mode_at_any_size),
        cmocka_unit_test(every_wrap_mode_between_levels),
        cmocka_unit_test(a_long_strip_between_its_last_levels),
        cmocka_unit_test(many_materials_in_a_bin_keep_their_own_looks),
        cmocka_unit_test(a_map_looks_the_same_beside_another_of_its_size),
        cmocka_unit_test(from_afar_a_texture_of_any_size_is_its_mean),
        cmocka_unit_test(mips_that_are_refused_can_be_made_later),
        cmocka_unit_test(wild_coordinates_stay_within_the_texture),
        cmocka_unit_test(a_texture_tints_the_colour_but_not_the_highlight),
        cmocka_unit_test(opaque_texels_reach_a_cutoff_of_1_between_levels),
        cmocka_unit_test(a_spot_fades_between_its_angles),
        cmocka_unit_test(flat_and_gouraud_receive_shadows_like_phong),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
