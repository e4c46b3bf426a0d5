/* The timeline, and what a layer keeps of it: its animations and the end of its ttl. */
#pragma once

#include "server/checkpoint/record.h"

/* The timeline at one moment, as the root holds it. */
struct timeline_record {
    char boot[40]; /* the monotonic clock means the same only within one boot */
    int64_t monotonic, realtime;
    int64_t time, wall_lead, wall_held, held;
};

struct timeline_record timing_describe(const struct timeline *timeline);
/* The timeline has run on meanwhile, unless it was held. Without a valid record it stays as it is. */
void timing_restore(const struct buffer *root, struct timeline *timeline);

void timing_save_layer(struct writer *writer, const struct layer_state *state);
/* After its keys are set. A track that is not valid is left out, so its key is at rest. */
void timing_load_layer(const struct buffer *records, struct change *change);
