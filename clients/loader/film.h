/* Gathers the frames of an animation, each scaled like a still picture and cut down to what has changed. */
#pragma once

#include "clients/loader/picture.h"
#include "protocol/limits.h"

/* As the keys of `bitmap`. Free it. */
struct film {
    size_t frames, pixel_count;
    int loops;
    double delays[LIMIT_FILM_FRAMES];
    double patches[LIMIT_FILM_PATCH_NUMBERS];
};

struct filming {
    const struct source *source;
    struct chooser chooser;
    int64_t width, height;
    int orientation;

    struct window window;   /* once it is chosen */
    struct picture picture; /* the result so far */
    size_t capacity;        /* of its pixels */
    uint8_t *last;          /* the latest frame, whole */
};

/* For so many frames on a canvas of that size. Refuses what is past the limits. */
void filming_init(struct filming *filming, const struct source *source, struct chooser chooser, int64_t width,
                  int64_t height, int orientation, int64_t frames);
/* Takes the whole canvas, as rows of R, G, B, A bytes. */
void filming_add(struct filming *filming, const uint8_t *canvas, int milliseconds);
/* `loops` is how many times it plays, or 0 for ever. Frames that are all alike give a still picture. */
struct picture filming_finish(struct filming *filming, int loops);
