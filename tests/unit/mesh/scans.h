/* A cloud in a view of its own. */
#pragma once

#include "mesh/cloud.h"
#include "staging.h"

struct scan {
    struct budget budget;
    struct mesh_arrays arrays;
    float *positions, *colors;
    struct material material;
    struct instance instance;
    struct light light;
    struct view view;
    struct mesh *mesh;
    struct sheet *sheet;
    enum isa isa;
};

/*
 * Points at random on the unit sphere, seen from 3 away along z. A colour is (1 + position) / 2; without
 * colours the normals are left to be estimated.
 */
struct scan *scan_create(size_t count, bool colored, int width, int height);
/* Nothing may be left in its budget. */
void scan_destroy(struct scan *scan);

/* Builds the cloud unless it has one, and draws it. Gives the error. */
int scan_try(struct scan *scan, int threads);
/* Gives pixels for the caller to free. */
uint32_t *scan_picture(struct scan *scan, int threads);
/* So that the next picture builds the cloud again. */
void scan_forget(struct scan *scan);
