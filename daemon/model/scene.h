/*
 * The named objects of a 3D scene. A scene is changed only by the holder of its sole reference, on the loop's
 * thread; to change a shared one, copy it. Any thread may read, ref and unref it.
 */
#pragma once

#include "base/pool.h"
#include "model/turn.h"
#include "pixel/isa.h"
#include "pixel/sheet.h"

struct scene;

/* What a picture of a scene depends on besides the scene. */
struct scene_moment {
    int64_t time; /* on the timeline */
    struct turn turn;

    /* Rendering finds these out. */
    int64_t until;    /* the last time at which the scene still looks like this, or NEVER */
    int64_t rest;     /* when the last of its motion ends: 0 without any, or NEVER */
    double elevation; /* radians of the unturned eye above the target */
};

/*
 * Which ends of the animations of nodes and camera have been told: those before `first`, of the glides with
 * a serial up to `told`.
 */
struct scene_endings {
    int64_t first;
    uint64_t told;
    uint64_t begun; /* the serial of the last glide */
    int64_t due;    /* when to tell the next, or 0 */
};

/* These give NULL if memory is refused. A copy shares the meshes. */
struct scene *scene_create(struct budget *budget);
struct scene *scene_copy(const struct scene *scene);

/* These accept NULL. */
struct scene *scene_ref(struct scene *scene);
void scene_unref(struct scene *scene);
size_t scene_node_count(const struct scene *scene);
bool scene_orbits(const struct scene *scene);

/* Only for a scene that will not change again. */
struct stamp *scene_stamp(struct scene *scene);

/*
 * On any number of workers at once. Gives the caller a new sheet of how it looks at a moment. 0, -ENOMEM or
 * the error of work_yield.
 */
int scene_render(struct scene *scene, int width, int height, struct scene_moment *moment, enum isa isa,
                 struct work *work, struct sheet **sheet);

/*
 * Finds where an animated camera starts from. It is the last change to a draft's scene, made by the worker
 * that is about to render it. Results are as for scene_render.
 */
int scene_settle(struct scene *scene, int width, int height, int64_t time, struct work *work);
