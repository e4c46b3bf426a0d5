/*
 * A bounding hierarchy in the world over a view's first instances, and the one way to search a view, whether
 * it has one or not. One thread changes a canopy; while none does, any may read it.
 */
#pragma once

#include "mesh/view.h"

#define CANOPY_FAN 4
#define CANOPY_LEVELS 17

enum trait {
    TRAIT_SHOWN = 1 << 0, /* all but a gap have it */
    TRAIT_STROKED = 1 << 1,
    TRAIT_SHEER = 1 << 2,    /* masked or blended */
    TRAIT_GLASSY = 1 << 3,   /* mirror or glass */
    TRAIT_LAMP_LIT = 1 << 4, /* flat, Gouraud or Phong */
    TRAIT_SHADOWLESS = 1 << 5,
};

/* One instance, or all that lies under a branch. It is empty if it has no traits. */
struct bough {
    double low[3], high[3]; /* with room for the rasterizer's rounding */
    float girth;            /* the root of the area of the largest side that any instance's own box has */
    float weight;           /* see instance_weight */
    uint32_t instance;      /* on level 0 */
    uint16_t traits;
    uint16_t line_width; /* the greatest, rounded up */
};

/*
 * Level 0 has the instances, and the last has one bough. Bough i is over those from CANOPY_FAN * i below.
 */
struct canopy {
    struct bough *levels[CANOPY_LEVELS];
    size_t lengths[CANOPY_LEVELS];
    int level_count;
    size_t count; /* of the instances that it answers for; some may be gaps */

    uint32_t *places; /* for each instance, where it is on level 0 */
    size_t place_count, taken;
    size_t wear; /* changes since it was built */
    bool lacking;
};

/* An instance with this mesh is a gap, which only keeps the numbers of the others as they are. */
extern const struct mesh gap_mesh;

/* What it costs to set up for drawing, in clusters. */
float instance_weight(const struct instance *instance);
struct bough bough_of(const struct instance *instances, size_t index);

/* It starts as zeros, or as an earlier one. 0, -ENOMEM or the error of work_yield; finish it either way. */
int canopy_build(struct canopy *canopy, const struct instance *instances, size_t count, struct budget *budget,
                 struct work *work);
void canopy_finish(struct canopy *canopy);

/* After an instance has changed, or been added at the end. */
void canopy_update(struct canopy *canopy, const struct instance *instances, size_t index);
/* Whether it has to be built before it is searched: it never was, is out of room, or has grown slack. */
bool canopy_is_due(const struct canopy *canopy);

struct walk {
    /*
     * A bough is entered only if it has one of the traits, unless those are 0, and scores above the bar. Of
     * siblings the highest goes first. Without a function every bough scores 1.
     */
    double (*score)(struct walk *walk, const struct bough *bough);
    /* It may raise the bar; INFINITY ends the walk. 0, or an error, which does too. */
    int (*visit)(struct walk *walk, size_t instance);
    double bar;
    unsigned traits;
    void *data;
};

/*
 * Visits the instances whose boughs pass, in no particular order, and then, in order and without asking, all
 * that are in no canopy. It never visits a gap. 0, or the error of a visit or of work_yield.
 */
int view_walk(const struct view *view, struct walk *walk, struct work *work);

/* The number of the first instance that is in no canopy. */
static inline size_t view_first_loose(const struct view *view)
{
    return view->canopy ? view->canopy->count : 0;
}

/* The bough over all of them. */
static inline const struct bough *canopy_root(const struct canopy *canopy)
{
    return canopy->levels[canopy->level_count - 1];
}
