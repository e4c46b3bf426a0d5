/* Cubic Béziers and elliptical arcs behind one interface: a point and a direction for each t from 0 to 1. */
#pragma once

#include "draw/geometry.h"

/* How far, in pixels, the lines that stand for a curve may stray from it. */
#define CURVE_TOLERANCE 0.025

/* center + axis_x * cos(angle) + axis_y * sin(angle), for angles in radians from start to start + sweep. */
struct arc {
    struct point center, axis_x, axis_y;
    double start, sweep;
};

struct curve {
    enum { CURVE_CUBIC, CURVE_ARC } kind;
    struct point from, to;
    union {
        struct {
            struct point first, second;
        } cubic;
        struct arc arc;
    };
    /* No piece strays from its chord by more than bulge * (its range of t)^2. */
    double bulge;
};

struct curve curve_cubic(struct point from, struct point first, struct point second, struct point to);
/* Angles are in radians and grow clockwise on the screen. */
struct curve curve_circular(struct point center, double radius, double start, double sweep);
/* The axes must be at right angles. The ends are given so that they meet their neighbours exactly. */
struct curve curve_arc(struct point from, struct arc arc, struct point to);

/* Gives `from` and `to` exactly at the ends. */
struct point curve_point(const struct curve *curve, double t);
/* A unit vector, or zero if the curve never moves. */
struct point curve_direction(const struct curve *curve, double t);
