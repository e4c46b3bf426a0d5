#include "server/animate.h"

#include <math.h>
#include <stdio.h>

#include "model/schedule.h"
#include "model/tracks.h"
#include "server/failure.h"
#include "server/lengths.h"
#include "server/server.h"

enum subject { SUBJECT_LAYER = 1, SUBJECT_NODE = 2, SUBJECT_CAMERA = 4 };

static int check_targets(const struct rasterd_animate *keys, struct refusal *refusal)
{
    const struct {
        const char *name;
        bool given;
        unsigned subjects;
    } targets[] = {
        {"x", keys->x.unit != 0, SUBJECT_LAYER},
        {"y", keys->y.unit != 0, SUBJECT_LAYER},
        {"opacity", keys->opacity.given, SUBJECT_LAYER},
        {"scale", keys->scale.given, SUBJECT_LAYER | SUBJECT_NODE},
        {"rotate", keys->rotate.given, SUBJECT_LAYER},
        {"position", keys->position.given, SUBJECT_NODE},
        {"rotation", keys->rotation.given, SUBJECT_NODE},
        {"eye", keys->eye.given, SUBJECT_CAMERA},
        {"target", keys->target.given, SUBJECT_CAMERA},
        {"fov", keys->fov.given, SUBJECT_CAMERA},
    };
    if (keys->node && keys->camera == RASTERD_ON)
        return refuse(refusal, "animate: give node= or camera=on, not both");
    enum subject subject = keys->node                   ? SUBJECT_NODE
                           : keys->camera == RASTERD_ON ? SUBJECT_CAMERA
                                                        : SUBJECT_LAYER;
    const char *allowed = subject == SUBJECT_NODE     ? "a node has position=, rotation= and scale="
                          : subject == SUBJECT_CAMERA ? "a camera has eye=, target= and fov="
                                                      : "a layer has x=, y=, opacity=, scale= and rotate=";
    bool any = false;
    for (size_t i = 0; i < ARRAY_LENGTH(targets); i++) {
        unsigned subjects = targets[i].subjects;
        if (targets[i].given && !(subjects & subject))
            return refuse(refusal, "animate: %s= goes with %s; %s", targets[i].name,
                          subjects & SUBJECT_LAYER  ? "a layer"
                          : subjects & SUBJECT_NODE ? "node=NAME"
                                                    : "camera=on",
                          allowed);
        any |= targets[i].given;
    }
    return any ? 0 : refuse(refusal, "animate: give at least one key to move; %s", allowed);
}

static enum ease ease_of(const struct rasterd_animate *keys, bool turns)
{
    switch (keys->ease) {
    case RASTERD_EASE_LINEAR:
        return EASE_LINEAR;
    case RASTERD_EASE_IN:
    case RASTERD_EASE_EASE_IN:
        return EASE_IN;
    case RASTERD_EASE_OUT:
    case RASTERD_EASE_EASE_OUT:
        return EASE_OUT;
    case RASTERD_EASE_INOUT:
    case RASTERD_EASE_IN_OUT:
    case RASTERD_EASE_EASE_IN_OUT:
        return EASE_INOUT;
    case RASTERD_EASE_EASE:
        return EASE_CSS;
    case RASTERD_EASE_BACK:
        return EASE_BACK;
    case RASTERD_EASE_BOUNCE:
        return EASE_BOUNCE;
    }
    bool endless = keys->repeat.value == RASTERD_REPEAT_FOREVER && keys->alternate != RASTERD_ON;
    return turns && endless ? EASE_LINEAR : EASE_INOUT;
}

/* Its start is the delay. */
static struct tween tween_of(const struct rasterd_animate *keys, bool turns)
{
    int64_t repeat = keys->repeat.given ? keys->repeat.value : 1;
    return (struct tween){.start = llround(keys->delay.seconds * NS_PER_S),
                          .duration = llround(keys->for_.seconds * NS_PER_S),
                          .repeat = repeat == RASTERD_REPEAT_FOREVER ? TWEEN_FOREVER : (int32_t)repeat,
                          .ease = ease_of(keys, turns),
                          .alternate = keys->alternate == RASTERD_ON};
}

static int animate_layer(struct draft *draft, const struct rasterd_animate *keys, struct refusal *refusal)
{
    struct rasterd_vector scale = keys->scale;
    if (scale.given && (scale.x != scale.y || scale.x != scale.z || scale.x < 0 || scale.x > LAYER_MAX_SCALE))
        return refuse(refusal, "animate: scale=: a layer's is one number from 0 to %d, or a percentage",
                      LAYER_MAX_SCALE);
    struct change *change;
    int error = draft_open(draft, keys->name, &change);
    if (error)
        return error;
    struct tween tween = tween_of(keys, false);
    if (keys->x.unit)
        tracks_start(change, TRACKED_X, measure_of(keys->x), tween);
    if (keys->y.unit)
        tracks_start(change, TRACKED_Y, measure_of(keys->y), tween);
    if (keys->opacity.given)
        tracks_start(change, TRACKED_OPACITY, (struct measure){keys->opacity.value}, tween);
    if (scale.given)
        tracks_start(change, TRACKED_SCALE, (struct measure){scale.x}, tween);
    if (keys->rotate.given)
        tracks_start(change, TRACKED_ROTATE, (struct measure){keys->rotate.value}, tween_of(keys, true));
    return 0;
}

static int check(const struct rasterd_animate *keys, struct refusal *refusal)
{
    int error = check_targets(keys, refusal);
    if (error)
        return error;
    if (!keys->for_.given)
        return refuse(refusal, "animate: for= is missing: how long it takes, such as for=300ms");
    struct tween tween = tween_of(keys, false);
    if (tween.repeat == TWEEN_FOREVER && !tween.duration)
        return refuse(refusal, "animate: with repeat=forever, for= must be above 0");
    return 0;
}

int animate_apply(struct draft *draft, const struct rasterd_animate *keys, struct refusal *refusal)
{
    int error = check(keys, refusal);
    if (error)
        return error;
    if (!draft_find(draft, keys->name))
        return refuse_unknown_layer(refusal, draft, "animate", keys->name);
    return animate_layer(draft, keys, refusal);
}

int animate_timing(struct draft *draft, const struct rasterd_animate *keys, bool turns, struct tween *tween,
                   struct refusal *refusal)
{
    *tween = tween_of(keys, turns);
    tween->start += schedule_fix_start(draft);
    return check(keys, refusal);
}

void animate_keys_given(struct change *change, const struct rasterd_layer_keys *given)
{
    const bool set[TRACKED_COUNT] = {given->x.unit != 0, given->y.unit != 0, given->opacity.given,
                                     given->scale.given, given->rotate.given};
    for (int key = 0; key < TRACKED_COUNT; key++)
        if (set[key])
            tracks_stop(change, key);
    change->ttl_given |= given->ttl.given;
}

void animate_announce(struct server *server, const struct layer *layer, unsigned ended)
{
    char keys[sizeof ",x,y,opacity,scale,rotate"];
    int length = 0;
    for (int key = 0; key < TRACKED_COUNT; key++)
        if (ended >> key & 1)
            length += snprintf(keys + length, sizeof keys - (size_t)length, ",%s", track_name(key));
    if (length)
        EVENTS_SEND(server, RASTERD_EVENT_FINISHED, layer->owner, finished, .layer = layer->path,
                    .keys = keys + 1);
}
