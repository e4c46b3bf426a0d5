/* A block of 256x256x256 voxels: hills with trees over strata, with caves throughout. The camera circles it.
 */
#include <err.h>
#include <math.h>
#include <stdlib.h>

#include "world.h"

enum { SIDE = 256, FRAMES = 120, SEA = 178, SNOW_LINE = 228, TREES = 160 };
enum { AIR, GRASS, MOSS, EARTH, STONE, SLATE, CLAY, SAND, SNOW, WATER };

static const float palette[] = {0.42F, 0.68F, 0.26F, 0.33F, 0.58F, 0.24F, 0.52F, 0.37F, 0.23F,
                                0.58F, 0.58F, 0.6F,  0.42F, 0.44F, 0.5F,  0.7F,  0.5F,  0.38F,
                                0.87F, 0.8F,  0.56F, 0.97F, 0.98F, 1,     0.2F,  0.48F, 0.8F};

static double lattice(int x, int y, int z)
{
    uint32_t hash = (uint32_t)x * 0x9e3779b1 ^ (uint32_t)y * 0x85ebca77 ^ (uint32_t)z * 0xc2b2ae3d;
    hash = (hash ^ hash >> 15) * 0x2c1b3c6d;
    return (hash ^ hash >> 13) % 2001 / 1000.0 - 1;
}

/* Smooth, from -1 to 1, with features of about that size. */
static double noise(int x, int y, int z, int size)
{
    const int at[3] = {x, y, z};
    double shares[3], sum = 0;
    for (int k = 0; k < 3; k++) {
        const double t = (double)(at[k] % size) / size;
        shares[k] = t * t * (3 - 2 * t);
    }
    for (int i = 0; i < 8; i++) {
        double weight = 1;
        for (int k = 0; k < 3; k++)
            weight *= i >> k & 1 ? shares[k] : 1 - shares[k];
        sum += weight * lattice(x / size + i % 2, y / size + i / 2 % 2, z / size + i / 4);
    }
    return sum;
}

static int ground(int x, int z)
{
    return (int)fmin(200 + 44 * noise(x, 0, z, 70) + 15 * noise(x, 90, z, 29) + 4 * noise(x, 90, z, 9),
                     SIDE - 1);
}

/* Tunnels run where two fields are both near 0. */
static bool is_cave(int x, int y, int z)
{
    return fabs(noise(x, y + 400, z, 44)) < 0.1 && fabs(noise(x + 517, y, z + 333, 37)) < 0.14;
}

static int fill(int x, int y, int z, int top)
{
    if (y > top)
        return y <= SEA ? WATER : AIR;
    if (is_cave(x, y, z))
        return AIR;
    if (y < top - 4)
        return STONE + (y + top / 3) / 13 % 3;
    if (top < SEA + 3 || top > SNOW_LINE)
        return top > SNOW_LINE ? SNOW : SAND;
    return y < top ? EARTH : noise(x, 7, z, 6) > 0.2 ? MOSS : GRASS;
}

static void plant_trees(struct child *child)
{
    for (int i = 0; i < TREES; i++) {
        const int x = SIDE / 2 + (int)(120 * lattice(i, 1, 2)), z = SIDE / 2 + (int)(120 * lattice(i, 3, 4));
        const int y = ground(x, z);
        if (y < SEA + 3 || y > SNOW_LINE || is_cave(x, y, z))
            continue;
        world_send(child, "voxels land box=%d,%d,%d,%d,%d,%d color=saddlebrown", x, y, z, x, y + 6, z);
        world_send(child, "voxels land ball=%d,%d,%d,3.5 color=forestgreen", x, y + 8, z);
    }
}

static void build(struct child *child)
{
    int *tops = calloc((size_t)SIDE * SIDE, sizeof *tops);
    float *runs = calloc((size_t)SIDE * SIDE * SIDE, sizeof(float[2]));
    if (!tops || !runs)
        errx(1, "out of memory");
    for (int i = 0; i < SIDE * SIDE; i++)
        tops[i] = ground(i % SIDE, i / SIDE);
    size_t count = 0;
    for (int i = 0; i < SIDE * SIDE * SIDE; i++) {
        const float entry = (float)fill(i % SIDE, i / SIDE / SIDE, i / SIDE % SIDE, tops[i % (SIDE * SIDE)]);
        if (!count || runs[count - 1] != entry)
            count += 2;
        runs[count - 2]++;
        runs[count - 1] = entry;
    }
    const struct rasterd_voxels keys = {.name = "land",
                                        .box = {(const float[]){0, 0, 0, SIDE - 1, SIDE - 1, SIDE - 1}, 6},
                                        .colors = {palette, sizeof palette / sizeof *palette},
                                        .runs = {runs, count}};
    child_check(child, rasterd_voxels(child->connection, &keys));
    free(runs);
    free(tops);
    plant_trees(child);
    world_send(child, "light sun from=2,4,1 color=#fff4e0 intensity=0.75");
    world_send(child, "scene . ambient=0.4");
}

static struct rasterd_camera camera(int frame)
{
    const double angle = 0.6 + 2 * M_PI * frame / FRAMES;
    return (struct rasterd_camera){.eye = RASTERD_VECTOR(128 + 270 * sin(angle), 320, 128 + 270 * cos(angle)),
                                   .target = RASTERD_VECTOR(128, 165, 128),
                                   .fov = RASTERD_NUMBER(40)};
}

const struct world world_voxels = {
    .word = "voxels",
    .title = "256x256x256 voxel landscape",
    .build = build,
    .background = 0x9cc4e8,
    .camera = camera,
    .frames = FRAMES,
    .least_cover = 0.5,
    .most_ratio = 1,
};
