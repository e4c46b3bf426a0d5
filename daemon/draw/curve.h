/* Béziers and elliptical arcs behind one interface: a point and a direction for each t from 0 to 1. */
#pragma once

#include "draw/geometry.h"

/* How far, in pixels, the lines that stand for a curve may stray from it. */
#define CURVE_TOLERANCE 0.025
#define CURVE_MAX_DEGREE 32

/* center + axis_x * cos(angle) + axis_y * sin(angle), for angles in radians from start to start + sweep. */
struct arc {
    struct point center, axis_x, axis_y;
    double start, sweep;
};

struct curve {
    enum { CURVE_CUBIC, CURVE_BEZIER, CURVE_ARC } kind;
    struct point from, to;
    union {
        struct {
            struct point first, second;
        } cubic;
        struct {
            const struct point *controls; /* the ends included */
            int degree;
        } bezier;
        struct arc arc;
    };
    /* No piece strays from its chord by more than bulge * (its range of t)^2. */
    double bulge;
};

struct curve curve_cubic(struct point from, struct point first, struct point second, struct point to);
/* Of degree 1 to CURVE_MAX_DEGREE. It refers to the degree + 1 controls. */
struct curve curve_bezier(const struct point *controls, int degree);
/* Angles are in radians and grow clockwise on the screen. */
struct curve curve_circular(struct point center, double radius, double start, double sweep);
/* The axes must be at right angles. The ends are given so that they meet their neighbours exactly. */
struct curve curve_arc(struct point from, struct arc arc, struct point to);

/* Gives `from` and `to` exactly at the ends. */
struct point curve_point(const struct curve *curve, double t);
/* A unit vector, or zero if the curve never moves. */
struct point curve_direction(const struct curve *curve, double t);
/* The length between two values of t, to within about `tolerance`. */
double curve_length(const struct curve *curve, double start, double end, double tolerance);
/* The derivative of a CURVE_CUBIC. */
struct point cubic_velocity(const struct curve *curve, double t);
