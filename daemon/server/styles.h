/* Works out a shape's style from the pushes round it and its own keys. */
#pragma once

#include "draw/clip.h"
#include "protocol/limits.h"
#include "server/pad.h"

/* A style whose paints and dashes are still the protocol's, since each shape resolves them for itself. */
struct chosen {
    struct style style;
    const struct rasterd_paint *fill, *stroke; /* NULL if nobody chose one */
    const struct rasterd_points *dash;         /* likewise */
    bool clip_even_odd;
    struct clip *clip; /* made by the last keys, and to be released; may be NULL */
};

/* The open pushes, each resolved once. Belongs to the recording thread. */
struct styles {
    int depth;
    const struct pushed *pushes[LIMIT_PUSH_DEPTH + 1];
    struct chosen levels[LIMIT_PUSH_DEPTH + 1]; /* the first is outside all pushes */
};

void styles_init(struct styles *styles);
/* What `pushed` passes on. The last call must be with NULL, which releases all clips. */
const struct chosen *styles_enter(struct styles *styles, struct pad *pad, const struct pushed *pushed);

/* A failure to make the clip is the canvas's error. */
void chosen_apply(struct chosen *chosen, struct pad *pad, const struct rasterd_style *keys);
