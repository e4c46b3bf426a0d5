#include "server/paints.h"

#include "draw/flood.h"
#include "draw/gradient.h"
#include "protocol/limits.h"
#include "protocol/paint.h"
#include "server/images.h"

/* Quarter turns are exact, so that the seam of a conic gradient is straight. */
static struct point direction_of(double degrees)
{
    double radians = fmod(degrees, 360) * (M_PI / 180);
    struct point direction = {cos(radians), sin(radians)};
    return fmod(degrees, 90) == 0 ? (struct point){round(direction.x), round(direction.y)} : direction;
}

static int resolve_gradient(struct pad *pad, const struct rasterd_paint *given,
                            const struct matrix *transform, struct paint *paint)
{
    const struct rasterd_gradient *from = given->gradient;
    double offsets[LIMIT_GRADIENT_STOPS];
    struct stop stops[LIMIT_GRADIENT_STOPS];
    gradient_offsets(from, offsets);
    for (size_t i = 0; i < from->count; i++) {
        struct rasterd_color color = from->stops[i].color;
        stops[i] = (struct stop){offsets[i], {color.r, color.g, color.b, color.a}};
    }

    struct gradient gradient = {
        .origin = pad_point(pad, from->x, from->y), .stops = stops, .count = from->count};
    if (given->kind == RASTERD_PAINT_LINEAR) {
        gradient.kind = GRADIENT_LINEAR;
        gradient.axis = point_subtract(pad_point(pad, from->end_x, from->end_y), gradient.origin);
    } else if (given->kind == RASTERD_PAINT_RADIAL) {
        gradient.kind = GRADIENT_RADIAL;
        gradient.axis.x = length_resolve(from->radius, pad->shorter);
    } else {
        gradient.kind = GRADIENT_CONIC;
        gradient.axis = direction_of(from->angle);
    }
    return gradient_paint(&pad->canvas, &gradient, transform, paint);
}

int paints_resolve(struct pad *pad, const struct rasterd_paint *given, struct image *pattern,
                   const struct matrix *transform, struct paint *paint)
{
    *paint = (struct paint){0};
    if (given->kind == RASTERD_PAINT_COLOR) {
        struct rasterd_color color = given->color;
        *paint = paint_of_color(color_premultiply((const float[]){color.r, color.g, color.b, color.a}));
        return 0;
    }
    if (given->kind == RASTERD_PAINT_PATTERN)
        return images_pattern(pad, pattern, transform, paint);
    return paint_is_gradient(given) ? resolve_gradient(pad, given, transform, paint) : 0;
}

int flood_draw(struct pad *pad, const struct command *command, const struct style *style)
{
    const struct rasterd_flood *flood = &command->flood;
    struct point seed = matrix_apply(&style->transform, pad_point(pad, flood->x, flood->y));
    if (!(seed.x >= 0 && seed.x < pad->width && seed.y >= 0 && seed.y < pad->height))
        return 0;
    /* The margin keeps 20% at 51. */
    double tolerance = clamp_double(length_resolve(flood->tolerance, 255) + 1e-4, 0, 255);
    return flood_fill(&pad->canvas, (int)seed.x, (int)seed.y, (uint8_t)tolerance, style);
}
