/*
 * A layer turns about the centre of what is drawn in it. So the ring lies on whole pixels, is never cut by an
 * edge or a clip, and touches all four sides of its square whatever its colours are.
 */
#include "server/widgets/parts.h"

#define SWEEP (2 * M_PI * 0.3)

static void trace_curve(const void *data, struct pen *pen)
{
    const struct curve *curve = data;
    pen_move(pen, curve->from);
    pen_curve(pen, curve);
}

static void mark_sides(struct canvas *canvas, struct point center, double radius)
{
    struct style style = STYLE_DEFAULT;
    style.fill.color = WIDGET_FAINT;
    const struct point pixels[] = {{-radius, 0}, {radius - 1, -1}, {-1, -radius}, {0, radius - 1}};
    for (int side = 0; side < 4; side++) {
        struct point at = point_add(center, pixels[side]);
        canvas_rect(canvas, (struct rect){at.x, at.y, at.x + 1, at.y + 1}, 0, &style);
    }
}

int spinner_draw(struct pad *pad, const struct rasterd_spinner *spinner, const struct chosen *chosen)
{
    const struct style *given = &chosen->style;
    double stretch = matrix_stretch(&given->transform);
    double radius = fmin(round(length_resolve(spinner->r, pad->shorter) * stretch), floor(pad->shorter / 2));
    struct point center = matrix_apply(&given->transform, pad_point(pad, spinner->cx, spinner->cy));
    if (radius < 1 || !(center.x > -radius && center.x < pad->width + radius && center.y > -radius &&
                        center.y < pad->height + radius))
        return 0;
    center.x = clamp_double(round(center.x), radius, pad->width - radius);
    center.y = clamp_double(round(center.y), radius, pad->height - radius);
    mark_sides(&pad->canvas, center, radius);

    struct style style = STYLE_DEFAULT;
    style.opacity = given->opacity;
    style.aliased = given->aliased;
    style.cap = spinner->cap ? given->cap : CAP_ROUND;
    style.width = fmin(spinner->width.unit ? given->width * stretch : max_double(radius / 5, 1.5), radius);
    style.clip = (struct rect){center.x - radius, center.y - radius, center.x + radius, center.y + radius};
    style.stroke = paint_or(spinner->track, WIDGET_TRACK);
    canvas_circle(&pad->canvas, center, radius - style.width / 2, &style);

    style.stroke = chosen->stroke ? given->stroke
                   : chosen->fill ? given->fill
                                  : (struct paint){WIDGET_ACCENT};
    struct curve arc = curve_circular(center, radius - style.width / 2, -M_PI_2, SWEEP);
    return canvas_path(&pad->canvas, (struct path){trace_curve, &arc}, &style);
}
