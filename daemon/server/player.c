#include "server/player.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/exposure.h"
#include "protocol/limits.h"
#include "server/connection.h"
#include "server/pick.h"
#include "server/queue.h"
#include "server/server.h"

#define RETRY_NS NS_PER_S
#define UID_DIGITS 8
#define KEY_SIZE (UID_DIGITS + LIMIT_NAME_BYTES + 1)

/* A layer whose scene moves or orbits. While `scene` is set, a worker renders it and writes only `picture`
 * and `moment`. */
struct play {
    struct list link;
    struct server *server;
    struct owner *owner;
    int64_t beat;        /* of the last frame begun, on the clock of now_ns */
    int64_t not_before;  /* after a frame that failed */
    uint64_t tickets[2]; /* of the compositor, for the last frame but one and the last */

    /* The first jump that no frame has begun to show, and the first that the one under way shows; or 0. */
    uint64_t owed, paying;
    bool awaited;

    struct job job;
    struct scene *scene;
    struct scene_moment moment;
    struct size size;
    struct sheet *previous, *picture;

    /* A batch that waits for the frame to give way. */
    struct draft *held_draft;
    struct job *held_job;
    char key[]; /* the owner's uid, and then the layer's path */
};

static struct layer *layer_of(const struct play *play)
{
    return table_get(&play->owner->layers, play->key + UID_DIGITS);
}

static struct play *play_of(const struct server *server, const struct layer *layer, char key[KEY_SIZE])
{
    (void)snprintf(key, KEY_SIZE, "%0*x%s", UID_DIGITS, layer->owner->uid, layer->path);
    return table_get(&server->player.by_key, key);
}

struct scene_moment player_moment(const struct layer_state *state, int64_t time)
{
    return (struct scene_moment){.time = time, .turn = turning_at(&state->turning, time), .until = NEVER};
}

bool player_is_due(const struct layer_state *state, int64_t time)
{
    const struct scene_moment *shown = &state->scene_moment;
    return time > shown->until || (time < shown->time && shown->until != NEVER) ||
           !turn_equal(turning_at(&state->turning, time), shown->turn);
}

/* For one that is not due at `time`. */
static int64_t next_due(const struct layer_state *state, int64_t time)
{
    if (!turn_equal(turning_at(&state->turning, NEVER), state->scene_moment.turn))
        return time + NS_PER_MS;
    return state->scene_moment.until == NEVER ? NEVER : state->scene_moment.until + 1;
}

/* One that orbits is kept at rest too, so that its frames are paced from one motion of a finger to the next.
 */
static bool needs_play(const struct layer_state *state)
{
    return state->scene && (scene_orbits(state->scene) || player_is_due(state, NEVER));
}

/* Not from the owner's budget: a commit can't be refused any more, and layers have a limit of their own. */
static struct play *provide_play(struct server *server, const struct layer *layer)
{
    char key[KEY_SIZE];
    struct play *play = play_of(server, layer, key);
    if (play)
        return play;
    size_t size = strlen(key) + 1;
    play = calloc(1, sizeof *play + size);
    if (!play || table_put(&server->player.by_key, NULL, memcpy(play->key, key, size), play) < 0) {
        free(play);
        if (!timer_running(&server->player.search))
            timer_start(&server->player.search, now_ns() + RETRY_NS);
        return NULL;
    }
    play->server = server;
    play->owner = layer->owner;
    list_insert_before(&server->player.plays, &play->link);
    return play;
}

static void note_jump(struct play *play)
{
    if (play && !play->owed)
        play->owed = ++play->server->player.jumps;
}

static void watch_timeline(struct server *server)
{
    const struct timeline *now = &server->tree.timeline;
    struct timeline *seen = &server->player.timeline;
    if (now->offset == seen->offset && now->held == seen->held && now->held_at == seen->held_at)
        return;
    *seen = *now;
    struct play *play;
    list_each (play, &server->player.plays, link)
        note_jump(play);
}

static int render(struct job *job, struct work *work)
{
    struct play *play = container_of(job, struct play, job);
    int error = scene_render(play->scene, play->size.width, play->size.height, &play->moment,
                             play->server->settings.isa, work, &play->picture);
    return error ? error : sheet_share_equal(play->picture, play->previous, work);
}

static void replace_picture(struct layer_state *state, const struct print *print)
{
    sheet_unref(state->scene_pixels);
    state->scene_pixels = sheet_ref(print->picture);
    state->scene_moment = print->moment;
    state->scene_passes = print->passes;
}

void player_show(struct layer *layer, const struct scene *scene, const struct print *print)
{
    if (layer->now.scene == scene)
        replace_picture(&layer->now, print);
    /* A draft that only draws over the scene would bring the older picture back. */
    if (layer->change && layer->change->state.scene == scene)
        replace_picture(&layer->change->state, print);
}

static void rendered(struct job *job, int error)
{
    struct play *play = container_of(job, struct play, job);
    struct server *server = play->server;
    struct layer *layer = layer_of(play);
    if (!error && layer && !play->held_job) {
        if (layer->now.scene == play->scene)
            refiner_disturb(server, layer);
        player_show(layer, play->scene, &(struct print){play->picture, play->moment});
        play->tickets[0] = play->tickets[1];
        play->tickets[1] = compositor_update(server->compositor);
    } else if (error && error != -ECANCELED) {
        play->not_before = now_ns() + RETRY_NS;
    }
    scene_unref(play->scene);
    sheet_unref(play->previous);
    sheet_unref(play->picture);
    play->scene = NULL;
    play->previous = play->picture = NULL;
    if (play->paying || play->awaited)
        queue_wake(server);
    play->paying = 0;

    struct job *held = play->held_job;
    play->held_job = NULL;
    if (held)
        player_submit(server, play->held_draft, held);
    player_look(server);
}

static void begin_frame(struct play *play, const struct layer *layer, int64_t beat)
{
    struct box place = layer_place(layer);
    play->beat = beat;
    play->moment = player_moment(&layer->now, timeline_at(&play->server->tree.timeline, beat));
    play->paying = play->owed;
    play->owed = 0;
    play->awaited = false;
    play->size = (struct size){box_width(place), box_height(place)};
    play->scene = scene_ref(layer->now.scene);
    play->previous = sheet_ref(layer->now.scene_pixels);
    play->job =
        (struct job){render, rendered, &play->owner->account, LIMIT_BATCH_SECONDS * NS_PER_S, JOB_FRAME};
    pool_submit(play->server->pool, &play->job);
}

/* A scene that a batch is rendering gets its next picture from that. */
static bool can_render(const struct layer *layer)
{
    return layer && layer->now.scene && !(layer->change && layer->change->scene_changed) &&
           !box_empty(layer_place(layer));
}

/* Returns when to come back, or NEVER if player_look will tell. */
static int64_t advance(struct play *play, const struct layer *layer, struct exposure *exposure,
                       struct beat beat, int64_t now)
{
    struct server *server = play->server;
    const struct timeline *timeline = &server->tree.timeline;
    int64_t time = timeline_at(timeline, now);
    bool due = player_is_due(&layer->now, time);
    int64_t again = due ? now : timeline_when(timeline, next_due(&layer->now, time));
    if (again == NEVER || !beat.period || !can_render(layer) ||
        !compositor_has_shown(server->compositor, play->tickets[0]) || !scene_is_exposed(exposure, layer))
        return NEVER;
    if (!due)
        return again;
    if (now < play->not_before)
        return play->not_before;

    /* Flips are heard of a little late, so the beat wavers. Half a period tells one from the next. */
    int64_t latest = now - (now - beat.last) % beat.period;
    if (latest - play->beat < beat.period / 2)
        return latest + beat.period;
    /* A batch has rendered it since that beat, and time must not be seen to go back. */
    int64_t behind = layer->now.scene_moment.time - timeline_at(timeline, latest);
    if (!timeline->held && behind > 0 && behind < beat.period)
        return latest + beat.period;
    begin_frame(play, layer, latest);
    return NEVER;
}

static void on_timer(struct timer *timer)
{
    struct server *server = container_of(timer, struct server, player.timer);
    struct beat beat = compositor_beat(server->compositor);
    int64_t now = now_ns(), next = NEVER;
    struct exposure exposure = {&server->tree};
    watch_timeline(server);
    struct play *play;
    list_each_safe (play, &server->player.plays, link) {
        const struct layer *layer = layer_of(play);
        if (play->scene) {
            if (!layer || play->scene != layer->now.scene)
                job_cancel(&play->job);
        } else if (!layer || !needs_play(&layer->now)) {
            list_remove(&play->link);
            table_remove(&server->player.by_key, play->key);
            free(play);
        } else if (!server->stop_time) {
            int64_t again = advance(play, layer, &exposure, beat, now);
            next = again < next ? again : next;
        }
    }
    if (next != NEVER)
        timer_start(timer, next);
}

void player_look(struct server *server)
{
    refiner_look(server);
    if (server->player.timer.loop && !list_empty(&server->player.plays))
        timer_start(&server->player.timer, 0);
}

void player_follow(struct server *server, const struct layer *layer)
{
    note_jump(provide_play(server, layer));
    player_look(server);
}

/* Whether the picture is yet to show a jump up to `last`. Such a frame waits for no display. */
static bool hurry(struct play *play, uint64_t last)
{
    const struct layer *layer = layer_of(play);
    if (play->paying && play->paying <= last)
        return true;
    if (!play->owed || play->owed > last || !can_render(layer))
        return false;
    int64_t now = now_ns();
    if (play->scene)
        play->awaited = true;
    else if (player_is_due(&layer->now, timeline_at(&play->server->tree.timeline, now)))
        begin_frame(play, layer, now);
    else
        play->owed = 0;
    return play->scene;
}

/* For an owner's scenes, or else for those that the asker can see. */
static bool caught_up(struct server *server, const struct owner *owner, struct batch *asker, uint64_t *ticket)
{
    watch_timeline(server);
    if (!*ticket)
        *ticket = ++server->player.jumps;
    bool ready = true;
    struct exposure exposure = {&server->tree};
    struct play *play;
    list_each (play, &server->player.plays, link) {
        const struct layer *layer = play->owed || play->paying ? layer_of(play) : NULL;
        if (layer && (asker ? scene_is_exposed(&exposure, layer) : play->owner == owner) &&
            hurry(play, *ticket) && (!asker || play->owner == asker->owner || queue_is_patient(asker)))
            ready = false;
    }
    return ready;
}

bool player_caught_up(struct server *server, const struct owner *owner, uint64_t *ticket)
{
    return caught_up(server, owner, NULL, ticket);
}

bool player_screen_caught_up(struct batch *batch)
{
    return caught_up(batch->connection->server, NULL, batch, &batch->player_ticket);
}

void player_notice(struct server *server, const struct draft *draft)
{
    const struct timeline *timeline = &server->tree.timeline;
    for (size_t i = 0; i < draft->change_count; i++) {
        const struct change *change = draft->changes[i];
        if (!change->scene_changed || !needs_play(&change->state))
            continue;
        struct play *play = provide_play(server, change->layer);
        if (timeline->held && player_is_due(&change->state, timeline->held_at))
            note_jump(play);
    }
}

void player_submit(struct server *server, struct draft *draft, struct job *job)
{
    struct play *last = NULL;
    for (size_t i = 0; i < draft->change_count; i++) {
        const struct change *change = draft->changes[i];
        if (change->scene_changed)
            refiner_disturb(server, change->layer);
        struct play *play =
            change->scene_changed ? play_of(server, change->layer, (char[KEY_SIZE]){0}) : NULL;
        if (play && play->scene) {
            job_cancel(&play->job);
            last = play;
        }
    }
    if (last) {
        last->held_draft = draft;
        last->held_job = job;
        return;
    }
    int64_t time = timeline_now(&server->tree.timeline);
    for (size_t i = 0; i < draft->change_count; i++) {
        struct layer_state *state = &draft->changes[i]->state;
        if (draft->changes[i]->scene_changed)
            state->scene_moment = player_moment(state, time);
    }
    pool_submit(server->pool, job);
}

static void follow_all(struct timer *timer)
{
    struct server *server = container_of(timer, struct server, player.search);
    for (const struct layer *layer = NULL; (layer = tree_next(&server->tree, layer));)
        if (needs_play(&layer->now))
            player_follow(server, layer);
}

void player_start(struct server *server)
{
    list_init(&server->player.plays);
    list_init(&server->player.namings);
    timer_init(&server->player.timer, server->loop, on_timer);
    server->player.timeline = server->tree.timeline;
    timer_init(&server->player.search, server->loop, follow_all);
    follow_all(&server->player.search);
}

bool player_stop(struct server *server)
{
    bool idle = pick_stop(server);
    struct play *play;
    list_each (play, &server->player.plays, link) {
        if (play->scene) {
            job_cancel(&play->job);
            idle = false;
        }
    }
    return idle;
}

void player_finish(struct server *server)
{
    if (!server->player.timer.loop)
        return;
    timer_stop(&server->player.timer);
    timer_stop(&server->player.search);
    struct play *play;
    list_each_safe (play, &server->player.plays, link)
        free(play);
    table_finish(&server->player.by_key);
}
