/* A scan of wooded hills: 10 million coloured points in no order, circled from above until they fill the
 * view. */
#include <math.h>
#include <stdlib.h>

#include "../shapes.h"
#include "world.h"

#define POINTS 10000000
#define SIDE 200
#define FRAMES 120
#define TREE_SPACING 8

static float ground_height(float x, float z)
{
    return 6 * sinf(x * 0.05F) * cosf(z * 0.04F) + 1.5F * sinf(x * 0.19F + z * 0.13F);
}

/* One point in five is on the crown of a tree, which hides ground that was scanned all the same. */
static void scan_point(uint32_t *seed, float at[3], float color[3])
{
    float x = (random_unit(seed) - 0.5F) * SIDE, z = (random_unit(seed) - 0.5F) * SIDE;
    const float grain = 0.85F + 0.15F * random_unit(seed);
    if (random_unit(seed) < 0.2F) {
        x = TREE_SPACING * rintf(x / TREE_SPACING);
        z = TREE_SPACING * rintf(z / TREE_SPACING);
        x += 3 * sinf(x * 7 + z * 3);
        z += 3 * sinf(x * 5 + z * 11);
        const float up = 2 * random_unit(seed) - 1, turn = 2 * (float)M_PI * random_unit(seed);
        const float out = 1.5F * sqrtf(1 - up * up), shade = grain * (0.65F + 0.35F * up);
        at[0] = x + out * cosf(turn), at[1] = ground_height(x, z) + 1.8F + 2 * up,
        at[2] = z + out * sinf(turn);
        color[0] = 0.25F * shade, color[1] = 0.6F * shade, color[2] = 0.2F * shade;
        return;
    }
    const bool path = fabsf(sinf(x * 0.06F + sinf(z * 0.08F))) < 0.06F;
    const float field = sinf(floorf(x / 13) * 3 + floorf(z / 17) * 5), furrow = 0.9F + 0.1F * sinf(x * 6);
    at[0] = x, at[1] = ground_height(x, z), at[2] = z;
    color[0] = grain * (path ? 0.85F : furrow * (0.6F + 0.2F * field));
    color[1] = grain * (path ? 0.8F : furrow * 0.68F);
    color[2] = grain * (path ? 0.7F : 0.3F);
}

static void build(struct child *child)
{
    const size_t numbers = 3 * (size_t)POINTS;
    float *positions = allocate(numbers, sizeof(float)), *colors = allocate(numbers, sizeof(float));
    uint32_t seed = 10;
    for (size_t i = 0; i < numbers; i += 3)
        scan_point(&seed, &positions[i], &colors[i]);
    const struct rasterd_mesh mesh = {.name = "scan",
                                      .topology = RASTERD_TOPOLOGY_POINTS,
                                      .positions = {positions, numbers},
                                      .colors = {colors, numbers}};
    child_check(child, rasterd_mesh(child->connection, &mesh));
    free(positions);
    free(colors);
    world_send(child, "material scan shading=unlit color=white");
    world_send(child, "node scan mesh=scan material=scan");
}

/* From where the whole scan is in view, down to where its points are several pixels apart, and up again. */
static struct rasterd_camera camera(int frame)
{
    const double turn = 2 * M_PI * frame / FRAMES, distance = 85 + 50 * cos(turn);
    return (struct rasterd_camera){
        .eye = RASTERD_VECTOR(distance * sin(turn), distance * 0.9, distance * cos(turn)),
        .target = RASTERD_VECTOR(0, -10, 0),
        .fov = RASTERD_NUMBER(45)};
}

const struct world world_points = {.word = "points",
                                   .title = "10 million points",
                                   .build = build,
                                   .background = 0x102040,
                                   .camera = camera,
                                   .frames = FRAMES,
                                   .least_cover = 0.6,
                                   .most_ratio = 1};
