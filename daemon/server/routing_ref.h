/* Names a layer that may be removed meanwhile. On the loop's thread. */
#pragma once

#include <stdio.h>

#include "model/layer.h"
#include "protocol/limits.h"

/* All zeros names none. */
struct layer_ref {
    const struct owner *owner;
    uint64_t age;
    char path[LIMIT_NAME_BYTES + 1];
};

/* Accepts NULL. */
static inline struct layer_ref layer_ref_to(const struct layer *layer)
{
    struct layer_ref ref = {0};
    if (layer) {
        ref.owner = layer->owner;
        ref.age = layer->now.age;
        snprintf(ref.path, sizeof ref.path, "%s", layer->path);
    }
    return ref;
}

/* For a message: NULL if it names none. */
static inline const char *layer_ref_name(const struct layer_ref *ref)
{
    return *ref->path ? ref->path : NULL;
}

/* The layer that has the name now, or NULL. */
static inline struct layer *layer_ref_namesake(const struct layer_ref *ref)
{
    struct layer *layer = ref->owner ? table_get(&ref->owner->layers, ref->path) : NULL;
    return layer && layer->now.exists ? layer : NULL;
}

/* The very layer, or NULL. */
static inline struct layer *layer_ref_get(const struct layer_ref *ref)
{
    struct layer *layer = layer_ref_namesake(ref);
    return layer && layer->now.age == ref->age ? layer : NULL;
}
