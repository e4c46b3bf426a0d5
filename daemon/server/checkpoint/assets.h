/* Assets in a checkpoint: a blob for each, which names it and links to its pixels, in parts. */
#pragma once

#include "pixel/image.h"
#include "server/checkpoint/record.h"

void asset_save(struct writer *root, const char *name, struct image *image);

/* Gives the source's owner all of the asset or none. 0, -ENOMEM, -ENFILE or -EBADMSG. */
int asset_load(const struct source *source, const struct record *link, struct tree *tree);
