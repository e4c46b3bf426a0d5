/* The `planes` verb: frames of video on their way from a client into a layer. */
#pragma once

#include "server/batch.h"

/* On a worker: copies the planes out of the memfd, if they came in one. Errors are those of upload_load. */
int video_load(struct command *command, int fd, struct arena *arena, struct work *work,
               struct refusal *refusal);

/* The layer that a drawing goes to, or under which its `id=` does, unless it names one. */
const char *video_default_layer(const struct command *command, const char *selected);
/* Makes the change ready for the mark of a frame, which will be its first. */
void video_prepare(struct change *change, const struct command *command);

/* On a worker: gives the change the pixels of its first mark. */
int video_paint(struct change *change, enum isa isa, struct work *work);

/* Whether the batch's draft does nothing but show other frames, so that there is nothing new to save. */
bool video_only_plays(const struct batch *batch);
