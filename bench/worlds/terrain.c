/* A low flight across mountains of 4097x4097 samples, in a wide turn. */
#include <math.h>

#include "world.h"

enum { FRAMES = 240 };

static void build(struct child *child)
{
    world_send(child, "terrain land seed=7 resolution=4097 frequency=4 width=4096 height=400");
    world_send(child, "light sun from=-1,3,2 intensity=0.8");
    world_send(child, "scene . ambient=0.3");
}

/* Six samples a frame: the whole width in eleven seconds at 60 frames a second. */
static struct rasterd_camera camera(int frame)
{
    double angle = frame * 6.0 / 1200, x = 1200 * cos(angle), z = 1200 * sin(angle);
    double heading = angle + M_PI * 0.8;
    return (struct rasterd_camera){.eye = RASTERD_VECTOR(x, 450, z),
                                   .target =
                                       RASTERD_VECTOR(x + 1000 * cos(heading), 130, z + 1000 * sin(heading))};
}

const struct world world_terrain = {.word = "terrain",
                                    .title = "4097x4097 terrain",
                                    .build = build,
                                    .background = 0x9cc4e8,
                                    .camera = camera,
                                    .frames = FRAMES,
                                    .least_cover = 0.75,
                                    .most_ratio = 1};
