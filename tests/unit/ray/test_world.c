/* Which faces rays meet, what trees cost, and hostile meshes and failures on the way. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "../core/wrapping.h"
#include "base/shelf.h"
#include "gallery.h"
#include "ray/forest.h"

/* Before one fails; negative for never. The linker sends the calls through the wrappers below. */
static _Thread_local int allocations_left = -1, yields_left = -1;

WRAP(void *, malloc, (size_t size), (size), allocations_left >= 0 && allocations_left-- == 0, NULL)
WRAP(int, work_yield, (struct work * work), (work), yields_left >= 0 && yields_left-- == 0, -ECANCELED)

static struct ray middle_ray(const struct gallery *gallery, enum ray_kind kind)
{
    struct ray ray = world_eye_ray(gallery->world, WIDTH / 2.0 + 3, HEIGHT / 2.0 + 5);
    ray.kind = kind;
    return ray;
}

static void tour(const struct prop *props, size_t count, void (*visit)(struct gallery *, struct caster *))
{
    struct gallery *gallery = gallery_create(props, count, 1);
    gallery_tour(gallery, visit);
    gallery_destroy(gallery);
}

enum { BACK, GLASS_BACK, WIRES, HIDING, CATCHER, MASKED, SOLID, PANES };

/* Goes from hit to hit, and gives a bit for each instance. */
static unsigned pierce(struct gallery *gallery, struct caster *caster, enum ray_kind kind)
{
    struct ray ray = middle_ray(gallery, kind);
    unsigned met = 0;
    for (struct hit hit; world_nearest(caster, &ray, &hit);) {
        unsigned bit = 1U << (hit.instance - gallery->instances);
        assert_true(bit > met);
        met |= bit;
        struct ray stub = ray;
        stub.far = hit.distance * 1.001;
        bool sheer = bit & (1 << GLASS_BACK | 1 << MASKED);
        assert_int_equal(world_obstacle(caster, &stub), sheer ? OBSTACLE_SHEER : OBSTACLE_SOLID);
        ray.near = hit.distance;
    }
    return met;
}

static void pierce_panes(struct gallery *gallery, struct caster *caster)
{
    const unsigned always = 1 << GLASS_BACK | 1 << MASKED | 1 << SOLID;
    assert_int_equal(pierce(gallery, caster, RAY_SIGHT), always | 1 << HIDING | 1 << CATCHER);
    assert_int_equal(pierce(gallery, caster, RAY_LIGHT), always | 1 << BACK);
    struct ray ray = middle_ray(gallery, RAY_LIGHT);
    assert_int_equal(world_obstacle(caster, &ray), OBSTACLE_SOLID);
}

static void materials_choose_their_rays(void **state)
{
    struct shape pane = shape_grid(1, 5);
    struct prop props[PANES];
    for (int i = 0; i < PANES; i++) {
        props[i] = prop_of(&pane, SHADING_PHONG);
        prop_place(&props[i], (double[]){1, 1, i % 2 ? 0 : 1}, i <= GLASS_BACK ? M_PI : 0,
                   (double[]){0, 0, -i});
    }
    props[GLASS_BACK].material.transmit = 1;
    props[WIRES].material.wireframe = WIREFRAME_ALL;
    props[HIDING].material.wireframe = WIREFRAME_HIDDEN;
    props[CATCHER].material.shadow_catcher = true;
    props[MASKED].material.alpha = ALPHA_MASK;
    tour(props, PANES, pierce_panes);
    shape_finish(&pane);
}

static void see_first_solid(struct gallery *gallery, struct caster *caster)
{
    for (int i = 0; i < 50; i++) {
        const double x = WIDTH / 2.0 - 50.3 + 2 * i, y = HEIGHT / 2.0 - 25 + i;
        struct ray rays[BUNDLE_SIZE];
        struct hit hits[BUNDLE_SIZE], hit;
        world_eye_bundle(gallery->world, x, y, rays);
        world_nearest_bundle(caster, rays, hits);
        for (int k = 0; k < BUNDLE_SIZE; k++) {
            const int column = k % BUNDLE_SIDE, row = k / BUNDLE_SIDE;
            struct ray ray = world_eye_ray(gallery->world, x + column, y + row);
            assert_true(vector_span(vector_sub(ray.direction, rays[k].direction)) +
                            vector_span(vector_sub(ray.origin, rays[k].origin)) +
                            fabs(ray.near - rays[k].near) + fabs(ray.far - rays[k].far) <
                        1e-12);
            assert_true(world_nearest(caster, &ray, &hit));
            assert_ptr_equal(hit.instance, &gallery->instances[1]);
            assert_ptr_equal(hits[k].instance, &gallery->instances[1]);
        }
    }
}

static void ties_go_to_the_solid_and_then_the_earlier(void **state)
{
    struct shape panes[] = {shape_grid(3, 4), shape_grid(7, 5), shape_grid(1, 1e4F), shape_grid(2, 6)};
    struct prop props[ARRAY_LENGTH(panes)];
    for (size_t i = 0; i < ARRAY_LENGTH(panes); i++) {
        props[i] = prop_of(&panes[i], SHADING_PHONG);
        prop_place(&props[i], (double[]){1, 1, 1}, 0.9, (double[]){0, 0, 0});
    }
    props[0].material.transmit = 1;
    struct gallery *gallery = gallery_create(props, ARRAY_LENGTH(props), 1);
    gallery_tour(gallery, see_first_solid);
    gallery->view.camera.ortho = 7;
    gallery_tour(gallery, see_first_solid);
    gallery_destroy(gallery);
    for (size_t i = 0; i < ARRAY_LENGTH(panes); i++)
        shape_finish(&panes[i]);
}

static void see_nothing(struct gallery *gallery, struct caster *caster)
{
    struct ray rays[BUNDLE_SIZE];
    struct hit hits[BUNDLE_SIZE];
    world_eye_bundle(gallery->world, WIDTH / 2.0, HEIGHT / 2.0, rays);
    world_nearest_bundle(caster, rays, hits);
    assert_null(hits[0].instance);
    assert_int_equal(world_obstacle(caster, rays), OBSTACLE_NONE);
    assert_true(gallery->world->low.x > gallery->world->high.x);
}

static void points_lines_and_the_unreachable_are_left_out(void **state)
{
    struct shape cube = shape_cube();
    struct prop props[] = {prop_of(&cube, 0), prop_of(&cube, 0), prop_of(&cube, 0)};
    prop_place(&props[0], (double[]){0, 0, 0}, 0, (double[]){0, 0, 0});
    prop_place(&props[1], (double[]){0, 1, 0}, 1, (double[]){0, 0, 0});
    prop_place(&props[2], (double[]){1, 1, 1}, 0, (double[]){0, 0, -1e30});
    tour(props, 0, see_nothing);
    tour(props, 3, see_nothing);
    shape_finish(&cube);
}

static const struct tree *tree_of(const struct gallery *gallery)
{
    return forest_of(gallery->world)->members->tree;
}

struct census {
    int depth, forks, leaves;
    uint64_t hash;
};

static void hash_in(struct census *census, const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        census->hash = census->hash * 1099511628211 + ((const uint8_t *)data)[i];
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is asserted
static void count_fork(const struct tree *tree, uint32_t offset, int depth, struct census *census)
{
    const struct fork *fork = &tree->forks[offset / sizeof *fork];
    assert_true(depth <= HIERARCHY_DEPTH);
    census->depth = max_int(census->depth, depth);
    census->forks++;
    hash_in(census, fork, sizeof *fork);
    for (int i = 0; i < FORK_WIDTH && fork->children[i]; i++) {
        if (fork->children[i] & FORK_LEAF)
            hash_in(census, &tree->leaves[census->leaves++], sizeof(struct leaf));
        else
            count_fork(tree, fork->children[i], depth + 1, census);
    }
}

static void cast_anyhow(struct gallery *gallery, struct caster *caster)
{
    static const double odd[] = {0, -0.0, 1e-300, 1e30, -1e300, INFINITY, NAN};
    struct census census = {0};
    if (tree_of(gallery))
        count_fork(tree_of(gallery), 0, 1, &census);
    for (int i = 0; i < 84; i++) {
        struct ray rays[BUNDLE_SIZE];
        struct hit hits[BUNDLE_SIZE];
        world_eye_bundle(gallery->world, WIDTH / 2.0 + i % 3, HEIGHT / 2.0 + 1, rays);
        for (int k = i / 42 * (BUNDLE_SIZE - 1); k < BUNDLE_SIZE; k++) {
            double *fields[] = {&rays[k].origin.x,    &rays[k].origin.z, &rays[k].direction.x,
                                &rays[k].direction.z, &rays[k].near,     &rays[k].far};
            *fields[i % 6] = odd[i % 7];
        }
        world_nearest_bundle(caster, rays, hits);
        world_obstacle(caster, &rays[BUNDLE_SIZE - 1]);
        for (const struct hit *hit = hits; hit < hits + BUNDLE_SIZE; hit++)
            assert_true(!hit->instance ||
                        (isfinite(hit->distance) && hit->triangle < hit->cluster->triangle_count &&
                         hit->u >= 0 && hit->v >= 0 && hit->u + hit->v < 1.001));
    }
}

/* Each triangle is `growth` times the last, from `size` up. */
static struct shape shape_nest(uint32_t count, double size, double growth)
{
    static const float corners[] = {-1, -1, 0, 3, -1, 0, -1, 3, 1};
    struct shape nest = shape_blank((size_t)3 * count, count);
    for (uint32_t i = 0; i < 9 * count; i++) {
        const uint32_t triangle = i / 9;
        nest.indices[i / 3] = i / 3;
        nest.positions[i] = (float)(corners[i % 9] * size * pow(growth, triangle));
    }
    return nest;
}

static void hostile_meshes_transforms_and_rays_are_safe(void **state)
{
    struct shape shapes[] = {shape_nest(300, 1, 1), shape_nest(100, 0, 1), shape_nest(500, 1e-42, 1.44)};
    static const double scales[][3] = {
        {1, 1, 1}, {1e30, 1e-30, 1}, {1e-30, 1e-30, 1e-30}, {1e200, 1e200, 0}, {1e30, 1e30, 1e30}};
    for (size_t i = 0; i < ARRAY_LENGTH(shapes); i++) {
        struct prop props[ARRAY_LENGTH(scales)];
        for (size_t k = 0; k < ARRAY_LENGTH(scales); k++) {
            props[k] = prop_of(&shapes[i], SHADING_PHONG);
            prop_place(&props[k], scales[k], (double)k, (double[]){0, 0, 0});
        }
        tour(props, 1, cast_anyhow);
        tour(props, ARRAY_LENGTH(props), cast_anyhow);
        shape_finish(&shapes[i]);
    }
}

static int open_world(void *data, struct work *work)
{
    struct gallery *gallery = data;
    return world_create(&gallery->frame, isa_best(), &gallery->budget, work, &gallery->world);
}

static struct gallery *gallery_with_frame(const struct prop *props, size_t count, int threads)
{
    struct gallery *gallery = gallery_create(props, count, threads);
    assert_int_equal(frame_init(&gallery->frame, &gallery->view, &gallery->budget), 0);
    return gallery;
}

static void a_tree_is_small_shared_and_alike_for_any_threads(void **state)
{
    struct shape knot = shape_knot(500, 20);
    struct prop props[] = {prop_of(&knot, SHADING_PHONG), prop_of(&knot, SHADING_FLAT)};
    struct census censuses[2] = {0};
    for (int i = 0; i < 2; i++) {
        struct gallery *gallery = gallery_with_frame(props, 2, 1 + 3 * i);
        size_t before = gallery->budget.used;
        assert_int_equal(pool_run(gallery->pool, open_world, gallery), 0);
        assert_in_range(gallery->budget.used - before, 28 * knot.triangle_count, 48 * knot.triangle_count);
        count_fork(tree_of(gallery), 0, 1, &censuses[i]);
        world_destroy(gallery->world);
        gallery_destroy(gallery);
    }
    assert_int_equal(censuses[0].hash, censuses[1].hash);
    assert_in_range(censuses[0].depth, 4, 7);
    shape_finish(&knot);
}

static void a_tree_is_given_up_unless_it_is_lent(void **state)
{
    struct shape knot = shape_knot(100, 8);
    struct prop prop = prop_of(&knot, SHADING_PHONG);
    struct gallery *gallery = gallery_with_frame(&prop, 1, 1);
    struct shelf shelf;
    shelf_init(&shelf);
    gallery->budget.shelf = &shelf;
    const size_t bare = gallery->budget.used;
    for (int round = 0; round < 2; round++) {
        struct loan loan;
        shelf_begin_loan(&shelf, &loan);
        assert_int_equal(pool_run(gallery->pool, open_world, gallery), 0);
        shelf_clear(&shelf, &gallery->budget);
        world_destroy(gallery->world);
        shelf_end_loan(&shelf, &loan);
        assert_true(gallery->budget.used > bare + 28 * knot.triangle_count);
        shelf_clear(&shelf, &gallery->budget);
        assert_true(gallery->budget.used < bare + 256);
    }
    gallery_destroy(gallery);
    shelf_finish(&shelf);
    shape_finish(&knot);
}

struct trial {
    struct gallery *gallery;
    int count, failure;
};

static int attempt(void *data, struct work *work)
{
    const struct trial *trial = data;
    int *left = trial->failure == -ENOMEM ? &allocations_left : &yields_left;
    *left = trial->count;
    int error = open_world(trial->gallery, work);
    int expected = *left < 0 ? trial->failure : 0;
    *left = -1;
    assert_int_equal(error, expected);
    return error;
}

static void each_failure_leaks_nothing(void **state)
{
    struct shape knot = shape_knot(40, 6), cube = shape_cube();
    struct prop props[] = {prop_of(&knot, SHADING_PHONG), prop_of(&cube, SHADING_PHONG)};
    static const int failures[] = {-ENOMEM, -ECANCELED};
    for (int i = 0; i < 2; i++) {
        struct trial trial = {.failure = failures[i]};
        for (int error = 1; error; trial.count++) {
            trial.gallery = gallery_with_frame(props, 2, 1);
            error = pool_run(trial.gallery->pool, attempt, &trial);
            assert_true(!error == !!trial.gallery->world);
            world_destroy(trial.gallery->world);
            gallery_destroy(trial.gallery);
        }
        assert_true(trial.count > (i ? 5 : 20));
    }
    shape_finish(&knot);
    shape_finish(&cube);
}

static void cancel_one_ray(struct gallery *gallery, struct caster *caster)
{
    struct ray ray = middle_ray(gallery, RAY_LIGHT);
    struct hit hit;
    struct caster own = *caster;
    yields_left = 0;
    world_nearest(&own, &ray, &hit);
    assert_int_equal(own.error, -ECANCELED);
    assert_false(world_nearest(&own, &ray, &hit));
    assert_int_equal(world_obstacle(&own, &ray), OBSTACLE_NONE);
    assert_true(world_nearest(caster, &ray, &hit));
}

static void one_ray_through_a_pile_can_be_cancelled(void **state)
{
    struct shape pile = shape_nest(6000, 1, 1);
    struct prop prop = prop_of(&pile, SHADING_PHONG);
    tour(&prop, 1, cancel_one_ray);
    shape_finish(&pile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(materials_choose_their_rays),
        cmocka_unit_test(ties_go_to_the_solid_and_then_the_earlier),
        cmocka_unit_test(points_lines_and_the_unreachable_are_left_out),
        cmocka_unit_test(hostile_meshes_transforms_and_rays_are_safe),
        cmocka_unit_test(a_tree_is_small_shared_and_alike_for_any_threads),
        cmocka_unit_test(a_tree_is_given_up_unless_it_is_lent),
        cmocka_unit_test(each_failure_leaks_nothing),
        cmocka_unit_test(one_ray_through_a_pile_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
