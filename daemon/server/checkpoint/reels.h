/* Tickers, clocks and films in a checkpoint: their commands, images and epochs, and what lies below each. */
#pragma once

#include "pixel/isa.h"
#include "server/checkpoint/record.h"
#include "server/checkpoint/snapshot.h"

struct fonts;

/* Adds nothing for NULL. With DETAIL_PICTURES a film is cut down to its first frame. */
void reels_save(struct writer *layer, const struct reels *reels, enum detail detail);

struct reels_loading {
    const struct source *source;
    const struct timeline *timeline;
    enum isa isa;
    struct fonts *fonts; /* NULL leaves the reels out */
};

/*
 * Gives a state that has no pixels yet the reels among a layer's records, with their present faces, and then
 * the layer's pixels. After an error it has the rest without what was lost.
 */
int reels_load(const struct reels_loading *loading, const struct buffer *records, struct layer_state *state);
