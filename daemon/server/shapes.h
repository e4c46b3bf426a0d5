/* Turns a layer's 2D commands into pixels, on a worker. */
#pragma once

#include "base/pool.h"
#include "pixel/isa.h"
#include "pixel/sheet.h"
#include "protocol/refusal.h"

struct chosen;
struct command;
struct fonts;
struct image;
struct pad;

/* One open `push`. */
struct pushed {
    const struct command *command;
    struct pushed *outer;
};

/* A validated drawing verb, or a `clear` whose fill is to be painted. */
struct shape {
    const struct command *command;
    const struct pushed *pushed; /* the innermost, or NULL */
    struct image *image;         /* what `draw` or `bitmap` shows */
    struct image *fill, *stroke; /* of its effective paints, pushed ones included, if they are patterns */
};

/* A drawing that a worker refused. The first to set the command writes the words. */
struct objection {
    _Atomic(const struct command *) command;
    struct refusal refusal;
};

struct shapes {
    int width, height;        /* of the layer, which percentages refer to */
    const struct sheet *base; /* what is drawn over; may be NULL, or of another size */
    const struct shape *items;
    size_t count;
    int screen_height; /* of the screen that the layer was made for */
    struct fonts *fonts;
    struct objection *objection; /* NULL if nobody listens */
};

/* Has one of the shapes refused in these words, and the others drawn anew. Gives -EINVAL, to be passed up. */
int shapes_object(const struct shapes *shapes, const struct command *command, const struct refusal *refusal);

/* Does that if `error` is an excess, and else gives it back. */
int shapes_blame(const struct shapes *shapes, const struct command *command, int error);

/* Gives a style its paints, and its dashes, for which `dashes` has room. Errors are those of rendering. */
int shapes_resolve(struct pad *pad, const struct shape *shape, struct chosen *chosen, double *dashes);

/* Gives the caller a new sheet. 0, -ENOMEM or the error of work_yield. */
int shapes_render(const struct shapes *shapes, enum isa isa, struct budget *budget, struct work *work,
                  struct sheet **sheet);
