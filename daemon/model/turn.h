/* How a person has turned and zoomed the view of a scene, on top of its camera. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All zero leaves the camera as it is. */
struct turn {
    double yaw;   /* radians that the eye goes round the target, counter-clockwise from above */
    double pitch; /* radians that it rises */
    double zoom;  /* the base-2 logarithm of the magnification */
};

#define TURN_LEAST_ZOOM (-2.0)
#define TURN_GREATEST_ZOOM 3.0

/* A turn as a function of time: one that was let go while moving coasts to a stop. */
struct turning {
    struct turn from;
    double yaw_speed, pitch_speed; /* radians a second, at `released` */
    int64_t released;              /* on the timeline */
    uint64_t resets;               /* how often it has been put back to zero */
};

struct turn turning_at(const struct turning *turning, int64_t time);
void turning_reset(struct turning *turning);
/* For values that come from a file. */
bool turning_is_valid(const struct turning *turning);
bool turn_is_valid(struct turn turn);

static inline bool turn_equal(struct turn a, struct turn b)
{
    return a.yaw == b.yaw && a.pitch == b.pitch && a.zoom == b.zoom;
}

/*
 * The nearest pitch that keeps an eye short of the poles, or no nearer to one than it was. `elevation` is its
 * angle above the target without the turn.
 */
double turn_limit_pitch(double pitch, double elevation);
