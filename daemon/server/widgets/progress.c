#include "server/widgets/parts.h"

struct rounded {
    struct rect rect;
    double radius;
};

static void trace_rounded(const void *data, struct pen *pen)
{
    const struct rounded *rounded = data;
    struct rect inner = rect_grow(rounded->rect, -rounded->radius);
    const struct point centers[] = {
        {inner.x1, inner.y1}, {inner.x0, inner.y1}, {inner.x0, inner.y0}, {inner.x1, inner.y0}};
    for (int corner = 0; corner < 4; corner++) {
        struct curve curve = curve_circular(centers[corner], rounded->radius, corner * M_PI_2, M_PI_2);
        if (corner == 0)
            pen_move(pen, curve.from);
        else
            pen_line(pen, curve.from);
        pen_curve(pen, &curve);
    }
    pen_close(pen);
}

/* A bar too short for its round ends keeps them, and slides in from outside the track. */
static int draw_bar(struct canvas *canvas, const struct rounded *track, double share, struct style style)
{
    struct rect bar = track->rect;
    double width = bar.x1 - bar.x0, height = bar.y1 - bar.y0;
    double length = share * max_double(width, height), ends = 2 * track->radius;
    if (width >= height) {
        bar.x1 = bar.x0 + length;
        bar.x0 = min_double(bar.x0, bar.x1 - ends);
    } else {
        bar.y0 = bar.y1 - length;
        bar.y1 = max_double(bar.y1, bar.y0 + ends);
    }
    struct clip *clip =
        length < ends ? clip_to_path(canvas, (struct path){trace_rounded, track}, false, &style) : NULL;
    int error = canvas_rect(canvas, bar, track->radius, &style);
    clip_release(canvas, clip);
    return error;
}

int progress_draw(struct pad *pad, const struct rasterd_progress *progress, const struct chosen *chosen)
{
    const struct style *style = &chosen->style;
    struct rect rect = rect_snapped(pad_rect(pad, progress->x, progress->y, progress->w, progress->h), style);
    struct rounded track = {rect, min_double(rect.x1 - rect.x0, rect.y1 - rect.y0) / 2};
    if (progress->radius.unit)
        track.radius = min_double(track.radius, length_resolve(progress->radius, pad->shorter));

    struct style part = style_filled(style, paint_or(progress->track, WIDGET_TRACK));
    int error = canvas_rect(&pad->canvas, rect, track.radius, &part);
    if (progress->value.value > 0)
        error = draw_bar(&pad->canvas, &track, progress->value.value / 100,
                         style_filled(style, chosen->fill ? style->fill : (struct paint){WIDGET_ACCENT}));
    part = style_stroked(style, style->stroke);
    return chosen->stroke ? canvas_rect(&pad->canvas, rect, track.radius, &part) : error;
}
