/* Clouds taken from a sphere, judged by the sphere's formula. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "mesh/cloud_view.h"
#include "protocol/limits.h"
#include "scans.h"

#define COLUMNS 150
#define ROWS 131
#define AREA ((size_t)COLUMNS * ROWS)

/* How far from the centre a pixel's ray passes, and where it meets the sphere. */
static double cast(const struct camera *camera, int pixel, struct vector *hit)
{
    const int row = pixel / COLUMNS;
    const double x = (pixel % COLUMNS + 0.5 - COLUMNS / 2.0) / ROWS, y = (ROWS / 2.0 - row - 0.5) / ROWS;
    const double spread = camera->ortho ? 0 : 2 * tan(camera->fov * M_PI / 360);
    const struct vector from = {x * camera->ortho, y * camera->ortho, camera->eye[2]};
    const struct vector along = vector_unit((struct vector){x * spread, y * spread, -1});
    const struct vector nearest = vector_step(from, along, -vector_dot(from, along));
    const double miss = vector_length(nearest);
    *hit = vector_step(nearest, along, -sqrt(fmax(1 - miss * miss, 0)));
    return miss;
}

/* A hole would show the sphere's back, whose colour is far from the front's. */
static void assert_shows_sphere(struct scan *scan, double most_error)
{
    uint32_t *pixels = scan_picture(scan, 1);
    const struct camera *camera = &scan->view.camera;
    const double pixel =
        (camera->ortho ? camera->ortho : camera->eye[2] * 2 * tan(camera->fov * M_PI / 360)) / ROWS;
    size_t inside = 0, wrong = 0;
    for (size_t i = 0; i < AREA; i++) {
        struct vector hit;
        const double miss = cast(camera, (int)i, &hit);
        if (miss > 1.06 + 2.5 * pixel)
            assert_int_equal(pixels[i], 0);
        if (miss > 0.9)
            continue;
        const double light = fmax(vector_dot(hit, vector_of_doubles(scan->light.from)), 0);
        const double own[3] = {hit.z, hit.y, hit.x};
        bool right = pixels[i] >> 24 == 255;
        for (int k = 0; k < 3; k++) {
            const double expected = scan->arrays.colors ? (1 + own[k]) / 2 : light;
            right = right && fabs((pixels[i] >> 8 * k & 255) - 255 * expected) <= most_error + 255 * pixel;
        }
        inside++;
        wrong += !right;
    }
    free(pixels);
    assert_true(inside > 300);
    assert_in_range(wrong, 0, inside / 400);
}

static void a_surface_shows_from_far_and_near(void **state)
{
    struct scan *scan = scan_create(100000, true, COLUMNS, ROWS);
    for (scan->view.samples = 1; scan->view.samples <= 4; scan->view.samples += 3)
        for (int step = 0; step < 9; step++) {
            scan->view.camera.eye[2] = 1.3 * pow(1.3, step);
            assert_shows_sphere(scan, 8);
        }
    scan->view.samples = 1;
    scan->view.camera.ortho = 3;
    assert_shows_sphere(scan, 8);
    scan->material.line_width = 3;
    scan->view.camera.ortho = 6;
    assert_shows_sphere(scan, 8);
    scan_destroy(scan);
}

static void normals_are_lit_whether_given_or_estimated(void **state)
{
    struct scan *scan = scan_create(30000, false, COLUMNS, ROWS);
    assert_shows_sphere(scan, 24);
    scan_forget(scan);
    scan->arrays.normals = scan->positions;
    assert_shows_sphere(scan, 18);
    scan_destroy(scan);
}

static bool count_points(void *data, const struct cloud_sight *sight)
{
    *(size_t *)data += sight->drawn ? sight->node->count : 0;
    return true;
}

/* Of both sides of the sphere, as nothing is hidden here. */
static double points_for_each_pixel(struct scan *scan, int side)
{
    struct frame frame;
    struct cloud_place place;
    size_t count = 0;
    scan->view.width = scan->view.height = side;
    scan->view.camera.ortho = 2;
    assert_int_equal(scan_try(scan, 1), 0);
    assert_int_equal(frame_init(&frame, &scan->view, &scan->budget), 0);
    assert_true(cloud_place(&place, &frame, &scan->instance));
    cloud_walk(&place, place.pixels, count_points, &count);
    frame_finish(&frame);
    return (double)count / (2 * M_PI * side * side / 4);
}

static void the_points_drawn_follow_the_pixels(void **state)
{
    struct scan *small = scan_create(60000, true, 0, 0), *large = scan_create(600000, true, 0, 0);
    for (int side = 25; side <= 200; side *= 2) {
        const double few = points_for_each_pixel(small, side), many = points_for_each_pixel(large, side);
        assert_true(few > 0.5 && many < 2);
        assert_true(many < 1.7 * few);
    }
    assert_true(large->budget.used < 24 * large->arrays.vertex_count + (1 << 20));
    scan_destroy(small);
    scan_destroy(large);
}

static void outliers_and_doubles_take_nothing_from_the_rest(void **state)
{
    struct scan *scan = scan_create(120000, true, COLUMNS, ROWS);
    for (size_t i = 3 * 40000; i < 3 * 120000; i++) {
        const size_t from = i < 3 * 80000 ? i - 3 * 40000 : i % 3;
        scan->positions[i] = scan->positions[from];
        scan->colors[i] = scan->colors[from];
    }
    /* Each is further than all before it together, so each takes a level. */
    for (int i = 0; i < 60; i++)
        scan->positions[3 * (1999 * i + 1)] = (i % 2 ? -20 : 20) * powf(3, (float)i);
    assert_shows_sphere(scan, 8);
    float low[3], high[3];
    mesh_bounds(scan->mesh, low, high);
    assert_true(low[0] >= -1 && low[0] < -0.99F && high[0] <= 1 && high[0] > 0.99F);
    scan_destroy(scan);
}

static void any_number_is_safe(void **state)
{
    static const float sizes[] = {0, 1e-44F, 1e-20F, 1, 1e30F};
    for (size_t i = 0; i < ARRAY_LENGTH(sizes); i++) {
        struct scan *scan = scan_create(LIMIT_STROKED_POINTS + 1, false, 40, 30);
        for (size_t k = 0; k < 3 * scan->arrays.vertex_count; k++)
            scan->positions[k] *= sizes[i];
        for (size_t j = 0; j < ARRAY_LENGTH(sizes); j++) {
            for (int k = 0; k < 3; k++)
                scan->instance.transform[k][k] = k == 1 && j % 2 ? 1 : sizes[j];
            uint32_t *pixels = scan_picture(scan, 1);
            if (sizes[i] <= 1 && sizes[j] <= 1)
                assert_int_not_equal(pixels[15 * 40 + 20], 0);
            free(pixels);
        }
        scan_destroy(scan);
    }
}

static void a_short_budget_leaks_nothing(void **state)
{
    struct scan *scan = scan_create(LIMIT_STROKED_POINTS + 1, true, 40, 30);
    for (scan->budget.limit = 150000; scan->budget.limit < 450000; scan->budget.limit += 17001) {
        assert_int_equal(scan_try(scan, 1), -ENOMEM);
        scan_forget(scan);
    }
    scan_destroy(scan);
}

static void threads_and_culling_change_no_bit(void **state)
{
    struct scan *scan = scan_create(40000, false, COLUMNS, ROWS);
    uint32_t *alone = scan_picture(scan, 1);
    scan_forget(scan);
    scan->view.exhaustive = true;
    uint32_t *together = scan_picture(scan, 3);
    assert_memory_equal(alone, together, AREA * sizeof *alone);
    free(alone);
    free(together);
    scan_destroy(scan);
}

int main(int count, char **words)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_surface_shows_from_far_and_near),
        cmocka_unit_test(normals_are_lit_whether_given_or_estimated),
        cmocka_unit_test(the_points_drawn_follow_the_pixels),
        cmocka_unit_test(outliers_and_doubles_take_nothing_from_the_rest),
        cmocka_unit_test(any_number_is_safe),
        cmocka_unit_test(a_short_budget_leaks_nothing),
    };
    const struct CMUnitTest threaded[] = {cmocka_unit_test(threads_and_culling_change_no_bit)};
    return count > 1 ? cmocka_run_group_tests(threaded, NULL, NULL)
                     : cmocka_run_group_tests(tests, NULL, NULL);
}
