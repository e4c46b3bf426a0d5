/*
 * One lamp's shadow volume. Each triangle is turned to face the lamp and swept away from it, and the sides
 * that neighbours share cancel. What remains is closed whatever the mesh is, and winds around a point once
 * for each triangle between it and the lamp.
 */
#pragma once

#include "mesh/cluster.h"
#include "mesh/walls.h"

#define FACING_BYTES (CLUSTER_TRIANGLES / 8)

/* Once made, all threads read it. */
struct volume {
    const struct lamp *lamp;
    /* For each caster and one more, how many clusters come before it. One that is left out has none. */
    uint32_t *firsts;
    uint8_t *facings; /* for each of those clusters, a bit for each triangle whose front is lit */
    struct walls *parts;
    int part_count;
};

/*
 * Given the lamp and `firsts` for the instances of the frame's view, which have hulls, makes the rest.
 * 0, -ENOMEM, an excess or the error of work_yield.
 */
int volume_sweep(struct volume *volume, const struct frame *frame, struct budget *budget, struct work *work);
void volume_finish(struct volume *volume);

/* NULL for a caster that is left out. */
static inline const uint8_t *volume_facings(const struct volume *volume, size_t caster, size_t cluster)
{
    const size_t index = volume->firsts[caster] + cluster;
    return index < volume->firsts[caster + 1] ? &volume->facings[index * FACING_BYTES] : NULL;
}

/* 1 if the triangle's front is lit, and else -1. */
static inline int facing_of(const uint8_t *facings, size_t triangle)
{
    return (facings[triangle / 8] >> triangle % 8 & 1) * 2 - 1;
}
