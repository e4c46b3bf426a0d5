#include "server/refiner.h"

#include <errno.h>

#include "model/exposure.h"
#include "server/darkroom.h"
#include "server/failure.h"
#include "server/server.h"

/* How long a scene has to be still. */
#define REST_NS (200 * NS_PER_MS)
/* Every frame of the display is a reason to look, and a look walks the tree. */
#define LOOK_NS (100 * NS_PER_MS)
/* The first wait for memory, which doubles. */
#define RETRY_NS (100 * NS_PER_MS)

/* So many attempts may find too little memory, or be evicted, before a scene is given up. */
enum { MOST_SHORTAGES = 3, MOST_EVICTIONS = 8 };

/* One look at all scenes. */
struct round {
    struct server *server;
    struct exposure exposure;
    int64_t now, time; /* the latter on the timeline */
    int64_t next;      /* when to look again, or NEVER */
    bool lit, awaited; /* the latter for the owner in hand */
};

enum urge { URGE_NONE, URGE_AWAITED, URGE_SEEN };

bool refiner_is_traced(const struct layer *layer)
{
    return layer->now.scene && scene_settings(layer->now.scene)->method != METHOD_RASTER &&
           !box_empty(layer_place(layer));
}

bool refiner_is_unfinished(const struct layer *layer, int64_t time)
{
    return layer->now.scene_passes < scene_passes(scene_settings(layer->now.scene)) ||
           player_is_due(&layer->now, time);
}

/* NULL if the room is of no use to it any more. */
static struct layer *layer_of(const struct darkroom *room)
{
    struct layer *layer = room->dismissed ? NULL : table_get(&room->owner->layers, room->path);
    return layer && layer->now.scene && layer->refining.ticket == room->ticket ? layer : NULL;
}

static void report(struct server *server, const struct layer *layer, const char *error)
{
    EVENTS_SEND(server, RASTERD_EVENT_REFINED, layer->owner, refined, .layer = layer->path,
                .pass = RASTERD_INTEGER(layer->now.scene_passes),
                .passes = RASTERD_INTEGER(scene_passes(scene_settings(layer->now.scene))), .error = error);
}

/* -ECANCELED stands for an eviction. */
static void set_back(struct server *server, struct layer *layer, int error)
{
    struct refining *notes = &layer->refining;
    int most = error == -ECANCELED ? MOST_EVICTIONS : error == -ENOMEM ? MOST_SHORTAGES : 0;
    notes->ticket = 0;
    if (++notes->setbacks < most) {
        notes->not_before = now_ns() + (RETRY_NS << (notes->setbacks - 1));
        return;
    }
    notes->error = most ? -ENOMEM : error;
    size_t content = layer->owner->budget.used;
    if (!notes->crowd || content < notes->crowd)
        notes->crowd = content;
    struct refusal refusal = {0};
    refuse_failure(&refusal, layer->owner, notes->error);
    report(server, layer, refusal.message);
}

static void show(struct server *server, struct layer *layer, const struct print *print)
{
    player_show(layer, layer->now.scene, print);
    layer->refining.setbacks = 0;
    compositor_update(server->compositor);
    report(server, layer, NULL);
}

static void on_developed(struct server *server, struct owner *owner, int error)
{
    struct darkroom *room = darkroom_of(server, owner);
    struct layer *layer = layer_of(room);
    struct print print = darkroom_take(room);
    bool final = print.picture && print.passes == room->passes;
    if (layer && print.picture)
        show(server, layer, &print);
    else if (layer && error)
        set_back(server, layer, error);
    sheet_unref(print.picture);
    if (layer && final)
        checkpoint_owe(server);
    if (!layer || error || final)
        darkroom_close(room);
    refiner_hurry(server);
}

/* One that is hidden gets no frames, so its picture may be from before it came to rest. */
static bool is_still(struct round *round, const struct layer_state *state)
{
    if (!player_is_due(state, round->time))
        return true;
    if (!round->awaited || round->server->tree.timeline.held)
        return round->awaited;
    bool coasts = !turn_equal(turning_at(&state->turning, round->time), turning_at(&state->turning, NEVER));
    if (coasts)
        round->next = time_min(round->next, round->now + LOOK_NS);
    return !coasts && round->time >= state->scene_moment.rest;
}

static enum urge urge_of(struct round *round, const struct layer *layer)
{
    if (round->lit && scene_is_exposed(&round->exposure, layer))
        return URGE_SEEN;
    return round->awaited ? URGE_AWAITED : URGE_NONE;
}

static bool is_ready(struct round *round, struct layer *layer)
{
    struct refining *notes = &layer->refining;
    if (notes->error == -ENOMEM && layer->owner->budget.used < notes->crowd - notes->crowd / 8)
        notes->error = notes->setbacks = 0;
    if (notes->error || (layer->change && layer->change->scene_changed) || !is_still(round, &layer->now))
        return false;
    if (round->now < notes->not_before)
        round->next = time_min(round->next, notes->not_before);
    return round->now >= notes->not_before;
}

/* The oldest of those that are wanted most. */
static struct layer *choose(struct round *round, struct owner *owner)
{
    struct layer *best = NULL;
    enum urge most = URGE_NONE;
    table_each (slot, &owner->layers) {
        struct layer *layer = slot->value;
        if (!refiner_is_traced(layer))
            continue;
        int64_t rest = layer->now.scene_moment.rest;
        if (round->awaited && round->time < rest)
            round->next = time_min(round->next, timeline_when(&round->server->tree.timeline, rest));
        if (!refiner_is_unfinished(layer, round->time))
            continue;
        round->server->refiner.pending = true;
        enum urge urge = is_ready(round, layer) ? urge_of(round, layer) : URGE_NONE;
        if (urge > most || (best && urge == most && layer->now.age < best->now.age)) {
            best = layer;
            most = urge;
        }
    }
    return best;
}

static struct darkroom *begin(struct round *round, struct layer *layer)
{
    const struct layer_state *state = &layer->now;
    bool moved = player_is_due(state, round->time);
    struct darkroom *room =
        darkroom_open(round->server, layer, moved ? player_moment(state, round->time) : state->scene_moment,
                      moved ? 0 : state->scene_passes);
    if (room) {
        room->ticket = layer->refining.ticket = ++round->server->refiner.tickets;
    } else {
        set_back(round->server, layer, -ENOMEM);
        round->next = round->now;
    }
    return room;
}

/*
 * A scene that nobody wants keeps its passes until another needs the room. The second time it is finished
 * instead, or scenes that are shown in turns might undo each other's work for ever.
 */
static void attend(struct round *round, struct owner *owner)
{
    struct darkroom *room = darkroom_of(round->server, owner);
    struct layer *layer = room ? layer_of(room) : NULL;
    if (layer && room->evicted && !room->submitted) {
        set_back(round->server, layer, -ECANCELED);
        round->next = round->now;
        layer = NULL;
    }
    bool wanted = layer && urge_of(round, layer) != URGE_NONE;
    struct layer *next = wanted ? NULL : choose(round, owner);
    if (layer && next && layer->refining.displaced) {
        wanted = true;
        next = NULL;
    } else if (layer && next) {
        layer->refining.displaced = true;
    }
    if (room && (!layer || next)) {
        if (!darkroom_close(room))
            return;
        room = NULL;
    }
    if (next)
        wanted = (room = begin(round, next)) != NULL;
    if (!room)
        return;
    round->server->refiner.pending = true;
    room->pausing = !wanted;
    if (wanted)
        darkroom_develop(room);
    room->job.awaited = round->awaited;
}

static void on_timer(struct timer *timer)
{
    struct server *server = container_of(timer, struct server, refiner.timer);
    if (server->stop_time)
        return;
    int64_t now = server->refiner.last_look = now_ns();
    struct round round = {server, {&server->tree},
                          now,    timeline_at(&server->tree.timeline, now),
                          NEVER,  compositor_beat(server->compositor).period != 0};
    server->refiner.pending = false;
    struct owner *owner;
    list_each (owner, &server->tree.owners, link) {
        round.awaited = refiner_settle_syncs(server, owner);
        server->refiner.pending |= round.awaited;
        attend(&round, owner);
    }
    if (round.next != NEVER)
        timer_start(timer, round.next);
}

void refiner_look(struct server *server)
{
    struct refiner *refiner = &server->refiner;
    int64_t when = refiner->last_look + LOOK_NS;
    if (refiner->pending && (!timer_running(&refiner->timer) || when < refiner->timer.when))
        timer_start(&refiner->timer, when);
}

void refiner_hurry(struct server *server)
{
    server->refiner.pending = true;
    timer_start(&server->refiner.timer, 0);
}

static void interrupt(struct server *server, struct layer *layer, bool traced)
{
    struct refining *notes = &layer->refining;
    struct darkroom *room = notes->ticket ? darkroom_of(server, layer->owner) : NULL;
    if (room && room->ticket == notes->ticket)
        darkroom_close(room);
    notes->ticket = notes->crowd = 0;
    notes->error = notes->setbacks = 0;
    notes->displaced = false;
    if (traced) {
        notes->not_before = now_ns() + REST_NS;
        server->refiner.pending = true;
    }
    refiner_look(server);
}

void refiner_disturb(struct server *server, struct layer *layer)
{
    interrupt(server, layer, refiner_is_traced(layer));
}

void refiner_notice(struct server *server, const struct draft *draft)
{
    for (size_t i = 0; i < draft->change_count; i++) {
        const struct change *change = draft->changes[i];
        const struct scene *scene = change->state.scene;
        if (!change->scene_changed && scene == change->layer->now.scene)
            continue;
        interrupt(server, change->layer, scene && scene_settings(scene)->method != METHOD_RASTER);
        refiner_count_change(&server->tree, change->layer);
    }
    refiner_look(server);
}

void refiner_start(struct server *server)
{
    darkrooms_init(server, on_developed);
    timer_init(&server->refiner.timer, server->loop, on_timer);
    refiner_hurry(server);
}

bool refiner_stop(struct server *server)
{
    struct list *rooms = &server->refiner.darkrooms.rooms;
    struct darkroom *room;
    list_each_safe (room, rooms, link)
        darkroom_close(room);
    return list_empty(rooms);
}

void refiner_finish(struct server *server)
{
    if (!server->refiner.timer.loop)
        return;
    timer_stop(&server->refiner.timer);
    darkrooms_finish(server);
}
