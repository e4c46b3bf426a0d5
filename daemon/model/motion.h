/*
 * What moves a node or bends its meshes. Copies of a scene share a motion, so it is changed only through
 * motion_edit, on the thread that changes the scene. Any thread may read, ref and unref it.
 */
#pragma once

#include "model/glide.h"
#include "model/keyframes.h"

/* A clip's number, or one of these. */
enum { CLIP_DEFAULT = -1, CLIP_ALL = -2, CLIP_NONE = -3 };

struct joint {
    struct scene_key *node; /* referenced; NULL, or of a node since removed, moves nothing */
    double bind[3][4];      /* from the mesh into that node's space */
};

/* Times are in seconds. Each frame's is taken from the clock anew, so no error can add up. */
struct playback {
    double spin; /* degrees a second */
    int clip;
    bool frozen;
    double time;  /* while frozen */
    double epoch; /* on the timeline */
};

struct motion {
    atomic_size_t refs;
    struct playback playback;
    struct glide glides[GLIDE_COUNT];
    struct scene_array *weights; /* of morph targets, or NULL */
    struct track *tracks;
    size_t track_count, track_capacity;
    struct joint *joints;
    size_t joint_count, joint_capacity;
};

/* These accept NULL. */
struct motion *motion_ref(struct motion *motion);
void motion_unref(struct motion *motion);

/* Whether it could change its node's place or a mesh's shape. Accepts NULL. */
bool motion_moves(const struct motion *motion);

/* Makes *motion, which may be NULL, the caller's alone, and gives it. NULL if memory is refused. */
struct motion *motion_edit(struct motion **motion, struct budget *budget);

/* These take references of their own, and give 0 or -ENOMEM. A track without times removes its like. */
int motion_set_track(struct motion *motion, struct budget *budget, const struct track *track);
int motion_set_joint(struct motion *motion, struct budget *budget, size_t index, const struct joint *joint);
void motion_set_weights(struct motion *motion, struct scene_array *weights);

/* A level circle in the world, or a point. */
struct disc {
    double centre[3], radius;
};

/* Never changes once it is shared. */
struct discs {
    atomic_size_t refs;
    size_t count;
    struct disc items[];
};

enum survey_kind { SURVEY_CENTRES, SURVEY_ENVELOPE, SURVEY_KIND_COUNT };

/* A scene's notes on its motion. The first worker to work one of the atomic ones out publishes it. */
struct scene_motion {
    bool any; /* one of its nodes has had a motion */
    struct discs *_Atomic surveys[SURVEY_KIND_COUNT];
};

/* `copy` is zeroed. */
void scene_motion_copy(struct scene_motion *copy, const struct scene_motion *notes);
/* When nodes or meshes change, and when the scene ends. */
void scene_motion_forget(struct scene_motion *notes);
