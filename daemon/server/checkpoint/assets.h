/* Assets in a checkpoint: a blob for each, which names it and links to its pixels, in parts. */
#pragma once

#include "pixel/image.h"
#include "server/checkpoint/record.h"

/* The images restored so far, so that those who shared one do so again. It starts as zeros. */
struct loaded_images {
    void *tree; /* of tsearch */
};

void loaded_images_finish(struct loaded_images *images);

void asset_save(struct writer *root, const char *name, struct image *image);
/* The same for pixels that are no image of their own. */
void asset_save_pixels(struct writer *root, const char *name, const uint32_t *pixels, struct size size,
                       struct stamp *stamp);

/* Gives the source's owner all of the asset or none. 0, -ENOMEM, -ENFILE or -EBADMSG. */
int asset_load(const struct source *source, const struct record *link, struct tree *tree);
/* Lends the image alone, until the source's loaded images are finished. 0, -ENOMEM or -EBADMSG. */
int asset_load_image(const struct source *source, const struct record *link, struct image **image);
