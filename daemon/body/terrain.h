/* A landscape: a field of heights, drawn as the tiles that each view needs. */
#pragma once

#include "body/terrain_field.h"
#include "model/body.h"

enum terrain_palette { TERRAIN_PALETTE_AUTO, TERRAIN_PALETTE_ON, TERRAIN_PALETTE_OFF };

struct terrain_keys {
    struct terrain_field *field;
    struct image *texture; /* or NULL */
    double width, depth;   /* 0 if not given */
    double height;         /* negative if not given */
    double error;
    enum terrain_palette palette;
    bool sides;
};

/* Takes references of its own. NULL if memory is refused. */
struct body *terrain_create(const struct terrain_keys *keys, struct budget *budget);

/* NULL for another kind of body, or for NULL. */
const struct terrain_keys *terrain_keys_of(const struct body *body);
