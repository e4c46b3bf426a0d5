/* Fits lines into their room, and aligns them. */
#include <errno.h>
#include <math.h>
#include <string.h>

#include "text/catalog.h"
#include "text/fonts.h"
#include "text/language.h"
#include "text/lines.h"
#include "text/typeface.h"

/* Shrinking stops at this size, and comes within 1% of the largest that fits. */
#define SMALLEST_SIZE 1.0
#define SHRINK_PRECISION 1.01
/* For a string this long, the first few sizes tried are guessed from how well the one before filled the box.
 */
#define GUESSED_BYTES 1024
#define GUESSES 6

static int set_at_size(struct lines *lines, const char *string, double size)
{
    const struct text_style *style = lines->style;
    lines->layout->size = size;
    return lines_set(lines, string,
                     (struct room){style->width / size, style->height / size, style->overflow == TEXT_SHRINK,
                                   style->overflow == TEXT_ELLIPSIS});
}

/* The largest size at which the lines fit as they are broken now. */
static double fitting_size(const struct lines *lines)
{
    const struct text_style *style = lines->style;
    return fmin(style->size, fmin(style->width / lines->width, style->height / lines->height));
}

/* The room that wrapped text takes grows with the square of its size, and its longest word with the size. */
static double guess_size(const struct lines *lines, const char *string, size_t length)
{
    const struct text_style *style = lines->style;
    double size = lines->layout->size, height = lines->height;
    size_t above_last = (size_t)(lines->items[lines->count - 1].start - string);
    if (lines->overflowed && above_last)
        height *= (double)length / (double)above_last * (1 - 1 / (double)lines->count);
    double by_area = sqrt(size * style->height / height), by_width = style->width / lines->width;
    return by_width < size ? fmin(by_area, by_width) : by_area;
}

/* Given both a width and a height, text also wraps, between words, if it can be larger that way. */
static int shrink(struct lines *lines, const char *string)
{
    const struct text_style *style = lines->style;
    int error = lines_set(lines, string, (struct room){INFINITY, INFINITY});
    if (error)
        return error;
    double fits = fmax(fitting_size(lines), fmin(SMALLEST_SIZE, style->size));
    lines->layout->size = fits;
    if (fits == style->size || !isfinite(style->width) || !isfinite(style->height))
        return 0;

    size_t length = strlen(string);
    int guesses = length >= GUESSED_BYTES ? GUESSES : 0;
    double too_large = style->size, size = too_large;
    do {
        error = set_at_size(lines, string, size);
        if (!lines->overflowed && lines->width <= style->width / size &&
            lines->height <= style->height / size)
            fits = size;
        else
            too_large = size;
        /* A guess keeps so far from both ends that, if it is right, it settles the matter. */
        double step = SHRINK_PRECISION - 0.001;
        size = !error && guesses-- > 0
                   ? fmax(fmin(guess_size(lines, string, length), too_large / step), fits * step)
                   : sqrt(fits * too_large);
    } while (!error && too_large > fits * SHRINK_PRECISION);
    return error || lines->layout->size == fits ? error : set_at_size(lines, string, fits);
}

/* The bytes of a line break or tab, or 0. */
static size_t gap_length(const char *at)
{
    if (strncmp(at, "\u2028", 3) == 0 || strncmp(at, "\u2029", 3) == 0)
        return 3;
    return *at == '\n' || *at == '\r' || *at == '\t';
}

/* Each run of line breaks and tabs becomes a space, or nothing at either end. */
static int set_as_one_line(struct lines *lines, const char *string)
{
    char *joined = budget_alloc(lines->budget, strlen(string) + 1), *end = joined;
    if (!joined)
        return -ENOMEM;
    while (*string) {
        const char *start = string;
        for (size_t length; (length = gap_length(string));)
            string += length;
        if (string == start)
            *end++ = *string++;
        else if (end > joined && *string)
            *end++ = ' ';
    }
    *end = '\0';
    lines->layout->size = lines->style->size;
    int error = lines_set(lines, joined, (struct room){INFINITY, INFINITY});
    budget_free(joined);
    return error;
}

static double indent_of(const struct line *line, enum text_align align, double spare)
{
    if (align == TEXT_CENTER)
        return spare / 2;
    return align == TEXT_RIGHT || align == (line->right_to_left ? TEXT_START : TEXT_END) ? spare : 0;
}

static void place(const struct lines *lines)
{
    struct text_layout *layout = lines->layout;
    double size = layout->size;
    layout->width = lines->width * size;
    layout->height = lines->height * size;
    layout->box_width = isfinite(lines->style->width) ? lines->style->width : layout->width;
    layout->baseline = lines->items[0].ascent * size;
    layout->lines = (int)lines->count;
    layout->right_to_left = lines->items[0].right_to_left;
    bool sticks_out = lines->style->overflow == TEXT_ONE_LINE && layout->width > layout->box_width;
    enum text_align align = sticks_out ? TEXT_START : lines->style->align;

    for (size_t i = 0; i < lines->count; i++) {
        const struct line *line = &lines->items[i];
        double indent = indent_of(line, align, layout->box_width - line->width * size);
        size_t end = i + 1 < lines->count ? line[1].first_glyph : layout->count;
        for (size_t g = line->first_glyph; g < end; g++) {
            struct text_glyph *glyph = &layout->glyphs[g];
            glyph->x = indent + (glyph->x - line->left) * size;
            glyph->y = (line->baseline + glyph->y) * size;
        }
    }
}

static void count_missing(struct text_layout *layout)
{
    for (size_t i = 0; i < layout->count; i++) {
        uint32_t *index = &layout->glyphs[i].index;
        if (!(*index & PANGO_GLYPH_UNKNOWN_FLAG))
            continue;
        if (layout->missing++ == 0)
            layout->first_missing = *index & ~PANGO_GLYPH_UNKNOWN_FLAG;
        *index = MISSING_INDEX;
    }
    if (layout->missing)
        atomic_store(&layout->fonts->lacking, true);
}

/* Gives -EAGAIN if the catalog starved. */
static int lay_out(struct text_layout *layout, struct fonts *fonts, const char *string,
                   const struct text_style *style, struct budget *budget, struct work *work)
{
    *layout = (struct text_layout){.fonts = fonts};
    int error = fonts_take_catalog(fonts, work, &layout->catalog);
    if (error)
        return error;

    struct lines lines = {layout, style, language_of_han(string), budget, work};
    error = style->overflow == TEXT_SHRINK     ? shrink(&lines, string)
            : style->overflow == TEXT_ONE_LINE ? set_as_one_line(&lines, string)
                                               : set_at_size(&lines, string, style->size);
    if (error) {
        if (error == -ENOMEM && catalog_is_starved(layout->catalog))
            error = -EAGAIN;
        text_layout_finish(layout);
    } else {
        place(&lines);
        count_missing(layout);
    }
    budget_free(lines.items);
    return error;
}

int text_layout_init(struct text_layout *layout, struct fonts *fonts, const char *string,
                     const struct text_style *style, struct budget *budget, struct work *work)
{
    int error = lay_out(layout, fonts, string, style, budget, work);
    /* The fonts of other texts may have been in the way, and a new catalog has none. */
    if (error == -EAGAIN)
        error = lay_out(layout, fonts, string, style, budget, work);
    return error == -EAGAIN ? -ENOMEM : error;
}

void text_layout_finish(struct text_layout *layout)
{
    budget_free(layout->glyphs);
    fonts_drop_catalog(layout->fonts, layout->catalog);
}
