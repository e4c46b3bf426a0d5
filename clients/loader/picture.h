/* Decodes an image file of any format that we read, upright, and only as large as it is wanted. */
#pragma once

#include <stdbool.h>

#include "clients/loader/source.h"

struct film;

/* Rows from the top without padding, of R, G, B, A bytes that are not premultiplied. Free `pixels`. */
struct picture {
    int columns, rows;
    uint8_t *pixels;
    struct film *film; /* NULL unless it is animated; the later frames' pixels then follow the first's */
    bool deep;         /* each pixel is instead its brightness in 16 bits, the low byte first */
};

/* The size of the upright image in its own pixels. Only that of a vector image can have fractions. */
struct outline {
    double width, height;
    bool vector;
};

/* A part of the outline, and how many pixels to make of it: from 1 to LIMIT_IMAGE_SIDE each way. */
struct window {
    double x, y, width, height;
    int columns, rows;
    bool nearest;
    bool opaque; /* ignores the alpha of a raster image, and keeps the colours under it */
};

/* Is asked once, when the file's header has been read. */
struct chooser {
    struct window (*choose)(void *context, struct outline outline);
    void *context;
    bool animate; /* else only a file's first frame is wanted */
    bool deep;    /* a file of 16 bits gives all of its brightness, as stored, whatever the window */
};

struct picture picture_decode(struct source *source, struct chooser chooser);

/* All of the outline in about so many pixels. Past the limits, both numbers shrink in proportion. */
struct window window_whole(struct outline outline, double columns, double rows);

static inline unsigned picture_brightness(unsigned red, unsigned green, unsigned blue)
{
    return (77 * red + 150 * green + 29 * blue + 128) >> 8;
}
