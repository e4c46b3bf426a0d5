/*
 * What a layer does by itself as the timeline goes on. Each kind of content that moves has a line in these
 * functions, and needs no timer of its own. On the loop's thread.
 */
#pragma once

#include "model/draft.h"

/*
 * When what the layer shows by its own keys and content next differs from what it shows at `time`: `time`
 * itself while it moves smoothly, or NEVER. The compositor sleeps until then.
 */
int64_t schedule_next_change(const struct layer_state *state, int64_t time);

/* When something of it ends, seen or not, and server/expiry.c has to drop that; or NEVER. */
int64_t schedule_next_end(const struct layer_state *state);
/* Drops what has ended, which doesn't change its looks. Gives a bit for each track among that. */
unsigned schedule_settle(struct layer *layer, int64_t time);

/* Part of a commit: starts the draft's animations, and the time to live of what it has drawn in. */
void schedule_commit(struct draft *draft);

/*
 * The moment at which the draft's animations start. That is its commit, unless this is called: then it is the
 * first call, for what has to know before it is rendered.
 */
int64_t schedule_fix_start(struct draft *draft);
