#include "server/lettering.h"

#include <errno.h>

#include "server/lettering_glyphs.h"
#include "server/pad.h"

#define DEFAULT_SIZE 0.04
#define DEFAULT_WEIGHT 400
/* Nothing this small can be seen, and lengths are divided by the size. */
#define LEAST_SIZE 1e-30

/* Where the anchor is in the text's box, from 0 to 1 each way. */
static struct point anchor_place(enum rasterd_anchor anchor)
{
    static const struct point places[] = {
        [RASTERD_ANCHOR_N] = {0.5, 0},      [RASTERD_ANCHOR_NE] = {1, 0},
        [RASTERD_ANCHOR_W] = {0, 0.5},      [RASTERD_ANCHOR_CENTER] = {0.5, 0.5},
        [RASTERD_ANCHOR_E] = {1, 0.5},      [RASTERD_ANCHOR_SW] = {0, 1},
        [RASTERD_ANCHOR_S] = {0.5, 1},      [RASTERD_ANCHOR_SE] = {1, 1},
        [RASTERD_ANCHOR_BASELINE] = {0, 0},
    };
    return places[anchor];
}

static enum text_align align_of(const struct rasterd_layout *keys)
{
    static const enum text_align aligns[] = {
        [RASTERD_ALIGN_START] = TEXT_START, [RASTERD_ALIGN_END] = TEXT_END,
        [RASTERD_ALIGN_LEFT] = TEXT_LEFT,   [RASTERD_ALIGN_CENTER] = TEXT_CENTER,
        [RASTERD_ALIGN_RIGHT] = TEXT_RIGHT, [RASTERD_ALIGN_JUSTIFY] = TEXT_START,
    };
    if (keys->align)
        return aligns[keys->align];
    double across = anchor_place(keys->anchor).x;
    return across == 0 ? TEXT_START : across == 1 ? TEXT_RIGHT : TEXT_CENTER;
}

struct text_style lettering_style(const struct rasterd_layout *keys, double width, double height,
                                  int screen_height)
{
    static const enum text_overflow overflows[] = {[RASTERD_OVERFLOW_WRAP] = TEXT_WRAP,
                                                   [RASTERD_OVERFLOW_ELLIPSIS] = TEXT_ELLIPSIS,
                                                   [RASTERD_OVERFLOW_SHRINK] = TEXT_SHRINK,
                                                   [RASTERD_OVERFLOW_SCROLL] = TEXT_ONE_LINE};
    static const enum text_digits digits[] = {
        [RASTERD_DIGITS_PROPORTIONAL] = TEXT_PROPORTIONAL, [RASTERD_DIGITS_TABULAR] = TEXT_TABULAR};
    double size = keys->size.unit ? length_resolve(keys->size, height) : screen_height * DEFAULT_SIZE;
    return (struct text_style){
        .family = keys->font,
        .language = keys->lang,
        .size = max_double(size, LEAST_SIZE),
        .weight = keys->weight.given ? (int)keys->weight.value : DEFAULT_WEIGHT,
        .italic = keys->italic == RASTERD_ON,
        .digits = digits[keys->digits],
        .spacing = keys->spacing.given ? keys->spacing.value : 1,
        .width = keys->w.unit ? length_resolve(keys->w, width) : INFINITY,
        .height = keys->h.unit ? length_resolve(keys->h, height) : INFINITY,
        .align = align_of(keys),
        .justify = keys->align == RASTERD_ALIGN_JUSTIFY,
        .overflow = overflows[keys->overflow],
    };
}

/* The widest box about the anchor that lies within the layer. */
static double room_to_edge(const struct pad *pad, const struct matrix *transform, double x, double across)
{
    double before = x + transform->e / transform->a, after = (pad->width - transform->e) / transform->a - x;
    return fmax(0, across == 0 ? after : across == 1 ? before : 2 * fmin(before, after));
}

int lettering_lay_out(struct pad *pad, const struct command *command, const struct matrix *transform,
                      struct text_layout *layout, struct point *corner)
{
    const struct rasterd_layout *keys = command_layout(command);
    struct point anchor = anchor_place(keys->anchor), at = pad_point(pad, command->text.x, command->text.y);
    struct text_style style = lettering_style(keys, pad->width, pad->height, pad->shapes->screen_height);
    if (style.overflow == TEXT_ONE_LINE && !keys->w.unit)
        style.width = room_to_edge(pad, transform, at.x, anchor.x);
    int error =
        text_layout_init(layout, pad->shapes->fonts, command->text.string, &style, pad->budget, pad->work);
    if (error)
        return error;
    if (layout->missing)
        fonts_report_missing(layout->fonts, layout->first_missing);

    double above = keys->anchor == RASTERD_ANCHOR_BASELINE ? layout->baseline : anchor.y * layout->height;
    *corner = (struct point){at.x - anchor.x * layout->box_width, at.y - above};
    return 0;
}

int lettering_draw(struct pad *pad, const struct command *command, const struct style *style)
{
    struct text_layout layout;
    struct point corner;
    int error = lettering_lay_out(pad, command, &style->transform, &layout, &corner);
    if (error == -ENOENT) {
        struct refusal refusal;
        refuse(&refusal, "text: " TEXT_NO_FONTS);
        return shapes_object(pad->shapes, command, &refusal);
    }
    if (error)
        return error;
    error = lettering_paint(&pad->canvas, &layout, corner, style, pad->budget, pad->work);
    text_layout_finish(&layout);
    return error;
}
