/* What `sync final=on` waits for. */
#include "server/refiner.h"

#include <errno.h>
#include <string.h>

#include "server/connection.h"
#include "server/failure.h"
#include "server/queue.h"

/* A scene that commands change from once to twice this often during a wait is taken never to rest. */
enum { CHANGES_PER_MARK = 8 };

void refiner_count_change(const struct tree *tree, struct layer *layer)
{
    struct refining *notes = &layer->refining;
    if (++notes->changes % CHANGES_PER_MARK)
        return;
    notes->marks[0] = notes->marks[1];
    notes->marks[1] = tree->serial;
}

/* Of the batch's owner's layers. Those that came later don't count, since more might come for ever. */
static bool concerns(const struct layer *layer, const struct batch *batch)
{
    return refiner_is_traced(layer) && layer->now.age < batch->final_serial;
}

static bool holds_up(const struct layer *layer, const struct batch *batch)
{
    const struct timeline *timeline = &batch->connection->server->tree.timeline;
    if (!concerns(layer, batch) || layer->refining.error || layer->refining.marks[0] >= batch->final_serial)
        return false;
    int64_t time = timeline_now(timeline), rest = timeline->held ? time : layer->now.scene_moment.rest;
    return rest != NEVER && (time < rest || refiner_is_unfinished(layer, time));
}

static bool is_held_up(const struct batch *batch)
{
    table_each (slot, &batch->owner->layers)
        if (holds_up(slot->value, batch))
            return true;
    return false;
}

bool refiner_settle_syncs(struct server *server, const struct owner *owner)
{
    bool awaited = false;
    struct batch *batch;
    list_each (batch, &server->queue, link) {
        if (batch->owner != owner || batch->final != FINAL_WAITING)
            continue;
        if (is_held_up(batch)) {
            awaited = true;
        } else {
            batch->final = FINAL_REACHED;
            queue_wake(server);
        }
    }
    return awaited;
}

/* What has failed gets another try, and nothing waits to see whether it stays at rest. */
static void begin_waiting(struct batch *batch)
{
    struct server *server = batch->connection->server;
    batch->final_serial = ++server->tree.serial;
    table_each (slot, &batch->owner->layers) {
        struct refining *notes = &((struct layer *)slot->value)->refining;
        if (notes->error)
            notes->error = notes->setbacks = 0;
        if (!notes->setbacks)
            notes->not_before = 0;
    }
    batch->final = is_held_up(batch) ? FINAL_WAITING : FINAL_REACHED;
    if (batch->final == FINAL_WAITING)
        refiner_hurry(server);
}

static int refuse_failed(const struct batch *batch, struct refusal *refusal)
{
    table_each (slot, &batch->owner->layers) {
        const struct layer *layer = slot->value;
        if (!layer->refining.error || !concerns(layer, batch))
            continue;
        struct refusal cause = {0};
        refuse_failure(&cause, batch->owner, layer->refining.error);
        return refuse(refusal, "sync final=on: \"%s\" can't be refined: %s",
                      excerpt(layer->path, strlen(layer->path)).text, cause.message);
    }
    return 0;
}

int refiner_await(struct batch *batch, struct refusal *refusal)
{
    const struct connection *connection = batch->connection;
    if (batch->final == FINAL_UNASKED && !connection->deaf)
        begin_waiting(batch);
    if (batch->final == FINAL_REACHED)
        return refuse_failed(batch, refusal);
    if (connection->deaf) {
        refiner_look(connection->server);
        return 0;
    }
    return connection->server->stop_time ? refuse(refusal, "sync final=on: the daemon is stopping") : -EAGAIN;
}
