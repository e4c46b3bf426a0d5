#include <errno.h>
#include <qrencode.h>
#include <string.h>

#include "server/widgets/contrast.h"
#include "server/widgets/parts.h"

enum {
    QUIET_ZONE = 4,
    ECI_UTF8 = 26,
    MOST_DIGITS = 7089, /* that any code holds; nothing is packed more densely */
    BRIEF_BYTES = 32,   /* are encoded in well under a millisecond */
};

static const struct level {
    QRecLevel level;
    char name;
    int most_bytes;
} levels[] = {
    [RASTERD_QR_LEVEL_L] = {QR_ECLEVEL_L, 'l', 2953},
    [RASTERD_QR_LEVEL_M] = {QR_ECLEVEL_M, 'm', 2331},
    [RASTERD_QR_LEVEL_Q] = {QR_ECLEVEL_Q, 'q', 1663},
    [RASTERD_QR_LEVEL_H] = {QR_ECLEVEL_H, 'h', 1273},
};

struct modules {
    const QRcode *code;
    struct point corner;
    double side; /* of one */
};

/* Without the header that names UTF-8, scanners guess, and often take accents for Chinese. */
static QRcode *encode_utf8(const char *text, int length, QRecLevel level)
{
    QRinput *input = QRinput_new2(0, level);
    QRcode *code = NULL;
    if (input && QRinput_appendECIheader(input, ECI_UTF8) == 0 &&
        QRinput_append(input, QR_MODE_8, length, (const unsigned char *)text) == 0)
        code = QRcode_encodeInput(input);
    int error = errno;
    QRinput_free(input);
    errno = error;
    return code;
}

/* NULL with errno ENOMEM, or another if the text is too long. */
static QRcode *encode(const char *text, QRecLevel level)
{
    size_t length = strlen(text);
    errno = ERANGE;
    if (length > MOST_DIGITS)
        return NULL;
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)text[i] > 127)
            return encode_utf8(text, (int)length, level);
    /* Switching modes for runs of digits nearly always saves room, but can cost some. */
    QRcode *code = QRcode_encodeString(text, 0, level, QR_MODE_8, 1);
    return code ? code : QRcode_encodeString8bit(text, 0, level);
}

/* The library can't yield, and takes several milliseconds for a large code. */
static QRcode *encode_aside(const char *text, QRecLevel level, struct work *work)
{
    if (strlen(text) <= BRIEF_BYTES)
        return encode(text, level);
    work_stand_aside(work);
    QRcode *code = encode(text, level);
    int error = errno;
    work_rejoin(work);
    errno = error;
    return code;
}

/* One path, so that no seams open between modules that are turned. */
static void trace_modules(const void *data, struct pen *pen)
{
    const struct modules *modules = data;
    int width = modules->code->width;
    for (int row = 0; row < width && !pen_stopped(pen); row++) {
        const unsigned char *cells = modules->code->data + (ptrdiff_t)row * width;
        double top = modules->corner.y + row * modules->side, bottom = top + modules->side;
        for (int first = 0, end; first < width; first = end + 1) {
            for (end = first; end < width && cells[end] & 1;)
                end++;
            if (end == first)
                continue;
            double left = modules->corner.x + first * modules->side;
            double right = modules->corner.x + end * modules->side;
            pen_move(pen, (struct point){left, top});
            pen_line(pen, (struct point){right, top});
            pen_line(pen, (struct point){right, bottom});
            pen_line(pen, (struct point){left, bottom});
            pen_close(pen);
        }
    }
}

/* On whole pixels. A transform that only moves and enlarges is taken out of the style, so that it stays so.
 */
static struct rect place_square(const struct pad *pad, const struct rasterd_qr *qr, struct style *style)
{
    const struct matrix *m = &style->transform;
    struct point corner = pad_point(pad, qr->x, qr->y);
    double size = length_resolve(qr->size, pad->shorter);
    if (m->b == 0 && m->c == 0 && m->a == m->d && m->a > 0 && m->a <= CANVAS_MAX_STRETCH &&
        isfinite(m->e + m->f)) {
        corner = matrix_apply(m, corner);
        size *= m->a;
        style->transform = MATRIX_IDENTITY;
    }
    corner = (struct point){round(corner.x), round(corner.y)};
    return (struct rect){corner.x, corner.y, corner.x + round(size), corner.y + round(size)};
}

static int draw_code(struct pad *pad, const struct command *command, const struct chosen *chosen,
                     const QRcode *code)
{
    const struct rasterd_qr *qr = &command->qr;
    struct style style = chosen->style;
    struct rect square = place_square(pad, qr, &style);
    double size = square.x1 - square.x0;
    int across = code->width + 2 * (qr->margin.given ? (int)qr->margin.value : QUIET_ZONE);
    if (size < across) {
        struct refusal refusal;
        refuse(&refusal, "qr: SIZE is %.0f pixels, and this TEXT with its margin needs at least %d", size,
               across);
        return shapes_object(pad->shapes, command, &refusal);
    }

    struct style ink = style_filled(&style, chosen->fill ? style.fill : (struct paint){WIDGET_BLACK});
    struct contrast contrast = contrast_on(&pad->canvas, &ink, square);
    /* Not every scanner reads light on dark, so the square is white as long as that will do at all. */
    bool white = contrast.white >= min_double(CONTRAST_READABLE / 2, contrast.black);
    style.fill = paint_or(qr->background, white ? WIDGET_WHITE : WIDGET_BLACK);
    canvas_rect(&pad->canvas, square, 0, &style);

    double side = floor(size / across), inset = floor((size - side * code->width) / 2);
    struct modules modules = {code, {square.x0 + inset, square.y0 + inset}, side};
    return canvas_path(&pad->canvas, (struct path){trace_modules, &modules}, &ink);
}

int qr_draw(struct pad *pad, const struct command *command, const struct chosen *chosen)
{
    const struct rasterd_qr *qr = &command->qr;
    const struct level *level = &levels[qr->level ? qr->level : RASTERD_QR_LEVEL_M];
    struct refusal refusal;
    if (!*qr->text) {
        refuse(&refusal, "qr: TEXT can't be empty");
        return shapes_object(pad->shapes, command, &refusal);
    }
    int error = work_yield(pad->work);
    if (error)
        return error;

    QRcode *code = encode_aside(qr->text, level->level, pad->work);
    if (!code && errno == ENOMEM)
        return -ENOMEM;
    if (!code) {
        refuse(&refusal,
               "qr: TEXT has %zu bytes, and a code of level=%c holds %d of ASCII, or one less of other text",
               strlen(qr->text), level->name, level->most_bytes);
        return shapes_object(pad->shapes, command, &refusal);
    }
    error = draw_code(pad, command, chosen, code);
    QRcode_free(code);
    return error;
}
