#include "model/keyframes.h"

#include <math.h>

/* Closer than this cosine, a chord is as good as the arc, and has no division by almost nothing. */
static const double nearly_parallel = 1 - 1e-9;

size_t track_width(const struct track *track)
{
    return track->values->count / track->times->count / (track->interpolation == TRACK_CUBIC ? 3 : 1);
}

double track_end(const struct track *track)
{
    return ((const float *)track->times->values)[track->times->count - 1];
}

/* The last key that is not after `time`, or the first. Keys were rounded to floats, so the time is too. */
static size_t key_at(const struct track *track, double time)
{
    const float *times = track->times->values;
    size_t low = 0, high = track->times->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(times[middle] <= (float)time ? &low : &high) = middle;
    }
    return low;
}

static double dot4(const float a[4], const float b[4])
{
    return (double)a[0] * b[0] + (double)a[1] * b[1] + (double)a[2] * b[2] + (double)a[3] * b[3];
}

/* Turns at an even pace, the shorter way round. The quaternions may have any length. */
static void slerp(const float from[4], const float to[4], double part, double value[4])
{
    double from_length = sqrt(dot4(from, from)), to_length = sqrt(dot4(to, to));
    double from_share = 1 - part, to_share = part;
    if (from_length > 0 && to_length > 0) {
        double cosine = dot4(from, to) / (from_length * to_length);
        if (fabs(cosine) < nearly_parallel) {
            double angle = acos(fabs(cosine));
            from_share = sin(from_share * angle) / sin(angle);
            to_share = sin(to_share * angle) / sin(angle);
        }
        from_share /= from_length;
        to_share /= cosine < 0 ? -to_length : to_length;
    }
    for (int i = 0; i < 4; i++)
        value[i] = from_share * from[i] + to_share * to[i];
}

/* `from` is a key's value, which is followed by its out-tangent and the next key's in-tangent and value. */
static void hermite(const float *from, size_t width, double part, double span, double *value)
{
    double rest = 1 - part, arrival = part * part * (3 - 2 * part);
    for (size_t i = 0; i < width; i++)
        value[i] = (1 - arrival) * from[i] + arrival * from[3 * width + i] +
                   span * part * rest * (rest * from[width + i] - part * from[2 * width + i]);
}

void track_sample(const struct track *track, double time, double *value)
{
    const float *times = track->times->values, *values = track->values->values;
    size_t width = track_width(track), key = key_at(track, time);
    const float *from = values + (track->interpolation == TRACK_CUBIC ? 3 * key + 1 : key) * width;
    if (track->interpolation == TRACK_STEP || key + 1 == track->times->count || time <= times[key] ||
        times[key + 1] == times[key]) {
        for (size_t i = 0; i < width; i++)
            value[i] = from[i];
        return;
    }

    double span = (double)times[key + 1] - times[key], part = (time - times[key]) / span;
    if (track->interpolation == TRACK_CUBIC)
        hermite(from, width, part, span, value);
    else if (track->property == TRACK_ROTATION && width == 4)
        slerp(from, from + 4, part, value);
    else
        for (size_t i = 0; i < width; i++)
            value[i] = (1 - part) * from[i] + part * from[width + i];
}
