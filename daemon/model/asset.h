/* An owner's named pictures. They belong to the loop's thread, and change only through a draft. */
#pragma once

#include "model/draft.h"
#include "pixel/image.h"

/* One that doesn't exist stays in its owner's table while a draft changes it. */
struct asset {
    struct image *image;       /* as last committed, or NULL */
    const struct draft *draft; /* the one that may be changing it */
    struct image *drafted;     /* what it is in that draft, or NULL */
    struct asset *next;        /* among those that the draft changes */
    char name[];
};

/*
 * The picture as far as this draft is concerned, or NULL. It is lent: a committed one lasts until the draft
 * ends, and one that was put in the draft while its maker keeps a reference.
 */
struct image *draft_asset(const struct draft *draft, const char *name);

/* Takes a reference of its own. 0, -ENOMEM, or -ENFILE past the limit on assets. */
int draft_put_asset(struct draft *draft, const char *name, struct image *image);
/* The asset must exist in the draft. */
void draft_remove_asset(struct draft *draft, const char *name);
void draft_remove_assets(struct draft *draft);

/* For drafts, as they end. */
void assets_commit(struct draft *draft);
void assets_discard(struct draft *draft);
/* For the tree, as it ends. */
void assets_finish(struct owner *owner);
