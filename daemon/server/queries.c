#include "server/queries.h"

#include <errno.h>

#include "render/compose.h"
#include "server/access.h"
#include "server/collisions.h"
#include "server/connection.h"
#include "server/failure.h"
#include "server/listing.h"
#include "server/measure.h"
#include "server/pick.h"
#include "server/queue.h"
#include "server/reports.h"
#include "server/script/dump.h"
#include "server/script/trace.h"

bool queries_handle(const struct verb *verb)
{
    return verb->flags & VERB_FLAG_QUERY || verb->kind == VERB_FOCUS || access_needs_admin(verb);
}

/*
 * Most queries wait only for their own connection, so that one program's slow scene doesn't stall another.
 * But what a program sent before it hung up counts as drawn, and a `sync` on its own can only mean the
 * others.
 */
bool queries_held_up(const struct batch *earlier, const struct batch *batch)
{
    enum verb_kind kind = batch->query.command->verb->kind;
    bool looks = kind == VERB_SCREENSHOT || kind == VERB_LIST || kind == VERB_PICK || kind == VERB_TIMELINE ||
                 kind == VERB_INJECT || kind == VERB_FOCUS || kind == VERB_COLLISIONS || kind == VERB_DUMP ||
                 kind == VERB_TRACE;
    return claims_any(&earlier->claims) &&
           (batch->query_waits_for_all || (looks && earlier->connection->hung_up));
}

static bool answer_sync(struct batch *batch)
{
    struct compositor *compositor = batch->connection->server->compositor;
    if (batch->query.command->sync.final == RASTERD_ON) {
        struct refusal refusal;
        int error = refiner_await(batch, &refusal);
        if (error == -EAGAIN)
            return false;
        if (error) {
            events_flush(batch->connection);
            queries_refuse(batch, -EINVAL, &refusal);
            return true;
        }
    }
    if (batch->query.command->sync.shown == RASTERD_ON) {
        if (!player_caught_up(batch->connection->server, batch->owner, &batch->player_ticket))
            return false;
        if (!batch->ticket)
            batch->ticket = compositor_update(compositor);
        if (!compositor_has_shown(compositor, batch->ticket))
            return false;
    }
    events_flush(batch->connection);
    CONNECTION_SEND(batch->connection, done, .count = {0});
    return true;
}

static int run_work(struct job *job, struct work *work)
{
    struct batch *batch = container_of(job, struct batch, job);
    return batch->query_work->run(batch, batch->query_data, work);
}

static void end_work(struct job *job, int error)
{
    struct batch *batch = container_of(job, struct batch, job);
    batch->query_work->answer(batch, batch->query_data, error);
    batch->query.command = NULL;
    batch->stage = BATCH_ASKING;
    queue_run(batch->connection->server);
}

bool queries_work(struct batch *batch, const struct query_work *work, void *data)
{
    batch->query_work = work;
    batch->query_data = data;
    batch->stage = BATCH_WORKING;
    batch->job =
        (struct job){run_work, end_work, &batch->connection->owner->account, LIMIT_BATCH_SECONDS * NS_PER_S};
    pool_submit(batch->connection->server->pool, &batch->job);
    return false;
}

void queries_refuse(struct batch *batch, int error, struct refusal *refusal)
{
    refuse_failure(refusal, batch->connection->owner, error);
    connection_error(batch->connection, batch->query.line, refusal->message);
    batch->failed = true;
}

void queries_send_lines(struct batch *batch, struct outbox *lines, int error, struct refusal *refusal)
{
    if (error) {
        outbox_clear(lines);
        queries_refuse(batch, error, refusal);
    }
    struct parcel *parcel;
    list_each_safe (parcel, &lines->parcels, link) {
        list_remove(&parcel->link);
        connection_send_parcel(batch->connection, parcel);
    }
    connection_wake(batch->connection);
}

static int compose_screenshot(struct batch *batch, void *data, struct work *work)
{
    return compose_rgb(batch->stack, batch->connection->server->settings.isa, work, batch->picture->bytes);
}

static void end_screenshot(struct batch *batch, void *data, int error)
{
    struct connection *connection = batch->connection;
    if (error) {
        queries_refuse(batch, error, &(struct refusal){0});
        budget_free(batch->picture);
    } else {
        batch->picture->size = batch->picture->capacity;
        CONNECTION_SEND(connection, pixels, .width = RASTERD_INTEGER(batch->stack->screen.x1),
                        .height = RASTERD_INTEGER(batch->stack->screen.y1), .format = "rgb",
                        .bytes = RASTERD_INTEGER((int64_t)batch->picture->size));
        connection_send_parcel(connection, batch->picture);
    }
    stack_destroy(batch->stack);
}

static bool answer_screenshot(struct batch *batch)
{
    struct connection *connection = batch->connection;
    struct server *server = connection->server;
    if (connection_congested(connection) || !player_screen_caught_up(batch) || !reel_player_has_faces(batch))
        return false;
    batch->stack = stack_of_screen(&server->tree);
    batch->picture = parcel_create(&connection->owner->quota,
                                   (size_t)server->tree.width * (size_t)server->tree.height * 3);
    if (!batch->stack || !batch->picture) {
        end_screenshot(batch, NULL, -ENOMEM);
        return true;
    }
    static const struct query_work work = {compose_screenshot, end_screenshot};
    return queries_work(batch, &work, NULL);
}

static void control_displays(struct server *server, const struct command *command)
{
    if (command->verb->kind == VERB_POWER)
        idle_set_power(server, command->power.state == RASTERD_ON);
    else
        outputs_set_brightness(compositor_outputs(server->compositor),
                               command->brightness.percent.value / 100);
    compositor_update(server->compositor);
}

bool queries_answer(struct batch *batch)
{
    switch (batch->query.command->verb->kind) {
    case VERB_SYNC:
        return answer_sync(batch);
    case VERB_SCREENSHOT:
        return answer_screenshot(batch);
    case VERB_INFO:
        report_info(batch->connection, batch->query.command->info.layer);
        return true;
    case VERB_LIST:
        return listing_answer(batch);
    case VERB_DUMP:
        return dump_answer(batch);
    case VERB_TRACE:
        return trace_answer(batch);
    case VERB_EVENTS:
        if (events_subscribe(batch->connection, &batch->query.command->events) < 0)
            queries_refuse(batch, -ENOMEM, &(struct refusal){0});
        return true;
    case VERB_FOCUS:
        return focus_answer(batch);
    case VERB_INJECT:
        return inject_answer(batch);
    case VERB_MEASURE:
        return measure_answer(batch);
    case VERB_PICK:
        return pick_answer(batch);
    case VERB_COLLISIONS:
        return collisions_answer(batch);
    case VERB_TIMELINE:
        return pacer_answer(batch);
    case VERB_CAPTURE:
    case VERB_CALIBRATION:
        return calibration_answer(batch);
    case VERB_IDLE:
        idle_answer(batch->connection, &batch->query.command->idle);
        return true;
    case VERB_STATS:
        report_stats(batch->connection);
        return true;
    case VERB_DOCTOR:
        report_problems(batch->connection);
        return true;
    default:
        control_displays(batch->connection->server, batch->query.command);
        return true;
    }
}
