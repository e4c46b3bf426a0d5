/* A clock is text that is set again whenever it changes. */
#include <errno.h>

#include "server/clock_text.h"
#include "server/lettering.h"
#include "server/lettering_glyphs.h"
#include "server/reel_easel.h"

static const char *format_of(const struct rasterd_clock *clock)
{
    return clock->format ? clock->format : "%H:%M";
}

/* Readings of the lead differ by nanoseconds, which would leave slivers between one face and the next. */
static int64_t lead_of(const struct reel_order *order)
{
    const struct reel_face *previous = &order->previous;
    return previous->sheet && clock_same_lead(previous->wall_lead, order->wall_lead) ? previous->wall_lead
                                                                                     : order->wall_lead;
}

static int lay_out(struct easel *easel, struct text_layout *layout, struct point *corner, int64_t *until)
{
    const struct command *command = easel->recipe->shape.command;
    const struct rasterd_clock *clock = &command->clock;
    int64_t lead = lead_of(easel->order);
    char string[CLOCK_TEXT_SIZE];
    *until = clock_text(format_of(clock), clock->zone, easel->order->time + lead, string) - lead;

    struct command text = {
        &verbs[VERB_TEXT],
        .text = {.x = clock->x, .y = clock->y, .string = string, .as_layout = clock->as_layout}};
    if (!text.text.digits)
        text.text.digits = RASTERD_DIGITS_TABULAR;
    return lettering_lay_out(&easel->pad, &text, &easel->chosen.style.transform, layout, corner);
}

int clock_measure(struct reel_recipe *recipe, struct easel *easel, struct refusal *refusal)
{
    const struct rasterd_clock *clock = &recipe->shape.command->clock;
    if (clock->overflow == RASTERD_OVERFLOW_SCROLL)
        return refuse(refusal, "clock overflow=: a clock can't scroll; use wrap, ellipsis or shrink");
    if (clock_check_format(format_of(clock), refusal) < 0 ||
        (clock->zone && clock_check_zone(clock->zone, refusal) < 0))
        return -EINVAL;

    struct text_layout layout;
    struct point corner;
    int64_t until;
    int error = lay_out(easel, &layout, &corner, &until);
    if (error)
        return error;
    struct rect box = {corner.x, corner.y, corner.x + layout.box_width, corner.y + layout.height};
    struct rect reach = rect_grow(box, layout.size / 2 + easel_stroke_reach(easel));
    /* The names of days and months make it longer than it is now. */
    double growth = clock->w.unit ? 0 : 4 * layout.size;
    recipe->reel.place = easel_box(easel, box);
    recipe->reel.reach =
        easel_box(easel, (struct rect){reach.x0 - growth, reach.y0, reach.x1 + growth, reach.y1});
    text_layout_finish(&layout);
    return 0;
}

int clock_draw(struct easel *easel, struct reel_face *face)
{
    struct text_layout layout;
    struct point corner;
    int error = lay_out(easel, &layout, &corner, &face->until);
    if (error)
        return error;
    face->from = easel->order->time;
    face->wall_lead = lead_of(easel->order);
    struct style style;
    error = easel_style(easel, (struct point){0}, &style);
    if (!error)
        error =
            lettering_paint(&easel->pad.canvas, &layout, corner, &style, easel->pad.budget, easel->pad.work);
    text_layout_finish(&layout);
    return error;
}
