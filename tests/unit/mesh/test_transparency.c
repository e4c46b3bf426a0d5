/* Masks and blending, held to formulas and to llvmpipe. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "staging.h"

#define GROUND 0xff204060

static const float red[] = {1, 0, 0, 0.5F}, green[] = {0, 1, 0, 0.25F}, blue[] = {0, 0, 1, 1};

/* A unit is a pixel, and the origin is at the centre. */
static struct stage flat_stage(const struct prop *props, size_t count, int samples, uint32_t background)
{
    struct stage stage = stage_of(props, count, samples);
    stage.view.camera =
        (struct camera){.eye = {0, 0, 500}, .up = {0, 1, 0}, .ortho = HEIGHT, .near = 1, .far = 1000};
    stage.view.background = background;
    return stage;
}

static struct prop pane(const struct shape *shape, enum alpha_mode alpha, const float color[4], double z)
{
    struct prop prop = prop_of(shape, SHADING_UNLIT);
    prop.material.alpha = alpha;
    memcpy(prop.material.color, color, sizeof prop.material.color);
    prop.transform[2][3] = z;
    return prop;
}

/* The colours are listed from the nearest. */
static uint32_t composite(const float *const *colors, int count, uint32_t background)
{
    uint32_t result = 0;
    for (int k = 0; k < 4; k++) {
        double value = background >> 8 * k & 255;
        for (int i = count; i-- > 0;)
            value += (255.0 * (k == 3 ? 1 : colors[i][2 - k]) - value) * colors[i][3];
        result |= (uint32_t)lround(value) << 8 * k;
    }
    return result;
}

static void assert_columns(const uint32_t *pixels, int from, int to, uint32_t expected, int tolerance)
{
    for (int y = 0; y < HEIGHT; y++)
        for (int x = from; x < to; x++)
            for (int shift = 0; shift < 32; shift += 8)
                if (abs((int)(pixels[y * WIDTH + x] >> shift & 255) - (int)(expected >> shift & 255)) >
                    tolerance)
                    fail_msg("%08x at %d, %d, not %08x", pixels[y * WIDTH + x], x, y, expected);
}

static void assert_plain(const struct stage *stage, uint32_t expected, int tolerance)
{
    uint32_t *pixels = picture_of(stage);
    assert_columns(pixels, 0, WIDTH, expected, tolerance);
    free(pixels);
}

/* Small, large and clipped triangles. */
static void shared_edges_are_blended_once(void **state)
{
    static const int cells[] = {1, 9, 150};
    for (int i = 0; i < 12; i++) {
        struct shape grid = shape_grid(cells[i % 3], 60);
        struct prop prop = pane(&grid, ALPHA_BLEND, red, 0);
        prop_place(&prop, (const double[]){1, 1, 1}, 0.6, (const double[]){0, 0, 0});
        struct stage stage = stage_of(&prop, 1, i & 1 ? 4 : 1);
        stage.view.background = i < 6 ? 0 : GROUND;
        assert_plain(&stage, composite((const float *[]){red}, 1, stage.view.background), 1);
        shape_finish(&grid);
    }
}

static void panes_that_cross_within_one_mesh(void **state)
{
    struct shape square = shape_grid(1, 200), cross = shape_blank(8, 4);
    cross.colors = allocate(32, sizeof(float));
    for (size_t i = 0; i < 8; i++) {
        memcpy(&cross.positions[3 * i], &square.positions[3 * (i % 4)], 2 * sizeof(float));
        cross.positions[3 * i + 2] = cross.positions[3 * i] * (i < 4 ? 1.0F : -1.0F);
        cross.normals[3 * i + 2] = 1;
        memcpy(&cross.colors[4 * i], i < 4 ? red : green, sizeof red);
    }
    for (uint32_t i = 0; i < 12; i++)
        cross.indices[i] = square.indices[i % 6] + i / 6 * 4;
    const struct prop props[] = {pane(&cross, ALPHA_BLEND, (const float[]){1, 1, 1, 1}, 0),
                                 pane(&square, ALPHA_OPAQUE, blue, -100)};
    for (int samples = 1; samples <= 4; samples += 3) {
        struct stage stage = flat_stage(props, 2, samples, 0);
        uint32_t *pixels = picture_of(&stage);
        assert_columns(pixels, 0, 61, composite((const float *[]){green, blue}, 2, 0), 1);
        assert_columns(pixels, 61, 161, composite((const float *[]){green, red, blue}, 3, 0), 1);
        assert_columns(pixels, 161, 261, composite((const float *[]){red, green, blue}, 3, 0), 1);
        assert_columns(pixels, 261, WIDTH, composite((const float *[]){red, blue}, 2, 0), 1);
        free(pixels);
    }
    shape_finish(&square);
    shape_finish(&cross);
}

/* Nine panes are in exact order, and many more come close. */
static void shuffled_panes_are_sorted(void **state)
{
    struct shape square = shape_grid(2, 200);
    for (int count = 9; count <= 41; count += 32) {
        struct prop props[41];
        const float *colors[41];
        uint32_t seed = 99;
        for (int i = 0; i < count; i++) {
            int rank = (i * 7 + 3) % count;
            props[i] = pane(&square, ALPHA_BLEND, (const float[]){0, 0, 0, 0.4F}, -rank);
            for (int k = 0; k < 3; k++)
                props[i].material.color[k] = random_unit(&seed);
            colors[rank] = props[i].material.color;
        }
        struct stage stage = flat_stage(props, count, 1, 0x80102030);
        assert_plain(&stage, composite(colors, count, 0x80102030), count == 9 ? 2 : 6);
    }
    shape_finish(&square);
}

static void at_equal_depth_the_earlier_pane_is_in_front(void **state)
{
    struct shape square = shape_grid(1, 200);
    const struct prop props[] = {pane(&square, ALPHA_BLEND, red, 0), pane(&square, ALPHA_BLEND, green, 0),
                                 pane(&square, ALPHA_BLEND, red, 1)};
    struct stage stage = flat_stage(props, 3, 4, GROUND);
    assert_plain(&stage, composite((const float *[]){red, red, green}, 3, GROUND), 1);
    shape_finish(&square);
}

/* Its alpha rises from 0 at x = -200 to 1 at x = 200. */
static struct shape fading_grid(int cells)
{
    struct shape grid = shape_grid(cells, 200);
    grid.colors = allocate(4 * grid.vertex_count, sizeof(float));
    for (size_t i = 0; i < 4 * grid.vertex_count; i++)
        grid.colors[i] = i % 4 == 3 ? grid.positions[i / 4 * 3] / 400 + 0.5F : 1;
    return grid;
}

static void a_mask_hides_only_where_alpha_reaches_the_cutoff(void **state)
{
    for (int i = 0; i < 8; i++) {
        struct shape grid = fading_grid(i & 2 ? 50 : 1), square = shape_grid(1, 200);
        struct prop props[] = {pane(&grid, ALPHA_MASK, red, 0), pane(&square, ALPHA_OPAQUE, blue, -9),
                               pane(&square, ALPHA_BLEND, green, -5)};
        props[0].material.alpha_cutoff = i & 4 ? 0.125F : 0.375F;
        int edge = WIDTH / 2 + (i & 4 ? -100 : 100);
        struct stage stage = flat_stage(props, 3, i & 1 ? 4 : 1, 0);
        uint32_t *pixels = picture_of(&stage);
        assert_columns(pixels, 0, edge, composite((const float *[]){green, blue}, 2, 0), 1);
        assert_columns(pixels, edge, WIDTH, 0xffff0000, 0);
        free(pixels);
        shape_finish(&grid);
        shape_finish(&square);
    }
}

static void faces_that_show_nothing(void **state)
{
    for (int i = 0; i < 4; i++) {
        struct shape grid = shape_grid(i & 2 ? 20 : 1, 200);
        struct prop props[] = {pane(&grid, ALPHA_OPAQUE, blue, -9), pane(&grid, ALPHA_OPAQUE, red, 0)};
        struct stage stage = flat_stage(props, 2, i & 1 ? 4 : 1, GROUND);
        props[1].material.shadow_catcher = true;
        assert_plain(&stage, 0xff0000ff, 0);
        props[1].material.shadow_catcher = false;
        props[1].material.edge_angle = 90;
        props[1].material.wireframe = WIREFRAME_ALL;
        assert_plain(&stage, 0xff0000ff, 0);
        props[1].material.wireframe = WIREFRAME_HIDDEN;
        assert_plain(&stage, GROUND, 0);
        shape_finish(&grid);
    }
}

/* With an alpha of 1, sorting must find what a depth buffer finds. */
static void solid_glass_looks_like_llvmpipes_opaque_picture(void **state)
{
    struct crowd *crowd = crowd_create();
    for (int samples = 1; samples <= 4; samples += 3) {
        struct stage stage = stage_of(crowd->props, ARRAY_LENGTH(crowd->props), samples);
        for (size_t i = 0; i < stage.prop_count; i++)
            crowd->props[i].material.alpha = ALPHA_OPAQUE;
        uint32_t *expected = picture_by(llvmpipe_create(&stage, 1), &stage);
        for (size_t i = 0; i < stage.prop_count; i++) {
            crowd->props[i].material.alpha = i % 4 == 3 ? ALPHA_MASK : ALPHA_BLEND;
            crowd->props[i].material.alpha_cutoff = 1;
        }
        assert_alike(picture_of(&stage), expected, 40);
    }
    crowd_destroy(crowd);
}

static void threads_and_instruction_sets_agree(void **state)
{
    struct crowd *crowd = crowd_create();
    for (size_t i = 0; i < ARRAY_LENGTH(crowd->props); i++) {
        crowd->props[i].material.alpha = ALPHA_BLEND;
        crowd->props[i].material.color[3] = 0.3F;
        crowd->props[i].material.two_sided = true;
    }
    struct stage stage = stage_of(crowd->props, ARRAY_LENGTH(crowd->props), 4);
    assert_alike(picture_by(local_create(&stage, 1, isa_best()), &stage),
                 picture_by(local_create(&stage, 5, isa_best()), &stage), INFINITY);
    assert_alike(picture_by(local_create(&stage, 2, ISA_NONE), &stage), picture_of(&stage), 50);
    crowd_destroy(crowd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shared_edges_are_blended_once),
        cmocka_unit_test(panes_that_cross_within_one_mesh),
        cmocka_unit_test(shuffled_panes_are_sorted),
        cmocka_unit_test(at_equal_depth_the_earlier_pane_is_in_front),
        cmocka_unit_test(a_mask_hides_only_where_alpha_reaches_the_cutoff),
        cmocka_unit_test(faces_that_show_nothing),
        cmocka_unit_test(solid_glass_looks_like_llvmpipes_opaque_picture),
        cmocka_unit_test(threads_and_instruction_sets_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
