/* A mesh as a scene keeps it: the arrays that the client sent, and what rendering derives from them. */
#pragma once

#include "base/stamp.h"
#include "mesh/mesh.h"

enum scene_array_kind {
    SCENE_POSITIONS,
    SCENE_NORMALS,
    SCENE_UVS,
    SCENE_COLORS, /* three or four numbers a vertex */
    SCENE_INDICES,
    SCENE_JOINTS,
    SCENE_WEIGHTS,
    SCENE_MORPHS, /* for each target in turn, as many numbers as the positions */
    SCENE_MORPH_NORMALS,
    SCENE_ARRAY_COUNT,
};

/* Floats, or uint32_t for indices. It never changes once it is shared. */
struct scene_array {
    atomic_size_t refs;
    struct stamp stamp;
    size_t count;
    uint32_t largest_index;
    void *values;
};

struct scene_box {
    float low[3], high[3];
};

struct scene_geometry {
    atomic_size_t refs;
    struct scene_array *arrays[SCENE_ARRAY_COUNT]; /* they agree, and all but the positions may be NULL */
    enum topology topology;

    /* Made when first needed. Workers that race make equal ones, and the first to finish wins. */
    _Atomic(struct mesh *) mesh;
    atomic_bool translucent;           /* a vertex colour is; known with the mesh */
    _Atomic(struct scene_box *) cover; /* boxes that together hold every vertex, more snugly than one can */
    atomic_size_t cover_count;
};

/* The vertices of one triangle, line or point. */
static inline size_t scene_corners(enum topology topology)
{
    return topology == TOPOLOGY_TRIANGLES ? 3 : topology == TOPOLOGY_LINES ? 2 : 1;
}

/* The values are left for the caller to fill in. */
struct scene_array *scene_array_create(struct budget *budget, size_t count);
/* These accept NULL. */
struct scene_array *scene_array_ref(struct scene_array *array);
void scene_array_unref(struct scene_array *array);

/* Takes references of its own to the arrays. */
struct scene_geometry *scene_geometry_create(struct budget *budget,
                                             struct scene_array *const arrays[SCENE_ARRAY_COUNT],
                                             enum topology topology);
/* These accept NULL. */
struct scene_geometry *scene_geometry_ref(struct scene_geometry *geometry);
void scene_geometry_unref(struct scene_geometry *geometry);

/* Each fills in its member unless that is done, the mesh first. 0, -ENOMEM or the error of work_yield. */
int scene_geometry_build_mesh(struct scene_geometry *geometry, struct budget *budget, struct work *work);
int scene_geometry_build_cover(struct scene_geometry *geometry, struct budget *budget, struct work *work);
