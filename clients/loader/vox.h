/* MagicaVoxel's VOX format. */
#pragma once

#include "clients/loader/model.h"

enum { VOX_COLORS = 255, VOX_MOST_SIDE = 256 };

/* A record of XYZI: z is up, and colours count from 1. */
struct vox_voxel {
    uint8_t at[3], color;
};

struct vox_model {
    int size[3];   /* as the file has it */
    int extent[3]; /* the part of that which voxels can be in */
    const struct vox_voxel *voxels;
    size_t count;
    const float *palette; /* red, green and blue of each colour */
    const char *name;     /* of the first node that shows it, once sent */
};

/*
 * Makes the model's nodes, with y up. A node's voxel X,Y,Z is the file's X, extent[1] - 1 - Z, Y. Fails if
 * the file is damaged.
 */
void vox_read(struct model *model);
