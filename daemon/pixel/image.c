#include "pixel/image.h"

#include <string.h>

#include "pixel/reduce.h"

/* From this ratio on, a reduction starts from a smaller copy, which other small sizes can share. */
#define STEP_RATIO 8

static void give_up_copies(struct shelved *copies, bool lent)
{
    struct image *image = container_of(copies, struct image, copies), *dropped[IMAGE_REDUCTIONS];
    pthread_mutex_lock(&image->lock);
    memcpy(dropped, image->reductions, sizeof dropped);
    memset(image->reductions, 0, sizeof dropped);
    pthread_mutex_unlock(&image->lock);
    for (int i = 0; i < IMAGE_REDUCTIONS; i++)
        image_unref(dropped[i]);
    if (!lent)
        budget_free(atomic_exchange(&image->mips, NULL));
}

struct image *image_create(struct budget *budget, int width, int height)
{
    struct image *image =
        budget_alloc(budget, sizeof *image + (size_t)width * (size_t)height * sizeof(uint32_t));
    if (image)
        *image = (struct image){.refs = 1,
                                .budget = budget,
                                .width = width,
                                .height = height,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .copies = {.budget = budget, .give_up = give_up_copies}};
    return image;
}

int image_seal(struct image *image, struct work *work)
{
    const uint32_t *pixel = image->pixels;
    uint32_t common = 0xff000000;
    int error = 0;
    for (int y = 0; y < image->height && common == 0xff000000 && !error; y++) {
        for (int x = 0; x < image->width; x++)
            common &= *pixel++;
        error = y % 16 ? 0 : work_yield(work);
    }
    image->opaque = common == 0xff000000;
    return error;
}

struct image *image_ref(struct image *image)
{
    if (image)
        atomic_fetch_add_explicit(&image->refs, 1, memory_order_relaxed);
    return image;
}

void image_unref(struct image *image)
{
    if (!image || atomic_fetch_sub_explicit(&image->refs, 1, memory_order_acq_rel) != 1)
        return;
    shelf_remove(budget_shelf(image->budget), &image->copies);
    give_up_copies(&image->copies, false);
    pthread_mutex_destroy(&image->lock);
    budget_free(image);
}

/* Finds a kept reduction, or else keeps `made` if that isn't NULL. Gives a reference, or NULL. */
static struct image *recall(struct image *image, int width, int height, struct image *made)
{
    struct image **kept = image->reductions, *found = NULL, *dropped = NULL;
    pthread_mutex_lock(&image->lock);
    int at = 0;
    for (; at < IMAGE_REDUCTIONS && !found; at++)
        if (kept[at] && kept[at]->width == width && kept[at]->height == height)
            found = kept[at];
    if (!found && made) {
        dropped = kept[IMAGE_REDUCTIONS - 1];
        found = image_ref(made);
    }
    if (found) {
        memmove(kept + 1, kept, (size_t)(at - 1) * sizeof(struct image *));
        kept[0] = image_ref(found);
    }
    pthread_mutex_unlock(&image->lock);
    image_unref(dropped);
    if (made)
        shelf_put(budget_shelf(image->budget), &image->copies);
    return found;
}

int image_reduce(struct image *image, int width, int height, struct work *work, struct image **reduced)
{
    *reduced = width == image->width && height == image->height ? image_ref(image)
                                                                : recall(image, width, height, NULL);
    if (*reduced)
        return 0;

    int step_width = (image->width + 3) / 4, step_height = (image->height + 3) / 4;
    struct image *source = NULL, *made = NULL;
    int error = 0;
    if (image->width / width >= STEP_RATIO && image->height / height >= STEP_RATIO) {
        error = image_reduce(image, step_width, step_height, work, &source);
        if (!error)
            error = image_reduce(source, width, height, work, reduced);
        image_unref(source);
        return error;
    }
    error = reduce_image(image, width, height, work, &made);
    if (!error)
        *reduced = recall(image, width, height, made);
    image_unref(made);
    return error;
}
