#include "server/script/trace.h"

#include <errno.h>
#include <string.h>

#include "protocol/upload.h"
#include "server/connection.h"
#include "server/layer_verbs.h"
#include "server/queries.h"
#include "server/queue.h"
#include "server/script/trace_write.h"

/* Of commands that wait to be written, and of text that waits to be read: a share of a user's memory. */
#define MOST_HELD_BYTES ((size_t)64 << 20)
#define HELD_SHARE 8
#define SPOOLED_SHARE_OF_HELD 4

struct tracer {
    struct list link; /* among the server's, while it records */
    struct connection *connection;
    const struct owner *only; /* or NULL for all users */
    struct spool spool;

    struct list entries; /* in order, and not yet given to the job */
    struct list unended; /* those of them whose batch is under way */
    uint64_t unrecorded; /* commands for which there was no memory even to note the loss */
    size_t most_held, held;
    bool has_giant; /* one batch is held without counting, as it may be larger than all the room there is */

    bool working;
    struct job job;
    struct account account; /* its own, so that it takes no thread from the administrator's clients */
    struct list writing;    /* these two are the job's while it runs */
    struct trace_writer writer;
};

static void destroy_entry(struct tracer *tracer, struct trace_entry *entry)
{
    tracer->held -= entry->bytes;
    tracer->has_giant &= !entry->giant;
    list_remove(&entry->link);
    list_remove(&entry->unended);
    trace_entry_release(entry);
    budget_free(entry);
}

static void destroy_entries(struct tracer *tracer, struct list *entries)
{
    struct trace_entry *entry;
    list_each_safe (entry, entries, link)
        destroy_entry(tracer, entry);
}

static int write_entries(struct job *job, struct work *work)
{
    struct tracer *tracer = container_of(job, struct tracer, job);
    trace_write(&tracer->writer, &tracer->writing, work);
    return 0;
}

static void entries_written(struct job *job, int error)
{
    struct tracer *tracer = container_of(job, struct tracer, job);
    tracer->working = false;
    destroy_entries(tracer, &tracer->writing);
    connection_wake(tracer->connection);
}

/* In small jobs, since entries count as held until theirs is done. */
static void start_writing(struct tracer *tracer)
{
    enum { ENTRIES_PER_JOB = 256 };
    if (tracer->working)
        return;
    size_t count = 0, bytes = 0;
    struct trace_entry *entry;
    list_each_safe (entry, &tracer->entries, link) {
        if (!list_empty(&entry->unended) || count++ == ENTRIES_PER_JOB || bytes > tracer->most_held / 8)
            break;
        bytes += entry->bytes;
        list_remove(&entry->link);
        list_insert_before(&tracer->writing, &entry->link);
    }
    tracer->writer.lost += tracer->unrecorded;
    tracer->unrecorded = 0;
    if (list_empty(&tracer->writing) && !trace_writer_owes(&tracer->writer))
        return;
    tracer->working = true;
    tracer->job = (struct job){write_entries, entries_written, &tracer->account};
    pool_submit(tracer->connection->server->pool, &tracer->job);
}

static struct trace_entry *add_entry(struct tracer *tracer, const struct owner *owner, const char *path)
{
    size_t bytes = sizeof(struct trace_entry) + strlen(path) + 1;
    struct trace_entry *entry = budget_zalloc(&tracer->connection->owner->quota, 1, bytes);
    if (!entry)
        return NULL;
    entry->uid = owner->uid;
    entry->bytes = bytes;
    stpcpy(entry->path, path);
    list_init(&entry->unended);
    list_insert_before(&tracer->entries, &entry->link);
    tracer->held += bytes;
    return entry;
}

/* Losses in a row become one entry, so that they take no more memory. */
static void lose(struct tracer *tracer, struct trace_entry *entry, uint64_t count)
{
    struct trace_entry *before = list_item(entry->link.prev, before, link);
    if (entry->link.prev != &tracer->entries && before->lost) {
        before->lost += count;
        destroy_entry(tracer, entry);
    } else {
        entry->lost = count;
    }
}

static bool follows(const struct tracer *tracer, const struct batch *batch)
{
    return batch->connection != tracer->connection && (!tracer->only || batch->owner == tracer->only);
}

/* A batch that is drawn in several drafts gets another place whenever something else has come between. */
static void hold_place(struct tracer *tracer, struct batch *batch)
{
    const struct trace_entry *last = list_item(tracer->entries.prev, last, link);
    if (!follows(tracer, batch) || (!list_empty(&tracer->entries) && last->awaited == batch))
        return;
    struct trace_entry *entry = add_entry(tracer, batch->owner, "");
    if (!entry)
        return;
    entry->awaited = batch;
    entry->first = batch->next;
    list_insert_before(&tracer->unended, &entry->unended);
}

void trace_batch_goes_on(struct batch *batch)
{
    struct tracer *tracer;
    list_each (tracer, &batch->connection->server->tracers, link)
        if (batch->count)
            hold_place(tracer, batch);
}

static size_t bytes_of(const struct batch *batch)
{
    size_t bytes =
        sizeof *batch + batch->arena.size + batch->image_bytes + batch->capacity * sizeof *batch->requests;
    for (size_t i = 0; i < batch->count; i++)
        bytes += batch->requests[i].upload ? upload_size(batch->requests[i].command) : 0;
    return bytes;
}

/* The batch is held until its last entry is written, so that one bears the cost. False if there is no room.
 */
static bool charge(struct tracer *tracer, struct trace_entry *last, const struct batch *batch)
{
    const size_t bytes = bytes_of(batch);
    if (tracer->held + bytes <= tracer->most_held) {
        last->bytes += bytes;
        tracer->held += bytes;
        return true;
    }
    last->giant = !tracer->has_giant;
    tracer->has_giant = true;
    return last->giant;
}

static void fill_entry(struct trace_entry *entry, struct batch *batch)
{
    const struct connection *sender = batch->connection;
    entry->batch = batch_share(batch);
    entry->sender = (struct trace_sender){sender->id, sender->owner->uid, sender->admin};
    entry->applied = batch->commit_line && batch->failed ? 0 : batch->next;
    entry->asked = batch->started && !sender->abandoned && !(batch->failed && batch->stop_on_error);
}

/* Gives each of the batch's places its end, and returns the last; NULL if it has none and can get none. */
static struct trace_entry *close_places(struct tracer *tracer, const struct batch *batch)
{
    struct trace_entry *entry, *last = NULL;
    list_each (entry, &tracer->unended, unended) {
        if (entry->awaited != batch)
            continue;
        if (last)
            last->end = entry->first;
        last = entry;
    }
    if (!last && (last = add_entry(tracer, batch->owner, ""))) {
        last->awaited = batch;
        list_insert_before(&tracer->unended, &last->unended);
    }
    if (last) {
        last->end = batch->count;
        last->query = batch->query.command;
    }
    return last;
}

static void record(struct tracer *tracer, struct batch *batch)
{
    struct trace_entry *entry, *last = close_places(tracer, batch);
    if (!last) {
        tracer->unrecorded += batch->count + (batch->query.command != NULL);
        return;
    }
    const bool held = charge(tracer, last, batch);
    list_each_safe (entry, &tracer->unended, unended) {
        if (entry->awaited != batch)
            continue;
        entry->awaited = NULL;
        list_remove(&entry->unended);
        if (!trace_entry_count(entry) && entry != last)
            destroy_entry(tracer, entry);
        else if (held)
            fill_entry(entry, batch);
        else
            lose(tracer, entry, trace_entry_count(entry));
    }
}

void trace_batch_ended(struct batch *batch)
{
    if (batch->traced || (!batch->count && !batch->query.command))
        return;
    batch->traced = true;
    struct tracer *tracer;
    list_each (tracer, &batch->connection->server->tracers, link) {
        if (follows(tracer, batch)) {
            record(tracer, batch);
            connection_wake(tracer->connection);
        }
    }
}

/* The daemon has by itself done to a layer what `clear` or `remove` does. */
static void end_layer(struct server *server, const struct layer *layer, enum verb_kind kind)
{
    struct tracer *tracer;
    list_each (tracer, &server->tracers, link) {
        if (tracer->only && layer->owner != tracer->only)
            continue;
        struct trace_entry *entry = add_entry(tracer, layer->owner, layer->path);
        if (!entry)
            tracer->unrecorded++;
        else if (tracer->held > tracer->most_held)
            lose(tracer, entry, 1);
        else
            entry->ending = &verbs[kind];
        connection_wake(tracer->connection);
    }
}

void trace_batch_leaves(const struct batch *batch)
{
    struct server *server = batch->connection->server;
    if (list_empty(&server->tracers))
        return;
    table_each (slot, &batch->owner->layers)
        if (layer_verbs_ends_with(slot->value, batch))
            end_layer(server, slot->value, VERB_REMOVE);
}

void trace_layer_expired(struct server *server, const struct layer *layer)
{
    end_layer(server, layer, VERB_CLEAR);
}

static int start(struct batch *batch)
{
    struct connection *connection = batch->connection;
    struct server *server = connection->server;
    const struct rasterd_trace *keys = &batch->query.command->trace;
    struct tracer *tracer = budget_zalloc(&connection->owner->quota, 1, sizeof *tracer);
    if (!tracer)
        return -ENOMEM;
    const size_t share = connection->owner->quota.limit / HELD_SHARE;
    tracer->connection = connection;
    tracer->only = keys->user ? batch->owner : NULL;
    tracer->most_held = share < MOST_HELD_BYTES ? share : MOST_HELD_BYTES;
    list_init(&tracer->entries);
    list_init(&tracer->unended);
    list_init(&tracer->writing);
    list_insert_before(&server->tracers, &tracer->link);
    connection->tracer = tracer;
    spool_init(&tracer->spool, connection);
    trace_writer_init(&tracer->writer, &tracer->spool, tracer->most_held / SPOOLED_SHARE_OF_HELD,
                      batch->owner->uid, (struct size){server->tree.width, server->tree.height});

    if (keys->dump == RASTERD_ON) {
        struct trace_entry *entry = add_entry(tracer, batch->owner, "");
        if (!entry || !(entry->dump = dump_take(&server->tree, tracer->only, connection->owner))) {
            trace_release(connection);
            return -ENOMEM;
        }
    }
    struct batch *other;
    list_each (other, &server->queue, link)
        if (other->started && other->count && !other->traced)
            hold_place(tracer, other);
    connection_wake(connection);
    return 0;
}

/* Batches that are still under way are left out, as they haven't been drawn. */
static void stop_recording(struct tracer *tracer)
{
    list_remove(&tracer->link);
    struct trace_entry *entry;
    list_each_safe (entry, &tracer->unended, unended)
        destroy_entry(tracer, entry);
}

static bool has_told_all(struct tracer *tracer)
{
    return !tracer->working && list_empty(&tracer->entries) && !tracer->unrecorded &&
           !trace_writer_owes(&tracer->writer) && !spool_backlog(&tracer->spool);
}

bool trace_answer(struct batch *batch)
{
    struct connection *connection = batch->connection;
    struct tracer *tracer = connection->tracer;
    struct refusal refusal;
    if (batch->query.command->trace.end != RASTERD_ON) {
        int error = tracer ? refuse(&refusal, "trace: this connection is tracing already") : start(batch);
        if (error)
            queries_refuse(batch, error, &refusal);
        return true;
    }
    if (tracer && !list_empty(&tracer->link)) {
        stop_recording(tracer);
        connection_wake(connection);
    }
    return !tracer || (has_told_all(tracer) && trace_release(connection));
}

void trace_resume(struct connection *connection)
{
    struct tracer *tracer = connection->tracer;
    if (connection->deaf || connection->abandoned) {
        if (trace_release(connection))
            queue_wake(connection->server);
        return;
    }
    start_writing(tracer);
    if (list_empty(&tracer->link) && has_told_all(tracer))
        queue_wake(connection->server);
}

bool trace_release(struct connection *connection)
{
    struct tracer *tracer = connection->tracer;
    if (!tracer)
        return true;
    stop_recording(tracer);
    destroy_entries(tracer, &tracer->entries);
    spool_close(&tracer->spool);
    if (tracer->working) {
        job_cancel(&tracer->job);
        return false;
    }
    trace_writer_finish(&tracer->writer);
    spool_finish(&tracer->spool);
    budget_free(tracer);
    connection->tracer = NULL;
    return true;
}
