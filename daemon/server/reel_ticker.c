/* A ticker is a strip of its text, over and over, which the compositor moves behind the ticker's box. */
#include "server/lettering.h"
#include "server/lettering_glyphs.h"
#include "server/reel_easel.h"

#define GAP_EMS 2
#define USUAL_EMS_PER_SECOND 2.5
#define USUAL_REFRESH 60
/* Longer text is rendered a stretch at a time, so that memory doesn't grow with it. */
#define LONGEST_STRIDE 8192
/* Both keep the arithmetic within 64 bits for as long as the timeline lasts. */
#define FASTEST 100000
#define LONGEST_PERIOD 1e15

_Static_assert(LIMIT_IMAGE_SIDE + LONGEST_STRIDE <= LIMIT_CANVAS_SIDE, "any strip fits a canvas");

static int check_style(const struct easel *easel, struct refusal *refusal)
{
    const struct style *style = &easel->chosen.style;
    const struct matrix *m = &style->transform;
    if (easel->recipe->shape.command->text.overflow != RASTERD_OVERFLOW_SCROLL)
        return refuse(refusal, "text speed=: it needs overflow=scroll as well");
    if (m->b != 0 || m->c != 0 || !(m->a > 0 && m->d > 0))
        return refuse(refusal, "text transform=: with overflow=scroll it may only translate and scale; "
                               "a layer's rotate= turns a ticker");
    if (style->clip_stencil)
        return refuse(refusal, "text clip=: with overflow=scroll it has to be an upright rect()");
    return 0;
}

/* Whole pixels a frame, or frames a pixel, so that every step is like the last. */
static double usual_speed(double em)
{
    double per_frame = em * USUAL_EMS_PER_SECOND / USUAL_REFRESH;
    return USUAL_REFRESH * (per_frame < 0.7 ? 0.5 : round(per_frame));
}

static struct reel_scroll scroll_of(const struct easel *easel, const struct text_layout *layout)
{
    struct rasterd_length given = easel->recipe->shape.command->text.speed;
    double scale = easel->chosen.style.transform.a;
    double speed =
        given.unit ? length_resolve(given, easel->pad.width) * scale : usual_speed(layout->size * scale);
    double period = clamp_double(ceil((layout->width + GAP_EMS * layout->size) * scale), 1, LONGEST_PERIOD);
    return (struct reel_scroll){llround(clamp_double(speed * 1000, 1, FASTEST * 1000.0)), (int64_t)period,
                                (int)fmin(period, LONGEST_STRIDE), layout->right_to_left};
}

int ticker_measure(struct reel_recipe *recipe, struct easel *easel, struct refusal *refusal)
{
    struct text_layout layout;
    struct point corner;
    int error = check_style(easel, refusal);
    if (error || (error = lettering_lay_out(&easel->pad, recipe->shape.command,
                                            &easel->chosen.style.transform, &layout, &corner)))
        return error;
    struct rect box = {corner.x, corner.y, corner.x + layout.box_width, corner.y + layout.height};
    double spill = layout.size / 2 + easel_stroke_reach(easel);
    recipe->reel.place = easel_box(easel, box);
    recipe->reel.reach = easel_box(easel, (struct rect){box.x0, box.y0 - spill, box.x1, box.y1 + spill});
    recipe->reel.scroll = scroll_of(easel, &layout);
    bool fits = layout.width <= layout.box_width;
    text_layout_finish(&layout);
    return fits ? REEL_STILL : 0;
}

/* The box and a stride are each no longer than the period, so three copies fill the strip. */
static int draw_copies(struct easel *easel, const struct text_layout *layout, struct point corner,
                       int64_t phase)
{
    const struct reel *reel = &easel->recipe->reel;
    const struct reel_scroll *scroll = &reel->scroll;
    int left = reel->reach.x0 - (scroll->rightward ? scroll->stride : 0), error = 0;
    easel->chosen.style.clip = RECT_EVERYTHING;
    for (int copy = 0; copy < 3 && !error; copy++) {
        double behind = (double)(copy * scroll->period - phase);
        struct style style;
        error = easel_style(
            easel, (struct point){(scroll->rightward ? -behind : behind) - left, -reel->reach.y0}, &style);
        if (!error)
            error = lettering_paint(&easel->pad.canvas, layout, corner, &style, easel->pad.budget,
                                    easel->pad.work);
    }
    return error;
}

int ticker_draw(struct easel *easel, struct reel_face *face)
{
    const struct reel *reel = &easel->recipe->reel;
    const struct reel_scroll *scroll = &reel->scroll;
    bool endless = scroll->stride == scroll->period;
    face->travel = endless ? 0 : reel_travel(reel, easel->order->time) / scroll->stride * scroll->stride;
    face->from = reel_time_of_travel(reel, face->travel);
    face->until = endless ? NEVER : reel_time_of_travel(reel, face->travel + scroll->stride);

    struct text_layout layout;
    struct point corner;
    int error = lettering_lay_out(&easel->pad, easel->recipe->shape.command, &easel->chosen.style.transform,
                                  &layout, &corner);
    if (error)
        return error;
    error = draw_copies(easel, &layout, corner, face->travel % scroll->period);
    text_layout_finish(&layout);
    return error;
}
