/* Animations, as the `animate` commands that go on from them. One always starts at the beginning of a run. */
#include <math.h>

#include "model/glide.h"
#include "model/tracks.h"
#include "server/lengths.h"
#include "server/script/dump_parts.h"

#define FULL_TURN 360

/* What is left of a tween. */
struct remainder {
    bool moves;
    bool rewound; /* it doesn't start from its present value */
    bool back;    /* it goes to the tween's first value */
    int64_t from; /* the time of the value that it starts from */
    struct rasterd_animate keys;
};

static struct rasterd_duration duration_of(int64_t time)
{
    return RASTERD_SECONDS(fmin((double)time / NS_PER_S, LIMIT_DURATION_SECONDS));
}

static struct remainder remainder_of(const struct tween *tween, int64_t now)
{
    static const enum rasterd_ease eases[EASE_COUNT] = {
        [EASE_LINEAR] = RASTERD_EASE_LINEAR, [EASE_IN] = RASTERD_EASE_IN,    [EASE_OUT] = RASTERD_EASE_OUT,
        [EASE_INOUT] = RASTERD_EASE_INOUT,   [EASE_CSS] = RASTERD_EASE_EASE, [EASE_BACK] = RASTERD_EASE_BACK,
        [EASE_BOUNCE] = RASTERD_EASE_BOUNCE};
    struct remainder rest = {now < tween_end(tween), .from = now};
    if (!rest.moves)
        return rest;
    const bool endless = tween->repeat == TWEEN_FOREVER, begun = now > tween->start;
    const int64_t run = begun && !endless ? (now - tween->start) / tween->duration : 0;
    rest.back = tween->alternate && run % 2;
    rest.keys = (struct rasterd_animate){.for_ = duration_of(tween->duration), .ease = eases[tween->ease]};
    if (now < tween->start)
        rest.keys.delay = duration_of(tween->start - now);
    if (endless || tween->repeat - run > 1) {
        rest.keys.repeat = RASTERD_INTEGER(endless ? RASTERD_REPEAT_FOREVER : tween->repeat - run);
        rest.keys.alternate = RASTERD_SWITCH(tween->alternate);
        rest.from = tween->start + run * tween->duration;
        rest.rewound = begun;
    } else if (begun) {
        rest.keys.for_ = duration_of(tween_end(tween) - now);
        rest.keys.ease = tween->ease == EASE_LINEAR ? RASTERD_EASE_LINEAR : RASTERD_EASE_OUT;
    }
    return rest;
}

static void write_animate(struct script *script, const struct remainder *rest)
{
    if (rest->rewound)
        script_comment(script, "not kept: how far this is into its run");
    SCRIPT_SAY(script, VERB_ANIMATE, .animate = rest->keys);
}

/* Whole turns at an even pace look the same from wherever they start. */
static bool spins(const struct key_track *track, enum tracked key)
{
    const struct tween *tween = &track->tween;
    return key == TRACKED_ROTATE && tween->repeat == TWEEN_FOREVER && !tween->alternate &&
           tween->ease == EASE_LINEAR && fmod(track->to.value - track->from.value, FULL_TURN) == 0;
}

static bool has_track(const struct tracks *tracks, enum tracked key)
{
    return tracks->active >> key & 1 && !(key == TRACKED_ROTATE && tracks->spinner);
}

struct layer_keys dump_keys(const struct dumping *dumping)
{
    struct layer_keys keys = dumping->state->keys;
    struct tracks one = dumping->state->tracks;
    for (enum tracked key = 0; key < TRACKED_COUNT; key++) {
        if (!has_track(&dumping->state->tracks, key))
            continue;
        const struct key_track *track = &one.of[key];
        one.active = 1U << key;
        tracks_apply(&one, dumping->parent,
                     spins(track, key) ? dumping->time : remainder_of(&track->tween, dumping->time).from,
                     &keys);
    }
    return keys;
}

static void set_target(struct rasterd_animate *keys, enum tracked key, struct measure to)
{
    if (key == TRACKED_X)
        keys->x = length_of(to);
    else if (key == TRACKED_Y)
        keys->y = length_of(to);
    else if (key == TRACKED_OPACITY)
        keys->opacity = RASTERD_NUMBER(to.value);
    else if (key == TRACKED_SCALE)
        keys->scale = RASTERD_VECTOR(to.value, to.value, to.value);
    else
        keys->rotate = RASTERD_NUMBER(to.value);
}

void dump_tracks(const struct dumping *dumping)
{
    const struct tracks *tracks = &dumping->state->tracks;
    if (tracks->spinner)
        script_comment(dumping->script, "not kept: the spinner's angle");
    for (enum tracked key = 0; key < TRACKED_COUNT; key++) {
        const struct key_track *track = &tracks->of[key];
        if (!has_track(tracks, key))
            continue;
        struct remainder rest = remainder_of(&track->tween, dumping->time);
        struct measure to = rest.back ? track->from : track->to;
        if (spins(track, key)) {
            to.value += dump_keys(dumping).rotate - track->from.value;
            rest.rewound = false;
        }
        rest.keys.name = dumping->path;
        set_target(&rest.keys, key, to);
        if (rest.moves)
            write_animate(dumping->script, &rest);
    }
}

static struct rasterd_vector vector_of(const double values[3])
{
    return RASTERD_VECTOR(values[0], values[1], values[2]);
}

/* An easing may overshoot what a key allows. */
static struct rasterd_number fov_of(struct rasterd_vector value)
{
    return (struct rasterd_number){value.given, fmin(fmax(value.x, 1e-9), 180 - 1e-9)};
}

void dump_glides(const struct dumping *dumping, const char *node, const struct glide *glides)
{
    struct remainder rests[GLIDE_COUNT] = {0};
    struct rasterd_vector starts[GLIDE_COUNT] = {0};
    for (int key = 0; key < GLIDE_COUNT; key++) {
        if (!glides[key].active)
            continue;
        double value[3];
        rests[key] = remainder_of(&glides[key].tween, dumping->time);
        glide_apply(&glides[key], rests[key].from, value);
        starts[key] = vector_of(value);
    }
    if (!starts[0].given && !starts[1].given && !starts[2].given)
        return;
    /* The node's own keys stay as they are, since the centre that it spins about is found from them. */
    if (node)
        SCRIPT_SAY(dumping->script, VERB_ANIMATE,
                   .animate = {dumping->path, .for_ = RASTERD_SECONDS(0), .node = node,
                               .position = starts[GLIDE_POSITION], .rotation = starts[GLIDE_ROTATION],
                               .scale = starts[GLIDE_SCALE]});
    else
        SCRIPT_SAY(dumping->script, VERB_CAMERA,
                   .camera = {.eye = starts[GLIDE_EYE],
                              .target = starts[GLIDE_TARGET],
                              .fov = fov_of(starts[GLIDE_FOV])});

    for (int key = 0; key < GLIDE_COUNT; key++) {
        struct rasterd_animate *keys = &rests[key].keys;
        struct rasterd_vector to[GLIDE_COUNT] = {0};
        to[key] = vector_of(rests[key].back ? glides[key].from : glides[key].to);
        keys->name = dumping->path;
        keys->node = node;
        if (node) {
            keys->position = to[GLIDE_POSITION];
            keys->rotation = to[GLIDE_ROTATION];
            keys->scale = to[GLIDE_SCALE];
        } else {
            keys->camera = RASTERD_ON;
            keys->eye = to[GLIDE_EYE];
            keys->target = to[GLIDE_TARGET];
            keys->fov = fov_of(to[GLIDE_FOV]);
        }
        if (rests[key].moves)
            write_animate(dumping->script, &rests[key]);
    }
}
