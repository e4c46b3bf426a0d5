/* A scene's nodes at one moment: where each is, and what shape its mesh has. It belongs to one worker. */
#pragma once

#include "model/scene_objects.h"

struct pose;

/*
 * `time` is on the timeline. Gives NULL for a scene without any motion. `measured` asks for
 * pose_reach. 0, -ENOMEM or the error of work_yield.
 */
int pose_create(struct scene *scene, int64_t time, bool measured, struct work *work, struct pose **pose);
/*
 * The same for only some nodes, in the order of scene_next: all that move, their joints, and the nodes above
 * those. It takes in the others too if they have yet to be measured.
 */
int pose_create_part(struct scene *scene, const struct scene_object *const *nodes, size_t count, int64_t time,
                     bool measured, struct work *work, struct pose **pose);
/* Both may be NULL. */
void pose_destroy(struct pose *pose, struct work *work);

/* The last time at which all that shows is still as it is, or NEVER. Accepts NULL. */
int64_t pose_until(const struct pose *pose);
/* As `rest` in struct scene_moment. Accepts NULL. */
int64_t pose_rest(const struct pose *pose);

/*
 * A new pose has its nodes where they were set, which is what the camera frames. This takes them to where
 * `animate` has them, which spoils what pose_mesh has given. Errors are as for pose_create.
 */
int pose_glide(struct pose *pose, struct work *work);
/* Whether that would do anything. Accepts NULL. */
bool pose_has_glides(const struct pose *pose);

/* False if the node lies beyond the rasterizer's numbers. */
bool pose_transform(const struct pose *pose, const struct scene_key *node, double world[3][4]);
/* A node's skinned or morphed mesh, which lasts as long as the pose; else NULL. Accepts a NULL pose. */
const struct mesh *pose_mesh(const struct pose *pose, const struct scene_key *node);

/* Gives a node's own time, in seconds, and returns whether that runs. The node must have a motion. */
bool pose_clock(const struct pose *pose, const struct scene_key *node, double *time);
/*
 * Where its present motion had a node so many seconds ago, which may be fewer than none. For a frozen node
 * only what is frozen goes back.
 */
void pose_past(const struct pose *pose, const struct scene_key *node, double age, double world[3][4]);
/* False if that is where it is now, for any age up to this one. */
bool pose_has_moved(const struct pose *pose, const struct scene_key *node, double age);

/* Whether anything that shows is moved by more than spin. */
bool pose_has_keyframes(const struct pose *pose);
/* Whether pose_reach may be asked. Accepts NULL. */
bool pose_is_measured(const struct pose *pose);
/* For a struct scene_extent: how far the contents ever get in a direction, whatever the time. */
double pose_reach(void *pose, const double direction[3]);
/* Likewise, the least y (axis 1) or z (2) that any surface ever has, or 0 if there is none. */
double pose_floor(const struct pose *pose, int axis);
