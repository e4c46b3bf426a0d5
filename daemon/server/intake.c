#include "server/intake.h"

#include <errno.h>
#include <string.h>

#include "server/access.h"
#include "server/connection.h"
#include "server/failure.h"
#include "server/layer_claims.h"
#include "server/layer_verbs.h"
#include "server/queries.h"
#include "server/queue.h"
#include "server/widgets/widgets.h"

/* Waiting or running, per connection. Past it we stop reading, and the client's writes block. */
#define MAX_BATCHES 4
/* The chunks of a larger upload are joined by a worker. */
#define MOST_JOINED_BYTES (2 << 20)

void intake_init(struct connection *connection)
{
    struct intake *intake = &connection->intake;
    *intake = (struct intake){.context.selected = "main"};
    reader_init(&intake->reader, READER_SOCKET, owner_allocator(connection->owner));
    intake->reader.most_joined = MOST_JOINED_BYTES;
    /* A script may remove with one call, and need the room with the next. */
    const struct budget *quota = &connection->owner->quota;
    if (atomic_load_explicit(&quota->used, memory_order_relaxed) > quota->limit / 2)
        intake_note_litter(connection, 0);
}

void intake_note_litter(struct connection *connection, uint64_t before)
{
    uint64_t taken = connection->server->sweeper.taken;
    if (taken != before)
        connection->intake.litter = taken;
}

bool intake_awaits_sweeper(struct connection *connection)
{
    struct intake *intake = &connection->intake;
    if (intake->litter &&
        sweeper_has_freed(&connection->server->sweeper, &connection->owner->account, intake->litter)) {
        intake->litter = 0;
        connection_wake(connection);
    }
    return intake->litter;
}

void intake_finish(struct connection *connection)
{
    struct intake *intake = &connection->intake;
    batch_destroy(intake->open);
    batch_destroy(intake->transaction);
    push_frame_unref(intake->context.frame);
    push_frame_unref(intake->before_begin.frame);
    reader_finish(&intake->reader);
}

static void submit(struct intake *intake, struct batch *batch)
{
    batch->stop_on_error = intake->stop_on_error;
    queue_add(batch);
}

void intake_flush(struct connection *connection)
{
    struct intake *intake = &connection->intake;
    if (intake->open && !intake->loading.active && (intake->open->count || intake->open->query.command)) {
        submit(intake, intake->open);
        intake->open = NULL;
    }
}

static struct batch *open_batch(struct connection *connection)
{
    struct intake *intake = &connection->intake;
    if (!intake->open)
        intake->open = batch_create(connection, connection->owner);
    return intake->open;
}

/* Where the next command goes, unless it has to be apart. */
static struct batch *current_batch(struct connection *connection)
{
    return connection->intake.transaction ? connection->intake.transaction : open_batch(connection);
}

static void end_transaction(struct intake *intake, bool applied)
{
    if (applied) {
        push_frame_unref(intake->before_begin.frame);
    } else {
        push_frame_unref(intake->context.frame);
        intake->context = intake->before_begin;
    }
    intake->before_begin.frame = NULL;
    batch_destroy(intake->transaction);
    intake->transaction = intake->awaited = NULL;
    intake->begin_line = intake->inner_begins = intake->failed_line = 0;
}

void intake_batch_done(struct connection *connection, const struct batch *batch)
{
    if (connection->intake.awaited == batch)
        end_transaction(&connection->intake, !batch->failed);
}

static void fail_transaction(struct intake *intake, uint64_t line)
{
    if (!intake->transaction)
        return;
    batch_destroy(intake->transaction);
    intake->transaction = NULL;
    intake->failed_line = line;
}

/* Queues an error, so that it is reported in its turn. */
static void report(struct connection *connection, uint64_t line, const struct refusal *refusal)
{
    struct intake *intake = &connection->intake;
    fail_transaction(intake, line);
    struct batch *batch = open_batch(connection);
    struct request *request = batch ? batch_add(batch) : NULL;
    if (!request) {
        connection_error(connection, line, refusal->message);
        if (intake->stop_on_error)
            connection_abandon(connection);
        return;
    }
    request->line = line;
    batch_refuse(batch, request, refusal);
}

/* Inner transactions are only counted, also after an error, so that the outermost commit is found. */
static bool absorb_inner(struct intake *intake, enum verb_kind kind, uint64_t line)
{
    if (kind == VERB_BEGIN && intake->begin_line) {
        intake->inner_begins++;
        return true;
    }
    if ((kind != VERB_COMMIT && kind != VERB_ABORT) || !intake->inner_begins)
        return false;
    intake->inner_begins--;
    if (kind == VERB_ABORT)
        fail_transaction(intake, line);
    return true;
}

static int begin(struct connection *connection, uint64_t line)
{
    struct intake *intake = &connection->intake;
    intake_flush(connection);
    intake->begin_line = line;
    intake->before_begin = intake->context;
    push_frame_ref(intake->context.frame);
    intake->transaction = batch_create(connection, connection->owner);
    intake->failed_line = intake->transaction ? 0 : line;
    return intake->transaction ? 0 : -ENOMEM;
}

static int commit(struct connection *connection, uint64_t line, struct refusal *refusal)
{
    struct intake *intake = &connection->intake;
    struct batch *batch = intake->transaction;
    if (!batch) {
        refuse_failed_commit(refusal, intake->failed_line);
        end_transaction(intake, false);
        return -EINVAL;
    }
    intake_flush(connection);
    intake->transaction = NULL;
    batch->commit_line = line;
    submit(intake, batch);

    if (intake->context.frame == intake->before_begin.frame &&
        strcmp(intake->context.selected, intake->before_begin.selected) == 0)
        end_transaction(intake, true);
    else
        intake->awaited = batch;
    return 0;
}

static int push(struct connection *connection, const struct command *command, struct refusal *refusal)
{
    struct context *context = &connection->intake.context;
    if (context->frame && context->frame->depth == LIMIT_PUSH_DEPTH)
        return refuse(refusal, "push: at most %d may be open at once", LIMIT_PUSH_DEPTH);
    struct push_frame *frame = push_frame_create(connection->owner, command, context->frame);
    if (!frame)
        return -ENOMEM;
    context->frame = frame;
    return 0;
}

static int pop(struct context *context, struct refusal *refusal)
{
    struct push_frame *frame = context->frame;
    if (!frame)
        return refuse(refusal, "pop: no push is open");
    context->frame = push_frame_ref(push_frame_outer(frame));
    push_frame_unref(frame);
    return 0;
}

/* Whose layers a command is about. */
static int find_owner(struct connection *connection, const struct command *command, uid_t uid,
                      struct owner **owner, struct refusal *refusal)
{
    *owner = connection->owner;
    if (uid == connection->owner->uid)
        return 0;
    if (connection->intake.begin_line && command->verb->kind != VERB_LIST)
        return refuse(refusal, "%s: a transaction can't change another user's layers", command->verb->name);
    *owner = tree_owner(&connection->server->tree, uid);
    return *owner ? 0 : -ENOMEM;
}

static int add_request(struct intake *intake, struct batch *batch, const struct reading *reading,
                       struct refusal *refusal)
{
    const struct command *command = reading->command;
    struct request *request = batch_add(batch);
    if (!request)
        return -ENOMEM;
    request->line = reading->line;
    request->command = command;
    request->frame = intake->context.frame;
    int error =
        widgets_complete(reading->command, request->frame ? &request->frame->pushed : NULL, &batch->arena);
    if (!error)
        error = layer_claims_add(batch, request, intake->context.selected, refusal);
    if (error) {
        batch->count--;
        return error;
    }
    push_frame_ref(request->frame);
    intake->transient |= layer_verbs_transient(command);
    if (layer_verbs_selects(command))
        memmove(intake->context.selected, request->layer, strlen(request->layer) + 1);
    return 0;
}

static int add_query(struct batch *batch, const struct reading *reading, struct refusal *refusal)
{
    const struct connection *connection = batch->connection;
    enum verb_kind kind = reading->verb->kind;
    if (access_check(connection, reading->verb, refusal) < 0)
        return -EINVAL;
    const char *selected = connection->intake.context.selected, *layer = NULL;
    if (kind == VERB_MEASURE || kind == VERB_PICK || kind == VERB_COLLISIONS) {
        layer = kind == VERB_MEASURE ? reading->command->measure.layer : NULL;
        if (!layer && !(layer = arena_string(&batch->arena, selected, strlen(selected))))
            return -ENOMEM;
    }
    batch->query = (struct request){.line = reading->line, .command = reading->command, .layer = layer};
    batch->query_waits_for_all = kind == VERB_SYNC && !connection->intake.used;
    return 0;
}

/* A command about another user's layers, or a query within a transaction, is a batch by itself. */
static int add_apart(struct connection *connection, struct owner *owner, struct reading reading,
                     struct refusal *refusal)
{
    struct batch *batch = batch_create(connection, owner);
    reading.command = batch ? command_copy(reading.command, &batch->arena) : NULL;
    int error = !reading.command               ? -ENOMEM
                : queries_handle(reading.verb) ? add_query(batch, &reading, refusal)
                                               : add_request(&connection->intake, batch, &reading, refusal);
    if (error) {
        batch_destroy(batch);
        return error;
    }
    intake_flush(connection);
    submit(&connection->intake, batch);
    return 0;
}

static int add(struct connection *connection, const struct reading *reading, uid_t uid,
               struct refusal *refusal)
{
    struct intake *intake = &connection->intake;
    struct owner *owner;
    int error = find_owner(connection, reading->command, uid, &owner, refusal);
    if (error)
        return error;

    bool query = queries_handle(reading->verb);
    if (owner != connection->owner || (query && intake->transaction))
        return add_apart(connection, owner, *reading, refusal);
    if (!query)
        return add_request(intake, current_batch(connection), reading, refusal);
    error = add_query(intake->open, reading, refusal);
    intake_flush(connection);
    return error;
}

static int add_loaded(struct connection *connection, struct loading *loading)
{
    if (access_user_key(loading->reading.command))
        return connection->abandoned
                   ? -ECANCELED
                   : add(connection, &loading->reading, loading->subject, &loading->refusal);

    struct batch *batch = current_batch(connection);
    int error = add_request(&connection->intake, batch, &loading->reading, &loading->refusal);
    if (error) {
        loading_discard(loading);
        return error;
    }
    loading_hand_over(loading, batch);
    /* A stream of pictures is shown as it comes, and doesn't pile up in one batch. */
    if ((loading->image || loading->reading.verb->kind == VERB_PLANES) && !connection->abandoned)
        intake_flush(connection);
    return 0;
}

static void loaded(struct job *job, int error)
{
    struct connection *connection = container_of(job, struct connection, intake.loading.job);
    struct loading *loading = &connection->intake.loading;
    loading->active = false;
    if (error || (error = add_loaded(connection, loading))) {
        refuse_failure(&loading->refusal, connection->owner, error);
        report(connection, loading->reading.line, &loading->refusal);
    }
    connection_wake(connection);
}

static int take(struct connection *connection, struct reading *reading, struct refusal *refusal)
{
    struct intake *intake = &connection->intake;
    const struct command *command = reading->command;
    const struct verb *verb = command->verb;
    if (intake->begin_line && verb->flags & VERB_FLAG_NO_TRANSACTION)
        return refuse(refusal, "%s is not allowed between begin and commit", verb->name);
    if (!intake->begin_line && (verb->kind == VERB_COMMIT || verb->kind == VERB_ABORT))
        return refuse(refusal, "%s: no transaction is open; begin opens one", verb->name);
    if (absorb_inner(intake, verb->kind, reading->line))
        return 0;
    if (intake->failed_line && verb->kind != VERB_COMMIT && verb->kind != VERB_ABORT)
        return 0;
    intake->used |=
        verb->kind != VERB_SYNC && verb->kind != VERB_ONERROR && !layer_verbs_only_selects(command);

    switch (verb->kind) {
    case VERB_BEGIN:
        return begin(connection, reading->line);
    case VERB_COMMIT:
        return commit(connection, reading->line, refusal);
    case VERB_ABORT:
        end_transaction(intake, false);
        return 0;
    case VERB_PUSH:
        return push(connection, command, refusal);
    case VERB_POP:
        return pop(&intake->context, refusal);
    case VERB_ONERROR:
        intake_flush(connection);
        intake->stop_on_error = command->onerror.action == RASTERD_ACTION_STOP;
        return 0;
    default:
        if (!(verb->flags & VERB_FLAG_CHUNKED) && !access_user_key(command))
            return add(connection, reading, connection->owner->uid, refusal);
        /* Reading waits meanwhile, so that a connection never holds more than a few memfds. */
        loading_start(&intake->loading, current_batch(connection), reading, loaded);
        return 0;
    }
}

/* An open batch with nothing in it would otherwise keep the memory of every command that added no request. */
static void resume(struct connection *connection)
{
    struct intake *intake = &connection->intake;
    if (intake->open && !intake->open->count) {
        arena_reset(&intake->open->arena);
    } else if (!intake->open && !intake->begin_line) {
        intake->open = queue_reopen(connection);
        if (intake->open && intake->open->stop_on_error != intake->stop_on_error) {
            queue_add(intake->open);
            intake->open = NULL;
        }
    }
}

/* These have no arguments. Refusing one for want of memory would change what the lines after it mean. */
static bool is_bracket(const struct verb *verb)
{
    return verb && (verb->kind == VERB_BEGIN || verb->kind == VERB_COMMIT || verb->kind == VERB_ABORT ||
                    verb->kind == VERB_POP);
}

enum intake_result intake_next(struct connection *connection)
{
    struct intake *intake = &connection->intake;
    if (intake->loading.active || intake->awaited || connection->batch_count >= MAX_BATCHES ||
        intake_awaits_sweeper(connection))
        return INTAKE_PAUSED;
    uint64_t littered = connection->server->sweeper.taken;
    resume(connection);

    struct refusal refusal;
    struct batch *batch = current_batch(connection);
    if (!batch) {
        connection_starve(connection);
        return INTAKE_PAUSED;
    }
    struct reading reading = {.fd = -1};
    int result = reader_next(&intake->reader, &batch->arena, &reading, &refusal);
    if (result == 0)
        return INTAKE_HUNGRY;
    struct command bracket;
    if (result == -ENOMEM && is_bracket(reading.verb)) {
        bracket = (struct command){reading.verb};
        reading.command = &bracket;
        result = 1;
    }

    bool ignored = result < 0 && result != -EPROTO && intake->failed_line;
    int error = result < 0 ? result : take(connection, &reading, &refusal);
    reader_discard_fd(&intake->reader, reading.fd);
    if (reading.unjoined)
        assembler_finish(&intake->reader.assembler);
    if (error && !ignored) {
        refuse_failure(&refusal, connection->owner, error);
        report(connection, reading.line, &refusal);
    }
    intake_note_litter(connection, littered);
    return INTAKE_TAKEN;
}

void intake_end(struct connection *connection)
{
    struct intake *intake = &connection->intake;
    uint64_t line = intake->begin_line;
    if (line) {
        struct refusal refusal;
        refuse(&refusal, "begin: the input ended with no commit, so nothing of the transaction was applied");
        end_transaction(intake, false);
        report(connection, line, &refusal);
    }
    intake_flush(connection);
}
