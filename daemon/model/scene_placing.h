/* Turns a scene's nodes and lights into the instances and lights of a flat scene. */
#pragma once

#include "model/scene_flat.h"

/* Replaces what the flat had, and leaves room for the ground. 0, -ENOMEM or the error of work_yield. */
int scene_flat_fill(struct scene_flat *flat);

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
