/*
 * What a scene holds: settings, a camera and a tree of named objects. Nodes are the tree's branches; a mesh
 * or material under a node is owned by it, and goes when it goes.
 *
 * Copies of a scene share their objects, so a pointer to one is good only until the scene next changes. Its
 * key is good for as long as the object is in the scene. After -ENOMEM or NULL a scene can only be unreffed.
 */
#pragma once

#include "mesh/view.h"
#include "model/motion.h"
#include "model/scene.h"
#include "model/scene_camera.h"
#include "model/scene_geometry.h"
#include "model/scene_map.h"
#include "model/scene_material.h"

struct scene_settings {
    uint32_t background; /* premultiplied */
    float ambient[3];
    int samples;
    float environment, exposure;
    bool ground, orbit, cull;
    enum method method;
    int passes, bounces; /* without passes, the method has its own number */
    enum shadows shadows;
    bool has_shadows, has_softness; /* until these are given, they follow the ground */
    int shadow_size, cascades;
    float softness;
    struct scene_camera camera;
    struct camera_glides glides;
};

static inline int scene_passes(const struct scene_settings *settings)
{
    return settings->passes ? settings->passes : settings->method == METHOD_PHOTON ? 64 : 16;
}

struct scene_node {
    struct scene_key *mesh, *material;         /* referenced; NULL, or of an object since removed, for none */
    struct body *body;                         /* referenced; if there is one, there is no mesh */
    double position[3], rotation[3], scale[3]; /* as last set, wherever `animate` has taken them since */
    double quaternion[4];                      /* x, y, z, w, of length 1 */
    struct motion *motion;                     /* referenced; may be NULL */
    bool visible;
    bool is_part; /* of its parent, whose material, if it has one, replaces this node's */
};

struct scene_light {
    enum light_type type;
    double from[3];
    float color[3], intensity;
    bool casts_shadows;
    double radius;

    double aim[3]; /* a spot's target or direction */
    bool aim_is_direction, has_inner;
    float angle, inner;
};

struct scene_object {
    struct scene_entry entry;
    /* A NULL parent is the root. Siblings are in the order they came. */
    const struct scene_key *parent, *previous, *next, *first_child, *last_child;
    uint64_t arrival; /* differs whenever it has been put in another place */
    int height;       /* no less than the levels of nodes from this one down */
    union {
        struct scene_node node;
        struct scene_light light;
        struct scene_material material;
        struct scene_geometry *geometry; /* referenced */
    };
};

/* The way that a spot shines, of any length. */
void scene_light_direction(const struct scene_light *light, double direction[3]);

/* What gives a node its extent, with the mesh built, or NULL. 0, -ENOMEM or the error of work_yield. */
int scene_node_geometry(const struct scene *scene, const struct scene_node *node, struct work *work,
                        struct scene_geometry **geometry);

struct budget *scene_budget(const struct scene *scene);
const struct scene_settings *scene_settings(const struct scene *scene);
struct scene_settings *scene_edit_settings(struct scene *scene);
struct scene_motion *scene_motion(struct scene *scene);
const struct scene_map *scene_objects(const struct scene *scene);
struct lineage *scene_lineage(const struct scene *scene);
size_t scene_count(const struct scene *scene, enum scene_kind kind);

/* These give NULL if there is none. scene_get accepts NULL. */
const struct scene_object *scene_find(const struct scene *scene, enum scene_kind kind, const char *name);
const struct scene_object *scene_get(const struct scene *scene, const struct scene_key *key);

/* Steps through every object, parents before their children. Starts from NULL and ends with it. */
const struct scene_object *scene_next(const struct scene *scene, const struct scene_object *object);
/* The first of the objects that have no parent. */
const struct scene_object *scene_first(const struct scene *scene);

/*
 * The object of that name, which is made with default values if need be, for changing. The pointer is good
 * until the object is removed or the scene copied.
 */
struct scene_object *scene_edit(struct scene *scene, enum scene_kind kind, const char *name);

/* For a node from scene_edit that has been given a motion. */
void scene_note_motion(struct scene *scene, const struct scene_object *node);
/* Visits those nodes, in no particular order. */
void scene_each_with_motion(const struct scene *scene,
                            void (*visit)(void *data, const struct scene_entry *node), void *data);

/*
 * Moves an object from scene_edit under a node, or to the root for NULL. Returns 0, -ENOMEM, -ELOOP if the
 * parent is the object or below it, or -E2BIG if nodes would be more than `max_depth` levels deep.
 */
int scene_set_parent(struct scene *scene, struct scene_object *object, const struct scene_key *parent,
                     int max_depth);

/*
 * Removes an object and all that is under it, and counts them off `most`. 0, -ENOMEM, or -EINPROGRESS if that
 * was too few, which leaves the rest in the scene.
 */
int scene_remove(struct scene *scene, const struct scene_key *key, size_t *most);
