/*
 * What the widgets share, on the worker that records them. A canvas keeps its first error and then does
 * nothing, so only the result of a widget's last shape is looked at.
 */
#pragma once

#include "draw/gradient.h"
#include "server/styles.h"

/* Premultiplied. The first three show on black and on white. */
#define WIDGET_ACCENT 0xff3b82f6
#define WIDGET_BUTTON 0xff2563eb
#define WIDGET_TRACK 0x50262830
#define WIDGET_BLACK 0xff000000
#define WIDGET_WHITE 0xffffffff
/* Nobody sees it, but it counts as drawn: for taps, and for the centre of a rotation. */
#define WIDGET_FAINT 0x01000000

int progress_draw(struct pad *pad, const struct rasterd_progress *progress, const struct chosen *chosen);
int spinner_draw(struct pad *pad, const struct rasterd_spinner *spinner, const struct chosen *chosen);
int button_draw(struct pad *pad, const struct command *command, const struct chosen *chosen);
int qr_draw(struct pad *pad, const struct command *command, const struct chosen *chosen);

static inline struct paint paint_or(struct rasterd_color given, uint32_t fallback)
{
    return (struct paint){given.given ? color_premultiply((const float[]){given.r, given.g, given.b, given.a})
                                      : fallback};
}

static inline struct style style_filled(const struct style *style, struct paint paint)
{
    struct style filled = *style;
    filled.fill = paint;
    filled.stroke = (struct paint){0};
    return filled;
}

static inline struct style style_stroked(const struct style *style, struct paint paint)
{
    struct style stroked = *style;
    stroked.fill = (struct paint){0};
    stroked.stroke = paint;
    return stroked;
}

/* Percentages seldom come out whole, and would blur the edges. */
static inline struct rect rect_snapped(struct rect rect, const struct style *style)
{
    if (!matrix_only_moves(&style->transform) || rect.x1 - rect.x0 < 1 || rect.y1 - rect.y0 < 1)
        return rect;
    return (struct rect){round(rect.x0), round(rect.y0), round(rect.x1), round(rect.y1)};
}
