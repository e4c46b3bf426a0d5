#include "server/reel_player.h"

#include <errno.h>

#include "model/exposure.h"
#include "server/batch.h"
#include "server/clock_text.h"
#include "server/connection.h"
#include "server/queue.h"
#include "server/reel_recipe.h"
#include "server/server.h"

/* How long before it is needed a face is begun. A long ticker's has to be laid out first. */
#define LEAD_NS (250 * NS_PER_MS)
#define TICKER_LEAD_NS (2 * NS_PER_S)
/* The compositor may have made a frame for a moment this far ahead. */
#define LOOKAHEAD_NS (50 * NS_PER_MS)
#define RETRY_NS NS_PER_S
/* Frames wait this long at most, and this seldom, so that nobody's reel can stall the screen. */
#define HOLD_NS (100 * NS_PER_MS)
#define HOLD_PAUSE_NS NS_PER_S

/* A face on its way. The worker writes only `face`. */
struct take {
    struct list link;
    struct server *server;
    struct reel *reel;
    struct job job;
    struct reel_order order;
    struct reel_face face;
    int64_t offset; /* the timeline's when it began */
    bool awaited;   /* by the next frame */
    bool unwanted;
};

/* One search of the tree. */
struct round {
    struct server *server;
    bool lit;
    int64_t time, wall_lead;
    struct batch *query; /* that waits for faces, or NULL */
    int64_t next;        /* when to come back, on the clock of now_ns */
    bool behind, has_clock;
    struct exposure exposure;
};

static int render(struct job *job, struct work *work)
{
    struct take *take = container_of(job, struct take, job);
    take->order.work = work;
    return reel_recipe_render(reel_recipe_of(take->reel), &take->order, &take->face);
}

static void accept_face(struct take *take)
{
    struct reel *reel = take->reel;
    const struct timeline *timeline = &take->server->tree.timeline;
    int64_t time = timeline_now(timeline);
    if (take->face.from <= time + LOOKAHEAD_NS)
        compositor_update(take->server->compositor);
    reel_add_face(reel, reel_face_ref(take->face));
    reel->lagging = !reel_has_face(reel, time) && take->offset == timeline->offset;
}

static void rendered(struct job *job, int error)
{
    struct take *take = container_of(job, struct take, job);
    struct server *server = take->server;
    take->reel->rendering = false;
    if (!error && !take->unwanted)
        accept_face(take);
    else if (!take->unwanted)
        take->reel->not_before = now_ns() + RETRY_NS;

    list_remove(&take->link);
    reel_face_finish(&take->face);
    reel_face_finish(&take->order.previous);
    reel_unref(take->reel);
    budget_free(take);
    /* Faces may come by the hundred, and one search does for them all. */
    timer_start(&server->reel_player.timer, 0);
    queue_wake(server);
}

static void abandon(struct take *take)
{
    take->unwanted = true;
    job_cancel(&take->job);
}

static void begin_take(const struct round *round, struct owner *owner, struct reel *reel)
{
    struct server *server = round->server;
    struct take *take = budget_alloc(&owner->quota, sizeof *take);
    if (!take) {
        reel->not_before = now_ns() + RETRY_NS;
        return;
    }
    struct reel_face last = reel->faces[reel->face_count - 1];
    *take = (struct take){
        .server = server,
        .reel = reel_ref(reel),
        .job = {render, rendered, &owner->account, LIMIT_BATCH_SECONDS * NS_PER_S, JOB_FRAME},
        .order = {last.until > round->time ? last.until : round->time, round->wall_lead, reel_face_ref(last),
                  server->settings.isa, server->fonts},
        .offset = server->tree.timeline.offset,
        .awaited = reel->asleep && last.until <= round->time,
    };
    if (take->awaited && now_ns() > server->reel_player.hold_until + HOLD_PAUSE_NS)
        server->reel_player.hold_until = now_ns() + HOLD_NS;
    reel->rendering = true;
    reel->asleep = false;
    list_insert_before(&server->reel_player.takes, &take->link);
    pool_submit(server->pool, &take->job);
}

/* When to begin its next face. */
static int64_t due_time(const struct reel *reel)
{
    int64_t until = reel->faces[reel->face_count - 1].until;
    if (until == NEVER)
        return NEVER;
    int64_t due = until - (reel->kind == REEL_TICKER ? TICKER_LEAD_NS : LEAD_NS);
    return reel->face_count == REEL_FACES && reel->faces[1].from > due ? reel->faces[1].from : due;
}

static void reset_clock(struct server *server, struct reel *reel, int64_t time)
{
    reel_cut_faces(reel, time);
    struct take *take;
    list_each (take, &server->reel_player.takes, link)
        if (take->reel == reel)
            abandon(take);
}

/* Another user's slow face holds up a query only for a while. */
static bool is_awaited(const struct round *round, const struct layer *layer, const struct reel *reel)
{
    struct batch *query = round->query;
    return query && reel->faces[reel->face_count - 1].until <= query->asked &&
           (round->server->tree.timeline.held || !reel->lagging) &&
           (layer->owner == query->owner || queue_is_patient(query));
}

static void tend(struct round *round, const struct layer *layer, int level)
{
    struct reel *reel = layer->now.reels->levels[level].reel;
    const struct tree *tree = &round->server->tree;
    reel_retire_faces(reel, round->time);
    if (reel->kind == REEL_CLOCK) {
        round->has_clock = true;
        const struct reel_face *last = &reel->faces[reel->face_count - 1];
        if (last->until > round->time && !clock_same_lead(last->wall_lead, round->wall_lead))
            reset_clock(round->server, reel, round->time);
    }

    int64_t due = due_time(reel);
    if (!reel->rendering && due <= round->time &&
        (!round->lit || !reel_is_exposed(&round->exposure, layer, level))) {
        reel->asleep = true;
        reel->lagging = false;
        return;
    }
    if (!reel->rendering && due <= round->time && now_ns() >= reel->not_before)
        begin_take(round, layer->owner, reel);
    if (reel->rendering)
        round->behind |= is_awaited(round, layer, reel);
    else
        round->next =
            time_min(round->next, due > round->time ? timeline_when(&tree->timeline, due) : reel->not_before);
}

static bool must_hold(const struct reel_player *player)
{
    const struct take *take;
    list_each (take, &player->takes, link)
        if (take->awaited)
            return now_ns() < player->hold_until;
    return false;
}

/* Returns whether any reel that can be seen is about to get its face for the time that `query` asked about.
 */
static bool search(struct server *server, bool lit, struct batch *query)
{
    struct reel_player *player = &server->reel_player;
    const struct tree *tree = &server->tree;
    if (server->stop_time || (!player->any && !player->holding && player->commits == tree->commits))
        return false;
    int64_t time = timeline_now(&tree->timeline);
    struct round round = {server,
                          lit,
                          time,
                          timeline_wall(&tree->timeline, time) - time,
                          query,
                          NEVER,
                          .exposure = {&server->tree}};
    player->commits = tree->commits;
    player->any = false;
    for (const struct layer *layer = tree_next(tree, NULL); layer; layer = tree_next(tree, layer)) {
        const struct reels *reels = layer->now.reels;
        player->any |= reels != NULL;
        for (int i = 0; reels && i < reels->count; i++)
            tend(&round, layer, i);
    }
    clock_watch_follow_zone(&player->clock_watch, round.has_clock);
    if (player->holding)
        round.next = time_min(round.next, must_hold(player) ? player->hold_until : 0);
    if (round.next == NEVER)
        timer_stop(&player->timer);
    else
        timer_start(&player->timer, round.next);
    return round.behind;
}

static void release_frames(struct server *server)
{
    struct reel_player *player = &server->reel_player;
    if (player->holding && !must_hold(player)) {
        player->holding = false;
        compositor_update(server->compositor);
    }
}

void reel_player_look(struct server *server)
{
    release_frames(server);
    search(server, compositor_beat(server->compositor).period != 0, NULL);
}

bool reel_player_ready(struct server *server)
{
    struct reel_player *player = &server->reel_player;
    search(server, true, NULL);
    if (!must_hold(player))
        return true;
    player->holding = true;
    timer_start(&player->timer, 0);
    return false;
}

bool reel_player_has_faces(struct batch *query)
{
    struct server *server = query->connection->server;
    if (!query->asked)
        query->asked = timeline_now(&server->tree.timeline);
    return !search(server, true, query);
}

static void on_timer(struct timer *timer)
{
    reel_player_look(container_of(timer, struct server, reel_player.timer));
}

static void on_clock_changed(struct clock_watch *watch)
{
    struct server *server = container_of(watch, struct server, reel_player.clock_watch);
    const struct tree *tree = &server->tree;
    for (const struct layer *layer = tree_next(tree, NULL); layer; layer = tree_next(tree, layer))
        for (int i = 0; layer->now.reels && i < layer->now.reels->count; i++)
            if (layer->now.reels->levels[i].reel->kind == REEL_CLOCK)
                reset_clock(server, layer->now.reels->levels[i].reel, timeline_now(&tree->timeline));
    reel_player_look(server);
}

void reel_player_start(struct server *server)
{
    struct reel_player *player = &server->reel_player;
    list_init(&player->takes);
    timer_init(&player->timer, server->loop, on_timer);
    clock_watch_init(&player->clock_watch, server->loop, on_clock_changed);
    reel_player_look(server);
}

bool reel_player_stop(struct server *server)
{
    struct take *take;
    list_each (take, &server->reel_player.takes, link)
        abandon(take);
    return list_empty(&server->reel_player.takes);
}

void reel_player_finish(struct server *server)
{
    timer_stop(&server->reel_player.timer);
    clock_watch_finish(&server->reel_player.clock_watch);
}
