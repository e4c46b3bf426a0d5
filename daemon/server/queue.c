#include "server/queue.h"

#include "server/connection.h"
#include "server/layer_claims.h"
#include "server/layer_verbs.h"
#include "server/queries.h"
#include "server/script/trace.h"

/* More commands join a waiting batch only up to this size, so that a stream is shown as it comes. */
#define JOIN_BYTES (8 << 20)
#define RETRY_NS (100 * NS_PER_MS)
#define PATIENCE_NS NS_PER_S
/* Names looked up to prove that a batch may start beside the others. */
#define MOST_EFFORT 32768

/*
 * Each batch copies every tile that it touches, so a burst of commands is far cheaper as one. A batch with
 * this many waits until its client has paused for so long, but no longer than half a refresh.
 */
#define BURST_REQUESTS 128
#define BURST_PAUSE_NS (NS_PER_MS / 2)
#define BURST_NS (8 * NS_PER_MS)

static void on_timer(struct timer *timer)
{
    queue_run(container_of(timer, struct server, queue_timer));
}

void queue_init(struct server *server)
{
    list_init(&server->queue);
    timer_init(&server->queue_timer, server->loop, on_timer);
}

void queue_wake(struct server *server)
{
    if (!list_empty(&server->queue))
        timer_start(&server->queue_timer, 0);
}

static void wake_by(struct server *server, int64_t when)
{
    if (!timer_running(&server->queue_timer) || when < server->queue_timer.when)
        timer_start(&server->queue_timer, when);
}

void queue_swept(struct sweeper *sweeper)
{
    struct server *server = container_of(sweeper, struct server, sweeper);
    struct connection *connection;
    list_each (connection, &server->connections, link)
        intake_awaits_sweeper(connection);
    queue_wake(server);
}

bool queue_is_patient(struct batch *batch)
{
    int64_t now = now_ns();
    if (!batch->patience_end)
        batch->patience_end = now + PATIENCE_NS;
    if (now >= batch->patience_end)
        return false;
    wake_by(batch->connection->server, batch->patience_end);
    return true;
}

static void take_turn(struct chore *chore);

static struct list *place_for(struct connection *connection)
{
    struct batch *held = &connection->last;
    return held->stage == BATCH_HELD && !list_empty(&held->link) ? &held->link : &connection->server->queue;
}

void queue_add(struct batch *batch)
{
    struct connection *connection = batch->connection;
    list_insert_before(place_for(connection), &batch->link);
    list_insert_before(&connection->batches, &batch->sibling);
    connection->batch_count++;
    batch->turn = (struct chore){take_turn, &connection->owner->account.share};
    batch->last_queued = now_ns();
    if (!batch->first_queued)
        batch->first_queued = batch->last_queued;
}

void queue_hold_place(struct batch *batch)
{
    batch->stage = BATCH_HELD;
    batch->claims.everything = true;
    list_insert_before(&batch->connection->server->queue, &batch->link);
}

/* Those that waited for the batch look again. */
static void release(struct batch *batch)
{
    struct server *server = batch->connection->server;
    struct batch *other;
    list_each (other, &server->queue, link) {
        if (other->blocker == batch) {
            other->blocker = NULL;
            queue_wake(server);
        }
    }
}

void queue_remove(struct batch *batch)
{
    release(batch);
    chore_cancel(&batch->turn);
    batch->blocker = NULL;
    batch->connection->batch_count -= !list_empty(&batch->sibling);
    list_remove(&batch->link);
    list_remove(&batch->sibling);
}

static bool can_grow(const struct batch *batch)
{
    struct connection *connection = batch->connection;
    return !batch->started && !batch->query.command && !batch->commit_line &&
           batch->owner == connection->owner && batch->arena.size + batch->image_bytes <= JOIN_BYTES &&
           batch->link.next == place_for(connection);
}

struct batch *queue_reopen(struct connection *connection)
{
    if (list_empty(&connection->batches))
        return NULL;
    struct batch *batch = list_item(connection->batches.prev, batch, sibling);
    if (!can_grow(batch))
        return NULL;
    queue_remove(batch);
    return batch;
}

static bool conflict(const struct batch *other, const struct batch *batch, size_t *effort)
{
    return other->owner == batch->owner &&
           claims_conflict(&other->claims, &batch->claims, batch->owner, effort);
}

/* A batch that took a place held for it can find later ones at work, if it is about another user's layers. */
static bool may_start(struct batch *batch)
{
    if (!claims_any(&batch->claims))
        return true;
    const struct list *head = &batch->connection->server->queue;
    size_t effort = MOST_EFFORT;
    for (struct list *link = batch->link.prev; link != head && !batch->blocker; link = link->prev) {
        struct batch *earlier = list_item(link, earlier, link);
        if (conflict(earlier, batch, &effort))
            batch->blocker = earlier;
    }
    for (struct list *link = batch->link.next; link != head && !batch->blocker; link = link->next) {
        struct batch *later = list_item(link, later, link);
        if (later->started && conflict(later, batch, &effort))
            batch->blocker = later;
    }
    return !batch->blocker;
}

static bool may_answer(struct batch *batch)
{
    const struct list *head = &batch->connection->server->queue;
    for (struct list *link = batch->link.prev; link != head && !batch->blocker; link = link->prev) {
        struct batch *earlier = list_item(link, earlier, link);
        if (earlier->owner == batch->owner && queries_held_up(earlier, batch))
            batch->blocker = earlier;
    }
    return !batch->blocker;
}

static void drop_claims(struct batch *batch)
{
    claims_finish(&batch->claims);
    release(batch);
}

static bool say_farewell(struct batch *batch)
{
    struct server *server = batch->connection->server;
    if (layer_verbs_remove_transient(batch) < 0) {
        draft_discard(&batch->draft);
        wake_by(server, now_ns() + RETRY_NS);
        return false;
    }
    trace_batch_leaves(batch);
    if (draft_commit(&batch->draft))
        compositor_update(server->compositor);
    routing_look(server);
    return true;
}

static bool awaits_more(const struct batch *batch)
{
    if (batch->count < BURST_REQUESTS || batch->connection->taken_all || !can_grow(batch))
        return false;
    int64_t end = time_min(batch->last_queued + BURST_PAUSE_NS, batch->first_queued + BURST_NS);
    if (now_ns() >= end)
        return false;
    wake_by(batch->connection->server, end);
    return true;
}

/* For a connection's first batch. Returns whether it is done. */
static bool advance(struct batch *batch)
{
    bool abandoned = batch->connection->abandoned && !batch->farewell;
    if (batch->stage == BATCH_WAITING) {
        if (!batch->started && batch->farewell) {
            drop_claims(batch);
            layer_claims_add_transient(batch);
        }
        if (!batch->started && !abandoned && (!may_start(batch) || awaits_more(batch)))
            return false;
        if (!batch->started)
            trace_batch_goes_on(batch);
        batch->started = true;
        if (!(batch->farewell ? say_farewell(batch) : batch_apply(batch)))
            return false;
        trace_batch_ended(batch);
        drop_claims(batch);
        batch->stage = BATCH_ASKING;
    }
    if (batch->stage != BATCH_ASKING)
        return false;
    if (!batch->query.command || abandoned || (batch->failed && batch->stop_on_error))
        return true;
    return !intake_awaits_sweeper(batch->connection) && may_answer(batch) && queries_answer(batch);
}

static void take_turn(struct chore *chore)
{
    struct batch *batch = container_of(chore, struct batch, turn);
    struct connection *connection = batch->connection;
    if (!advance(batch))
        return;
    uint64_t littered = connection->server->sweeper.taken;
    queue_remove(batch);
    connection_batch_done(connection, batch);
    intake_note_litter(connection, littered);
}

void queue_run(struct server *server)
{
    struct batch *batch;
    list_each_safe (batch, &server->queue, link)
        if (!batch->blocker && batch->stage != BATCH_WORKING &&
            batch->connection->batches.next == &batch->sibling)
            chore_offer(&batch->turn, server->loop);
}
