/* How the lists of a `voxels` command must agree. */
#pragma once

#include "protocol/command.h"

/* For lists whose numbers are within their keys' ranges. 0, or -EINVAL with the refusal filled in. */
int validate_voxels(const struct rasterd_voxels *keys, struct refusal *refusal);
