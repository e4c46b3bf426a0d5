/* A stage's picture by brute force in double precision: flat shading without highlights, and shadow rays. */
#pragma once

#include "mesh/vector.h"
#include "staging.h"

struct shadow_rays;

/* For each of red, green and blue, from 0 to 1, over black. */
struct sighting {
    double shadowed[3], unshadowed[3];
    bool reached[3]; /* some light of that colour has a free way to what is seen */
};

/* Blended props cast if they are half opaque. Spots have sharp edges. */
struct shadow_rays *shadow_rays_create(const struct stage *stage);
void shadow_rays_destroy(struct shadow_rays *rays);

/* At a place in the view, where pixels have their centres at .5. Shadow rays start `lift` pixels nearer. */
struct sighting shadow_rays_at(const struct shadow_rays *rays, double x, double y, double lift);
/* Whether a point of the world is in a light's shadow. */
bool shadow_rays_blocked(const struct shadow_rays *rays, struct vector at, const struct light *light);
