/* A blizzard of lit, blended discs, all of which are in view of a camera that circles it. */
#include <math.h>

#include "world.h"

static void build(struct child *child)
{
    world_send(child,
               "particles storm rate=25000 life=4 extent=13,5,13 region=ball velocity=0,0.6,0 spread=0.4 "
               "gravity=0,-0.3,0 drag=0.1 sway=0.2 size=0.07,0.11,0.07 lit=on "
               "color='#ffffff40 #ffffffc0@0.1 #ffffffc0@0.9 #ffffff40' palette='white gold tomato skyblue'");
}

static struct rasterd_camera camera(int frame)
{
    const double angle = frame * 0.01;
    return (struct rasterd_camera){.eye = RASTERD_VECTOR(13 * sin(angle), 4, 13 * cos(angle)),
                                   .target = RASTERD_VECTOR(0, 0, 0)};
}

const struct world world_particles = {.word = "particles",
                                      .title = "100,000 particles",
                                      .build = build,
                                      .background = 0x101828,
                                      .camera = camera,
                                      .frames = 120,
                                      .step = 1 / 60.0,
                                      .least_cover = 0.25,
                                      .most_ratio = 1};
