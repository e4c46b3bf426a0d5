/*
 * A view as the pipeline sees it. View space has the eye at its origin, x to the right, y down and z ahead,
 * and is scaled so that the near and far planes lie either side of 1, whatever the scene's units.
 *
 * Depth grows toward the eye and is linear on the screen: 1/z in perspective, else -z.
 */
#pragma once

#include "mesh/vector.h"
#include "mesh/view.h"

#define SUBPIXEL_BITS 8
#define SUBPIXELS (1 << SUBPIXEL_BITS)
/* Triangles are clipped this many pixels from the centre, which is outside the largest view. */
#define GUARD_BAND 9216

struct lamp {
    float from[3]; /* in view space: a position, or a unit vector toward the light */
    float color[3];
    float linear[3]; /* the colour's hue decoded from sRGB, at the same intensity */
    bool point, spot;
    float axis[3], cone_offset;  /* a spot's strength is the square of axis . toward + cone_offset, up to 1 */
    struct shadow *shadow;       /* or NULL */
    const struct volume *volume; /* or NULL */
    float radius;                /* in view space, or the tangent of the angle */
};

/* What it costs to light something by it, where a plain lamp costs 1. */
static inline size_t lamp_effort(const struct lamp *lamp)
{
    return lamp->shadow ? 12 : lamp->volume ? 3 : 1;
}

/* Read by all threads of one view_render. */
struct frame {
    const struct view *view;
    const struct view *whole;   /* the same, before instances were culled */
    struct vector eye, axes[3]; /* in the world; the axes include the scale */
    bool perspective;
    double focal; /* pixels from the centre = focal * x / (perspective ? z : 1) */
    double near, far;
    struct lamp *lamps;
    bool has_point_lamp;
    bool shadowed; /* some lamp may have a shadow */
    int bin_size, bin_columns, bin_rows;
    bool depth_only;
    struct volumes *volumes; /* or NULL */
};

struct bounds;

/* A point of view space is inside where normal . point + offset >= 0. */
struct halfspace {
    struct vector normal;
    double offset;
};

#define FRUSTUM_SIDES 6

/* An instance in view space. */
struct placement {
    struct vector columns[3], offset; /* from the mesh's stored positions */
    struct vector normal_rows[3];     /* takes view space back to the mesh, up to a positive factor */
    double volume;                    /* that factor */
    bool mirrored;
};

/* Sets up only the camera. Such a frame has no lamps, and needs no finishing. */
void frame_aim(struct frame *frame, const struct view *view);

/* 0 or -ENOMEM. */
int frame_init(struct frame *frame, const struct view *view, struct budget *budget);
void frame_finish(struct frame *frame);

/* Sees that every map has its mips. 0, -ENOMEM or the error of work_yield. */
int frame_make_mips(const struct view *view, struct work *work);

void frame_place(const struct frame *frame, const struct instance *instance, struct placement *placement);

/* The same for the node's own space, whatever origin its mesh has. */
void frame_place_node(const struct frame *frame, const struct instance *instance,
                      struct placement *placement);

/* For a direction, or for a point counted from the eye. */
struct vector frame_to_world(const struct frame *frame, struct vector v);

/* False only if the instance's box lies wholly out of view, by more than `margin` pixels. */
bool frame_sees(const struct frame *frame, const struct instance *instance, double margin);
bool frame_sees_bounds(const struct frame *frame, const struct placement *placement,
                       const struct bounds *bounds, double margin);

/* False only if its box's shadow does too. */
bool frame_sees_shadow(const struct frame *frame, const struct instance *instance, const struct lamp *lamp);

/* Places the cube from -1 to 1 around a box of the world. It sets only the columns and the offset. */
void frame_place_box(const struct frame *frame, const double low[3], const double high[3],
                     struct placement *box);
/* As frame_sees for such a box, or with a lamp as frame_sees_shadow. */
bool frame_sees_box(const struct frame *frame, const struct placement *box, double margin,
                    const struct lamp *lamp);
extern const struct bounds unit_bounds;

/* Rounding takes an interpolated depth less far than this share beyond the nearest corner's. */
#define DEPTH_SLACK 1e-5F

static inline float depth_with_slack(float depth)
{
    return depth + fabsf(depth) * DEPTH_SLACK;
}

static inline double frame_depth(const struct frame *frame, double z)
{
    return frame->perspective ? 1 / z : -z;
}

static inline struct vector placement_apply(const struct placement *placement, struct vector point)
{
    struct vector sum = vector_add(vector_scale(placement->columns[0], point.x),
                                   vector_scale(placement->columns[1], point.y));
    return vector_add(vector_add(sum, vector_scale(placement->columns[2], point.z)), placement->offset);
}

/* Around what lies between two depths, and within `margin` pixels of the view. */
static inline void frame_sides(const struct frame *frame, double margin, double begin, double end,
                               struct halfspace sides[FRUSTUM_SIDES])
{
    const double x = (frame->view->width / 2.0 + margin) / frame->focal;
    const double y = (frame->view->height / 2.0 + margin) / frame->focal;
    const double slope = frame->perspective, fixed = !frame->perspective;
    sides[0] = (struct halfspace){{0, 0, 1}, -begin};
    sides[1] = (struct halfspace){{0, 0, -1}, end};
    sides[2] = (struct halfspace){{1, 0, x * slope}, x * fixed};
    sides[3] = (struct halfspace){{-1, 0, x * slope}, x * fixed};
    sides[4] = (struct halfspace){{0, 1, y * slope}, y * fixed};
    sides[5] = (struct halfspace){{0, -1, y * slope}, y * fixed};
}
