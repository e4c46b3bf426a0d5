/* A mesh of triangles, lines or points in the form the rasterizer wants. It never changes, so any thread may
 * use it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/budget.h"
#include "base/pool.h"

enum topology { TOPOLOGY_TRIANGLES, TOPOLOGY_LINES, TOPOLOGY_POINTS };

/* Already validated: numbers are finite and indices in range. */
struct mesh_arrays {
    size_t vertex_count, triangle_count;
    const float *positions;  /* x, y, z */
    const float *normals;    /* x, y, z of any length; NULL to average them from the faces */
    const float *uvs;        /* u, v; may be NULL */
    const float *colors;     /* r, g, b, a from 0 to 1, multiplied into the material's; may be NULL */
    const uint32_t *indices; /* NULL to take the vertices in turn */
    enum topology topology;  /* for lines and points, triangle_count counts those, of 2 and 1 vertices */
    bool deformable; /* vertices that are alike stay apart, and remember their numbers, for mesh_deform */
    bool anchored;   /* it keeps the origin, so that vertices shared with other such meshes snap alike */
    bool ordered;    /* each 128 triangles are neighbours already */
};

struct mesh;

/* Copies what it needs from the arrays. 0, -ENOMEM or the error of work_yield. */
int mesh_create(const struct mesh_arrays *arrays, struct budget *budget, struct work *work,
                struct mesh **mesh);
/* These accept NULL. */
struct mesh *mesh_ref(struct mesh *mesh);
void mesh_unref(struct mesh *mesh);

/* The box around the positions. */
void mesh_bounds(const struct mesh *mesh, float low[3], float high[3]);
