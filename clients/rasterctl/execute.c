#include "clients/rasterctl/execute.h"

#include <unistd.h>

#include "clients/rasterctl/final_bar.h"
#include "protocol/validate.h"

static enum status execute_sync(struct session *session, const struct command *command)
{
    const struct rasterd_message *done;
    bool shows_bar =
        command->sync.final == RASTERD_ON && !session->transaction_depth && isatty(STDERR_FILENO);
    /* Replies to earlier lines would be printed into the bar. */
    enum status status = shows_bar ? session_settle(session) : STATUS_OK;
    struct final_bar bar = {0};
    if (!status && shows_bar)
        final_bar_start(&bar, session->options->socket);
    if (!status && !(status = session_send(session, command)))
        status = session_await(session, MESSAGE_DONE, &done);
    final_bar_stop(&bar);
    if (status)
        return status;
    session_mark_settled(session);
    return session->options->json ? session_print(session, done) : STATUS_OK;
}

static enum status print_upload(struct session *session, const struct command *command)
{
    struct refusal refusal;
    if (command_validate_arrays(command, &refusal) < 0)
        return fail(session->failure, STATUS_REFUSED, "%s", refusal.message);
    if (session->transaction_depth)
        return session_send(session, command);

    enum status status = session_send_verb(session, VERB_BEGIN);
    if (status || (status = session_send(session, command)))
        return status;
    return session_send_verb(session, VERB_COMMIT);
}

enum status execute(struct session *session, const struct command *command)
{
    const struct verb *verb = command->verb;
    if (verb->kind == VERB_MODEL)
        return model_execute(session, command);
    if (verb->kind == VERB_CALIBRATE)
        return calibrate_execute(session, command);
    if (verb->kind == VERB_IMAGE)
        return image_execute(session, command);
    if (verb->kind == VERB_VIDEO)
        return video_execute(session, command);
    if (verb->kind == VERB_ASSET && command->asset.file)
        return asset_execute(session, command);
    if (verb->kind == VERB_TERRAIN && (command->terrain.file || command->terrain.image))
        return terrain_execute(session, command);
    if (session->options->print)
        return verb->flags & VERB_FLAG_CHUNKED ? print_upload(session, command)
                                               : session_send(session, command);

    switch (verb->kind) {
    case VERB_SYNC:
        return execute_sync(session, command);
    case VERB_SCREENSHOT:
        return screenshot_execute(session, command);
    case VERB_DUMP:
        return dump_execute(session, command);
    case VERB_TRACE:
        return trace_execute(session, command);
    case VERB_DOCTOR:
        return doctor_execute(session);
    case VERB_EVENTS:
        return events_execute(session, command);
    default:
        return session_send(session, command);
    }
}

enum status execute_default_layer(struct session *session)
{
    const struct command select = {.verb = &verbs[VERB_LAYER], .layer.name = session->options->layer};
    return select.layer.name ? session_send(session, &select) : STATUS_OK;
}
