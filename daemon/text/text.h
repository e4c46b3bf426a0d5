/*
 * All that the rest of the daemon knows of text: a string and a style go in, and positioned glyphs come out.
 * Any thread may use one `struct fonts`. Functions that take a `work` may yield, and return its error.
 */
#pragma once

#include "base/box.h"
#include "base/problems.h"
#include "pixel/image.h"

struct fonts;
struct catalog;
struct typeface;

/* Reads nothing until the first layout. Both arguments may be NULL, and then nothing is reported. */
struct fonts *fonts_create(struct loop *loop, struct problems *problems);
/* No layout or glyph may be left. Accepts NULL. */
void fonts_destroy(struct fonts *fonts);
/* Tells `doctor` that a character was drawn as a box, at most once a minute. */
void fonts_report_missing(struct fonts *fonts, uint32_t character);

#define TEXT_NO_FONTS "no fonts are installed: install the package fonts-dejavu-core"

enum text_align { TEXT_START, TEXT_END, TEXT_LEFT, TEXT_CENTER, TEXT_RIGHT };
enum text_overflow { TEXT_WRAP, TEXT_ELLIPSIS, TEXT_SHRINK, TEXT_ONE_LINE };
enum text_digits { TEXT_OWN_DIGITS, TEXT_PROPORTIONAL, TEXT_TABULAR };

struct text_style {
    const char *family;   /* names parted by commas, or NULL for sans */
    const char *language; /* may be NULL */
    double size;          /* of the em in pixels; above 0 */
    int weight;           /* as in CSS */
    bool italic;
    enum text_digits digits;
    double spacing;       /* between lines, as a multiple of the fonts' own */
    double width, height; /* of the room there is; either may be INFINITY */
    enum text_align align;
    bool justify; /* stretches wrapped lines to the width */
    enum text_overflow overflow;
};

struct text_glyph {
    double x, y; /* of its origin, from the top left corner of the text */
    struct typeface *typeface;
    uint32_t index;
    float reach;    /* in ems: no ink is further from the origin along either axis */
    bool colored;   /* it has only the form GLYPH_PICTURE */
    bool pixelated; /* from a bitmap font, so it belongs on whole pixels */
};

/* Belongs to one thread. Lengths are pixels. */
struct text_layout {
    struct text_glyph *glyphs;
    size_t count;
    double size;          /* after shrinking */
    double width, height; /* of the lines */
    double box_width;     /* that they are aligned in: the style's width if it has one */
    double baseline;      /* of the first line */
    int lines;
    bool right_to_left; /* the first line */
    int missing;        /* characters that no font has */
    uint32_t first_missing;

    struct fonts *fonts;
    struct catalog *catalog;
};

/* `string` is valid UTF-8. 0, -ENOMEM, or -ENOENT without fonts. After an error there is nothing to finish.
 */
int text_layout_init(struct text_layout *layout, struct fonts *fonts, const char *string,
                     const struct text_style *style, struct budget *budget, struct work *work);
void text_layout_finish(struct text_layout *layout);

#define GLYPH_PHASES 4
#define GLYPH_MAX_SIZE 160
/* Rows of levels are padded with zeros to a multiple of this. */
#define GLYPH_ROW_ALIGN 16

enum glyph_form { GLYPH_SMOOTH, GLYPH_ALIASED, GLYPH_OUTLINE, GLYPH_PICTURE };

/* A contour is a move and what follows it, and is closed. A curve's control points come before its end. */
enum glyph_step { GLYPH_MOVE, GLYPH_LINE, GLYPH_CONTROL, GLYPH_QUADRATIC, GLYPH_CUBIC };

struct glyph_point {
    float x, y; /* in ems from the origin, y down */
    enum glyph_step step;
};

/* Constant. It may outlive its layout. */
struct glyph {
    struct box box; /* of the levels or the picture, in their pixels from the origin */
    size_t bytes;   /* that it keeps in memory */
    union {
        struct { /* smooth or aliased */
            const uint8_t *levels;
            int stride;
        };
        struct {
            const struct glyph_point *points;
            size_t point_count;
        };
        struct {
            struct image *picture; /* NULL if it is blank */
            double picture_em;     /* in its pixels */
        };
    };
};

struct glyph_order {
    const struct text_glyph *wanted;
    int phase;                 /* how far right of a whole pixel a smooth glyph's origin is */
    const struct glyph *glyph; /* the result, for glyph_unref */
};

/* `size` matters for levels only, and is at most GLYPH_MAX_SIZE. 0 or -ENOMEM; gives all glyphs or none. */
int glyphs_fetch(struct fonts *fonts, enum glyph_form form, double size, struct glyph_order *orders,
                 size_t count, struct work *work);
void glyph_unref(const struct glyph *glyph);
