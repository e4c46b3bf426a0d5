/* The cells of the sheet, the largest sizes, and failures on the way. */
#include <errno.h>
#include <string.h>

#include "../core/wrapping.h"
#include "staging.h"

/* One mesh made and drawn. The linker sends the pipeline's calls through the wrappers below. */
struct trial {
    struct budget budget;
    struct mesh_arrays arrays;
    struct view view;
    struct instance instance;
    struct material material;
    struct sheet *sheet;
    int allocations_left, yields_left; /* before one fails; negative for never */
};

static _Thread_local struct trial *running;

WRAP(void *, malloc, (size_t size), (size), running && running->allocations_left-- == 0, NULL)
WRAP(int, work_yield, (struct work * work), (work), running && running->yields_left-- == 0, -ECANCELED)

static int attempt(void *data, struct work *work)
{
    struct trial *trial = running = data;
    struct mesh *mesh = NULL;
    int error = mesh_create(&trial->arrays, &trial->budget, work, &mesh);
    trial->instance.mesh = mesh;
    if (!error)
        error = view_render(&trial->view, isa_best(), &trial->budget, work, &trial->sheet);
    mesh_unref(mesh);
    running = NULL;
    return error;
}

static void trial_init(struct trial *trial, const struct shape *shape, int samples)
{
    struct prop prop = prop_of(shape, SHADING_PHONG);
    *trial = (struct trial){.arrays = shape_arrays(shape),
                            .view = stage_of(NULL, 0, samples).view,
                            .instance.material = &trial->material,
                            .material = prop.material,
                            .allocations_left = -1,
                            .yields_left = -1};
    budget_init(&trial->budget, NULL, SIZE_MAX);
    memcpy(trial->instance.transform, prop.transform, sizeof prop.transform);
    trial->view.instances = &trial->instance;
    trial->view.instance_count = 1;
}

static int trial_run(struct trial *trial)
{
    struct pool *pool = pool_create(NULL, 1);
    assert_non_null(pool);
    int error = pool_run(pool, attempt, trial);
    pool_destroy(pool);
    return error;
}

/* Fails each allocation or yield in turn, until there is none left to fail. Returns how many there were. */
static int fail_each(const struct shape *shape, enum alpha_mode alpha, enum shadows shadows, int expected)
{
    for (int count = 0;; count++) {
        struct trial trial;
        trial_init(&trial, shape, 4);
        trial.arrays.normals = NULL;
        trial.material.alpha = alpha;
        const struct light sun = {LIGHT_DIRECTIONAL, {1, 2, 3}, {1, 1, 1}, .casts_shadows = true};
        if (shadows) {
            trial.view.shadows = shadows;
            trial.view.shadow_size = 128;
            trial.view.shadow_cascades = 2;
            trial.view.lights = &sun;
            trial.view.light_count = 1;
        }
        if (shadows == SHADOWS_VOLUME)
            trial.view.width = trial.view.height = TILE_SIZE;
        int *left = expected == -ENOMEM ? &trial.allocations_left : &trial.yields_left;
        *left = count;
        int error = trial_run(&trial);
        assert_int_equal(error, *left < 0 ? expected : 0);
        assert_true(!error == !!trial.sheet);
        sheet_unref(trial.sheet);
        assert_int_equal(trial.budget.used, 0);
        if (!error)
            return count;
    }
}

static void each_refused_allocation_leaks_nothing(void **state)
{
    struct shape knot = shape_knot(80, 8);
    int opaque = fail_each(&knot, ALPHA_OPAQUE, SHADOWS_OFF, -ENOMEM);
    assert_true(opaque > 30);
    assert_int_equal(fail_each(&knot, ALPHA_BLEND, SHADOWS_OFF, -ENOMEM), opaque + 1);
    assert_true(fail_each(&knot, ALPHA_OPAQUE, SHADOWS_MAP, -ENOMEM) > opaque + 10);
    assert_true(fail_each(&knot, ALPHA_BLEND, SHADOWS_VOLUME, -ENOMEM) > 30);
    shape_finish(&knot);
}

static void each_cancellation_leaks_nothing(void **state)
{
    struct shape knot = shape_knot(210, 10);
    assert_true(fail_each(&knot, ALPHA_OPAQUE, SHADOWS_OFF, -ECANCELED) > 5);
    assert_true(fail_each(&knot, ALPHA_BLEND, SHADOWS_OFF, -ECANCELED) > 5);
    assert_true(fail_each(&knot, ALPHA_OPAQUE, SHADOWS_MAP, -ECANCELED) > 5);
    assert_true(fail_each(&knot, ALPHA_BLEND, SHADOWS_VOLUME, -ECANCELED) > 5);
    shape_finish(&knot);
}

static void a_crowded_tile_yields(void **state)
{
    struct shape knot = shape_knot(1000, 50);
    int yields[2];
    for (int drawn = 0; drawn < 2; drawn++) {
        struct trial trial;
        trial_init(&trial, &knot, 4);
        trial.view.width = trial.view.height = TILE_SIZE;
        trial.view.camera.far = drawn ? 200 : 1;
        assert_int_equal(trial_run(&trial), 0);
        yields[drawn] = -trial.yields_left;
        sheet_unref(trial.sheet);
    }
    assert_true(yields[1] > yields[0] + 5);
    shape_finish(&knot);
}

static void cells_say_what_they_hold(void **state)
{
    struct shape square = shape_grid(1, 1000);
    for (int samples = 1; samples <= 4; samples += 3) {
        struct trial trial;
        trial_init(&trial, &square, samples);
        /* The square covers everything right of x = 161. */
        trial.instance.transform[0][3] = 1000;
        trial.view.camera.eye[0] = 0;
        trial.view.background = 0x40102030;
        assert_int_equal(trial_run(&trial), 0);
        static const enum cell_kind kinds[] = {CELL_SOLID,  CELL_SOLID,  CELL_MIXED,
                                               CELL_OPAQUE, CELL_OPAQUE, CELL_OPAQUE};
        for (int row = 0; row < 4; row++)
            for (int column = 0; column < 6; column++)
                assert_int_equal(sheet_peek(trial.sheet, column, row).kind, kinds[column]);
        assert_int_equal(sheet_pixel(trial.sheet, 0, 0), 0x40102030);
        assert_int_equal(sheet_pixel(trial.sheet, 160, 0), 0x40102030);
        assert_int_equal(sheet_pixel(trial.sheet, 161, 0) >> 24, 255);
        sheet_unref(trial.sheet);
    }
    shape_finish(&square);
}

static void glass_is_as_opaque_as_what_lies_behind_it(void **state)
{
    struct shape square = shape_grid(1, 1000);
    for (int i = 0; i < 4; i++) {
        struct trial trial;
        trial_init(&trial, &square, i & 1 ? 4 : 1);
        trial.instance.transform[0][3] = 1000;
        trial.view.camera.eye[0] = 0;
        trial.view.background = i & 2 ? 0xff102030 : 0;
        trial.material.alpha = ALPHA_BLEND;
        trial.material.color[3] = 0.5F;
        assert_int_equal(trial_run(&trial), 0);
        enum cell_kind bare = i & 2 ? CELL_SOLID : CELL_EMPTY, glazed = i & 2 ? CELL_OPAQUE : CELL_MIXED;
        for (int column = 0; column < 6; column++)
            assert_int_equal(sheet_peek(trial.sheet, column, 3).kind, column < 2 ? bare : glazed);
        sheet_unref(trial.sheet);
    }
    shape_finish(&square);
}

/* A triangle whose long side runs through the centre at 45 degrees, cut by views of the greatest length. */
static void the_largest_views_are_exact(void **state)
{
    struct shape half = shape_grid(1, 30000);
    half.triangle_count = 1;
    for (int tall = 0; tall < 2; tall++) {
        struct trial trial;
        trial_init(&trial, &half, 1);
        int width = trial.view.width = tall ? 20 : 16384, height = trial.view.height = tall ? 16384 : 20;
        trial.view.camera =
            (struct camera){.eye = {0, 0, 1}, .up = {0, 1, 0}, .ortho = height, .near = 0.5, .far = 2};
        trial.instance.transform[0][3] = 8170.5 * (tall ? 1 : -1);
        assert_int_equal(trial_run(&trial), 0);
        for (int y = 0; y < height; y++)
            for (int x = 0; x < width; x++) {
                bool inside = x + 0.5 - width / 2.0 - trial.instance.transform[0][3] > height / 2.0 - y - 0.5;
                if (inside != (sheet_pixel(trial.sheet, x, y) != 0))
                    fail_msg("wrong at %d, %d", x, y);
            }
        sheet_unref(trial.sheet);
    }
    shape_finish(&half);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_refused_allocation_leaks_nothing),
        cmocka_unit_test(each_cancellation_leaks_nothing),
        cmocka_unit_test(a_crowded_tile_yields),
        cmocka_unit_test(cells_say_what_they_hold),
        cmocka_unit_test(glass_is_as_opaque_as_what_lies_behind_it),
        cmocka_unit_test(the_largest_views_are_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
