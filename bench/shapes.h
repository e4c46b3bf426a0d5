/* Generated meshes for the benchmarks and tests. Running out of memory here ends the program. */
#pragma once

#include "mesh/mesh.h"

struct shape {
    size_t vertex_count, triangle_count;
    float *positions, *normals, *colors; /* as in struct mesh_arrays */
    uint32_t *indices;
    float *uvs; /* or NULL */
};

void *allocate(size_t count, size_t size);

/* xorshift32, as a number from 0 up to 1. */
float random_unit(uint32_t *state);

/* Zeroed positions, normals and indices, and no colours. */
struct shape shape_blank(size_t vertex_count, size_t triangle_count);
/* A trefoil knot of quads, about 11 wide. */
struct shape shape_knot(int along, int around);
/* A square from -half to half in x and y that faces +z, with (cells + 1)^2 vertices row by row. */
struct shape shape_grid(int cells, float half);
/* From -1 to 1, with four vertices to a face. */
struct shape shape_cube(void);
/* Spreads a texture over each four vertices of a cube, or `repeats` times over a grid of one cell. */
void shape_map_cube(struct shape *cube);
void shape_map_square(struct shape *square, float repeats);
void shape_finish(struct shape *shape);

struct mesh_arrays shape_arrays(const struct shape *shape);
