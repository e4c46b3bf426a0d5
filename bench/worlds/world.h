/* A big scene, and a path through it. Each is a file in this folder, and a line in the list in worlds.c. */
#pragma once

#include "../child.h"

struct world {
    const char *word, *title;
    /* Fills the selected scene, which has one sample and this background. The timeline is held. */
    void (*build)(struct child *child);
    uint32_t background; /* 0xRRGGBB */

    /* The path is travelled once, so whatever has to be made on the way is part of the time. */
    struct rasterd_camera (*camera)(int frame);
    int frames;
    double step; /* seconds of the timeline to a frame, or 0 */

    double least_cover; /* the share of the screen that is not background, all along the path */
    double most_ratio;  /* to llvmpipe's frame of scene 2, or to the rival */

    /* If given, another scene of ours takes llvmpipe's place, along the same path. */
    const char *rival;
    void (*build_rival)(struct child *child);
};

extern const struct world world_building;
extern const struct world world_terrain;
extern const struct world world_voxels;
extern const struct world world_points;
extern const struct world world_particles;

/* Sends one line of the protocol. */
__attribute__((format(printf, 2, 3))) void world_send(struct child *child, const char *format, ...);
