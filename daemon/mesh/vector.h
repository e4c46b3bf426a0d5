/* Three doubles, for the work that is done once per mesh, instance, cluster or ray. */
#pragma once

#include <math.h>

struct vector {
    double x, y, z;
};

static inline struct vector vector_of_floats(const float v[3])
{
    return (struct vector){v[0], v[1], v[2]};
}

static inline struct vector vector_of_doubles(const double v[3])
{
    return (struct vector){v[0], v[1], v[2]};
}

/* Of a transform that is given by rows. */
static inline struct vector vector_of_column(const double m[3][4], int k)
{
    return (struct vector){m[0][k], m[1][k], m[2][k]};
}

static inline void vector_to_floats(struct vector v, float to[3])
{
    to[0] = (float)v.x;
    to[1] = (float)v.y;
    to[2] = (float)v.z;
}

static inline struct vector vector_add(struct vector a, struct vector b)
{
    return (struct vector){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline struct vector vector_sub(struct vector a, struct vector b)
{
    return (struct vector){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline struct vector vector_scale(struct vector v, double factor)
{
    return (struct vector){v.x * factor, v.y * factor, v.z * factor};
}

/* Component by component, as for colours. */
static inline struct vector vector_times(struct vector a, struct vector b)
{
    return (struct vector){a.x * b.x, a.y * b.y, a.z * b.z};
}

/* from + along * distance */
static inline struct vector vector_step(struct vector from, struct vector along, double distance)
{
    return vector_add(from, vector_scale(along, distance));
}

static inline double vector_dot(struct vector a, struct vector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline struct vector vector_cross(struct vector a, struct vector b)
{
    return (struct vector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double vector_length(struct vector v)
{
    return sqrt(vector_dot(v, v));
}

/* The length along the axes, which is at least the true one and needs no squares. */
static inline double vector_span(struct vector v)
{
    return fabs(v.x) + fabs(v.y) + fabs(v.z);
}

/* Zero stays zero. */
static inline struct vector vector_unit(struct vector v)
{
    double length = vector_length(v);
    return vector_scale(v, length > 0 ? 1 / length : 0);
}

/* The unit normal of a counter-clockwise triangle, or zero if it has no area. */
static inline struct vector vector_face_normal(const struct vector corners[3])
{
    return vector_unit(vector_cross(vector_sub(corners[1], corners[0]), vector_sub(corners[2], corners[0])));
}
