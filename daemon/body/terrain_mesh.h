/* Where a field's samples lie in the space of its node, and the mesh of one tile. */
#pragma once

#include "body/terrain_field.h"

struct terrain_shape {
    struct terrain_field *field; /* prepared */
    double cell[2];              /* along x and z */
    double rise;                 /* y for each unit of the field */
    float low, high;             /* of the whole field, in its units */
    bool sides;
    float floor; /* the y at which the sides end */
    bool colored, mapped;
};

/* A tile as a picture has it. */
struct terrain_piece {
    struct terrain_tile tile;
    unsigned seams;
};

/* Along x for axis 0, and z for axis 1. */
static inline float terrain_shape_along(const struct terrain_shape *shape, int axis, int sample)
{
    int last = (axis ? shape->field->source.rows : shape->field->source.columns) - 1;
    return (float)((sample - last / 2.0) * shape->cell[axis]);
}

static inline float terrain_shape_y(const struct terrain_shape *shape, double height)
{
    return (float)clamp_double(height * shape->rise, -1e30, 1e30);
}

/* Around a tile with this survey, and its part of the sides. */
struct scene_box terrain_shape_box(const struct terrain_shape *shape, struct terrain_tile tile,
                                   struct terrain_survey survey);

/* 0, -ENOMEM or the error of work_yield. */
int terrain_mesh_create(const struct terrain_shape *shape, struct terrain_piece piece, struct budget *budget,
                        struct work *work, struct mesh **mesh);
