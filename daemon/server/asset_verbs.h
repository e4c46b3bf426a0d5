/* The verbs that change assets, and the assets that drawings and materials use. On the loop's thread. */
#pragma once

#include "mesh/view.h"
#include "server/batch.h"

/* Whether it is `asset`, or `remove` of one. */
bool asset_verbs_handle(const struct command *command);

/* Claims the assets that a request changes or draws with, and tells whether there are any. */
bool asset_verbs_claim(struct batch *batch, const struct request *request);
/* The same for the maps of a `material`, `terrain` or `particles`. */
void asset_verbs_claim_maps(struct batch *batch, const struct command *command);

/* These give 0, an error of the draft, or -EINVAL with the refusal filled in. */
int asset_verbs_apply(struct draft *draft, const struct request *request, struct refusal *refusal);
/* Gives a drawing's mark its images. */
int asset_verbs_resolve(const struct draft *draft, const struct request *request, struct mark *mark,
                        struct refusal *refusal);
/* Lends the images that one of those names. */
int asset_verbs_resolve_maps(const struct draft *draft, const struct command *command,
                             struct image *maps[MAP_COUNT], struct refusal *refusal);

/* The asset of a paint, or else `inherited` if the paint is not given. NULL if it is no pattern. */
static inline const char *paint_asset(const struct rasterd_paint *paint, const char *inherited)
{
    return paint->kind == RASTERD_PAINT_PATTERN ? paint->asset : paint->kind ? NULL : inherited;
}
