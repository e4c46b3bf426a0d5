/* A refinement's cells and memory, its bounds, its threads, and failures on the way. */
#include <errno.h>
#include <string.h>

#include "../core/wrapping.h"
#include "../mesh/staging.h"
#include "ray/refinement.h"
#include "ray/world.h"

#define PROP_LIMIT 40

/* Some props, refined. The linker sends the tracer's calls through the wrappers below. */
struct trial {
    struct budget budget;
    struct view view;
    struct light lights[2];
    struct prop props[PROP_LIMIT];
    struct instance instances[PROP_LIMIT];
    struct sheet *sheet;
    size_t held;                       /* by the refinement after its last pass */
    int allocations_left, yields_left; /* before one fails; negative for never */
    long rays, bundles;
    bool watched; /* it has one thread, whose calls are counted */
};

static _Thread_local struct trial *running;

WRAP(void *, malloc, (size_t size), (size), running && running->allocations_left-- == 0, NULL)
WRAP(int, work_yield, (struct work * work), (work), running && running->yields_left-- == 0, -ECANCELED)
WRAP(bool, world_nearest, (struct caster * caster, const struct ray *ray, struct hit *hit),
     (caster, ray, hit), running && ++running->rays == 0, false)
WRAP(void, world_nearest_bundle, (struct caster * caster, const struct ray *rays, struct hit *hits),
     (caster, rays, hits), running && ++running->bundles == 0, (void)0)

static int refine(struct trial *trial, struct work *work)
{
    struct refinement *refinement = NULL;
    int error = refinement_create(&trial->view, isa_best(), &trial->budget, work, &refinement);
    for (int pass = 0; pass < trial->view.tracing.passes && !error; pass++)
        error = refinement_pass(refinement, work);
    trial->held = trial->budget.used;
    if (!error)
        error = refinement_picture(refinement, work, &trial->sheet);
    refinement_destroy(refinement);
    return error;
}

static int attempt(void *data, struct work *work)
{
    struct trial *trial = data;
    struct mesh *meshes[PROP_LIMIT] = {0};
    int error = 0;
    for (size_t i = 0; i < trial->view.instance_count && !error; i++) {
        const struct mesh_arrays arrays = shape_arrays(trial->props[i].shape);
        error = mesh_create(&arrays, &trial->budget, work, &meshes[i]);
        trial->instances[i] = (struct instance){meshes[i], &trial->props[i].material};
        memcpy(trial->instances[i].transform, trial->props[i].transform, sizeof trial->props[i].transform);
    }
    running = trial->watched ? trial : NULL;
    if (!error)
        error = refine(trial, work);
    running = NULL;
    for (size_t i = 0; i < trial->view.instance_count; i++)
        mesh_unref(meshes[i]);
    return error;
}

static void trial_init(struct trial *trial, int width, int height, int passes)
{
    *trial = (struct trial){.view = stage_of(NULL, 0, 4).view, .allocations_left = -1, .yields_left = -1};
    budget_init(&trial->budget, NULL, SIZE_MAX);
    for (int i = 0; i < 2; i++) {
        trial->lights[i] = trial->view.lights[i];
        trial->lights[i].casts_shadows = true;
    }
    trial->view.width = width;
    trial->view.height = height;
    trial->view.exposure = trial->view.environment = 1;
    trial->view.lights = trial->lights;
    trial->view.instances = trial->instances;
    trial->view.tracing = (struct tracing_settings){METHOD_RAYTRACE, passes, 12, true};
}

static struct prop *trial_add(struct trial *trial, const struct shape *shape, enum shading shading)
{
    struct prop *prop = &trial->props[trial->view.instance_count++];
    *prop = prop_of(shape, shading);
    return prop;
}

static int trial_run(struct trial *trial, int threads)
{
    struct pool *pool = pool_create(NULL, threads);
    assert_non_null(pool);
    trial->watched = threads == 1;
    int error = pool_run(pool, attempt, trial);
    pool_destroy(pool);
    return error;
}

static void trial_finish(struct trial *trial)
{
    sheet_unref(trial->sheet);
    assert_int_equal(trial->budget.used, 0);
}

/* Glass, rough metal and a wireframe under a soft lamp. */
static void add_everything(struct trial *trial, const struct shape *cube)
{
    for (int i = 0; i < 3; i++) {
        struct prop *prop = trial_add(trial, cube, i == 1 ? SHADING_PBR : SHADING_PHONG);
        prop_place(prop, (double[]){2, 1 + i, 1}, 0.5 * i, (double[]){3 * i - 3, 0, -i});
    }
    trial->props[0].material.transmit = 0.8F;
    trial->props[0].material.ior = 1.5F;
    trial->props[1].material.roughness = 0.3F;
    trial->props[1].material.metallic = 0.5F;
    trial->props[2].material.wireframe = WIREFRAME_OVER;
    trial->props[2].material.edge_color[3] = 1;
    trial->lights[1].radius = 1;
}

/* Fails each allocation or yield in turn, until there is none left to fail. Returns how many there were. */
static int fail_each(int expected)
{
    struct shape cube = shape_cube();
    for (int count = 0;; count++) {
        struct trial trial;
        trial_init(&trial, 24, 12, 2);
        add_everything(&trial, &cube);
        int *left = expected == -ENOMEM ? &trial.allocations_left : &trial.yields_left;
        *left = count;
        int error = trial_run(&trial, 1);
        assert_int_equal(error, *left < 0 ? expected : 0);
        assert_true(!error == !!trial.sheet);
        trial_finish(&trial);
        if (!error) {
            shape_finish(&cube);
            return count;
        }
    }
}

static void each_refused_allocation_leaks_nothing(void **state)
{
    assert_true(fail_each(-ENOMEM) > 20);
}

static void each_cancellation_leaks_nothing(void **state)
{
    assert_true(fail_each(-ECANCELED) > 2);
}

static void the_thread_count_changes_no_bit(void **state)
{
    struct shape cube = shape_cube();
    struct trial trials[2];
    for (int i = 0; i < 2; i++) {
        trial_init(&trials[i], 70, 45, 6);
        add_everything(&trials[i], &cube);
        assert_int_equal(trial_run(&trials[i], 1 + 2 * i), 0);
    }
    int drawn = 0;
    for (int y = 0; y < 45; y++)
        for (int x = 0; x < 70; x++) {
            assert_int_equal(sheet_pixel(trials[0].sheet, x, y), sheet_pixel(trials[1].sheet, x, y));
            drawn += sheet_pixel(trials[0].sheet, x, y) != 0;
        }
    assert_true(drawn > 500);
    trial_finish(&trials[0]);
    trial_finish(&trials[1]);
    shape_finish(&cube);
}

static void only_what_shows_costs_rays_memory_and_tiles(void **state)
{
    struct shape square = shape_grid(1, 1);
    struct trial trial;
    trial_init(&trial, 1920, 1080, 64);
    trial.view.background = 0x40102030;
    trial.view.camera = (struct camera){{0, 0, 5}, .up = {0, 1, 0}, .ortho = 1080, .near = 1, .far = 9};
    /* It covers the last 70 columns of the last 60 rows, and so the last tile, which is cut short. */
    prop_place(trial_add(&trial, &square, SHADING_UNLIT), (double[]){70, 60, 1}, 0, (double[]){960, -540, 0});
    trial.props[0].material.color[0] = 0.8F;
    assert_int_equal(trial_run(&trial, 1), 0);
    for (int row = 0; row < 17; row++)
        for (int column = 0; column < 30; column++) {
            enum cell_kind kind = row < 15 || column < 28 ? CELL_SOLID : CELL_MIXED;
            assert_int_equal(sheet_peek(trial.sheet, column, row).kind,
                             row == 16 && column == 29 ? CELL_OPAQUE : kind);
        }
    assert_int_equal(sheet_pixel(trial.sheet, 1849, 1079), 0x40102030);
    assert_int_equal(sheet_pixel(trial.sheet, 1850, 1020), 0xffcc7333);
    assert_true(trial.held < 320 << 10);
    /* No pixel differs between passes, so the first quarter of them is all. */
    assert_true(trial.bundles <= 16 * (80 / BUNDLE_SIDE) * (80 / BUNDLE_SIDE));
    trial_finish(&trial);
    shape_finish(&square);
}

static void a_stack_of_glass_takes_a_bounded_number_of_rays(void **state)
{
    struct shape cube = shape_cube();
    struct trial trial;
    trial_init(&trial, 4, 4, 16);
    trial.view.samples = 1;
    trial.view.camera = (struct camera){{0, 0, 5}, .up = {0, 1, 0}, .ortho = 1, .near = 1, .far = 99};
    trial.view.tracing.bounces = 64;
    for (int i = 0; i < PROP_LIMIT; i++) {
        struct prop *prop = trial_add(&trial, &cube, SHADING_UNLIT);
        prop->material = (struct material){.color = {1, 1, 1, 1}, .transmit = 1, .ior = 4};
        prop_place(prop, (double[]){9, 9, 0.25}, 0, (double[]){0, 0, -i});
    }
    assert_int_equal(trial_run(&trial, 1), 0);
    assert_int_equal(trial.bundles, 1);
    assert_in_range(trial.rays, 16 * 30, 16 * (96 + 64));
    trial_finish(&trial);
    shape_finish(&cube);
}

static void the_mean_of_many_passes_does_not_drift(void **state)
{
    struct shape square = shape_grid(1, 1);
    struct trial trial;
    trial_init(&trial, 1, 1, 8192);
    trial.view.camera = (struct camera){{0, 0, 5}, .up = {0, 1, 0}, .ortho = 1, .near = 1, .far = 9};
    prop_place(trial_add(&trial, &square, SHADING_UNLIT), (double[]){1, 1, 1}, 0, (double[]){1.3, 0, 0});
    assert_int_equal(trial_run(&trial, 1), 0);
    assert_in_range(sheet_pixel(trial.sheet, 0, 0) >> 24, 50, 52);
    trial_finish(&trial);
    shape_finish(&square);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_refused_allocation_leaks_nothing),
        cmocka_unit_test(each_cancellation_leaks_nothing),
        cmocka_unit_test(the_thread_count_changes_no_bit),
        cmocka_unit_test(only_what_shows_costs_rays_memory_and_tiles),
        cmocka_unit_test(a_stack_of_glass_takes_a_bounded_number_of_rays),
        cmocka_unit_test(the_mean_of_many_passes_does_not_drift),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
