/*
 * Inside a mesh: clusters of neighbouring triangles, each with its own copy of the vertices it uses. A
 * cluster is culled and binned as a whole, and is small enough to be transformed within the first-level
 * cache.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "mesh/mesh.h"
#include "mesh/vector.h"

#define CLUSTER_TRIANGLES 128
#define CLUSTER_VERTICES (3 * CLUSTER_TRIANGLES)
/* Arrays are padded to a multiple of the widest vector, with copies of the first vertex. */
#define CLUSTER_PADDING 8

/* Where each attribute starts among the streams. Texture coordinates, if any, are the last two. */
enum { STREAM_POSITION = 0, STREAM_NORMAL = 3, STREAM_COLOR = 6, STREAM_LIMIT = 12 };

struct bounds {
    float centre[3], half[3];
};

struct cluster {
    struct bounds bounds;
    float axis[3], spread; /* a cone around the face normals and the sine of its half angle; 1 if too wide */
    uint16_t vertex_count; /* padded */
    uint16_t triangle_count;
    float *streams;    /* arrays of vertex_count floats; the one allocation */
    uint16_t *corners; /* three padded arrays of vertex numbers */
    uint32_t *sources; /* each vertex's number in the arrays, if they were deformable; else NULL */
};

/* The first member of something that is derived from a mesh when first needed, and that goes with it. */
struct annex {
    void (*destroy)(struct annex *annex);
};

/* A hierarchy for rays, edges for shadow volumes, an octree of points, the sprites of particles, and boxes
 * around runs of clusters. */
enum annex_kind { ANNEX_TREE, ANNEX_HULL, ANNEX_CLOUD, ANNEX_SPRITES, ANNEX_HALVES, ANNEX_COUNT };

/* Never changes after mesh_create, but for gaining wires and annexes. Lines and points have no clusters. */
struct mesh {
    atomic_int refs;
    float low[3], high[3];
    float origin[3]; /* already subtracted from all positions and bounds below */
    struct bounds bounds;
    bool colored;
    int stream_count;
    size_t cluster_count;
    struct cluster *clusters;
    enum topology topology;
    struct budget *budget;
    _Atomic(struct wires *) wires;
    _Atomic(struct annex *) annexes[ANNEX_COUNT];
};

/* Any thread may call it. Gives the annex that the mesh now has: if another came first, this one is gone. */
struct annex *mesh_attach(const struct mesh *mesh, enum annex_kind kind, struct annex *annex);

/* What clusters are cut from. */
struct cluster_source {
    const struct mesh_arrays *arrays;
    const int16_t *corner_normals; /* used where the arrays have no normals */
    const struct mesh *mesh;
};

/* `triangles` are numbers in the source's arrays. 0 or -ENOMEM. */
int cluster_init(struct cluster *cluster, const struct cluster_source *source, const uint32_t *triangles,
                 int count, struct budget *budget);

struct bounds bounds_between(const float low[3], const float high[3]);

static inline int cluster_pad(int count)
{
    return (count + CLUSTER_PADDING - 1) & -CLUSTER_PADDING;
}

static inline const float *cluster_stream(const struct cluster *cluster, int stream)
{
    return cluster->streams + (size_t)stream * cluster->vertex_count;
}

static inline const uint16_t *cluster_corners(const struct cluster *cluster, int corner)
{
    return cluster->corners + (size_t)corner * cluster_pad(cluster->triangle_count);
}

static inline void cluster_triangle(const struct cluster *cluster, int triangle, struct vector corners[3])
{
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        const float *x = cluster->streams + cluster_corners(cluster, k)[triangle];
        corners[k] = (struct vector){x[0], x[cluster->vertex_count], x[(size_t)2 * cluster->vertex_count]};
    }
}

/* Corners are numbered three to a triangle. */
static inline size_t corner_vertex(const struct mesh_arrays *arrays, size_t corner)
{
    return arrays->indices ? arrays->indices[corner] : corner;
}

static inline struct vector corner_position(const struct mesh_arrays *arrays, size_t corner)
{
    return vector_of_floats(&arrays->positions[3 * corner_vertex(arrays, corner)]);
}
