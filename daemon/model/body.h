/*
 * What a node shows in place of a mesh, where that depends on the view or the time. daemon/body has the
 * kinds. A body is the first member of its kind's struct. Once a scene has it, only its caches change, and
 * any number of workers may use it at once.
 */
#pragma once

#include "mesh/view.h"
#include "model/scene_geometry.h"

struct body;
struct feeling;
struct showing;

enum body_kind { BODY_TERRAIN, BODY_VOXELS, BODY_PARTICLES };

/* The functions that return a number give 0, -ENOMEM, an excess or the error of work_yield. */
struct body_type {
    enum body_kind kind;
    void (*destroy)(struct body *body);
    /* Gives a box around all that it ever shows, or one whose low[0] > high[0] if that is nothing. */
    int (*measure)(struct body *body, struct budget *budget, struct work *work, struct scene_box *box);
    /* Calls showing_add for each of its pieces. */
    int (*show)(struct body *body, struct showing *showing);
    /* Offers the wanted parts of its surface at full detail. NULL if it has none to collide with. */
    int (*feel)(struct body *body, struct feeling *feeling);
};

struct body {
    atomic_size_t refs;
    const struct body_type *type;
    _Atomic(struct scene_geometry *) outline; /* see body_outline */
};

/* An emitter's box is no surface. Accepts NULL. */
static inline bool body_is_airy(const struct body *body)
{
    return body && body->type->kind == BODY_PARTICLES;
}

void body_init(struct body *body, const struct body_type *type);
/* These accept NULL. */
struct body *body_ref(struct body *body);
void body_unref(struct body *body);

/* The corners of its box as points, which stand for it until the camera is known. NULL if it is empty. */
int body_outline(struct body *body, struct budget *budget, struct work *work,
                 struct scene_geometry **outline);

/* A search of one body's surface, in its own coordinates. A result other than 0 ends it, and is passed on. */
struct feeling {
    int (*wants)(struct feeling *feeling, const struct scene_box *box, bool *wanted);
    int (*take)(struct feeling *feeling, const struct mesh *piece); /* which lasts only for the call */
    struct budget *budget;
    struct work *work;
};

/* One body in one picture. */
struct showing {
    const struct view *view;         /* with its final camera and lights; its instances are not to be read */
    const struct instance *instance; /* where it is */
    const struct material *material; /* the node's, or NULL if it has none */
    int64_t time;                    /* on the timeline */
    int64_t until;                   /* a body that moves lowers it, as for struct scene_moment */
    struct budget *budget;
    struct work *work;

    struct scene_flat *flat;
    const struct scene_object *node;
};

/*
 * Shows a mesh where the body is, and takes over the caller's reference, even on failure. The material must
 * last as long as the body. 0 or -ENOMEM.
 */
int showing_add(struct showing *showing, struct mesh *mesh, const struct material *material);

/* Room for a material that lasts as long as this picture, or NULL. */
struct material *showing_material(struct showing *showing);
