#include "model/turn.h"

#include <math.h>

#include "base/util.h"

#define COAST_NS (750 * NS_PER_MS)

static const double steepest = 85 * M_PI / 180;

/* The speed falls with the square of the time that is left, and so reaches 0 without a jolt. */
struct turn turning_at(const struct turning *turning, int64_t time)
{
    struct turn turn = turning->from;
    if (time <= turning->released)
        return turn;
    double left =
        time - turning->released >= COAST_NS ? 0 : 1 - (double)(time - turning->released) / COAST_NS;
    double seconds = (double)COAST_NS / NS_PER_S * (1 - left * left * left) / 3;
    turn.yaw += turning->yaw_speed * seconds;
    turn.pitch += turning->pitch_speed * seconds;
    return turn;
}

void turning_reset(struct turning *turning)
{
    *turning = (struct turning){.resets = turning->resets + 1};
}

bool turn_is_valid(struct turn turn)
{
    return isfinite(turn.yaw) && isfinite(turn.pitch) && turn.zoom >= TURN_LEAST_ZOOM &&
           turn.zoom <= TURN_GREATEST_ZOOM;
}

bool turning_is_valid(const struct turning *turning)
{
    return turning->released >= 0 && turn_is_valid(turning_at(turning, INT64_MAX));
}

double turn_limit_pitch(double pitch, double elevation)
{
    return fmin(fmax(pitch, fmin(-steepest - elevation, 0)), fmax(steepest - elevation, 0));
}
