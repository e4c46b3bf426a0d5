/* Saves and restores the trees of voxels. A save writes only the parts that have changed. */
#pragma once

#include "body/voxel_memo.h"
#include "model/scene_objects.h"
#include "server/checkpoint/record.h"

void volume_save(struct writer *writer, const struct scene_object *node);

/* Of one scene, so that what was shared is shared again. Zero it. */
struct volume_loading {
    struct voxel_memo cubes;
    struct voxel_memo roots; /* each with its body's number in place of a colour */
    struct body **bodies;    /* referenced */
    size_t count, capacity;
    struct voxels *last; /* what the last command made, or NULL */
};

/* After each command that was applied to the scene. 0, -ENOMEM or the error of work_yield. */
int volume_follow(struct volume_loading *loading, const struct source *source, const struct scene *scene,
                  const struct command *command);
/* Gives the last command's body its voxels. Also -EBADMSG. */
int volume_load(struct volume_loading *loading, const struct source *source, const struct record *link);
void volume_loading_finish(struct volume_loading *loading);
