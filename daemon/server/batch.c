#include "server/batch.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/sweeper.h"
#include "pixel/image.h"
#include "protocol/limits.h"
#include "server/asset_verbs.h"
#include "server/connection.h"
#include "server/fading.h"
#include "server/failure.h"
#include "server/layer_verbs.h"
#include "server/paint.h"
#include "server/queue.h"
#include "server/scene_verbs_mesh.h"
#include "server/script/trace.h"
#include "server/video.h"

#define TURN_NS NS_PER_MS
/* Plain requests take less time than reading the clock does. */
#define PLAIN_RUN 256
/* In one draft, since they are all reported with its commit. */
#define MOST_REFUSALS 512
#define REQUESTS_PER_WEIGHT 32

void batch_init(struct batch *batch, struct connection *connection, struct owner *owner)
{
    *batch =
        (struct batch){.connection = connection, .owner = owner, .stage = BATCH_WAITING, .window = SIZE_MAX};
    list_init(&batch->link);
    list_init(&batch->sibling);
    arena_init(&batch->arena, owner_allocator(connection->owner));
    draft_init(&batch->draft, &connection->server->tree, owner);
    batch->draft.scratch = &connection->owner->quota;
}

struct batch *batch_create(struct connection *connection, struct owner *owner)
{
    struct batch *batch = budget_alloc(&connection->owner->quota, sizeof *batch);
    if (batch)
        batch_init(batch, connection, owner);
    return batch;
}

static void free_batch(void *thing, const void *context)
{
    struct batch *batch = thing;
    if (batch->sharers-- > 0)
        return;
    for (size_t i = 0; i < batch->count; i++) {
        push_frame_unref(batch->requests[i].frame);
        if (batch->requests[i].image)
            image_unref(batch->requests[i].image);
        if (batch->requests[i].upload)
            mesh_upload_destroy(batch->requests[i].upload);
    }
    claims_finish(&batch->claims);
    arena_finish(&batch->arena);
    budget_free(batch->requests);
    budget_free(batch);
}

void batch_destroy(struct batch *batch)
{
    if (!batch)
        return;
    trace_batch_ended(batch);
    batch_release(batch);
}

struct batch *batch_share(struct batch *batch)
{
    batch->sharers++;
    return batch;
}

void batch_release(struct batch *batch)
{
    if (!sweeper_takes(batch->draft.scratch, batch->count / REQUESTS_PER_WEIGHT, free_batch, batch, NULL))
        free_batch(batch, NULL);
}

struct request *batch_add(struct batch *batch)
{
    if (batch->count == batch->capacity &&
        budget_reserve(&batch->connection->owner->quota, &batch->requests, &batch->capacity, batch->count + 1,
                       sizeof *batch->requests) < 0)
        return NULL;
    return memset(&batch->requests[batch->count++], 0, sizeof *batch->requests);
}

void batch_refuse(struct batch *batch, struct request *request, const struct refusal *refusal)
{
    request->refusal = arena_string(&batch->arena, refusal->message, strlen(refusal->message));
    if (!request->refusal)
        request->refusal = "out of memory";
}

/* Passes the requests up to `end`, which are applied or refused, and reports the latter. */
static void pass(struct batch *batch, size_t end)
{
    for (; batch->next < end; batch->next++) {
        const struct request *request = &batch->requests[batch->next];
        if (!request->refusal)
            continue;
        connection_error(batch->connection, request->line, request->refusal);
        batch->failed = true;
    }
}

static void fail_transaction(struct batch *batch, uint64_t line, const struct refusal *cause)
{
    struct refusal refusal;
    if (line != batch->commit_line) {
        connection_error(batch->connection, line, cause->message);
        refuse_failed_commit(&refusal, line);
    } else {
        refuse(&refusal, "commit: %s; nothing of the transaction was applied", cause->message);
    }
    if (line == batch->commit_line || !batch->stop_on_error)
        connection_error(batch->connection, batch->commit_line, refusal.message);
    batch->failed = true;
    batch->next = batch->count;
}

static void commit(struct batch *batch)
{
    struct server *server = batch->connection->server;
    player_notice(server, &batch->draft);
    refiner_notice(server, &batch->draft);
    if (video_only_plays(batch))
        checkpoint_overlook_commit(server);
    if (draft_commit(&batch->draft))
        compositor_update(server->compositor);
    if (batch->draws)
        checkpoint_client_drew(server);
    routing_look(server);
    checkpoint_look(server);
    if (batch->refusals)
        pass(batch, batch->end);
    batch->next = batch->end;
    if (batch->window < batch->count)
        batch->window *= 2;
}

/* Workers can't tell which command ran out of memory, so fewer are tried at a time until one is left. */
static void fail_painting(struct batch *batch, int error)
{
    draft_discard(&batch->draft);
    struct request *first = &batch->requests[batch->next], *last = &batch->requests[batch->end - 1];
    struct refusal refusal;
    refuse_failure(&refusal, batch->owner, error);

    if (batch->commit_line) {
        fail_transaction(batch, batch->commit_line, &refusal);
    } else if (error == -ENOMEM && first != last) {
        batch->window = (batch->end - batch->next) / 2;
    } else {
        if (first != last)
            refuse_more(&refusal, "; nothing up to line %" PRIu64 " was applied", last->line);
        batch_refuse(batch, first, &refusal);
        for (struct request *request = first; request <= last; request++)
            request->dropped = true;
        pass(batch, batch->end);
    }
}

/* The draft is written again without that request, and kept short, as there may be many more like it. */
static void uphold_objection(struct batch *batch)
{
    draft_discard(&batch->draft);
    size_t before = 0;
    while (batch->requests[batch->next + before].command != batch->objection.command)
        before++;
    struct request *request = &batch->requests[batch->next + before];
    batch_refuse(batch, request, &batch->objection.refusal);
    if (batch->commit_line)
        fail_transaction(batch, request->line, &batch->objection.refusal);
    else
        batch->window = before + 1;
}

static int paint(struct job *job, struct work *work)
{
    struct batch *batch = container_of(job, struct batch, job);
    const struct server *server = batch->connection->server;
    batch->objection.command = NULL;
    return paint_draft(&(struct painting){&batch->draft, server->settings.isa, server->fonts,
                                          &batch->objection, batch->measures},
                       work);
}

/* A ttl or a scene's next frame may have waited for a draft, and one that is discarded brings no frame. */
static void resume_layers(struct server *server)
{
    expiry_look(server);
    player_look(server);
}

static void painted(struct job *job, int error)
{
    struct batch *batch = container_of(job, struct batch, job);
    uint64_t littered = batch->connection->server->sweeper.taken;
    if (batch->objection.command)
        uphold_objection(batch);
    else if (error)
        fail_painting(batch, error);
    else
        commit(batch);
    intake_note_litter(batch->connection, littered);
    batch->stage = BATCH_WAITING;
    resume_layers(batch->connection->server);
    queue_run(batch->connection->server);
}

static void begin_draft(struct batch *batch, size_t limit)
{
    trace_batch_goes_on(batch);
    batch->end = batch->next;
    batch->limit = limit;
    batch->refusals = 0;
    batch->draws = false;
}

static bool ends_draft(const struct batch *batch, const struct request *request)
{
    if (request->refusal)
        return batch->stop_on_error || batch->refusals == MOST_REFUSALS;
    /* A fade starts from what the lines before it have drawn, however they were batched. */
    return !batch->commit_line && batch->end > batch->next && !request->plain &&
           fading_duration(request->command);
}

/* The draft is written again up to the request, so handlers undo nothing and none runs more than twice. */
static void spoil_draft(struct batch *batch, struct request *request, const struct refusal *refusal)
{
    draft_discard(&batch->draft);
    batch_refuse(batch, request, refusal);
    if (batch->commit_line)
        fail_transaction(batch, request->line, refusal);
    begin_draft(batch, batch->commit_line ? batch->count : batch->end);
}

/*
 * Writes requests into the draft, from `end` up to `limit`. False if the turn ended first. A handler that
 * gives -EINPROGRESS has done a part of its work, and is called again for the rest.
 */
static bool write_draft(struct batch *batch, int64_t turn_end)
{
    struct plan plan = {
        .draft = &batch->draft, .connection_id = batch->connection->id, .admin = batch->connection->admin};
    for (unsigned steps = 0; batch->end < batch->limit; steps++) {
        struct request *request = &batch->requests[batch->end];
        if (ends_draft(batch, request))
            break;
        bool quick = request->plain && plan.path == request->layer && steps % PLAIN_RUN;
        if (steps && !quick && now_ns() > turn_end)
            return false;
        struct refusal refusal;
        int error = request->refusal ? 0 : layer_verbs_apply(&plan, request, &refusal);
        if (!error) {
            batch->refusals += request->refusal != NULL;
            batch->draws = batch->draws || (!request->refusal && layer_verbs_draws(request->command));
            batch->end++;
        } else if (error != -EINPROGRESS) {
            spoil_draft(batch, request, &refusal);
            return write_draft(batch, turn_end);
        }
    }
    batch->limit = 0;
    return true;
}

/* One step: a refusal that is reported, or a draft, as far as the turn lasts. */
static void apply_some(struct batch *batch, int64_t turn_end)
{
    if (!batch->limit && batch->requests[batch->next].refusal) {
        pass(batch, batch->next + 1);
        return;
    }
    size_t left = batch->count - batch->next;
    if (!batch->limit)
        begin_draft(batch, batch->next + (left < batch->window ? left : batch->window));
    if (!write_draft(batch, turn_end))
        return;
    if (!draft_close(&batch->draft)) {
        commit(batch);
        return;
    }
    struct connection *connection = batch->connection;
    batch->stage = BATCH_WORKING;
    batch->measures = paint_should_measure(batch->owner);
    batch->job = (struct job){paint, painted, &connection->owner->account, LIMIT_BATCH_SECONDS * NS_PER_S};
    player_submit(connection->server, &batch->draft, &batch->job);
}

static bool has_more(const struct batch *batch)
{
    return batch->next < batch->count && !(batch->failed && batch->stop_on_error) &&
           !batch->connection->abandoned;
}

static bool apply_for_a_turn(struct batch *batch)
{
    struct connection *connection = batch->connection;
    int64_t turn_end = batch->count ? now_ns() + TURN_NS : 0;
    while (has_more(batch)) {
        if (intake_awaits_sweeper(connection))
            return false;
        uint64_t littered = connection->server->sweeper.taken;
        apply_some(batch, turn_end);
        intake_note_litter(connection, littered);
        if (batch->stage == BATCH_WORKING)
            return false;
        if (has_more(batch) && now_ns() > turn_end) {
            chore_queue(&batch->turn, connection->server->loop);
            return false;
        }
    }
    if (batch->limit)
        draft_discard(&batch->draft);
    batch->limit = 0;
    return true;
}

bool batch_apply(struct batch *batch)
{
    size_t open_until = batch->limit;
    bool done = apply_for_a_turn(batch);
    if (open_until && batch->limit != open_until)
        resume_layers(batch->connection->server);
    return done;
}
