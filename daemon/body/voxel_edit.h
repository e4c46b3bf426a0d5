/* Fills shapes in a tree of voxels. */
#pragma once

#include "body/voxel_tree.h"
#include "model/scene_geometry.h"

/* Each is the count of its numbers. */
enum voxel_shape { VOXEL_POINT = 3, VOXEL_BALL = 4, VOXEL_BOX = 6 };

/* The validated lists of a `voxels` command. */
struct voxel_edit {
    enum voxel_shape shape;
    struct scene_array *shapes, *colors, *runs; /* each may be NULL */
    uint32_t color;                             /* without `colors` */
};

uint32_t voxel_color(const float rgb[3]);

/*
 * Replaces the caller's reference by one to the edited tree. 0, or -ENOMEM or the error of work_yield, which
 * leave it partly edited.
 */
int voxel_edit_apply(const struct voxel_edit *edit, struct voxel_cube *root, struct budget *budget,
                     struct work *work);
