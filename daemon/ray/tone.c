/* The rasterizer's tone curve for one colour, and its inverse. */
#include "ray/lanes.h"

#include "mesh/kernels/tone.h"
#include "ray/site_parts.h"

/* White would take infinite light. This much is one 8-bit step from it. */
#define BRIGHTEST 0.99
/* The curve gives no colour that is both bright and pure. One gets this much paler, and then darker. */
#define PALER 0.004

struct vector tone_to_picture(const struct view *view, struct vector light)
{
    const vf32 exposed = vf32_clamp(lanes_of_channels(vector_scale(light, view->exposure)), 0, 1e30F);
    const struct triple mapped = tone_map(lanes_spread(lanes_channels(exposed)));
    return lanes_channels(tone_encode_channel(lanes_of_channels(lanes_first(mapped))));
}

static double least_of(struct vector color)
{
    return min_double(min_double(color.x, color.y), color.z);
}

/* Undoes the bending of a highlight whose largest channel is `top`. */
static struct vector unbend(struct vector color, double top)
{
    const double knee = TONE_KNEE, room = 1 - knee;
    /* The curve takes `lost` from a peak `past` the knee, and bleaches it by as much. */
    const double palest = min_double((least_of(color) + PALER) / top, 0.9);
    const double most_lost = palest / (1 - palest) / TONE_BLEACH;
    const double past = min_double(room * room / (1 - min_double(top, BRIGHTEST)) - room,
                                   (most_lost + sqrt(most_lost * (most_lost + 4 * room))) / 2);
    const double peak = knee + past, lost = past * past / (past + room), kept = 1 / (TONE_BLEACH * lost + 1);
    const struct vector hue = vector_sub(vector_scale(color, 1 / top), grey(1 - kept));
    return vector_scale((struct vector){max_double(hue.x, 0), max_double(hue.y, 0), max_double(hue.z, 0)},
                        peak / kept);
}

struct vector tone_from_picture(const struct view *view, struct vector color)
{
    if (!(view->exposure > 0))
        return grey(0);
    struct vector light = lanes_channels(tone_decode_channel(lanes_of_channels(color)));
    const double top = max_double(max_double(light.x, light.y), light.z);
    if (top > TONE_KNEE)
        light = unbend(light, top);
    const double toe = min_double(sqrt(least_of(light) / TONE_TOE_GAIN), TONE_TOE);
    return vector_scale(vector_add(light, grey(toe - TONE_TOE_GAIN * toe * toe)), 1.0 / view->exposure);
}
