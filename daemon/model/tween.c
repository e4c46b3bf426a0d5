#include "model/tween.h"

#include <math.h>

/* One coordinate of a cubic Bézier curve from 0 to 1 with these two control points. */
static double cubic(double first, double second, double t)
{
    return 3 * (1 - t) * t * ((1 - t) * first + t * second) + t * t * t;
}

/* CSS's cubic-bezier(). Its x only grows, so halving finds the parameter. */
static double bezier(double x1, double y1, double x2, double y2, double x)
{
    double t = 0.5, step = 0.25;
    for (int i = 0; i < 32; i++) {
        double reached = cubic(x1, x2, t);
        if (reached == x)
            break;
        t += reached < x ? step : -step;
        step /= 2;
    }
    return cubic(y1, y2, t);
}

/*
 * A ball that is dropped and rebounds three times, each at half the speed. Its fall takes one unit of time.
 */
static double bounce(double fraction)
{
    double since_top = fraction * 2.75, rise = 1;
    for (int i = 0; i < 3 && since_top > rise; i++) {
        since_top -= rise * 1.5;
        rise /= 2;
    }
    return 1 - rise * rise + since_top * since_top;
}

/* From 0 to 1 for the same, but EASE_BACK overshoots by a tenth. */
static double ease_apply(enum ease ease, double fraction)
{
    if (fraction <= 0 || fraction >= 1)
        return fraction > 0;
    switch (ease) {
    case EASE_IN:
        return bezier(0.42, 0, 1, 1, fraction);
    case EASE_OUT:
        return bezier(0, 0, 0.58, 1, fraction);
    case EASE_INOUT:
        return bezier(0.42, 0, 0.58, 1, fraction);
    case EASE_CSS:
        return bezier(0.25, 0.1, 0.25, 1, fraction);
    case EASE_BACK:
        return bezier(0.34, 1.56, 0.64, 1, fraction);
    case EASE_BOUNCE:
        return bounce(fraction);
    default:
        return fraction;
    }
}

int64_t tween_end(const struct tween *tween)
{
    int64_t length, end;
    if (tween->repeat == TWEEN_FOREVER || __builtin_mul_overflow(tween->duration, tween->repeat, &length) ||
        __builtin_add_overflow(tween->start, length, &end))
        return NEVER;
    return end;
}

bool tween_returns(const struct tween *tween)
{
    return tween->alternate && tween->repeat != TWEEN_FOREVER && tween->repeat % 2 == 0;
}

double tween_progress(const struct tween *tween, int64_t time)
{
    if (time < tween->start)
        return 0;
    if (time >= tween_end(tween))
        return tween_returns(tween) ? 0 : 1;
    int64_t elapsed = time - tween->start, into_run = elapsed % tween->duration;
    if (tween->alternate && elapsed / tween->duration % 2)
        into_run = tween->duration - into_run;
    return ease_apply(tween->ease, (double)into_run / (double)tween->duration);
}

double tween_mix(double from, double to, double progress)
{
    return progress == 1 ? to : from + (to - from) * progress;
}

int64_t tween_next_change(const struct tween *tween, int64_t time)
{
    return time < tween->start ? tween->start : time < tween_end(tween) ? time : NEVER;
}

bool tween_valid(const struct tween *tween)
{
    return tween->start >= -TIMELINE_END && tween->start <= 2 * TIMELINE_END && tween->repeat >= 0 &&
           tween->duration >= (tween->repeat == TWEEN_FOREVER) && tween->duration <= TIMELINE_END &&
           (unsigned)tween->ease < EASE_COUNT;
}
