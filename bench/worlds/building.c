/* Ten floors of a hundred furnished rooms, against the one from which they are seen. */
#include <math.h>

#include "world.h"

enum { SIDE = 10, HOME = 4, FRAMES = 240 };
static const double room_width = 6, room_height = 3;

struct part {
    const char *mesh, *material;
    double position[3], scale[3];
};

/* A room has its own walls, and a doorway in each of those across z. */
static const struct part parts[] = {
    {"box", "floor", {0, 0.025, 0}, {6, 0.05, 6}},
    {"box", "wall", {0, 2.975, 0}, {6, 0.05, 6}},
    {"box", "wall", {-2.975, 1.5, 0}, {0.05, 3, 6}},
    {"box", "wall", {2.975, 1.5, 0}, {0.05, 3, 6}},
    {"box", "wall", {-1.75, 1.5, -2.975}, {2.5, 3, 0.05}},
    {"box", "wall", {1.75, 1.5, -2.975}, {2.5, 3, 0.05}},
    {"box", "wall", {0, 2.6, -2.975}, {1, 0.8, 0.05}},
    {"box", "wall", {-1.75, 1.5, 2.975}, {2.5, 3, 0.05}},
    {"box", "wall", {1.75, 1.5, 2.975}, {2.5, 3, 0.05}},
    {"box", "wall", {0, 2.6, 2.975}, {1, 0.8, 0.05}},
    {"cylinder", "wood", {1.7, 0.75, -1.5}, {1.4, 0.06, 1.4}},
    {"cylinder", "wood", {1.7, 0.4, -1.5}, {0.15, 0.7, 0.15}},
    {"sphere", "paint", {1.7, 0.93, -1.5}, {0.3, 0.3, 0.3}},
    {"cylinder", "paint", {0.8, 0.27, -2.2}, {0.4, 0.45, 0.4}},
    {"cylinder", "paint", {2.2, 0.27, -0.4}, {0.4, 0.45, 0.4}},
    {"box", "cloth", {-2.4, 0.3, 0}, {0.9, 0.5, 2.2}},
    {"box", "cloth", {-2.8, 0.7, 0}, {0.25, 0.6, 2.2}},
    {"box", "wood", {2.6, 1, 1.8}, {0.6, 1.9, 1.4}},
    {"cylinder", "wood", {-2.3, 0.8, 2.3}, {0.05, 1.5, 0.05}},
    {"sphere", "lamp", {-2.3, 1.7, 2.3}, {0.4, 0.4, 0.4}},
    {"torus", "lamp", {0, 2.8, 0}, {0.8, 0.8, 0.8}},
    {"box", "paint", {-1.7, 1.7, -2.93}, {1.2, 0.8, 0.04}},
};

static void furnish(struct child *child)
{
    world_send(child, "scene . ambient=0.4");
    world_send(child, "light day from=1,3,2 intensity=0.5");
    world_send(child, "light fill from=-2,-1,-1 intensity=0.25");
    world_send(child, "material floor color=tan");
    world_send(child, "material wall color=linen");
    world_send(child, "material wood color=sienna");
    world_send(child, "material paint color=tomato");
    world_send(child, "material cloth color=teal");
    world_send(child, "material lamp color=gold");
}

static void add_room(struct child *child, int x, int y, int z)
{
    world_send(child, "node room%d%d%d position=%g,%g,%g", x, y, z, (x - HOME) * room_width,
               (y - HOME) * room_height, (z - HOME) * room_width);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        const double *at = parts[i].position, *size = parts[i].scale;
        world_send(child,
                   "node part%d%d%d-%zu parent=room%d%d%d mesh=%s material=%s position=%g,%g,%g "
                   "scale=%g,%g,%g",
                   x, y, z, i, x, y, z, parts[i].mesh, parts[i].material, at[0], at[1], at[2], size[0],
                   size[1], size[2]);
    }
}

static void build(struct child *child)
{
    furnish(child);
    for (int room = 0; room < SIDE * SIDE * SIDE; room++)
        add_room(child, room % SIDE, room / SIDE / SIDE, room / SIDE % SIDE);
}

static void build_room(struct child *child)
{
    furnish(child);
    add_room(child, HOME, HOME, HOME);
}

/* Once round the room, looking across it and through both rows of doorways. */
static struct rasterd_camera camera(int frame)
{
    double angle = 2 * M_PI * frame / FRAMES;
    return (struct rasterd_camera){.eye = RASTERD_VECTOR(1.4 * sin(angle), 1.6, 1.8 * cos(angle)),
                                   .target = RASTERD_VECTOR(-sin(angle), 1.3, -cos(angle)),
                                   .fov = RASTERD_NUMBER(60)};
}

const struct world world_building = {.word = "building",
                                     .title = "1,000 furnished rooms",
                                     .build = build,
                                     .background = 0x9cc4e8,
                                     .camera = camera,
                                     .frames = FRAMES,
                                     .least_cover = 0.75,
                                     .most_ratio = 2,
                                     .rival = "that room alone",
                                     .build_rival = build_room};
