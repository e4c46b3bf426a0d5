/*
 * Pictures on their way out. A relic is a copy of a layer as it was, which is in no tree and never changes.
 * It shares the layer's tiles, and goes on moving as the layer would have. A cross-fade holds a relic of the
 * old picture. A ghost is the relic of a removed layer, and lies in the `ghosts` of its parent or of the
 * tree.
 *
 * The fades within a cross-fade's relic stand still as they were at its start. Fades never change once they
 * are committed, and any thread may read, ref and unref them; the rest is for the loop's thread.
 */
#pragma once

#include "draw/geometry.h"
#include "model/draft.h"

struct fade {
    atomic_int refs;
    int64_t start, duration;
    struct layer *from; /* its keys don't count; NULL if there was nothing to see, and for FADE_AWAY */
    struct rect bounds; /* the old picture's, from which the pivot moves over to the new one's */
};

/* Both accept NULL. */
struct fade *fade_ref(struct fade *fade);
void fade_unref(struct fade *fade);

/* From 0 to 1, which is also the answer for NULL. */
double fade_progress(const struct fade *fade, int64_t time);

static inline bool fade_runs(const struct fade *fade, int64_t time)
{
    return fade && time < fade->start + fade->duration;
}

/* Whether any of its own fades runs. */
bool fades_run(const struct layer_state *state, int64_t time);

/*
 * Makes what the change's layer shows now fade into what the draft leaves of it, from the commit on. Call it
 * after the change has dropped what it replaces. With too many relics there is no fade. 0 or -ENOMEM.
 */
int fade_request(struct change *change, enum fade_scope scope, int64_t duration);
/* As draft_remove, but it leaves a ghost unless the duration is 0. */
int fade_remove(struct draft *draft, struct layer *layer, int64_t duration);
/* The change's picture is replaced at once. */
void fade_cancel(struct change *change, enum fade_scope scope);

/*
 * A third fade on top of two needs the oldest two pictures blended into one, or they would pile up. This
 * gives the fade that holds them, or NULL. fade_replace_oldest puts a sheet that lies at `place` in their
 * stead. Both are for the worker that paints the change. The latter takes over the reference, and gives 0 or
 * -ENOMEM.
 */
const struct fade *fade_crowded(const struct change *change, enum fade_scope scope);
int fade_replace_oldest(struct change *change, enum fade_scope scope, struct sheet *sheet, struct box place);

/* Parts of draft_commit and draft_discard. */
void fades_commit(struct draft *draft, int64_t time);
void fades_discard(struct change *change);

/* Frees the fades and ghosts that have ended, if any, and puts the others into the tree's `next_end`. */
bool fades_settle(struct tree *tree, int64_t time);
/* When the last of a state's cross-fades and of a list of ghosts ends, or 0. The state may be NULL. */
int64_t fades_last_end(const struct layer_state *state, const struct list *ghosts);

/* Those of one owner, or all for NULL. Returns whether there were any. */
bool ghosts_drop(struct list *ghosts, const struct owner *owner);
