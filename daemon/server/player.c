#include "server/player.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "model/exposure.h"
#include "protocol/limits.h"
#include "server/server.h"

#define RETRY_NS NS_PER_S

/* A layer whose scene moves. While `scene` is set, a worker renders it and writes only `picture`. */
struct play {
    struct list link;
    struct server *server;
    struct owner *owner;
    int64_t time;        /* of the last frame begun */
    int64_t not_before;  /* after a frame that failed */
    uint64_t tickets[2]; /* of the compositor, for the last frame but one and the last */

    struct job job;
    struct scene *scene;
    struct size size;
    struct sheet *previous, *picture;

    /* A batch that waits for the frame to give way. */
    struct draft *held_draft;
    struct job *held_job;
    char path[];
};

static struct layer *layer_of(const struct play *play)
{
    return table_get(&play->owner->layers, play->path);
}

static struct play *play_of(struct server *server, const struct layer *layer)
{
    struct play *play;
    list_each (play, &server->player.plays, link)
        if (play->owner == layer->owner && strcmp(play->path, layer->path) == 0)
            return play;
    return NULL;
}

/* Not from the owner's budget: a commit can't be refused any more, and layers have a limit of their own. */
static void add_play(struct server *server, const struct layer *layer)
{
    size_t size = strlen(layer->path) + 1;
    struct play *play = play_of(server, layer) ? NULL : calloc(1, sizeof *play + size);
    if (!play)
        return;
    play->server = server;
    play->owner = layer->owner;
    memcpy(play->path, layer->path, size);
    list_insert_before(&server->player.plays, &play->link);
}

static int render(struct job *job, struct work *work)
{
    struct play *play = container_of(job, struct play, job);
    int error = scene_render(play->scene, play->size.width, play->size.height, play->time,
                             play->server->settings.isa, work, &play->picture);
    return error ? error : sheet_share_equal(play->picture, play->previous, work);
}

static void replace_picture(struct layer_state *state, const struct play *play)
{
    if (state->scene != play->scene)
        return;
    sheet_unref(state->scene_pixels);
    state->scene_pixels = sheet_ref(play->picture);
    state->scene_time = play->time;
}

static void rendered(struct job *job, int error)
{
    struct play *play = container_of(job, struct play, job);
    struct server *server = play->server;
    struct layer *layer = layer_of(play);
    if (!error && layer && !play->held_job) {
        replace_picture(&layer->now, play);
        /* A draft that only draws over the scene would bring the older frame back. */
        if (layer->change)
            replace_picture(&layer->change->state, play);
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

    struct job *held = play->held_job;
    play->held_job = NULL;
    if (held)
        player_submit(server, play->held_draft, held);
    player_look(server);
}

static void begin_frame(struct play *play, const struct layer *layer, int64_t time)
{
    struct box place = layer_place(layer);
    play->time = time;
    play->size = (struct size){box_width(place), box_height(place)};
    play->scene = scene_ref(layer->now.scene);
    play->previous = sheet_ref(layer->now.scene_pixels);
    play->job = (struct job){render, rendered, &play->owner->account, LIMIT_BATCH_SECONDS * NS_PER_S};
    pool_submit(play->server->pool, &play->job);
}

/* Returns when to come back, or INT64_MAX if player_look will tell. */
static int64_t advance(struct play *play, const struct layer *layer, struct beat beat, int64_t now)
{
    if (!beat.period || !scene_is_exposed(&play->server->tree, layer) ||
        (layer->change && layer->change->scene_changed) ||
        !compositor_has_shown(play->server->compositor, play->tickets[0]))
        return INT64_MAX;
    if (now < play->not_before)
        return play->not_before;

    /* Flips are heard of a little late, so the beat wavers. Half a period tells one from the next. */
    int64_t latest = now - (now - beat.last) % beat.period;
    if (latest - play->time < beat.period / 2 || latest < layer->now.scene_time)
        return latest + beat.period;
    begin_frame(play, layer, latest);
    return INT64_MAX;
}

static void on_timer(struct timer *timer)
{
    struct server *server = container_of(timer, struct server, player.timer);
    struct beat beat = compositor_beat(server->compositor);
    int64_t now = now_ns(), next = INT64_MAX;
    struct play *play;
    list_each_safe (play, &server->player.plays, link) {
        const struct layer *layer = layer_of(play);
        struct scene *scene = layer ? layer->now.scene : NULL;
        if (play->scene) {
            if (play->scene != scene)
                job_cancel(&play->job);
        } else if (!scene_moves(scene)) {
            list_remove(&play->link);
            free(play);
        } else if (layer && !server->stop_time) {
            int64_t again = advance(play, layer, beat, now);
            next = again < next ? again : next;
        }
    }
    if (next != INT64_MAX)
        timer_start(timer, next);
}

void player_look(struct server *server)
{
    if (server->player.timer.loop && !list_empty(&server->player.plays))
        timer_start(&server->player.timer, 0);
}

void player_notice(struct server *server, const struct draft *draft)
{
    for (size_t i = 0; i < draft->change_count; i++) {
        const struct change *change = draft->changes[i];
        if (change->scene_changed && scene_moves(change->state.scene))
            add_play(server, change->layer);
    }
}

void player_submit(struct server *server, struct draft *draft, struct job *job)
{
    struct play *play;
    list_each (play, &server->player.plays, link) {
        const struct layer *layer = play->scene ? layer_of(play) : NULL;
        if (layer && layer->change && layer->change->draft == draft && layer->change->scene_changed) {
            play->held_draft = draft;
            play->held_job = job;
            job_cancel(&play->job);
            return;
        }
    }
    pool_submit(server->pool, job);
}

void player_start(struct server *server)
{
    list_init(&server->player.plays);
    timer_init(&server->player.timer, server->loop, on_timer);
    for (const struct layer *layer = tree_next(&server->tree, NULL); layer;
         layer = tree_next(&server->tree, layer))
        if (scene_moves(layer->now.scene))
            add_play(server, layer);
    player_look(server);
}

bool player_stop(struct server *server)
{
    bool idle = true;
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
    struct play *play;
    list_each_safe (play, &server->player.plays, link)
        free(play);
}
