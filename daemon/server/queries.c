#include "server/queries.h"

#include <errno.h>

#include "render/compose.h"
#include "server/connection.h"
#include "server/layer_verbs.h"
#include "server/queue.h"
#include "server/reports.h"

bool queries_handle(const struct verb *verb)
{
    return verb->flags & VERB_FLAG_QUERY || queries_need_admin(verb);
}

bool queries_need_admin(const struct verb *verb)
{
    return verb->kind == VERB_SCREENSHOT || verb->kind == VERB_POWER || verb->kind == VERB_BRIGHTNESS;
}

/*
 * Most queries wait only for their own connection, so that one program's slow scene doesn't stall another.
 * But what a program sent before it hung up counts as drawn, and a `sync` on its own can only mean the
 * others.
 */
bool queries_held_up(const struct batch *earlier, const struct batch *batch)
{
    enum verb_kind kind = batch->query.command->verb->kind;
    bool looks = kind == VERB_SCREENSHOT || kind == VERB_LIST;
    return claims_any(&earlier->claims) &&
           (batch->query_waits_for_all || (looks && earlier->connection->hung_up));
}

static bool answer_sync(struct batch *batch)
{
    struct compositor *compositor = batch->connection->server->compositor;
    if (batch->query.command->sync.shown == RASTERD_ON) {
        if (!batch->ticket)
            batch->ticket = compositor_update(compositor);
        if (!compositor_has_shown(compositor, batch->ticket))
            return false;
    }
    CONNECTION_SEND(batch->connection, done, .count = {0});
    return true;
}

static int compose_screenshot(struct job *job, struct work *work)
{
    struct batch *batch = container_of(job, struct batch, job);
    return compose_rgb(batch->stack, batch->connection->server->settings.isa, work, batch->picture->bytes);
}

static void end_screenshot(struct batch *batch, int error)
{
    struct connection *connection = batch->connection;
    if (error) {
        struct refusal refusal;
        refuse_failure(&refusal, connection->owner, error);
        connection_error(connection, batch->query.line, refusal.message);
        batch->failed = true;
        budget_free(batch->picture);
    } else {
        batch->picture->size = batch->picture->capacity;
        CONNECTION_SEND(connection, pixels, .width = RASTERD_INTEGER(batch->stack->screen.x1),
                        .height = RASTERD_INTEGER(batch->stack->screen.y1), .format = "rgb",
                        .bytes = RASTERD_INTEGER((int64_t)batch->picture->size));
        connection_send_parcel(connection, batch->picture);
    }
    stack_destroy(batch->stack);
    batch->query.command = NULL;
}

static void screenshot_composed(struct job *job, int error)
{
    struct batch *batch = container_of(job, struct batch, job);
    end_screenshot(batch, error);
    batch->stage = BATCH_ASKING;
    queue_run(batch->connection->server);
}

static bool answer_screenshot(struct batch *batch)
{
    struct connection *connection = batch->connection;
    struct server *server = connection->server;
    if (connection_congested(connection))
        return false;
    batch->stack = stack_of_screen(&server->tree);
    batch->picture = parcel_create(&connection->owner->quota,
                                   (size_t)server->tree.width * (size_t)server->tree.height * 3);
    if (!batch->stack || !batch->picture) {
        end_screenshot(batch, -ENOMEM);
        return true;
    }
    batch->stage = BATCH_WORKING;
    batch->job = (struct job){compose_screenshot, screenshot_composed, &connection->owner->account};
    pool_submit(server->pool, &batch->job);
    return false;
}

static void control_displays(struct server *server, const struct command *command)
{
    if (command->verb->kind == VERB_POWER)
        compositor_set_power(server->compositor, command->power.state == RASTERD_ON);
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
        report_info(batch->connection);
        return true;
    case VERB_LIST:
        report_layers(batch->connection, batch->owner);
        return true;
    case VERB_EVENTS:
        events_subscribe(batch->connection, &batch->query.command->events);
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
