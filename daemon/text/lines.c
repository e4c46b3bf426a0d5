/*
 * Pango can't yield, and some of its work is quadratic, so it is given a paragraph in pieces. A piece's last
 * line is set again as the start of the next piece. If a piece is less than a line, the next continues it.
 */
#include "text/lines.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "text/catalog.h"
#include "text/fonts.h"
#include "text/typeface.h"

/* A piece is a few lines long, within these bounds. */
#define PIECE_BYTES_PER_EM 24
#define MIN_PIECE_BYTES 128
#define MAX_PIECE_BYTES 1024
/* With more than this Pango may take milliseconds, so other work goes on meanwhile. */
#define QUICK_BYTES 256
/* What follows a piece that is tried with an ellipsis is at least this long, and so wider than one. */
#define LEAST_REST_BYTES 256
#define ELLIPSIS "\u2026"
#define SOFT_HYPHEN "\u00ad"
/* Pango's lengths are ints. No piece is this wide. */
#define MAX_UNITS 1e9
/* What was measured must fit in that measure, whatever the rounding. */
#define SLACK (2.0 / EM)

/* A paragraph on its way through Pango. */
struct paragraph {
    const char *at, *end; /* what is left */
    struct room room;
    bool right_to_left;
    bool continues;  /* the last line */
    const char *met; /* up to here the catalog has met its characters; may be NULL */
};

static int units(double ems)
{
    return (int)fmin((ems + SLACK) * EM, MAX_UNITS);
}

static bool starts_right_to_left(const char *start, const char *end)
{
    G_GNUC_BEGIN_IGNORE_DEPRECATIONS
    return pango_find_base_dir(start, (int)(end - start)) == PANGO_DIRECTION_RTL;
    G_GNUC_END_IGNORE_DEPRECATIONS
}

/* Ends before a space if one is near, and else before a letter that doesn't lean on the last. */
static const char *piece_end(const struct paragraph *paragraph, int bytes)
{
    if (paragraph->end - paragraph->at <= bytes)
        return paragraph->end;
    const char *half = paragraph->at + bytes / 2, *space = memrchr(half, ' ', (size_t)bytes / 2);
    if (space)
        return space;
    const char *end = g_utf8_prev_char(paragraph->at + bytes);
    while (end > half &&
           (g_unichar_iszerowidth(g_utf8_get_char(end)) || g_unichar_ismark(g_utf8_get_char(end)) ||
            g_unichar_iszerowidth(g_utf8_get_char(g_utf8_prev_char(end)))))
        end = g_utf8_prev_char(end);
    return end;
}

static PangoAttrList *attributes_of(const struct text_style *style)
{
    PangoAttrList *attributes = pango_attr_list_new();
    if (style->digits)
        pango_attr_list_insert(attributes,
                               pango_attr_font_features_new(style->digits == TEXT_TABULAR ? "tnum" : "pnum"));
    return attributes;
}

static PangoLayout *prepare(struct lines *lines, const struct paragraph *paragraph, const char *text,
                            int length)
{
    PangoLayout *pango = catalog_select(lines->layout->catalog, lines->style, lines->han_language);
    pango_context_set_base_dir(pango_layout_get_context(pango),
                               paragraph->right_to_left ? PANGO_DIRECTION_RTL : PANGO_DIRECTION_LTR);
    pango_layout_set_auto_dir(pango, FALSE);
    pango_layout_set_text(pango, text, length);

    bool bounded = isfinite(paragraph->room.width);
    pango_layout_set_width(pango, bounded ? units(paragraph->room.width) : -1);
    pango_layout_set_wrap(pango, paragraph->room.whole_words ? PANGO_WRAP_WORD : PANGO_WRAP_WORD_CHAR);
    pango_layout_set_ellipsize(pango, PANGO_ELLIPSIZE_NONE);
    pango_layout_set_justify(pango, bounded && lines->style->justify);
    pango_layout_set_indent(
        pango, bounded && paragraph->continues ? units(lines->items[lines->count - 1].width) : 0);

    PangoAttrList *attributes = attributes_of(lines->style);
    /* A hyphen in a broken code or address would be taken for part of it. */
    if (bounded && !memmem(text, (size_t)length, SOFT_HYPHEN, strlen(SOFT_HYPHEN)))
        pango_attr_list_insert(attributes, pango_attr_insert_hyphens_new(FALSE));
    pango_layout_set_attributes(pango, attributes);
    pango_attr_list_unref(attributes);
    /* The layout remembers the width of a tab, which depends on the fonts. */
    if (memchr(text, '\t', (size_t)length))
        pango_layout_context_changed(pango);
    return pango;
}

static void make_room_for(struct line *line, const struct typeface *typeface)
{
    line->ascent = fmax(line->ascent, (double)typeface->ascent / EM);
    line->descent = fmax(line->descent, (double)typeface->descent / EM);
}

/* Until the lines are final, a missing glyph's index is its character with Pango's flag. */
static uint32_t glyph_index(const PangoGlyphItem *run, int i, const char *text)
{
    PangoGlyph glyph = run->glyphs->glyphs[i].glyph;
    return glyph ? glyph
                 : PANGO_GET_UNKNOWN_GLYPH(
                       g_utf8_get_char(text + run->item->offset + run->glyphs->log_clusters[i]));
}

static int add_run(struct lines *lines, struct line *line, const PangoGlyphItem *run, const char *text,
                   double *x)
{
    struct text_layout *layout = lines->layout;
    if (!run->item->analysis.font)
        return 0;
    if (budget_reserve(lines->budget, &layout->glyphs, &lines->glyph_capacity,
                       layout->count + (size_t)run->glyphs->num_glyphs, sizeof *layout->glyphs) < 0)
        return -ENOMEM;

    struct typeface *typeface = typeface_open(run->item->analysis.font);
    make_room_for(line, typeface);
    for (int i = 0; i < run->glyphs->num_glyphs; i++) {
        const PangoGlyphInfo *info = &run->glyphs->glyphs[i];
        if (info->glyph != PANGO_GLYPH_EMPTY) {
            uint32_t index = glyph_index(run, i, text);
            bool colored = !(index & PANGO_GLYPH_UNKNOWN_FLAG) && typeface_is_colored(typeface, index);
            layout->glyphs[layout->count++] = (struct text_glyph){*x + (double)info->geometry.x_offset / EM,
                                                                  (double)info->geometry.y_offset / EM,
                                                                  typeface,
                                                                  index,
                                                                  typeface->reach,
                                                                  colored,
                                                                  typeface->strike && !colored};
        }
        *x += (double)info->geometry.width / EM;
    }
    return 0;
}

/* The runs go from left to right, and begin at `start` in `text`, which is what is left of the paragraph. */
static int add_line(struct lines *lines, struct paragraph *paragraph, const GSList *runs, const char *text,
                    int start)
{
    if (!paragraph->continues) {
        if (budget_reserve(lines->budget, &lines->items, &lines->capacity, lines->count + 1,
                           sizeof *lines->items) < 0)
            return -ENOMEM;
        lines->items[lines->count++] = (struct line){lines->layout->count, paragraph->at + start,
                                                     .right_to_left = paragraph->right_to_left};
    }
    paragraph->continues = false;

    struct line *line = &lines->items[lines->count - 1];
    double width = 0;
    for (const GSList *run = runs; run; run = run->next)
        width += (double)pango_glyph_string_get_width(((PangoGlyphItem *)run->data)->glyphs) / EM;
    if (line->right_to_left)
        line->left -= width;
    double x = line->right_to_left ? line->left : line->width;
    line->width += width;

    int error = 0;
    for (const GSList *run = runs; run && !error; run = run->next)
        error = add_run(lines, line, run->data, text, &x);
    if (line->ascent + line->descent == 0)
        make_room_for(line, catalog_primary(lines->layout->catalog));
    line->baseline = lines->count == 1
                         ? line->ascent
                         : line[-1].baseline + (line[-1].descent + line->ascent) * lines->style->spacing;
    lines->height = line->baseline + line->descent;
    return error;
}

static void free_run(void *data)
{
    PangoGlyphItem *run = data;
    pango_item_free(run->item);
    pango_glyph_string_free(run->glyphs);
    g_free(run);
}

/* Half of what a PangoLayout does is to find where lines could break, which text without a width can skip. */
static int add_unbroken(struct lines *lines, struct paragraph *paragraph, const char *end)
{
    const char *text = paragraph->at;
    int length = (int)(end - text);
    PangoLayout *pango = catalog_select(lines->layout->catalog, lines->style, lines->han_language);
    PangoAttrList *attributes = attributes_of(lines->style);
    GList *items = pango_itemize_with_base_dir(
        pango_layout_get_context(pango), paragraph->right_to_left ? PANGO_DIRECTION_RTL : PANGO_DIRECTION_LTR,
        text, 0, length, attributes, NULL);
    GList *visual = pango_reorder_items(items);
    GSList *runs = NULL;
    for (const GList *link = g_list_last(visual); link; link = link->prev) {
        PangoItem *item = link->data;
        PangoGlyphString *glyphs = pango_glyph_string_new();
        pango_shape_with_flags(text + item->offset, item->length, text, length, &item->analysis, glyphs,
                               PANGO_SHAPE_NONE);
        runs = g_slist_prepend(runs, g_memdup2(&(PangoGlyphItem){item, glyphs}, sizeof(PangoGlyphItem)));
    }
    int error = add_line(lines, paragraph, runs, text, 0);
    g_slist_free_full(runs, free_run);
    g_list_free(visual);
    g_list_free(items);
    pango_attr_list_unref(attributes);
    paragraph->at = end;
    paragraph->continues = true;
    return error;
}

static int add_piece(struct lines *lines, struct paragraph *paragraph)
{
    double bytes = fmin(fmax(paragraph->room.width * PIECE_BYTES_PER_EM, MIN_PIECE_BYTES), MAX_PIECE_BYTES);
    const char *end = piece_end(paragraph, (int)bytes);
    if (!isfinite(paragraph->room.width) && !memchr(paragraph->at, '\t', (size_t)(end - paragraph->at)))
        return add_unbroken(lines, paragraph, end);
    PangoLayout *pango = prepare(lines, paragraph, paragraph->at, (int)(end - paragraph->at));
    for (const GSList *link = pango_layout_get_lines_readonly(pango); link; link = link->next) {
        const PangoLayoutLine *shaped = link->data;
        if (!link->next && end < paragraph->end && shaped->start_index > 0) {
            paragraph->at += shaped->start_index;
            return 0;
        }
        int error = add_line(lines, paragraph, shaped->runs, paragraph->at, shaped->start_index);
        if (error)
            return error;
    }
    paragraph->at = end;
    paragraph->continues = true;
    return 0;
}

/* Goes on with the rest of the paragraph as one line. With `more`, it ends in an ellipsis even if it fits. */
static int add_shortened(struct lines *lines, struct paragraph *paragraph, bool more)
{
    char text[MAX_PIECE_BYTES + LEAST_REST_BYTES + sizeof ELLIPSIS];
    bool last = paragraph->end - paragraph->at <= MAX_PIECE_BYTES + LEAST_REST_BYTES;
    const char *end = last ? paragraph->end : piece_end(paragraph, MAX_PIECE_BYTES);
    char *text_end = mempcpy(text, paragraph->at, (size_t)(end - paragraph->at));
    if (more || !last)
        text_end = stpcpy(text_end, ELLIPSIS);
    PangoLayout *pango = prepare(lines, paragraph, text, (int)(text_end - text));
    pango_layout_set_ellipsize(pango, PANGO_ELLIPSIZE_END);
    pango_layout_set_justify(pango, FALSE);
    bool cut = pango_layout_is_ellipsized(pango);
    if (!cut && !last)
        pango_layout_set_text(pango, text, (int)(end - paragraph->at));
    int error = add_line(lines, paragraph, pango_layout_get_line_readonly(pango, 0)->runs, text, 0);
    paragraph->at = cut ? paragraph->end : end;
    paragraph->continues = true;
    return error;
}

/* The first character of the next piece that is in a block new to the catalog, or NULL. */
static const char *find_stranger(struct catalog *catalog, struct paragraph *paragraph)
{
    const char *at = paragraph->met ? paragraph->met : paragraph->at;
    for (; at < paragraph->end && at - paragraph->at < MAX_PIECE_BYTES + LEAST_REST_BYTES;
         at = g_utf8_next_char(at)) {
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a paragraph always has its text
        if (*at & 0x80 && catalog_meet(catalog, g_utf8_get_char(at))) {
            paragraph->met = g_utf8_next_char(at);
            return at;
        }
    }
    paragraph->met = at;
    return NULL;
}

enum step { STEP_PIECE, STEP_SHORTENED, STEP_LAST_LINE };

static int shape(struct lines *lines, struct paragraph *paragraph, const char *stranger, enum step step)
{
    if (step == STEP_PIECE && !stranger)
        return add_piece(lines, paragraph);
    if (!stranger)
        return add_shortened(lines, paragraph, step == STEP_LAST_LINE);
    pango_layout_get_line_count(
        prepare(lines, paragraph, stranger, (int)(g_utf8_next_char(stranger) - stranger)));
    return 0;
}

/*
 * One turn with the lock. A piece in many scripts would open all their fonts at once, so each stranger is
 * first shaped by itself, for nothing. Then this gives -EAGAIN.
 */
static int take_turn(struct lines *lines, struct paragraph *paragraph, enum step step)
{
    struct fonts *fonts = lines->layout->fonts;
    int error = fonts_lock(fonts, lines->work);
    if (error)
        return error;
    const char *stranger = find_stranger(lines->layout->catalog, paragraph);
    bool slow = stranger || paragraph->end - paragraph->at > QUICK_BYTES;
    if (slow)
        work_stand_aside(lines->work);
    error = catalog_enter(lines->layout->catalog, lines->budget);
    if (!error)
        error = shape(lines, paragraph, stranger, step);
    if (catalog_leave(lines->layout->catalog) < 0)
        error = -ENOMEM;
    fonts_unlock(fonts);
    if (slow)
        work_rejoin(lines->work);
    if (!error)
        error = work_yield(lines->work);
    return !error && stranger ? -EAGAIN : error;
}

static int take_step(struct lines *lines, struct paragraph *paragraph, enum step step)
{
    int error;
    do
        error = take_turn(lines, paragraph, step);
    while (error == -EAGAIN);
    return error;
}

/* Finds the end of the paragraph at `start`, and gives the start of the next, or NULL. */
static const char *find_paragraph(const char *start, const char **end)
{
    for (const char *at = start;; at++) {
        *end = at += strcspn(at, "\n\r\xe2");
        if (!*at)
            return NULL;
        if (*at == '\n' || *at == '\r')
            return at + (at[0] == '\r' && at[1] == '\n' ? 2 : 1);
        if (memcmp(at, "\u2028", 3) == 0 || memcmp(at, "\u2029", 3) == 0)
            return at + 3;
    }
}

static struct line remove_last_line(struct lines *lines)
{
    struct line line = lines->items[--lines->count];
    lines->layout->count = line.first_glyph;
    const struct line *last = lines->count ? &lines->items[lines->count - 1] : &(struct line){0};
    lines->height = last->baseline + last->descent;
    return line;
}

static bool too_tall(const struct lines *lines, struct room room)
{
    return lines->count > 1 && lines->height > room.height + SLACK;
}

static int cut_to_height(struct lines *lines, struct room room)
{
    lines->overflowed = true;
    while (too_tall(lines, room))
        remove_last_line(lines);
    if (!room.ellipsis)
        return 0;
    struct line last = remove_last_line(lines);
    struct paragraph rest = {last.start, NULL, room, last.right_to_left};
    find_paragraph(rest.at, &rest.end);
    int error;
    do
        error = take_step(lines, &rest, STEP_LAST_LINE);
    while (!error && rest.at < rest.end);
    return error;
}

int lines_set(struct lines *lines, const char *string, struct room room)
{
    lines->count = lines->layout->count = 0;
    lines->width = lines->height = 0;
    lines->overflowed = false;

    enum step step =
        room.ellipsis && isfinite(room.width) && !isfinite(room.height) ? STEP_SHORTENED : STEP_PIECE;
    int error = 0;
    for (const char *next = string; next && !error && !too_tall(lines, room);) {
        struct paragraph paragraph = {next, .room = room};
        next = find_paragraph(next, &paragraph.end);
        paragraph.right_to_left = starts_right_to_left(paragraph.at, paragraph.end);
        do
            error = take_step(lines, &paragraph, step);
        while (!error && paragraph.at < paragraph.end && !too_tall(lines, room));
    }
    if (!error && too_tall(lines, room))
        error = cut_to_height(lines, room);
    for (size_t i = 0; i < lines->count; i++)
        lines->width = fmax(lines->width, lines->items[i].width);
    if (lines->width <= room.width + SLACK)
        lines->width = fmin(lines->width, room.width);
    return error;
}
