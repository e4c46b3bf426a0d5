#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/connection.h"
#include "protocol/limits.h"

/* One call reads a bounded amount, so that a flood of events can't keep the caller's loop from its other
 * work. */
enum { READ_SIZE = 16 * 1024, READS_PER_CALL = 64 };

#define MOST_DATA (4.0 * LIMIT_IMAGE_SIDE * LIMIT_IMAGE_SIDE)

void received_destroy(struct rasterd_message *message)
{
    if (!message)
        return;
    free(message->data);
    struct arena arena = message->arena;
    arena_finish(&arena);
}

void inbox_finish(struct inbox *inbox)
{
    while (inbox->first) {
        struct rasterd_message *message = inbox->first;
        inbox->first = message->next;
        received_destroy(message);
    }
    received_destroy(inbox->taken);
    received_destroy(inbox->filling);
    buffer_finish(&inbox->bytes);
    buffer_finish(&inbox->requests);
}

void inbox_append(struct inbox *inbox, struct rasterd_message *message)
{
    message->next = NULL;
    *(inbox->first ? &inbox->last->next : &inbox->first) = message;
    inbox->last = message;
    inbox->appended++;
}

void inbox_restart(struct inbox *inbox)
{
    received_destroy(inbox->filling);
    inbox->filling = NULL;
    inbox->bytes.length = 0;
    inbox->ended = 0;
}

static bool answers(const struct message *message, const struct request *request)
{
    if (message->kind == MESSAGE_ERROR)
        return message_number(message, "line", 0) == (double)request->command;
    /* A `done` with a count ends a subscription. */
    return message->kind == request->answer && !message_text(message, "count");
}

/* Removes and gives the request that a message answers; all zeros if there is none. */
static struct request take_request(struct inbox *inbox, const struct message *message)
{
    struct buffer *requests = &inbox->requests;
    struct request request;
    for (size_t at = 0; at < requests->length; at += sizeof(request)) {
        memcpy(&request, requests->data + at, sizeof(request));
        if (answers(message, &request)) {
            requests->length -= sizeof(request);
            memmove(requests->data + at, requests->data + at + sizeof(request), requests->length - at);
            return request;
        }
    }
    return (struct request){0};
}

static void deliver(struct rasterd *connection, struct rasterd_message *message)
{
    struct inbox *inbox = &connection->inbox;
    standing_note_message(&connection->standing, &message->parsed);
    struct request request = take_request(inbox, &message->parsed);
    if (request.command > connection->resume.confirmed)
        connection->resume.confirmed = request.command;
    if (!request.blocking)
        inbox_append(inbox, message);
    else if (request.command == inbox->awaited)
        inbox->answer = message;
    else
        received_destroy(message); /* the call that asked has timed out */
}

static int expect_data(struct rasterd_message *message)
{
    double size = message_number(&message->parsed, "bytes", -1);
    if (size < 0 || size > MOST_DATA)
        return -EPROTO;
    message->size = (size_t)size;
    message->data = malloc(message->size + 1);
    return message->data ? 0 : -ENOMEM;
}

static int parse_message(const char *line, size_t length, struct rasterd_message **parsed)
{
    struct arena arena = {0};
    struct rasterd_message *message = arena_alloc(&arena, sizeof(*message));
    if (!message)
        return -ENOMEM;
    *message = (struct rasterd_message){.arena = arena};
    int result = message_parse(line, length, &message->arena, &message->parsed);
    if (result == 0 && (message->parsed.kind == MESSAGE_PIXELS || message->parsed.kind == MESSAGE_SCRIPT))
        result = expect_data(message);
    if (result < 0) {
        received_destroy(message);
        return result;
    }
    *parsed = message;
    return 0;
}

struct rasterd_message *received_make(enum message_kind kind, const void *values)
{
    struct buffer line = {0};
    struct rasterd_message *message = NULL;
    if (message_write(&line, kind, values) == 0)
        parse_message(line.data, line.length - 1, &message);
    buffer_finish(&line);
    return message;
}

void inbox_announce(struct inbox *inbox, enum message_kind kind, const void *values)
{
    struct rasterd_message *message = received_make(kind, values);
    if (message)
        inbox_append(inbox, message);
    else
        inbox->ended = -ENOMEM;
}

static int start_message(struct rasterd *connection, const char *line, size_t length)
{
    struct inbox *inbox = &connection->inbox;
    inbox->filled = 0;
    int result = parse_message(line, length, &inbox->filling);
    return result < 0 ? result : resume_screen(connection, &inbox->filling);
}

/* Gives the bytes used. */
static size_t fill_message(struct rasterd *connection, const char *bytes, size_t size)
{
    struct inbox *inbox = &connection->inbox;
    struct rasterd_message *message = inbox->filling;
    size_t missing = message->size - inbox->filled, used = size < missing ? size : missing;
    if (used)
        memcpy(message->data + inbox->filled, bytes, used);
    inbox->filled += used;
    if (used == missing) {
        inbox->filling = NULL;
        deliver(connection, message);
    }
    return used;
}

static int parse_bytes(struct rasterd *connection)
{
    struct inbox *inbox = &connection->inbox;
    const char *at = inbox->bytes.data, *end = at + inbox->bytes.length;
    for (;;) {
        if (inbox->filling)
            at += fill_message(connection, at, (size_t)(end - at));
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        if (!newline)
            break;
        int result = start_message(connection, at, (size_t)(newline - at));
        if (result < 0)
            return result;
        at = newline + 1;
    }
    buffer_consume(&inbox->bytes, (size_t)(at - inbox->bytes.data));
    return inbox->bytes.length > LIMIT_MESSAGE_BYTES ? -EPROTO : 0;
}

void inbox_receive(struct rasterd *connection)
{
    struct inbox *inbox = &connection->inbox;
    for (int reads = 0; reads < READS_PER_CALL && !inbox->ended; reads++) {
        char *space = buffer_reserve(&inbox->bytes, READ_SIZE);
        if (!space) {
            inbox->ended = -ENOMEM;
            return;
        }
        ssize_t size = TEMP_FAILURE_RETRY(recv(connection->link.socket, space, READ_SIZE, 0));
        if (size < 0 && errno == EAGAIN)
            return;
        if (size <= 0) {
            inbox->ended = size == 0 || errno == ECONNRESET ? -EPIPE : -errno;
            return;
        }
        inbox->bytes.length += (size_t)size;
        inbox->ended = parse_bytes(connection);
        if (size < READ_SIZE)
            return;
    }
}

const struct rasterd_message *rasterd_next_message(struct rasterd *connection)
{
    struct inbox *inbox = &connection->inbox;
    if (!inbox->first)
        return NULL;
    received_destroy(inbox->taken);
    inbox->taken = inbox->first;
    inbox->first = inbox->first->next;
    if (inbox->taken->parsed.kind == MESSAGE_RECONNECTED && connection->resume.presence == DAEMON_PRESENT)
        connection->resume.unreported = false;
    return inbox->taken;
}

const struct message *received_message(const struct rasterd_message *message)
{
    return &message->parsed;
}

const char *rasterd_message_kind(const struct rasterd_message *message)
{
    return message->parsed.name;
}

const char *rasterd_message_subject(const struct rasterd_message *message)
{
    return message->parsed.subject;
}

const char *rasterd_message_text(const struct rasterd_message *message, const char *key)
{
    return message_text(&message->parsed, key);
}

double rasterd_message_number(const struct rasterd_message *message, const char *key, double fallback)
{
    return message_number(&message->parsed, key, fallback);
}

const char *rasterd_message_line(const struct rasterd_message *message)
{
    return message->parsed.line;
}

const void *rasterd_message_data(const struct rasterd_message *message, size_t *size)
{
    *size = message->size;
    return message->data;
}
