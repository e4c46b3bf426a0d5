/* Displays driven through DRM/KMS, with dumb buffers. */
#pragma once

#include "output/display.h"

/*
 * Adds the connected displays of the card at `path`, or of every card if that is NULL, and logs why any card
 * gave none. 0, or -EINVAL if RASTERD_KMS has an unknown value.
 */
int kms_start(struct outputs *outputs, const char *path);
