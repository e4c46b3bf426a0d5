/* Breaks a string into shaped lines. Lengths are in ems. */
#pragma once

#include "text/text.h"

struct line {
    size_t first_glyph;
    const char *start;
    double left; /* the glyphs' x at the line's left end; their y is from its baseline */
    double width, ascent, descent;
    double baseline; /* from the top of the first line */
    bool right_to_left;
};

/* Belongs to one thread. */
struct lines {
    /* Set by the caller, who frees `items` and the layout's glyphs. */
    struct text_layout *layout; /* gets the glyphs */
    const struct text_style *style;
    const char *han_language;
    struct budget *budget;
    struct work *work;

    struct line *items;
    size_t count, capacity, glyph_capacity;
    double width, height;
    bool overflowed; /* whether lines were left out */
};

struct room {
    double width, height; /* either may be INFINITY */
    bool whole_words;     /* lets a long word stick out */
    bool ellipsis;        /* marks what is left out; without a height, a paragraph is one line */
};

/* Replaces the lines with as many as fit, and at least one. 0, -ENOMEM or the error of work_yield. */
int lines_set(struct lines *lines, const char *string, struct room room);
