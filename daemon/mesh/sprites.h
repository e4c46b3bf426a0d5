/* Turns a view's emissions into sprites on the screen, and lists for each bin those that may touch it. */
#pragma once

#include "mesh/emission.h"
#include "mesh/frame.h"

/* The most particles that are simulated in one go. */
#define LOT_LENGTH 256
/* A shape reaches this many pixels past its size, for its smooth edge. */
#define SPRITE_FRINGE 0.5F

/* Three vectors of four. It is an ellipse or a rectangle around its axis. */
struct sprite {
    float x, y, depth, alpha;
    float cosine, sine, length, width; /* the axis on the screen, and half the sizes along it and across */
    uint16_t x0, y0, x1, y1;           /* the pixels of the view that it may touch */
    uint32_t color;                    /* ten bits each of red, green and blue, not premultiplied */
    uint32_t tag;                      /* random; once it is listed, its source's index is above TAG_BITS */
};
#define TAG_BITS 12

/* An emission in view space. */
struct sprite_source {
    const struct instance *instance;
    const struct emission *emission;
    float rows[3][4];
    float (*knots)[3][4]; /* of its trail, or NULL */
    float gravity[3];     /* for a scale of 1 */
    float near, far;
};

/* A part of a brood, and the place of its sprites. */
struct lot {
    uint32_t source;
    struct brood brood;
    uint32_t first, shown;
};

/* A lower key is nearer. */
struct sprite_entry {
    uint32_t key, index;
};

struct sprite_kernels;

struct sprites {
    const struct frame *frame;
    const struct sprite_kernels *kernels;
    struct budget *budget;
    struct sprite_source *sources;
    struct lot *lots;
    size_t source_count, source_capacity, lot_count, lot_capacity, count;
    struct sprite *items;

    int part_count, bin_count;
    struct sprite_part *parts;
    uint32_t *cursors;            /* for each part, one for each bin */
    uint32_t *starts;             /* for each bin and one more, an index into entries; or NULL */
    struct sprite_entry *entries; /* and as many again, for sorting */
    double allowance;             /* of pixels in the sprites' boxes */
    float largest;                /* in pixels; larger sprites are thinned out. 0 if none are. */
};

struct sprite_kernels {
    /* Writes those of a lot that are in view, and counts them. */
    uint32_t (*emit)(const struct frame *frame, const struct sprite_source *source, const struct lot *lot,
                     struct sprite *sprites);
    /* How much of a point in the view a sprite covers, apart from any texture. */
    float (*cover)(const struct sprite_source *source, const struct sprite *sprite, float x, float y);
};

ISA_DECLARE(struct sprite_kernels, sprite_kernels);

/* 0, -ENOMEM, an excess or the error of work_yield. sprites_finish is needed either way. */
int sprites_init(struct sprites *sprites, const struct frame *frame, enum isa isa, struct budget *budget,
                 struct work *work);
void sprites_finish(struct sprites *sprites);

static inline uint32_t sprites_in_bin(const struct sprites *sprites, int bin)
{
    return sprites->starts ? sprites->starts[bin + 1] - sprites->starts[bin] : 0;
}

/* Gives a bin's entries from the nearest, and in their own order at equal depth. Once for each bin. */
int sprites_sort(const struct sprites *sprites, int bin, struct work *work,
                 const struct sprite_entry **sorted);

/* Raises `depth` to that of the instance's nearest particle at a point of the view. Errors as above. */
int sprites_probe(const struct frame *frame, const struct instance *instance, double x, double y,
                  struct budget *budget, struct work *work, double *depth);
