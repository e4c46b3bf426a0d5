/*
 * A body of voxels. A command makes a new one, which only records what it is to be; the worker that is about
 * to render the draft settles it. From then on it never changes.
 */
#pragma once

#include "body/mesh_cache.h"
#include "body/voxel_edit.h"
#include "model/body.h"

struct voxels {
    struct body body;
    struct budget *budget;
    struct voxel_cube root;
    struct mesh_cache *cache; /* by the contents of chunks, so all versions share it */
    float detail;             /* the most pixels across a cube that stands for several voxels */

    /* Until it is settled. All are referenced. */
    struct voxels *base; /* whose voxels it starts from, or NULL */
    struct voxel_edit edit;
};

/* NULL if the body is NULL or of another kind. */
static inline struct voxels *voxels_of(struct body *body)
{
    return body && body->type->kind == BODY_VOXELS ? container_of(body, struct voxels, body) : NULL;
}

/*
 * `kin` may be NULL. The new body has its detail and shares its meshes, and unless `cleared` starts from its
 * voxels. NULL if memory is refused.
 */
struct voxels *voxels_create(struct voxels *kin, bool cleared, const struct voxel_edit *edit,
                             struct budget *budget);
/* Its base must be settled. 0, -ENOMEM or the error of work_yield. */
int voxels_settle(struct voxels *voxels, struct work *work);

/* The `show` and `feel` of its type. */
int voxels_show(struct body *body, struct showing *showing);
int voxels_feel(struct body *body, struct feeling *feeling);

/* Finds the voxel at a point of its surface in the world, and the one in front. False if there is none. */
bool voxels_locate(const struct voxels *voxels, const struct instance *instance, const double position[3],
                   const double normal[3], int voxel[3], int beside[3]);
