/*
 * The layers and assets that a batch may touch, known before it runs. Two batches of one user whose claims
 * don't conflict give the same result in either order, so a slow one needn't hold up the other.
 */
#pragma once

#include "model/layer.h"

enum claim_kind {
    CLAIM_EXISTS = 1,   /* it must not be removed or resized meanwhile */
    CLAIM_LAYER = 2,    /* its keys and content */
    CLAIM_SUBTREE = 4,  /* and those of all below it */
    CLAIM_IF_SCENE = 8, /* CLAIM_LAYER, if it is a scene when the claims are compared */
};

/* Zeroed, it claims nothing. It belongs to the loop's thread. */
struct claims {
    struct table paths, assets;
    bool everything;
};

void claims_finish(struct claims *claims);

/* Without memory, or with far more names than a user can have, it claims everything, which is always safe. */
void claims_add(struct claims *claims, struct budget *budget, const char *path, enum claim_kind kind);

/* Any number of batches may draw with an asset, but one that changes it excludes the others. */
void claims_add_asset(struct claims *claims, struct budget *budget, const char *name, bool changes);

bool claims_any(const struct claims *claims);
/* Takes the steps that it needs from `effort`. If too few are left it says yes, which is always safe. */
bool claims_conflict(const struct claims *a, const struct claims *b, const struct owner *owner,
                     size_t *effort);
