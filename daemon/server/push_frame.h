#pragma once

#include "protocol/command.h"
#include "server/shapes.h"

struct owner;

/* An open `push`, shared by a connection and the requests made under it. */
struct push_frame {
    struct pushed pushed;
    atomic_int refs;
    int depth;
    const char *fill_asset, *stroke_asset; /* of the paints in force, if they are patterns */
    struct arena arena;
};

/* Takes over the caller's reference to `outer`, unless memory is refused, which gives NULL. */
struct push_frame *push_frame_create(struct owner *owner, const struct command *command,
                                     struct push_frame *outer);
/* These accept NULL. */
struct push_frame *push_frame_ref(struct push_frame *frame);
void push_frame_unref(struct push_frame *frame);
struct push_frame *push_frame_outer(const struct push_frame *frame);
