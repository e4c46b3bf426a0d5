/* One property of a node over time. */
#pragma once

#include "model/scene_geometry.h"
#include "model/scene_map.h"

enum track_property { TRACK_POSITION, TRACK_ROTATION, TRACK_SCALE, TRACK_WEIGHTS, TRACK_PROPERTY_COUNT };
enum track_interpolation { TRACK_STEP, TRACK_LINEAR, TRACK_CUBIC };

/* Part of a struct motion, which holds the references. */
struct track {
    enum track_property property;
    enum track_interpolation interpolation;
    int clip;
    struct scene_key *title;    /* of the clip; may be NULL */
    struct scene_array *times;  /* at least one, and none less than the one before */
    struct scene_array *values; /* for each time a value, or an in-tangent, a value and an out-tangent */
};

/* Numbers in a value. A rotation of four is a quaternion, and one of three is angles. */
size_t track_width(const struct track *track);
double track_end(const struct track *track);

/* Gives track_width numbers. Before the first time and after the last, their values hold. */
void track_sample(const struct track *track, double time, double *value);
