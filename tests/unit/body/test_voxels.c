/* Trees of voxels and their meshes, against a dense array. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "body/voxel_edit.h"
#include "body/voxel_mesh.h"
#include "mesh/cluster.h"

/* The array is centred on the origin, where eight chunks meet. */
enum { SIDE = 48, HALF = SIDE / 2, MOST_SHAPES = 6, MOST_EDGES = 1 << 20 };

struct trial {
    struct budget budget;
    struct work *work;
    struct voxel_cube root;
    uint32_t dense[SIDE][SIDE][SIDE];
    uint64_t random;
    uint64_t edges[2][MOST_EDGES]; /* each from its start to its end, and the other way */
    size_t edge_count;
    double areas[VOXEL_SIDES];
};

static int below(struct trial *trial, int limit)
{
    trial->random = trial->random * 6364136223846793005 + 1442695040888963407;
    return (int)((trial->random >> 33) % limit);
}

static bool holds(enum voxel_shape shape, const float *numbers, const int at[3])
{
    float sum = 0;
    for (int k = 0; k < 3; k++) {
        const float from = (float)at[k] - numbers[k];
        sum += shape == VOXEL_BOX ? (float)(from * ((float)at[k] - numbers[3 + k]) > 0) : from * from;
    }
    return sum <= (shape == VOXEL_BALL ? numbers[3] * numbers[3] : 0);
}

static void edit_both(struct trial *trial)
{
    static const enum voxel_shape shapes[] = {VOXEL_POINT, VOXEL_BALL, VOXEL_BOX};
    const enum voxel_shape shape = shapes[below(trial, 3)];
    const size_t count = 1 + below(trial, below(trial, 2) ? MOST_SHAPES : 1);
    float numbers[MOST_SHAPES * VOXEL_BOX] = {0};
    for (size_t i = 0; i < count * shape; i++)
        numbers[i] = shape != VOXEL_BALL ? (float)(below(trial, SIDE) - HALF)
                     : i % 4 == 3        ? (float)below(trial, 2 * HALF) / 4
                                         : (float)(below(trial, HALF) - HALF / 2.0);
    const struct voxel_edit edit = {shape, &(struct scene_array){.count = count * shape, .values = numbers},
                                    .color = below(trial, 3) ? VOXEL_SOLID | below(trial, 3) : 0};
    assert_int_equal(voxel_edit_apply(&edit, &trial->root, &trial->budget, trial->work), 0);
    for (size_t i = 0; i < count; i++)
        for (int x = 0; x < SIDE; x++)
            for (int y = 0; y < SIDE; y++)
                for (int z = 0; z < SIDE; z++)
                    if (holds(shape, &numbers[i * shape], (int[3]){x - HALF, y - HALF, z - HALF}))
                        trial->dense[x][y][z] = edit.color;
}

static uint32_t dense_at(const struct trial *trial, const int at[3])
{
    for (int k = 0; k < 3; k++)
        if (at[k] < -HALF || at[k] >= HALF)
            return 0;
    return trial->dense[at[0] + HALF][at[1] + HALF][at[2] + HALF];
}

static struct voxel_cube cube_at(struct voxel_cube cube, int height, const int at[3])
{
    for (int level = VOXEL_ROOT_HEIGHT; level > height; level--) {
        int index = 0;
        for (int k = 0; k < 3; k++)
            index |= (at[k] + VOXEL_BIAS) / voxel_side(level - 1) % 2 << k;
        cube = voxel_child(cube, index);
    }
    return cube;
}

static void check_voxels(const struct trial *trial)
{
    const int bricks = SIDE / BRICK_SIDE;
    uint64_t count = 0;
    for (int i = 0; i < bricks * bricks * bricks; i++) {
        const int corner[3] = {i % bricks * BRICK_SIDE - HALF, i / bricks % bricks * BRICK_SIDE - HALF,
                               i / bricks / bricks * BRICK_SIDE - HALF};
        uint32_t voxels[BRICK_VOXELS];
        voxel_unpack(cube_at(trial->root, 0, corner), voxels);
        for (int k = 0; k < BRICK_VOXELS; k++) {
            const int at[3] = {corner[0] + k % 8, corner[1] + k / 64, corner[2] + k / 8 % 8};
            assert_int_equal(voxels[k], dense_at(trial, at));
            count += voxels[k] != 0;
        }
    }
    assert_int_equal(voxel_summary(trial->root, VOXEL_ROOT_HEIGHT, &(struct voxel_summary){0})->count, count);
}

static uint64_t point_key(struct vector point)
{
    return (uint64_t)(((point.x + HALF) * 256 + point.y + HALF) * 256 + point.z + HALF);
}

static void check_triangle(struct trial *trial, const struct cluster *cluster, int triangle)
{
    struct vector corners[3];
    cluster_triangle(cluster, triangle, corners);
    const struct vector area =
        vector_cross(vector_sub(corners[1], corners[0]), vector_sub(corners[2], corners[0]));
    assert_true(vector_length(area) > 0);
    const struct vector normal = vector_unit(area);
    const struct vector inside =
        vector_sub(vector_scale(vector_add(vector_add(corners[0], corners[1]), corners[2]), 1.0 / 3),
                   vector_scale(normal, 0.5));
    const float blue = cluster_stream(cluster, STREAM_COLOR + 2)[cluster_corners(cluster, 0)[triangle]];
    assert_int_equal(
        dense_at(trial, (int[3]){(int)floor(inside.x), (int)floor(inside.y), (int)floor(inside.z)}),
        VOXEL_SOLID | lrintf(blue * 255));
    trial->areas[(normal.y != 0) * 2 + (normal.z != 0) * 4 + (normal.x + normal.y + normal.z > 0)] +=
        vector_length(area) / 2;
    assert_true(trial->edge_count + 3 <= MOST_EDGES);
    for (int k = 0; k < 3; k++, trial->edge_count++) {
        const uint64_t from = point_key(corners[k]), to = point_key(corners[(k + 1) % 3]);
        trial->edges[0][trial->edge_count] = from << 32 | to;
        trial->edges[1][trial->edge_count] = to << 32 | from;
    }
}

static void check_chunk(struct trial *trial, int index)
{
    struct voxel_chunk chunk = {.height = CHUNK_HEIGHT};
    int at[3];
    voxel_child_corner((int[3]){-CHUNK_SIDE, -CHUNK_SIDE, -CHUNK_SIDE}, CHUNK_SIDE, index, at);
    chunk.cube = cube_at(trial->root, CHUNK_HEIGHT, at);
    for (int side = 0; side < VOXEL_SIDES; side++) {
        int next[3] = {at[0], at[1], at[2]};
        next[side / 2] += side % 2 ? CHUNK_SIDE : -CHUNK_SIDE;
        chunk.around[side] = cube_at(trial->root, CHUNK_HEIGHT, next);
        chunk.corner[side / 2] = at[side / 2] + VOXEL_BIAS;
    }
    struct mesh *mesh;
    assert_int_equal(voxel_mesh_create(&chunk, &trial->budget, trial->work, &mesh), 0);
    for (size_t i = 0; mesh && i < mesh->cluster_count; i++)
        for (int triangle = 0; triangle < mesh->clusters[i].triangle_count; triangle++)
            check_triangle(trial, &mesh->clusters[i], triangle);
    mesh_unref(mesh);
}

static int compare(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* It is just the exposed faces, merged, and each edge is met end to end by another. */
static void check_surface(struct trial *trial)
{
    memset(trial->areas, 0, sizeof trial->areas);
    trial->edge_count = 0;
    for (int i = 0; i < 8; i++)
        check_chunk(trial, i);
    size_t total = 0;
    for (int side = 0; side < VOXEL_SIDES; side++) {
        size_t faces = 0;
        for (int i = 0; i < SIDE * SIDE * SIDE; i++) {
            int at[3] = {i % SIDE - HALF, i / SIDE % SIDE - HALF, i / SIDE / SIDE - HALF};
            const bool solid = dense_at(trial, at);
            at[side / 2] += side % 2 ? 1 : -1;
            faces += solid && !dense_at(trial, at);
        }
        assert_int_equal(lrint(2 * trial->areas[side]), 2 * faces);
        total += faces;
    }
    assert_true(trial->edge_count / 3 < total);
    for (int way = 0; way < 2; way++)
        qsort(trial->edges[way], trial->edge_count, sizeof(uint64_t), compare);
    assert_true(memcmp(trial->edges[0], trial->edges[1], trial->edge_count * sizeof(uint64_t)) == 0);
}

static int run_edits(void *data, struct work *work)
{
    struct trial *trial = data;
    trial->work = work;
    for (int i = 1; i <= 100; i++) {
        edit_both(trial);
        check_voxels(trial);
        if (i % 25 == 0)
            check_surface(trial);
    }
    /* Digging it all out leaves no node behind. */
    float all[] = {-HALF, -HALF, -HALF, HALF, HALF, HALF};
    const struct voxel_edit dig = {VOXEL_BOX, &(struct scene_array){.count = VOXEL_BOX, .values = all}};
    return voxel_edit_apply(&dig, &trial->root, &trial->budget, work);
}

static void test_random_edits(void **state)
{
    struct trial *trial = calloc(1, sizeof *trial);
    struct pool *pool = pool_create(NULL, 1);
    budget_init(&trial->budget, NULL, SIZE_MAX);
    assert_int_equal(pool_run(pool, run_edits, trial), 0);
    assert_true(voxel_is_empty(trial->root));
    assert_int_equal(trial->budget.used, 0);
    pool_destroy(pool);
    free(trial);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_random_edits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
