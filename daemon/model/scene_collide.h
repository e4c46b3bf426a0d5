/* Which of a scene's nodes collide. */
#pragma once

#include "model/scene_objects.h"

struct collision {
    const struct scene_object *wholes[2], *parts[2];
    double position[3], precision;
};

/* It belongs to one thread at a time, and points into the scene. */
struct collisions {
    const struct scene_object *subject; /* if given, only between what is in or under it and what is not */
    size_t most;

    struct collision *found; /* in the order of their names; for budget_free, even after an error */
    size_t count, capacity;
};

/* 0, -ENOMEM, an excess or the error of work_yield. */
int scene_collide(struct scene *scene, int64_t time, struct work *work, struct collisions *collisions);

/* The model that a node is a part of, or else itself. */
const struct scene_object *scene_whole(const struct scene *scene, const struct scene_object *node);
