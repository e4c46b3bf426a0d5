/* What is stroked of a mesh: its lines, its points, or the edges of its triangles, each of them once. */
#pragma once

#include "mesh/cluster.h"

/* The faces at an edge. A wing is a face's altitude: from the edge, square to it, to the third corner. */
struct hinge {
    float wings[2][3]; /* the second is zero at a border */
    float bend;        /* the cosine of the angle between the faces; -1 at a border or where more meet */
};

/* Never changes once its mesh has it. */
struct wires {
    size_t count, vertex_count;
    int end_count;        /* of each wire: 1 for points, else 2 */
    float *positions;     /* less the mesh's origin */
    uint32_t *colors;     /* 0xAARRGGBB, not premultiplied; or NULL */
    uint32_t *ends;       /* vertex numbers; NULL to take the vertices in turn */
    struct hinge *hinges; /* only for the edges of triangles */
};

/* Gives a new mesh of lines or points its wires. 0, -ENOMEM or the error of work_yield. */
int wires_copy(struct mesh *mesh, const struct mesh_arrays *arrays, struct work *work);
/* Finds the edges of a mesh, unless it has its wires. Any thread may call it. Errors as above. */
int wires_prepare(const struct mesh *mesh, struct work *work);
/* Accepts NULL. */
void wires_destroy(struct wires *wires);

/* Packs r, g, b, a from 0 to 1. */
uint32_t wire_color(const float rgba[4]);

static inline size_t wire_vertex(const struct wires *wires, size_t wire, int end)
{
    size_t index = wire * wires->end_count + end;
    return wires->ends ? wires->ends[index] : index;
}
