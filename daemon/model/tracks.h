/*
 * The animations of a layer's keys, one track for each. The key itself holds the value that its track comes
 * to rest at, so a track that has ended is simply dropped. On the loop's thread.
 */
#pragma once

#include "model/draft.h"

const char *track_name(enum tracked key);

/*
 * Moves a key on from the value it has when the draft is committed. `tween.start` is the delay from then. An
 * endless animation that is given again goes on in phase.
 */
void tracks_start(struct change *change, enum tracked key, struct measure target, struct tween tween);
/* Turns a widget clockwise for ever, unless a client animates its angle. One that spins keeps its phase. */
void tracks_spin(struct change *change, int64_t period);
/* Ends that, if it is so, and sets the layer upright. Spinning it again in the same draft keeps the phase. */
void tracks_unspin(struct change *change);
/* The key then has its value of rest, unless the caller sets it. */
void tracks_stop(struct change *change, enum tracked key);
/* Sets the tracks that a draft has started going, at this time. */
void tracks_commit(struct change *change, int64_t time);

/* Replaces the keys that are animated by their values at a time. */
void tracks_apply(const struct tracks *tracks, struct size parent, int64_t time, struct layer_keys *keys);
int64_t tracks_next_change(const struct tracks *tracks, int64_t time);
/* The earliest end, or NEVER. */
int64_t tracks_first_end(const struct tracks *tracks);
/* Drops those that have ended, and gives a bit for each. */
unsigned tracks_drop_ended(struct tracks *tracks, int64_t time);
