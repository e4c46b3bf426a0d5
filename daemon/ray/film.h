/* The mean of the passes so far, kept only for the patches of the picture in which something shows. */
#pragma once

#include "ray/tracer.h"

#define PATCH_SIDE 16
#define PATCH_BUNDLES (PATCH_SIDE / BUNDLE_SIDE)

/* Blue, green, red and alpha, premultiplied, in FILM_STEPS to each level, from SAMPLE_FLOOR up. */
struct grain {
    uint16_t channels[4];
};
#define FILM_STEPS 32
_Static_assert((SAMPLE_CEILING - SAMPLE_FLOOR) * 255 * FILM_STEPS <= UINT16_MAX, "a grain holds any sample");

/* One thread at a time may change a patch. Masks have a bit for each bundle, row by row. */
struct patch {
    struct grain *grains; /* row by row; NULL while all is background */
    float (*glows)[4];    /* light and cover; NULL while there is none */
    uint16_t live;        /* it still gets rays */
    uint16_t restless;    /* its passes have differed */
};

struct film {
    const struct view *view;
    struct budget *budget;
    struct grain background;
    int columns, rows;
    struct patch *patches;
};

/*
 * Patches that no mesh can reach are not live. 0, -ENOMEM or the error of work_yield; finish it either way.
 */
int film_init(struct film *film, const struct frame *frame, struct budget *budget, struct work *work);
void film_finish(struct film *film);

/*
 * Adds a pass, counted from 0, to a pixel's mean. NULL stands for the background. 1 if it differs visibly
 * from the mean, else 0 or -ENOMEM.
 */
int film_expose(const struct film *film, struct patch *patch, int x, int y, int pass,
                const struct sample *sample);

/* A new sheet, with `overlay` over it unless that is NULL. 0, -ENOMEM or the error of work_yield. */
int film_develop(const struct film *film, const struct sheet *overlay, struct work *work,
                 struct sheet **sheet);
