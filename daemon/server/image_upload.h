/* Turns the pixels that a client sent into an image, on a worker. */
#pragma once

#include "pixel/image.h"
#include "protocol/command.h"

/*
 * For a whole `asset` or `bitmap`; `fd` is its memfd, or -1. Gives 0 and a sealed image; or -ENOMEM, the
 * error of work_yield, or -EINVAL with the refusal filled in. The image of an animation only stores the
 * pixels of its frames, one after another, and its shape means nothing.
 */
int image_upload(const struct command *command, int fd, struct budget *budget, struct work *work,
                 struct image **image, struct refusal *refusal);
