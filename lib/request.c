#include <errno.h>

#include "lib/connection.h"

static int refuse_as(struct rasterd *connection, const struct message *error)
{
    const char *text = message_text(error, "message");
    return refuse(&connection->error, "%s", text ? text : error->line);
}

/* Sends a query and waits. Gives its answer to the caller to destroy, or NULL and the reason in `result`. */
static struct rasterd_message *ask(struct rasterd *connection, const struct command *command, int *result)
{
    struct inbox *inbox = &connection->inbox;
    if (connection->standing.transaction_depth) {
        *result = refuse(&connection->error, "%s is refused between begin and commit", command->verb->name);
        return NULL;
    }
    *result = connection_queue(connection, command, true);
    inbox->awaited = connection->last_command;
    if (*result == 0)
        *result = rasterd_flush(connection);
    while (*result == 0 && !inbox->answer)
        *result = inbox->awaited <= connection->resume.base
                      ? connection_fail(connection, -ECONNRESET)
                      : connection_wait(connection, connection->timeout_ms);

    struct rasterd_message *answer = inbox->answer;
    inbox->answer = NULL;
    inbox->awaited = 0;
    if (answer)
        *result = answer->parsed.kind == MESSAGE_ERROR ? refuse_as(connection, &answer->parsed) : 0;
    if (*result == 0)
        return answer;
    received_destroy(answer);
    return NULL;
}

/* Removes the errors from the queue. Gives -EINVAL if there was one, and else 0. */
static int take_errors(struct rasterd *connection)
{
    struct rasterd_message *message = connection->inbox.first, *next;
    connection->inbox.first = NULL;
    int result = 0;
    for (; message; message = next) {
        next = message->next;
        if (message->parsed.kind != MESSAGE_ERROR) {
            inbox_append(&connection->inbox, message);
            continue;
        }
        if (result == 0)
            result = refuse_as(connection, &message->parsed);
        received_destroy(message);
    }
    return result;
}

int rasterd_sync(struct rasterd *connection, unsigned flags)
{
    struct command command = {.verb = &verbs[VERB_SYNC]};
    if (flags & RASTERD_SYNC_SHOWN)
        command.sync.shown = RASTERD_ON;
    if (flags & RASTERD_SYNC_FINAL)
        command.sync.final = RASTERD_ON;
    int result;
    received_destroy(ask(connection, &command, &result));
    if (result == -ECONNRESET || (result == 0 && connection->resume.unreported)) {
        connection->resume.unreported = false;
        return connection_fail(connection, -ECONNRESET);
    }
    /* After `onerror stop`, an error is the reason why the daemon has gone. */
    if ((result == 0 || result == -EPIPE) && take_errors(connection) < 0)
        return -EINVAL;
    return result;
}

int rasterd_screenshot(struct rasterd *connection, struct rasterd_pixels *pixels)
{
    *pixels = (struct rasterd_pixels){0};
    int result;
    struct rasterd_message *answer =
        ask(connection, &(struct command){.verb = &verbs[VERB_SCREENSHOT]}, &result);
    if (!answer)
        return result;
    double width = message_number(&answer->parsed, "width", 0);
    double height = message_number(&answer->parsed, "height", 0);
    if (width >= 1 && height >= 1 && 3 * width * height == (double)answer->size) {
        *pixels = (struct rasterd_pixels){(int)width, (int)height, answer->data};
        answer->data = NULL;
    } else {
        result = connection_fail(connection, -EPROTO);
    }
    received_destroy(answer);
    return result;
}
