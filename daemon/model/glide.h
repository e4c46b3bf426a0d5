/* What `animate` does to a scene: three numbers on their way from one value to another. */
#pragma once

#include "model/scene_camera.h"
#include "model/tween.h"

/* It stays in force after its end, until the key is set. */
struct glide {
    bool active;
    struct tween tween;
    double from[3], to[3];
    uint64_t serial; /* the tree's when it began; 0 if it was restored */
};

enum node_glide { GLIDE_POSITION, GLIDE_ROTATION, GLIDE_SCALE };
enum camera_glide { GLIDE_EYE, GLIDE_TARGET, GLIDE_FOV };
enum { GLIDE_COUNT = 3 };

/* Leaves the value alone if the glide is not active. */
void glide_apply(const struct glide *glide, int64_t time, double value[3]);
/* As tween_next_change, for the soonest of them. */
int64_t glides_next_change(const struct glide glides[GLIDE_COUNT], int64_t time);
/* As tween_end, for the last of them; 0 if none is active. */
int64_t glides_end(const struct glide glides[GLIDE_COUNT]);
/* For one that was read from a checkpoint. */
bool glide_is_valid(const struct glide *glide);

/*
 * Where an automatic or turned camera is, only a worker can tell. So a draft notes what it has to know, and
 * scene_settle fills that in before the commit. The sets have a bit for each enum camera_glide.
 */
struct camera_start {
    unsigned keys, froms;
    struct scene_camera camera;
    struct turn turn;
};

struct camera_glides {
    struct glide keys[GLIDE_COUNT];
    struct camera_start start;
};

struct scene_camera camera_at(const struct scene_camera *camera, const struct camera_glides *glides,
                              int64_t time);

/*
 * Sets a key off from what is seen now. That fixes the eye, target and fov that were automatic, and takes the
 * part of the turn that the key can express out of `turning`.
 */
void camera_glide(struct scene_camera *camera, struct camera_glides *glides, enum camera_glide key,
                  const double to[3], const struct tween *tween, int64_t now, struct turning *turning);
/* For a key that a client sets. */
void camera_glide_stop(struct camera_glides *glides, enum camera_glide key);
/* `seen` is what glides->start has turned out to be. */
void camera_glides_settle(struct scene_camera *camera, struct camera_glides *glides,
                          const struct camera *seen);
