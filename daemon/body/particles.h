/* An emitter as a node's body. It keeps no particles, only when they are born. */
#pragma once

#include "body/particle_births.h"
#include "model/body.h"

struct particles {
    struct body body;
    struct emitter emitter;
    struct births births;
    struct image *texture; /* referenced, or NULL */
    float frame[3];
    bool trail;
};

/* A copy of another, or zeroed for NULL. The caller fills it in before any worker sees it. NULL without
 * memory. */
struct particles *particles_create(struct budget *budget, const struct particles *original);

/* NULL unless it is an emitter. Accepts NULL. */
static inline const struct particles *particles_of(const struct body *body)
{
    return body && body->type->kind == BODY_PARTICLES ? (const struct particles *)body : NULL;
}
