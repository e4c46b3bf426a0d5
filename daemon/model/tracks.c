#include "model/tracks.h"

#include <math.h>

#define FULL_TURN 360

static bool has(unsigned bits, int key)
{
    return bits >> key & 1;
}

const char *track_name(enum tracked key)
{
    static const char *const names[TRACKED_COUNT] = {"x", "y", "opacity", "scale", "rotate"};
    return names[key];
}

static struct measure get_key(const struct layer_keys *keys, enum tracked key)
{
    const struct measure values[TRACKED_COUNT] = {
        keys->x, keys->y, {keys->opacity}, {keys->scale}, {keys->rotate}};
    return values[key];
}

/* An easing may overshoot what a key allows. */
static void set_key(struct layer_keys *keys, enum tracked key, struct measure to)
{
    if (key == TRACKED_X)
        keys->x = to;
    else if (key == TRACKED_Y)
        keys->y = to;
    else if (key == TRACKED_OPACITY)
        keys->opacity = fmin(fmax(to.value, 0), 1);
    else if (key == TRACKED_SCALE)
        keys->scale = fmin(fmax(to.value, 0), LAYER_MAX_SCALE);
    else
        keys->rotate = to.value;
}

static double in_pixels(struct measure measure, int whole)
{
    return measure.percent ? measure.value * whole / 100 : measure.value;
}

static struct measure value_at(const struct key_track *track, enum tracked key, struct size parent,
                               int64_t time)
{
    struct measure from = track->from, to = track->to;
    double progress = tween_progress(&track->tween, time);
    if (from.percent == to.percent)
        return (struct measure){tween_mix(from.value, to.value, progress), to.percent};
    int whole = key == TRACKED_X ? parent.width : parent.height;
    return (struct measure){tween_mix(in_pixels(from, whole), in_pixels(to, whole), progress)};
}

void tracks_apply(const struct tracks *tracks, struct size parent, int64_t time, struct layer_keys *keys)
{
    for (int key = 0; tracks->active >> key; key++)
        if (has(tracks->active, key))
            set_key(keys, key, value_at(&tracks->of[key], key, parent, time));
}

void tracks_start(struct change *change, enum tracked key, struct measure target, struct tween tween)
{
    struct tracks *tracks = &change->state.tracks;
    struct key_track *track = &tracks->of[key];
    unsigned bit = 1U << key;
    if (!(tracks->active & bit)) {
        track->from = get_key(&change->state.keys, key);
    } else if (!(tracks->waiting & bit)) {
        tracks->following |= bit;
    } else if (tween_end(&track->tween) == 0 && !tween_returns(&track->tween)) {
        /* It takes no time, so it has ended although it was never committed. */
        track->from = track->to;
        tracks->following &= ~bit;
    }
    track->to = target;
    track->tween = tween;
    tracks->active |= bit;
    tracks->waiting |= bit;
    tracks->spinner &= key != TRACKED_ROTATE;
}

void tracks_spin(struct change *change, int64_t period)
{
    struct tracks *tracks = &change->state.tracks;
    const struct layer_state *before = &change->layer->now;
    tracks_unspin(change);
    if (has(tracks->active, TRACKED_ROTATE))
        return;
    change->state.keys.rotate = 0;
    tracks_start(change, TRACKED_ROTATE, (struct measure){FULL_TURN},
                 (struct tween){.duration = period, .repeat = TWEEN_FOREVER});
    tracks->spinner = true;
    if (before->tracks.spinner && before->age == change->state.age)
        tracks->following |= 1U << TRACKED_ROTATE;
}

void tracks_unspin(struct change *change)
{
    if (!change->state.tracks.spinner)
        return;
    tracks_stop(change, TRACKED_ROTATE);
    change->state.keys.rotate = 0;
}

void tracks_stop(struct change *change, enum tracked key)
{
    struct tracks *tracks = &change->state.tracks;
    tracks->active &= ~(1U << key);
    tracks->waiting &= ~(1U << key);
    tracks->following &= ~(1U << key);
    tracks->spinner &= key != TRACKED_ROTATE;
}

/* Begun anew from the present value, such a loop would shrink to the part of its way that was left. */
static bool same_loop(const struct key_track *a, const struct key_track *b)
{
    return a->tween.repeat == TWEEN_FOREVER && b->tween.repeat == TWEEN_FOREVER &&
           a->tween.ease == b->tween.ease && a->tween.alternate == b->tween.alternate &&
           a->to.value == b->to.value && a->to.percent == b->to.percent;
}

/* The start with which a loop of another pace is as far along as the old one. */
static int64_t start_in_phase(const struct tween *old, int64_t duration, int64_t time)
{
    if (duration == old->duration || time <= old->start)
        return old->start;
    double runs = (double)((time - old->start) % (2 * old->duration)) / (double)old->duration;
    return time - llround(runs * (double)duration);
}

static void follow(struct key_track *track, enum tracked key, const struct change *change, int64_t time)
{
    const struct layer *layer = change->layer;
    const struct key_track *old = &layer->now.tracks.of[key];
    if (has(layer->now.tracks.active, key) && same_loop(old, track)) {
        track->from = old->from;
        track->tween.start = start_in_phase(&old->tween, track->tween.duration, time);
        return;
    }
    struct size parent = layer->parent ? draft_size(change->draft, layer->parent) : change->state.made_for;
    struct layer_keys present = layer->now.keys;
    tracks_apply(&layer->now.tracks, parent, time, &present);
    track->from = get_key(&present, key);
}

void tracks_commit(struct change *change, int64_t time)
{
    struct tracks *tracks = &change->state.tracks;
    for (int key = 0; tracks->waiting >> key; key++) {
        struct key_track *track = &tracks->of[key];
        if (!has(tracks->waiting, key))
            continue;
        track->tween.start += time;
        if (has(tracks->following, key))
            follow(track, key, change, time);
        set_key(&change->state.keys, key, tween_returns(&track->tween) ? track->from : track->to);
    }
    tracks->waiting = tracks->following = 0;
}

int64_t tracks_next_change(const struct tracks *tracks, int64_t time)
{
    int64_t next = NEVER;
    for (int key = 0; tracks->active >> key; key++) {
        const struct key_track *track = &tracks->of[key];
        if (has(tracks->active, key) &&
            (track->from.value != track->to.value || track->from.percent != track->to.percent))
            next = time_min(next, tween_next_change(&track->tween, time));
    }
    return next;
}

int64_t tracks_first_end(const struct tracks *tracks)
{
    int64_t end = NEVER;
    for (int key = 0; tracks->active >> key; key++)
        if (has(tracks->active, key))
            end = time_min(end, tween_end(&tracks->of[key].tween));
    return end;
}

unsigned tracks_drop_ended(struct tracks *tracks, int64_t time)
{
    unsigned ended = 0;
    for (int key = 0; tracks->active >> key; key++)
        if (has(tracks->active & ~tracks->waiting, key) && tween_end(&tracks->of[key].tween) <= time)
            ended |= 1U << key;
    tracks->active &= ~ended;
    return ended;
}
