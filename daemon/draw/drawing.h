/* How the canvas's shapes become operations. For daemon/draw/ only. */
#pragma once

#include "draw/canvas.h"

/* One shape on its way into the batch. Belongs to the recording thread. */
struct drawing {
    struct canvas *canvas;
    struct box clip; /* fixed point, within the sheet */
    const struct style *style;
    const struct matrix *transform; /* NULL for the identity */
    double stretch;
    bool fills, strokes, grouped;
    struct paint fill, stroke;
    uint32_t opacity;
    struct box bounds; /* of its operations so far */
};

/* Whether it neither flattens the plane nor passes the canvas's limit. */
bool transform_shows(const struct matrix *m);

/*
 * The short way for the commonest shape, a rectangle that only fills whole pixels. False if it is another, of
 * which nothing is then recorded.
 */
bool canvas_add_block(struct canvas *canvas, const struct rect *rect, const struct style *style);

void drawing_begin(struct drawing *drawing, struct canvas *canvas, const struct style *style,
                   bool has_inside);
/* Gives the canvas's error. */
int drawing_end(struct drawing *drawing);

/* These are in the sheet's coordinates. */
void drawing_add_box(struct drawing *drawing, struct rect rect, struct paint paint);
/* The radii are those of struct round_box. */
void drawing_add_round_box(struct drawing *drawing, struct rect core, double outer, double inner,
                           struct paint paint);
/* Takes the edges since outline_begin. */
void drawing_add_edges(struct drawing *drawing, struct paint paint, bool even_odd);
void drawing_add_stencil(struct drawing *drawing, const struct stencil *stencil, struct paint paint);
