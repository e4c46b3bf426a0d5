#include "model/schedule.h"

#include "model/lifetime.h"
#include "model/tracks.h"

int64_t schedule_next_change(const struct layer_state *state, int64_t time)
{
    int64_t next = tracks_next_change(&state->tracks, time);
    next = time_min(next, reels_next_change(state->reels, time));
    return next;
}

int64_t schedule_next_end(const struct layer_state *state)
{
    int64_t end = state->expires ? state->expires : NEVER;
    end = time_min(end, tracks_first_end(&state->tracks));
    end = time_min(end, state->scene_endings.due ? state->scene_endings.due : NEVER);
    return end;
}

unsigned schedule_settle(struct layer *layer, int64_t time)
{
    /* An open draft would bring them back, to end a second time. */
    if (layer->change)
        tracks_drop_ended(&layer->change->state.tracks, time);
    return tracks_drop_ended(&layer->now.tracks, time);
}

int64_t schedule_fix_start(struct draft *draft)
{
    if (!draft->start)
        draft->start = timeline_now(&draft->tree->timeline);
    return draft->start;
}

void schedule_commit(struct draft *draft)
{
    struct tree *tree = draft->tree;
    int64_t now = timeline_now(&tree->timeline);
    for (size_t i = 0; i < draft->change_count; i++) {
        struct change *change = draft->changes[i];
        if (!change->state.exists)
            continue;
        tracks_commit(change, draft->start ? draft->start : now);
        lifetime_commit(change, now);
        tree->next_end = time_min(tree->next_end, schedule_next_end(&change->state));
    }
}
