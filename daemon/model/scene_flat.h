/* A scene flattened into a view: transforms multiplied out, and every default resolved. */
#pragma once

#include "model/scene_objects.h"

struct pose;
struct stage;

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
    struct pose *pose;   /* NULL in a scene without motion */
    struct stage *stage; /* or NULL */
    struct instance *instances;
    size_t capacity; /* of the instances and origins */
    struct light *lights;
    struct material *blended; /* variants for meshes with translucent vertex colours; may be NULL */
    struct mesh *ground;
    struct piece *pieces; /* of its bodies */
    size_t piece_count, piece_capacity;
    struct passing_material *passing; /* see showing_material */
    size_t blended_count, steps;
    bool whole;   /* what is out of view is wanted too */
    bool spoilt;  /* the stage is not to be kept */
    bool covered; /* every instance's geometry has its cover */
    int error;    /* of a work_yield while measuring */
};

/*
 * On any number of workers at once. The framing and the height of the ground don't depend on the moment.
 * 0, -ENOMEM or the error of work_yield. Call scene_flat_finish in any case.
 */
int scene_flatten(struct scene_flat *flat, struct scene *scene, int width, int height,
                  struct scene_moment moment, struct work *work);
/* For rays, which go anywhere and for long: it has no gaps, no canopy and no stage, and every body. */
int scene_flatten_whole(struct scene_flat *flat, struct scene *scene, int width, int height,
                        struct scene_moment moment, struct work *work);
/* Only the view's instances and canopy, at a time. A body's instance has its outline, and is loose. */
int scene_place(struct scene_flat *flat, struct scene *scene, int64_t time, struct work *work);
void scene_flat_finish(struct scene_flat *flat);
