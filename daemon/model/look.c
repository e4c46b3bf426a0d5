#include "model/look.h"

#include "model/tracks.h"

struct layer_keys look_keys(const struct layer_state *state, struct size parent, int64_t time)
{
    struct layer_keys keys = state->keys;
    tracks_apply(&state->tracks, parent, time, &keys);
    return keys;
}

static int add_whole(struct look_sheet *to, struct sheet *sheet, int slot)
{
    if (sheet)
        *to = (struct look_sheet){sheet, slot, .clip = {0, 0, sheet->width, sheet->height}};
    return sheet != NULL;
}

_Static_assert(2 + 2 * LIMIT_LAYER_REELS <= LOOK_MAX_SHEETS, "each reel has two slots");

int look_sheets(const struct layer_state *state, int64_t time, struct look_sheet sheets[LOOK_MAX_SHEETS])
{
    int count = add_whole(sheets, state->scene_pixels, 0);
    count += reels_look(state->reels, time, 2, sheets + count);
    return count + add_whole(sheets + count, state->pixels, 1);
}
