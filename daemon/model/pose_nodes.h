/* Inside a pose. */
#pragma once

#include "model/pose.h"

/* What may make a node move or its mesh change. */
enum {
    POSED_KEYED = 1,   /* keyframes, frozen or not */
    POSED_PLAYING = 2, /* keyframes or spin that are not frozen */
};

struct posed {
    const struct scene_object *object;
    const struct motion *motion; /* never NULL */
    struct posed *parent;
    struct posed *end; /* past its last descendant */

    /* The nearest of itself and the nodes above it that does each. All but the first may be NULL. */
    const struct posed *chooser; /* of the clip; at the last a top-level node */
    const struct posed *freezer, *spinner, *skin, *morpher;

    const struct track *tracks[TRACK_PROPERTY_COUNT]; /* of the chosen clips */
    double durations[TRACK_PROPERTY_COUNT];           /* of their clips */
    unsigned placement, shape;                        /* POSED_ flags of its transform and of its mesh */
    struct scene_geometry *geometry;                  /* NULL unless it shows one */
    bool visible;
    double centre[3]; /* of its spin, in its own space */

    double world[3][4];
    struct mesh *deformed;
};

struct pose {
    struct scene *scene;
    struct budget *budget;
    struct posed *nodes; /* parents before their children */
    size_t count;
    uint32_t *slots; /* a hash table of node numbers plus one */
    size_t slot_count;
    const struct discs *envelope;
    unsigned shown; /* the POSED_ flags of all that shows */
    int64_t time, until, rest;
    uint64_t moves; /* as counted against LIMIT_POSE_VERTICES */
    bool partial;
    bool has_glides, glided; /* whether there are any, and whether they are applied */
};

struct moment {
    enum {
        MOMENT_REST,  /* without keyframes or spin */
        MOMENT_PHASE, /* every clip at this part of its length, without spin */
        MOMENT_CLOCK, /* at this many seconds of the clock */
    } kind;
    double value;
    double rewound; /* seconds taken from the times of frozen nodes */
};

/* pose.c: NULL if the scene has no such node. */
const struct posed *pose_find(const struct pose *pose, const struct scene_key *key);
/* Sets every transform and deformed mesh. 0, -ENOMEM or the error of work_yield, as do those below. */
int pose_evaluate(struct pose *pose, struct moment moment, struct work *work);
/* False if the node has no keyframes for it at that moment. */
bool posed_sample(const struct posed *node, enum track_property property, struct moment moment,
                  double *value);

/* pose_clips.c: sets tracks and durations. */
int pose_choose_clips(struct pose *pose, struct work *work);

/* pose_meshes.c: the first sets `shape`, and the second `deformed`, from the transforms. */
void posed_note_shape(const struct pose *pose, struct posed *node);
int pose_deform(struct pose *pose, struct moment moment, struct work *work);

/* Refuses skins and morph targets that are too much to do or to hold, before any is begun. */
int pose_check_deformation(struct pose *pose, struct work *work);

/* pose_survey.c: these set the centres and the envelope, and may leave the pose at any moment. The second
 * gives -EAGAIN if a partial pose won't do. */
int pose_find_centres(struct pose *pose, struct work *work);
int pose_find_envelope(struct pose *pose, struct work *work);

static inline int pose_yield(struct work *work, size_t step)
{
    return step % 256 == 255 ? work_yield(work) : 0;
}
