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

/* Scale, then the quaternion, then rotation about x, y and z, then position. */
void scene_node_transform(const struct scene_node *node, double local[3][4]);

/* What a node shows and hands down. All but `shown` means nothing without it. */
struct placing {
    bool shown;
    double transform[3][4];
    const struct scene_object *own_material; /* these may be NULL */
    const struct scene_material *material;
    struct scene_geometry *geometry;
    const struct mesh *mesh;
};

/*
 * For a node whose parent is shown; at the root that has neither transform nor material. The pose may be
 * NULL. 0, -ENOMEM or the error of work_yield.
 */
int scene_flat_place(struct scene_flat *flat, const struct scene_object *object, const double above[3][4],
                     const struct scene_material *inherited, const struct pose *pose,
                     struct placing *placing);

static inline struct scene_origin placing_origin(const struct placing *placing,
                                                 const struct scene_object *node)
{
    bool own = placing->geometry && placing->geometry->mesh == placing->mesh;
    return (struct scene_origin){node, own ? placing->geometry : NULL};
}

/* Where alpha= is left to the scene, the mesh has a say in it. */
static inline bool scene_flat_blends(const struct scene_material *material,
                                     const struct scene_geometry *geometry)
{
    return geometry && geometry->translucent && !(material->given & SCENE_GIVEN_ALPHA);
}

/* Makes room for so many instances and origins. 0 or -ENOMEM. */
int scene_flat_reserve(struct scene_flat *flat, size_t count);

/* Counts a step of work. 0 or the error of work_yield. */
int scene_flat_step(struct scene_flat *flat);
