/*
 * A picture in rows, for sampling: premultiplied 0xAARRGGBB, with no padding. Its maker fills it in and calls
 * image_seal. After that it never changes, and any thread may read, ref and unref it.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/budget.h"
#include "base/pool.h"
#include "base/shelf.h"
#include "base/stamp.h"

#define IMAGE_REDUCTIONS 4

struct image {
    atomic_int refs;
    struct stamp stamp;
    struct budget *budget;
    int width, height;
    bool opaque;

    pthread_mutex_t lock;                       /* guards the reductions */
    struct image *reductions[IMAGE_REDUCTIONS]; /* the last used first */
    _Atomic(struct mips *) mips;                /* NULL until it is used as a texture */
    struct shelved copies;                      /* both of those */

    _Alignas(16) uint32_t pixels[];
};

/* The pixels are undefined. NULL if memory is refused. */
struct image *image_create(struct budget *budget, int width, int height);
/* 0 or the error of work_yield. */
int image_seal(struct image *image, struct work *work);

/* Both accept NULL. */
struct image *image_ref(struct image *image);
void image_unref(struct image *image);

/*
 * Gives a reference to the picture filtered down to a size that is no larger either way. The last few are
 * kept with the image while memory lasts. 0, -ENOMEM or the error of work_yield.
 */
int image_reduce(struct image *image, int width, int height, struct work *work, struct image **reduced);
