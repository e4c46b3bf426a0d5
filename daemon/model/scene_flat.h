/* A scene flattened into a view: transforms multiplied out, and every default resolved. */
#pragma once

#include "model/scene_objects.h"

struct pose;

/* Where an instance came from. */
struct scene_origin {
    const struct scene_object *node; /* NULL for the ground */
    struct scene_geometry *geometry; /* NULL if the mesh is not the scene's own */
};

/* It belongs to the worker that made it, and points into the scene. */
struct scene_flat {
    struct view view;
    struct scene_origin *origins; /* of each of the view's instances */

    const struct scene *scene;
    struct scene_moment moment;
    struct work *work;
    struct pose *pose; /* NULL in a scene without motion */
    struct instance *instances;
    struct light *lights;
    struct material *blended; /* variants for meshes with translucent vertex colours; may be NULL */
    struct mesh *ground;
    struct piece *pieces; /* of its bodies */
    size_t piece_count, piece_capacity;
    struct passing_material *passing; /* see showing_material */
    size_t blended_count, steps;
    bool covered; /* every instance's geometry has its cover */
    int error;    /* of a work_yield while measuring */
};

/*
 * On any number of workers at once. The framing and the height of the ground don't depend on the moment.
 * 0, -ENOMEM or the error of work_yield. Call scene_flat_finish in any case.
 */
int scene_flatten(struct scene_flat *flat, struct scene *scene, int width, int height,
                  struct scene_moment moment, struct work *work);
void scene_flat_finish(struct scene_flat *flat);

/* Scale, then the quaternion, then rotation about x, y and z, then position. */
void scene_node_transform(const struct scene_node *node, double local[3][4]);

/* Counts a step of work. 0 or the error of work_yield. */
int scene_flat_step(struct scene_flat *flat);
