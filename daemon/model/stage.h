/*
 * A large scene's nodes as instances under a canopy, kept from one picture to the next. A stage is brought
 * from one copy of a scene to another at the cost of what differs. It belongs to one flat scene at a time,
 * which then has its instances and origins.
 */
#pragma once

#include "mesh/canopy.h"
#include "model/pose.h"
#include "model/scene_placing.h"

/* A node or a light, whose instance has the same number. That is a gap unless it shows a mesh. */
struct slot {
    const struct scene_object *object;       /* NULL once it is removed */
    const struct scene_object *own_material; /* or NULL */
    const struct scene_geometry *geometry;
    const struct scene_material *material; /* for its parts; may be NULL */
    struct material *blended;              /* see scene_flat_blends; may be NULL */
    uint64_t uses;                         /* a bit for the key of its mesh, and one for its material's */
    uint32_t parent, end;                  /* SLOT_NONE at the root; past its last descendant */
    bool shown, moves, posed;
};

#define SLOT_NONE UINT32_MAX

struct slot_list {
    uint32_t *items;
    size_t count, capacity;
};

struct stage {
    struct scene_map objects; /* as it last saw them, which keeps all that it points to */

    /* All of these are zeros while it is bare. */
    struct slot *slots; /* in the order of scene_next */
    size_t count, capacity, removed;
    size_t shown;    /* instances that are not gaps */
    uint32_t *table; /* slot numbers plus one, by key */
    size_t table_size;
    struct slot_list moving, extras; /* the second has lights and bodies */
    const struct scene_object **posed;
    size_t posed_count, posed_capacity;
    bool lists_stale;
    struct canopy canopy;
    struct instance *instances;
    struct scene_origin *origins;
    size_t instance_capacity;

    int served, delay, wait; /* pictures: since it was set, between attempts, and until the next */
};

/*
 * These give 0, -ENOMEM, the error of work_yield, or -EAGAIN where flattening anew costs less. After any
 * error the stage must be struck.
 */
int stage_set(struct stage *stage, struct scene_flat *flat);
int stage_follow(struct stage *stage, struct scene_flat *flat);
/* For a bare stage: 0 if it could have followed, as far as the number of changes tells. */
int stage_compare(const struct stage *stage, struct scene_flat *flat);

/*
 * Puts what moves where the flat's pose has it, and readies the canopy. 0, -ENOMEM or work_yield's error.
 */
int stage_pose(struct stage *stage, struct scene_flat *flat);

/* The slot of a node or a light, or SLOT_NONE. */
uint32_t stage_find(const struct stage *stage, const struct scene_key *key);

/* Leaves it bare. */
void stage_strike(struct stage *stage);
