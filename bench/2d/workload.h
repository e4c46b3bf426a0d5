/* One cell of the 2D table, and three ways to draw it. Any failure ends the program with a message. */
#pragma once

#include <stdint.h>

#include "options.h"
#include "protocol/memory.h"
#include "protocol/path.h"

#define SCREEN_WIDTH 1920
#define SCREEN_HEIGHT 1080
#define SCREEN_PIXELS ((size_t)SCREEN_WIDTH * SCREEN_HEIGHT)
#define BACKGROUND 0x1a1f29

#define POLYGON_CORNERS 20
#define LINE_WIDTH 2
#define TEXT_FONT "DejaVu Sans"
#define TEXT_GLYPHS 32
#define COLUMN_WIDTH 600
#define PANEL_WIDTH 1700

enum row {
    ROW_OPAQUE,
    ROW_RECT,
    ROW_CIRCLE,
    ROW_ROUNDED,
    ROW_LINE,
    ROW_POLYGON,
    ROW_GRADIENT,
    ROW_IMAGE,
    ROW_ENLARGED,
    ROW_ROTATED,
    ROW_TEXT,
    ROW_HIDDEN, /* circles, of which the last item, an opaque panel, covers most */
    ROW_TIGER,
    ROW_PAGE,
    ROW_COUNT
};

/* One operation, within a square of the workload's size. */
struct item {
    double x, y;          /* the square's corner, or the start of a text's first baseline */
    double angle;         /* of an image about the square's centre, in radians */
    float colors[2][4];   /* red, green, blue and alpha; the second ends a gradient */
    const double *points; /* x and y of a line's ends or a polygon's corners */
    const char *text;     /* or a path's data */

    /* A path has its fill in the first colour and its stroke in the second; either may be clear. */
    const struct path_segment *segments;
    size_t segment_count;
    double stroke_width;
};

/* It must outlive the artists made from it. */
struct workload {
    enum row row;
    int size, count;
    struct item *items;
    int image_side;
    uint8_t *rgba;    /* the image, not premultiplied */
    uint32_t *pixels; /* the same as premultiplied 0xAARRGGBB */
    double *points;
    char *texts;
    struct arena arena;     /* for real content */
    double scale, shift[2]; /* from a path's coordinates to the screen */
};

struct workload workload_create(enum row row, int size, int count);
/* The paths of tiger.svg, as tall as the screen. */
struct workload workload_tiger(const char *path);
/* A screen of prose, in three wrapped columns. */
struct workload workload_page(void);
void workload_finish(struct workload *workload);

static inline bool workload_is_panel(const struct workload *workload, const struct item *item)
{
    return workload->row == ROW_HIDDEN && item == &workload->items[workload->count - 1];
}

struct artist {
    /* Leaves only the background. */
    void (*clear)(struct artist *artist);
    /* Returns when every item is in the picture. */
    void (*draw)(struct artist *artist);
    /* Top row first, as 0xAARRGGBB. The caller frees it. */
    uint32_t *(*read)(struct artist *artist);
    void (*destroy)(struct artist *artist);
};

/* With `layout`, drawing runs of text includes laying them out with Pango, as drawing a page always does. */
struct artist *artist_cairo(const struct workload *workload, bool layout);
/* A canvas in this process, on one thread. */
struct artist *artist_canvas(const struct workload *workload, enum isa isa);
/* A rasterd of its own, through librasterd. */
struct artist *artist_socket(const struct workload *workload, const struct options *options);
