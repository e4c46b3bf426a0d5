/* Rays meet the same things in every instruction set as they do by brute force, and never slip through. */
#include <stdlib.h>
#include <string.h>

#include "../ray/gallery.h"

#define RAYS 100

/* A unit of the usual scene, in view space. */
#define UNIT 0.1
#define TOLERANCE (2e-4 * UNIT)

static struct ray ray_toward(struct vector point, struct vector direction, double distance,
                             enum ray_kind kind)
{
    return (struct ray){vector_step(point, direction, -distance), direction, 0, INFINITY, kind};
}

static void cast_at_random(struct gallery *gallery, struct caster *caster)
{
    int hits = 0, misses = 0;
    for (int i = 0; i < RAYS; i++) {
        struct vector point;
        gallery_pick(gallery, &point);
        struct vector direction = gallery_direction(gallery);
        if (i % 7 == 0)
            direction = i % 3 ? (struct vector){0, -0.0, i % 2 ? 1 : -1} : (struct vector){0.6, 0.8, 0};
        struct ray ray = ray_toward(point, direction, (i % 5 ? 3 : 1e4) * UNIT, i % 2);
        if (i % 4 == 3) {
            ray.near = 2.2 * UNIT;
            ray.far = 2.9 * UNIT;
        }
        struct hit hit;
        bool found = world_nearest(caster, &ray, &hit);
        assert_int_equal(found, hit.instance != NULL);
        assert_int_equal(world_obstacle(caster, &ray), found ? OBSTACLE_SOLID : OBSTACLE_NONE);
        if (gallery_judge(gallery, &ray, &hit, TOLERANCE + 2e-6 * (found ? hit.distance : 0)))
            *(found ? &hits : &misses) += 1;
    }
    if (hits < RAYS / 3 || misses < RAYS / 20 || hits + misses < RAYS * 3 / 4)
        fail_msg("only %d hits and %d misses could be judged", hits, misses);
}

static void eye_bundle(const struct gallery *gallery, double x, double y, double step, struct ray *rays)
{
    for (int i = 0; i < BUNDLE_SIZE; i++) {
        int column = i % BUNDLE_SIDE, row = i / BUNDLE_SIDE;
        rays[i] = world_eye_ray(gallery->world, x + step * column, y + step * row);
    }
}

/* Some bundles are tight, some spread over much of the picture, and some straddle its axes. */
static void cast_bundles(struct gallery *gallery, struct caster *caster)
{
    int found = 0;
    for (int i = 0; i < RAYS; i++) {
        double x = i % 8 ? WIDTH * (0.2 + 0.6 * random_unit(&gallery->seed)) : WIDTH / 2.0 - 1;
        double y = i % 6 ? HEIGHT * (0.2 + 0.6 * random_unit(&gallery->seed)) : HEIGHT / 2.0 - 1;
        struct ray rays[BUNDLE_SIZE];
        struct hit hits[BUNDLE_SIZE], alone;
        eye_bundle(gallery, x, y, i % 5 ? 1 : 15, rays);
        world_nearest_bundle(caster, rays, hits);
        for (int k = 0; k < BUNDLE_SIZE; k++) {
            assert_int_equal(world_nearest(caster, &rays[k], &alone), hits[k].instance != NULL);
            assert_ptr_equal(alone.instance, hits[k].instance);
            assert_true(!alone.instance || fabs(alone.distance - hits[k].distance) < TOLERANCE / 10);
            found += alone.instance != NULL;
        }
        if (i % 3 == 0)
            gallery_judge(gallery, &rays[i % BUNDLE_SIZE], &hits[i % BUNDLE_SIZE], TOLERANCE);
    }
    assert_true(found > RAYS);
}

static void assert_brute_force_agrees(struct gallery *gallery)
{
    gallery_tour(gallery, cast_at_random);
    gallery_tour(gallery, cast_bundles);
    gallery_destroy(gallery);
}

static void one_mesh(void **state)
{
    struct shape knot = shape_knot(70, 6);
    struct prop prop = prop_of(&knot, SHADING_PHONG);
    assert_brute_force_agrees(gallery_create(&prop, 1, 1));
    struct gallery *gallery = gallery_create(&prop, 1, 1);
    gallery->view.camera.ortho = 9;
    gallery_tour(gallery, cast_bundles);
    gallery_destroy(gallery);
    shape_finish(&knot);
}

static void loose_triangles(void **state)
{
    struct shape soup = shape_blank(900, 300);
    uint32_t seed = 7;
    for (uint32_t i = 0; i < 3 * 900; i++) {
        soup.indices[i / 3] = i / 3;
        soup.positions[i] =
            i % 9 < 3 ? 6 * random_unit(&seed) - 3 : soup.positions[i - 3] + 2 * random_unit(&seed) - 1;
    }
    struct prop prop = prop_of(&soup, SHADING_PHONG);
    assert_brute_force_agrees(gallery_create(&prop, 1, 1));
    shape_finish(&soup);
}

static void instances_mirrored_and_flat(void **state)
{
    struct shape cube = shape_cube();
    struct prop props[40];
    uint32_t seed = 3;
    for (int i = 0; i < 40; i++) {
        double scale[3], position[3];
        for (int k = 0; k < 3; k++) {
            scale[k] = (0.2 + 0.5 * random_unit(&seed)) * (i >> k & 1 ? -1 : 1);
            position[k] = 6 * random_unit(&seed) - 3;
        }
        if (i % 5 == 0)
            scale[i % 3] = i % 2 ? 0 : 1e-25;
        props[i] = prop_of(&cube, SHADING_PHONG);
        props[i].material.two_sided = i % 3 == 1;
        prop_place(&props[i], scale, i, position);
        /* As under a parent that is scaled flat. */
        for (int k = 0; k < 3 && i % 10 == 7; k++)
            props[i].transform[2][k] = 0;
    }
    assert_brute_force_agrees(gallery_create(props, 40, 1));
    shape_finish(&cube);
}

static void any_scale_and_place(void **state)
{
    /* Of the mesh's numbers, of the whole scene, and its distance from the origin. */
    static const double cases[][3] = {
        {1e-30, 1, 0}, {1e30, 1, 0}, {1, 1e-25, 0}, {1e-20, 1e25, 0}, {1, 1, 1e9}};
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct shape knot = shape_knot(30, 4);
        for (size_t k = 0; k < 3 * knot.vertex_count; k++)
            knot.positions[k] *= (float)cases[i][0];
        double size = cases[i][1], scale = size / cases[i][0], away = cases[i][2];
        struct prop props[] = {prop_of(&knot, SHADING_PHONG), prop_of(&knot, SHADING_PHONG)};
        for (int k = 0; k < 2; k++)
            prop_place(&props[k], (double[]){scale, scale, scale}, k, (double[]){away, away, away});
        struct gallery *gallery = gallery_create(props, 2, 1);
        struct camera *camera = &gallery->view.camera;
        for (int k = 0; k < 3; k++) {
            camera->eye[k] = camera->eye[k] * size + away;
            camera->target[k] = away;
        }
        camera->near *= size;
        camera->far *= size;
        assert_brute_force_agrees(gallery);
        shape_finish(&knot);
    }
}

/* Six grids, blown up to a ball. Shared vertices come out alike, since they start from whole numbers. */
static struct shape shape_ball(int cells)
{
    struct shape grid = shape_grid(cells, (float)cells);
    struct shape ball = shape_blank(6 * grid.vertex_count, 6 * grid.triangle_count);
    for (size_t side = 0; side < 6; side++) {
        for (size_t i = 0; i < grid.vertex_count; i++) {
            double at[3], sign = side < 3 ? 1 : -1;
            at[side % 3] = sign * round((double)grid.positions[3 * i]);
            at[(side + 1) % 3] = round((double)grid.positions[3 * i + 1]);
            at[(side + 2) % 3] = sign * cells;
            vector_to_floats(vector_unit(vector_of_doubles(at)),
                             &ball.positions[3 * (side * grid.vertex_count + i)]);
        }
        for (size_t i = 0; i < 3 * grid.triangle_count; i++)
            ball.indices[side * 3 * grid.triangle_count + i] = grid.indices[i] + side * grid.vertex_count;
    }
    shape_finish(&grid);
    return ball;
}

static struct vector point_on_edge(struct gallery *gallery, struct hit *hit, int kind)
{
    struct vector point, corners[3];
    *hit = gallery_pick(gallery, &point);
    gallery_corners(gallery, hit, corners);
    return vector_step(corners[kind % 3], vector_sub(corners[(kind + 1) % 3], corners[kind % 3]),
                       kind % 2 ? hit->u : 0);
}

static void cast_at_edges(struct gallery *gallery, struct caster *caster)
{
    for (int i = 0; i < 10 * RAYS; i++) {
        struct hit aim, hits[BUNDLE_SIZE];
        struct vector point = point_on_edge(gallery, &aim, i);
        struct vector centre = gallery->world->placements[aim.instance - gallery->instances].offset;
        struct vector out =
            vector_sub(point, vector_step(centre, gallery_direction(gallery), i % 5 ? 0.3 * UNIT : 0));
        double length = vector_length(out);
        /* From inside, and from far outside against the one-sided faces. */
        bool inward = i % 4 > 1;
        double distance = inward ? 1000 * length : length;
        struct ray rays[BUNDLE_SIZE];
        for (int k = 0; k < BUNDLE_SIZE; k++) {
            struct vector beside = vector_step(point, gallery_direction(gallery), k * 1e-8 * UNIT);
            rays[k] = ray_toward(beside, vector_scale(out, (inward ? -1 : 1) / length), distance,
                                 inward ? RAY_SIGHT : RAY_LIGHT);
            rays[k].near = distance - 0.01 * length;
            rays[k].far = distance + 0.01 * length;
        }
        assert_true(world_nearest(caster, rays, hits));
        assert_int_equal(hits->back, !inward);
        assert_int_equal(world_obstacle(caster, rays), OBSTACLE_SOLID);
        if (!inward)
            continue;
        world_nearest_bundle(caster, rays, hits);
        for (int k = 0; k < BUNDLE_SIZE; k++)
            assert_non_null(hits[k].instance);
    }
}

static void no_ray_slips_through_an_edge_or_a_vertex(void **state)
{
    struct shape shapes[] = {shape_ball(14), shape_cube()};
    struct prop props[4];
    for (int i = 0; i < 4; i++)
        props[i] = prop_of(&shapes[i / 2], SHADING_PHONG);
    prop_place(&props[1], (double[]){-1.3, 0.9, 1.1}, 0.7, (double[]){5, 0, 0});
    prop_place(&props[2], (double[]){1, 1, 1}, 0, (double[]){0, 5, 0});
    prop_place(&props[3], (double[]){1, -2, 1}, 2, (double[]){-500, 0, 0});
    struct gallery *gallery = gallery_create(props, 4, 1);
    /* The axes of the view are then those of the boxes. */
    gallery->view.camera.eye[0] = gallery->view.camera.eye[1] = 0;
    gallery_tour(gallery, cast_at_edges);
    gallery_destroy(gallery);
    shape_finish(&shapes[0]);
    shape_finish(&shapes[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_mesh),
        cmocka_unit_test(loose_triangles),
        cmocka_unit_test(instances_mirrored_and_flat),
        cmocka_unit_test(any_scale_and_place),
        cmocka_unit_test(no_ray_slips_through_an_edge_or_a_vertex),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
