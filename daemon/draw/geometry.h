/* Geometry in pixels, and the fixed-point form that is rasterized. */
#pragma once

#include <math.h>

#include "base/box.h"

#define FIXED_SHIFT 8
#define FIXED_ONE (1 << FIXED_SHIFT)

struct point {
    double x, y;
};

struct rect {
    double x0, y0, x1, y1;
};

#define RECT_EVERYTHING ((struct rect){-INFINITY, -INFINITY, INFINITY, INFINITY})

static inline struct point point_add(struct point a, struct point b)
{
    return (struct point){a.x + b.x, a.y + b.y};
}

static inline struct point point_subtract(struct point a, struct point b)
{
    return (struct point){a.x - b.x, a.y - b.y};
}

static inline struct point point_scale(struct point a, double factor)
{
    return (struct point){a.x * factor, a.y * factor};
}

static inline struct point point_between(struct point a, struct point b, double t)
{
    return point_add(a, point_scale(point_subtract(b, a), t));
}

static inline double point_dot(struct point a, struct point b)
{
    return a.x * b.x + a.y * b.y;
}

/* Positive if b points clockwise of a on the screen. */
static inline double point_cross(struct point a, struct point b)
{
    return a.x * b.y - a.y * b.x;
}

static inline double point_length(struct point a)
{
    return sqrt(point_dot(a, a));
}

static inline double point_distance(struct point a, struct point b)
{
    return point_length(point_subtract(a, b));
}

static inline bool rect_empty(struct rect rect)
{
    return !(rect.x0 < rect.x1 && rect.y0 < rect.y1);
}

static inline struct rect rect_grow(struct rect rect, double margin)
{
    return (struct rect){rect.x0 - margin, rect.y0 - margin, rect.x1 + margin, rect.y1 + margin};
}

static inline struct rect rect_intersect(struct rect a, struct rect b)
{
    return (struct rect){max_double(a.x0, b.x0), max_double(a.y0, b.y0), min_double(a.x1, b.x1),
                         min_double(a.y1, b.y1)};
}

static inline struct rect rect_between(struct point a, struct point b)
{
    return (struct rect){min_double(a.x, b.x), min_double(a.y, b.y), max_double(a.x, b.x),
                         max_double(a.y, b.y)};
}

/* The pixels whose centres it holds. A centre on the top or left edge is inside. */
static inline struct rect rect_snap(struct rect rect)
{
    return (struct rect){ceil(rect.x0 - 0.5), ceil(rect.y0 - 0.5), ceil(rect.x1 - 0.5), ceil(rect.y1 - 0.5)};
}

/* A range of some parameter. It is empty unless low <= high. */
struct range {
    double low, high;
};

/* Narrows the range of t to where start + t * step lies between `low` and `high`. */
static inline struct range range_narrow(struct range range, double start, double step, double low,
                                        double high)
{
    if (step == 0)
        return start >= low && start <= high ? range : (struct range){INFINITY, -INFINITY};
    double first = (low - start) / step, second = (high - start) / step;
    return (struct range){max_double(range.low, min_double(first, second)),
                          min_double(range.high, max_double(first, second))};
}

/* The part of a line within a rectangle, from 0 to 1 along it, after Liang and Barsky. */
static inline struct range line_within(struct point from, struct point to, struct rect rect)
{
    struct range range = range_narrow((struct range){0, 1}, from.x, to.x - from.x, rect.x0, rect.x1);
    return range_narrow(range, from.y, to.y - from.y, rect.y0, rect.y1);
}

/* The value must lie within a million pixels of the origin. */
static inline int fixed_from(double pixels)
{
    /* The bias makes truncation round down on both sides of zero. */
    const int bias = 1 << 30;
    return (int)(pixels * FIXED_ONE + (bias + 0.5)) - bias;
}

/* Moves whatever lies outside `limits` onto them. */
static inline struct box fixed_box_from(struct rect rect, struct rect limits)
{
    return (struct box){
        fixed_from(clamp_double(rect.x0, limits.x0, limits.x1)),
        fixed_from(clamp_double(rect.y0, limits.y0, limits.y1)),
        fixed_from(clamp_double(rect.x1, limits.x0, limits.x1)),
        fixed_from(clamp_double(rect.y1, limits.y0, limits.y1)),
    };
}

/* The pixels that a fixed-point box touches. */
static inline struct box fixed_box_pixels(struct box fixed)
{
    return (struct box){fixed.x0 >> FIXED_SHIFT, fixed.y0 >> FIXED_SHIFT,
                        (fixed.x1 + FIXED_ONE - 1) >> FIXED_SHIFT, (fixed.y1 + FIXED_ONE - 1) >> FIXED_SHIFT};
}

static inline bool fixed_box_is_whole(struct box fixed)
{
    return ((fixed.x0 | fixed.y0 | fixed.x1 | fixed.y1) & (FIXED_ONE - 1)) == 0;
}

static inline struct box fixed_box_of_pixels(struct box pixels)
{
    return (struct box){pixels.x0 * FIXED_ONE, pixels.y0 * FIXED_ONE, pixels.x1 * FIXED_ONE,
                        pixels.y1 * FIXED_ONE};
}
