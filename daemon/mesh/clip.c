#include "mesh/clip.h"

#include <string.h>

enum plane { PLANE_NEAR, PLANE_LEFT, PLANE_RIGHT, PLANE_TOP, PLANE_BOTTOM, PLANE_COUNT };

static double distance_inside(const struct frame *frame, enum plane plane, const struct clip_corner *corner)
{
    struct vector at = corner->at;
    double reach = GUARD_BAND / frame->focal * (frame->perspective ? at.z : 1);
    const double distances[PLANE_COUNT] = {at.z - frame->near, reach + at.x, reach - at.x, reach + at.y,
                                           reach - at.y};
    /* A neighbour that needs no clipping uses a kept corner, even if it is a rounding error outside. */
    return corner->kept >= 0 && distances[plane] < 0 ? 0 : distances[plane];
}

/* Starts from the end nearer the plane, which is the more precise and the same for both neighbours. */
static struct clip_corner cut_edge(const struct clip_corner *in, double inside, const struct clip_corner *out,
                                   double outside)
{
    const struct clip_corner *from = inside < -outside ? in : out, *to = from == in ? out : in;
    double t = (from == in ? inside : -outside) / (inside - outside);
    struct clip_corner cut = {.at = vector_add(from->at, vector_scale(vector_sub(to->at, from->at), t)),
                              .kept = -1};
    for (int k = 0; k < 3; k++)
        cut.blend[k] = (float)(from->blend[k] + (to->blend[k] - from->blend[k]) * t);
    return cut;
}

static int clip_to_plane(const struct frame *frame, enum plane plane, struct clip_corner *corners, int count)
{
    double distances[CLIP_LIMIT];
    bool crossed = false;
    for (int i = 0; i < count; i++) {
        distances[i] = distance_inside(frame, plane, &corners[i]);
        if (!isfinite(distances[i]))
            return 0;
        crossed |= distances[i] < 0;
    }
    if (!crossed)
        return count;

    struct clip_corner left[CLIP_LIMIT];
    int size = 0;
    for (int i = 0; i < count && size + 2 <= CLIP_LIMIT; i++) {
        int next = i + 1 < count ? i + 1 : 0;
        if (distances[i] >= 0)
            left[size++] = corners[i];
        if ((distances[i] >= 0) == (distances[next] >= 0))
            continue;
        int in = distances[i] >= 0 ? i : next, out = i + next - in;
        left[size] = cut_edge(&corners[in], distances[in], &corners[out], distances[out]);
        if (plane == PLANE_NEAR)
            left[size].at.z = frame->near;
        size++;
    }
    memcpy(corners, left, size * sizeof *left);
    return size;
}

int clip_triangle(const struct frame *frame, struct clip_corner corners[CLIP_LIMIT])
{
    int count = 3;
    for (enum plane plane = 0; plane < PLANE_COUNT; plane++)
        count = clip_to_plane(frame, plane, corners, count);
    return count;
}

static int32_t snap(double pixels)
{
    return (int32_t)lrint(fmin(fmax(pixels, -GUARD_BAND), GUARD_BAND) * SUBPIXELS);
}

void clip_project(const struct frame *frame, struct vector at, int32_t *x, int32_t *y, float *depth)
{
    double z = fmax(at.z, frame->near), scale = frame->perspective ? frame->focal / z : frame->focal;
    *x = snap(at.x * scale);
    *y = snap(at.y * scale);
    *depth = (float)frame_depth(frame, z);
}
