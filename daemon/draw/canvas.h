/*
 * Draws shapes over a sheet, giving a new one. Shapes are recorded, and rendered in batches on
 * as many threads as pay. The result is the same on any number of threads and any instruction set.
 *
 * Coordinates are pixels and must be finite. Those far outside the sheet cost nothing extra.
 */
#pragma once

#include "draw/batch.h"
#include "draw/dash.h"

#define CANVAS_MAX_STRETCH 1e12

struct style {
    struct paint fill, stroke; /* the stroke lies above */
    double width;              /* of the stroke */
    enum cap cap;
    enum join join;
    double miter_limit;
    struct dashes dashes;
    double opacity; /* 0 to 1, of fill and stroke as one picture */
    bool even_odd;
    bool aliased;
    enum blend blend;
    struct matrix transform; /* from a shape's coordinates to the sheet's, which paints and clips are in */
    struct rect clip;
    const struct stencil *clip_stencil; /* narrows the clip; may be NULL */
};

/* Paints nothing until it is given a fill or a stroke. */
#define STYLE_DEFAULT                                                                                        \
    ((struct style){                                                                                         \
        .width = 1, .miter_limit = 4, .opacity = 1, .transform = MATRIX_IDENTITY, .clip = RECT_EVERYTHING})

/* Belongs to the thread that `work` was given to. The fields are the canvas's own. */
struct canvas {
    int width, height;
    enum isa isa;
    const struct sheet *base;
    struct sheet *sheet; /* the batches rendered so far, or NULL */
    struct outline outline;
    struct batch batch;
    struct keep {
        struct stash stash;
        struct keepsake *keepsakes; /* those that need releasing, the newest first */
    } kept, pinned;                 /* what was kept up to the pin outlasts a batch */
    size_t kept_bytes;
    size_t charged;            /* by canvas_charge */
    bool overdue;              /* some did, and goes once it is no longer pinned */
    const struct image *image; /* one that a keepsake holds, or NULL */
};

/*
 * A side past LIMIT_CANVAS_SIDE is an error. `base` may be NULL or of another size, and must last until
 * canvas_finish, which must always follow.
 */
void canvas_init(struct canvas *canvas, int width, int height, const struct sheet *base, enum isa isa,
                 struct budget *budget, struct work *work);
/* Gives the caller a new sheet and 0, or else NULL and the first error. */
int canvas_finish(struct canvas *canvas, struct sheet **sheet);
/*
 * Whether to leave out of a tile what a later opaque box wholly hides. It changes no pixel, and begins off.
 */
static inline void canvas_skip_hidden(struct canvas *canvas, bool on)
{
    canvas->batch.skips_hidden = on;
}
static inline int canvas_error(const struct canvas *canvas)
{
    return canvas->outline.error;
}

/* Makes `error`, unless it is 0, the canvas's if it has none yet. */
void canvas_fail(struct canvas *canvas, int error);
/* Renders what is recorded, and lends the result until the next shape. Kept memory stays. */
int canvas_picture(struct canvas *canvas, const struct sheet **sheet);

/*
 * Memory for a shader or stencil, which lasts until the next shape is rendered, or NULL with the canvas's
 * error set. `release`, unless it is NULL, is called on it before it is freed. `held` is how many bytes that
 * frees besides, so that they don't pile up.
 */
void *canvas_keep(struct canvas *canvas, size_t size, void (*release)(void *memory), size_t held);
/*
 * Has the budget pay for shared memory that the next shape keeps alive, until that is rendered. 0 or
 * -ENOMEM.
 */
int canvas_charge(struct canvas *canvas, size_t bytes);
/* While it is on, what was kept before lasts, so that one style can serve for several shapes. */
void canvas_pin(struct canvas *canvas, bool on);
/* Renders a full batch and drops what was kept. Each shape ends with it; so must one that was left out. */
void canvas_settle(struct canvas *canvas);

/*
 * These return 0, -ENOMEM, an excess or the error of work_yield, and after an error do nothing more. A
 * rectangle or ellipse without area draws nothing, and so does a transform that flattens the plane or
 * stretches it more than CANVAS_MAX_STRETCH. A corner radius is at most half the shorter side. Points and
 * lines have no fill.
 */
int canvas_rect(struct canvas *canvas, struct rect rect, double radius, const struct style *style);
int canvas_circle(struct canvas *canvas, struct point center, double radius, const struct style *style);
int canvas_ellipse(struct canvas *canvas, struct point center, struct point radii, const struct style *style);
int canvas_point(struct canvas *canvas, struct point at, const struct style *style);
int canvas_line(struct canvas *canvas, struct point from, struct point to, const struct style *style);
int canvas_path(struct canvas *canvas, struct path path, const struct style *style);
/* Paints the fill through a stencil, which the transform doesn't move. */
int canvas_stencil(struct canvas *canvas, const struct stencil *stencil, const struct style *style);
