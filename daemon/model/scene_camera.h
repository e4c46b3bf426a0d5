/* Completes a camera of which a client set only some keys, or none, from what there is to see. */
#pragma once

#include "mesh/view.h"
#include "model/turn.h"

struct scene_camera {
    struct camera given; /* up, fov, near and far are 0 where they were not given */
    bool has_eye, has_target;
};

/* The extent of a scene's contents. It belongs to the thread that renders. */
struct scene_extent {
    /* The greatest dot product of `direction` with a point of the contents, or a little more. */
    double (*reach)(void *data, const double direction[3]);
    void *data;
};

/* Unit vectors. The camera looks against `back`. */
struct scene_axes {
    double right[3], up[3], back[3];
};

/* Resolves all but `near` and `far`. `aspect` is width over height. */
void scene_camera_aim(const struct scene_camera *wanted, const struct scene_extent *extent, double aspect,
                      struct camera *camera, struct scene_axes *axes);
/* Then takes it round its target. Returns the radians that the eye was above that before. */
double scene_camera_turn(const struct scene_camera *wanted, struct turn turn, struct camera *camera,
                         struct scene_axes *axes);
/* Then resolves `near` and `far`. */
void scene_camera_enclose(const struct scene_extent *extent, const struct scene_axes *axes,
                          struct camera *camera);
