#include <errno.h>

#include "server/lettering_glyphs.h"
#include "server/widgets/contrast.h"
#include "server/widgets/parts.h"

/* Shares of the button's shorter side. */
#define CORNER 0.2
#define LABEL_SIZE 0.4
#define PADDING_ACROSS 0.2
#define PADDING_DOWN 0.06
/* A label shrinks to this share of its size, and not below this many pixels; then it is cut short. */
#define LEAST_SHARE 0.5
#define LEAST_PIXELS 9.0
#define LABEL_WEIGHT 600

static int lay_out(struct pad *pad, const struct rasterd_button *button, struct rect rect, double shorter,
                   struct text_layout *layout)
{
    double usual = max_double(shorter * LABEL_SIZE, min_double(LEAST_PIXELS, shorter * 0.7));
    struct text_style style = {
        .family = button->font,
        .language = button->lang,
        .size = max_double(button->size.unit ? length_resolve(button->size, pad->height) : usual, 1e-3),
        .weight = button->weight.given ? (int)button->weight.value : LABEL_WEIGHT,
        .italic = button->italic == RASTERD_ON,
        .spacing = 1,
        .width = rect.x1 - rect.x0 - 2 * shorter * PADDING_ACROSS,
        .height = rect.y1 - rect.y0 - 2 * shorter * PADDING_DOWN,
        .align = TEXT_CENTER,
        .overflow = TEXT_SHRINK,
    };
    double wanted = min_double(style.size, usual);
    double least = min_double(wanted, max_double(wanted * LEAST_SHARE, LEAST_PIXELS));
    int error = text_layout_init(layout, pad->shapes->fonts, button->label, &style, pad->budget, pad->work);
    if (error || layout->size >= least)
        return error;

    text_layout_finish(layout);
    style.size = least;
    style.overflow = TEXT_ELLIPSIS;
    return text_layout_init(layout, pad->shapes->fonts, button->label, &style, pad->budget, pad->work);
}

/* Where neither white nor black can be read all over, as on a steep gradient, one is edged with the other. */
static struct paint choose_ink(const struct canvas *canvas, const struct style *body, struct rect area,
                               struct paint *edge)
{
    struct contrast contrast = contrast_on(canvas, body, area);
    bool white = contrast.white >= min_double(CONTRAST_READABLE, contrast.black);
    if (max_double(contrast.white, contrast.black) < CONTRAST_READABLE * 2 / 3) {
        *edge = (struct paint){WIDGET_BLACK};
        white = true;
    }
    return (struct paint){white ? WIDGET_WHITE : WIDGET_BLACK};
}

static int draw_label(struct pad *pad, const struct rasterd_button *button, const struct text_layout *layout,
                      struct rect rect, const struct style *body)
{
    struct point middle = {(rect.x0 + rect.x1) / 2, (rect.y0 + rect.y1) / 2};
    struct rect area = {middle.x - layout->width / 2, middle.y - layout->height / 2,
                        middle.x + layout->width / 2, middle.y + layout->height / 2};
    struct point corner = {middle.x - layout->box_width / 2, area.y0};
    struct paint ink, edge = {0};
    if (button->color.given)
        ink = paint_or(button->color, 0);
    else if (!paint_visible(body->fill) && paint_visible(body->stroke))
        ink = body->stroke;
    else
        ink = choose_ink(&pad->canvas, body, area, &edge);

    struct style style = style_stroked(body, edge);
    style.width = max_double(layout->size / 7, 2);
    style.join = JOIN_ROUND;
    style.dashes.count = 0;
    style.even_odd = false;
    int error = lettering_paint(&pad->canvas, layout, corner, &style, pad->budget, pad->work);
    style = style_filled(&style, ink);
    return error ? error : lettering_paint(&pad->canvas, layout, corner, &style, pad->budget, pad->work);
}

/* All of it takes taps, however little of it shows. */
static int draw_body(struct canvas *canvas, struct rect rect, double radius, const struct style *body)
{
    if (body->fill.shader || !paint_visible(body->fill) || body->opacity < 1) {
        struct style ground = style_filled(body, (struct paint){WIDGET_FAINT});
        ground.opacity = 1;
        canvas_rect(canvas, rect, radius, &ground);
    }
    return canvas_rect(canvas, rect, radius, body);
}

int button_draw(struct pad *pad, const struct command *command, const struct chosen *chosen)
{
    const struct rasterd_button *button = &command->button;
    struct style body = chosen->style;
    struct rect rect = rect_snapped(pad_rect(pad, button->x, button->y, button->w, button->h), &body);
    double shorter = min_double(rect.x1 - rect.x0, rect.y1 - rect.y0);
    if (!chosen->fill && !chosen->stroke)
        body.fill = (struct paint){WIDGET_BUTTON};
    double radius = button->radius.unit ? length_resolve(button->radius, pad->shorter) : shorter * CORNER;
    int error = draw_body(&pad->canvas, rect, radius, &body);
    if (error || !*button->label || shorter <= 0)
        return error;

    struct text_layout layout;
    error = lay_out(pad, button, rect, shorter, &layout);
    if (error == -ENOENT) {
        struct refusal refusal;
        refuse(&refusal, "button: " TEXT_NO_FONTS);
        return shapes_object(pad->shapes, command, &refusal);
    }
    if (error)
        return error;
    if (layout.missing)
        fonts_report_missing(layout.fonts, layout.first_missing);
    struct clip *clip = clip_to_rect(&pad->canvas, rect, &body);
    error = draw_label(pad, button, &layout, rect, &body);
    clip_release(&pad->canvas, clip);
    text_layout_finish(&layout);
    return error;
}
