#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "lib/connection.h"
#include "protocol/binary.h"
#include "protocol/text.h"
#include "protocol/upload.h"
#include "protocol/validate.h"
#include "protocol/value.h"

enum { QUEUE_BYTES = 64 * 1024, MEMFD_BYTES = 64 * 1024 };

uint64_t rasterd_last_command(const struct rasterd *connection)
{
    return connection->last_command;
}

static int make_room(struct rasterd *connection, bool for_memfd)
{
    const struct outbox *outbox = &connection->outbox;
    /* A daemon that left while the connection was idle need not cost the commands that follow. */
    if (!outbox->bytes.length && connection->link.socket >= 0 && link_hung_up(&connection->link)) {
        while (!connection->inbox.ended)
            inbox_receive(connection);
        resume_step(connection);
    }
    if (connection->inbox.ended)
        return connection_fail(connection, connection->inbox.ended);
    bool full = outbox->bytes.length >= QUEUE_BYTES || (for_memfd && outbox->memfd >= 0);
    int result = full || outbox->ended ? rasterd_flush(connection) : 0;
    return result == -ECONNRESET ? 0 : result;
}

/* Gives 1 for a command that only ends what is lost already, -ECONNRESET for any other part of that, or 0. */
static int drop_if_orphan(struct rasterd *connection, const struct command *command)
{
    enum verb_kind kind = command->verb->kind;
    const char *lost = standing_orphan(&connection->standing, command->verb, command_has_more(command));
    if (!lost)
        return 0;
    if (kind == VERB_ABORT || kind == VERB_POP)
        return 1;
    refuse(&connection->error, "%s: not sent, because the daemon went away in the middle of its %s",
           command->verb->name, lost);
    connection->resume.unreported = true;
    return -ECONNRESET;
}

/* `filled` is a memfd that holds the arrays already, or -1. */
static int encode(struct outbox *outbox, const struct command *command, uint64_t given, bool in_memfd,
                  int filled)
{
    /* To resume a subscription that has had no event yet, we have to know where it began. */
    if (command->verb->kind == VERB_EVENTS) {
        struct command events = {.verb = command->verb, .events = command->events};
        events.events.start = RASTERD_ON;
        return binary_encode(&outbox->bytes, &events, false);
    }
    if (!in_memfd)
        return binary_encode_given(&outbox->bytes, command, given, false);
    int memfd = filled >= 0 ? fcntl(filled, F_DUPFD_CLOEXEC, 0) : upload_create(command);
    if (memfd < 0)
        return filled >= 0 ? -errno : memfd;
    int result = binary_encode_given(&outbox->bytes, command, given, true);
    if (result < 0)
        close(memfd);
    else
        outbox->memfd = memfd;
    return result;
}

/* Inside a transaction a request is refused or, after an error, ignored; so no answer can be counted on. */
static int expect_answer(struct rasterd *connection, enum verb_kind kind, bool blocking)
{
    if ((kind != VERB_SYNC && kind != VERB_SCREENSHOT) || connection->standing.transaction_depth)
        return 0;
    struct buffer *requests = &connection->inbox.requests;
    struct request request = {connection->last_command + 1, kind == VERB_SYNC ? MESSAGE_DONE : MESSAGE_PIXELS,
                              blocking};
    size_t start = requests->length;
    buffer_append(requests, &request, sizeof(request));
    return buffer_settle(requests, start);
}

static int append(struct rasterd *connection, const struct command *command, uint64_t given, bool blocking,
                  int filled)
{
    enum verb_kind kind = command->verb->kind;
    bool in_memfd = command->verb->flags & VERB_FLAG_CHUNKED && !command_has_more(command) &&
                    !connection->standing.in_upload && upload_size(command) >= MEMFD_BYTES;
    int result = make_room(connection, in_memfd);
    if (result == 0)
        result = drop_if_orphan(connection, command);
    if (result)
        return result < 0 ? result : 0;

    size_t requests = connection->inbox.requests.length;
    result = expect_answer(connection, kind, blocking);
    if (result == 0)
        result = encode(&connection->outbox, command, given, in_memfd, filled);
    if (result < 0) {
        connection->inbox.requests.length = requests;
        return connection_fail(connection, result);
    }
    connection->last_command++;
    if (!blocking && !standing_restores(&connection->standing, command))
        connection->resume.at_risk = connection->last_command;
    standing_note_command(&connection->standing, command, connection->last_command);
    /* A blocking call flushes at once. */
    if (!blocking)
        link_want_write(&connection->link, connection->resume.presence == DAEMON_PRESENT);
    return 0;
}

/*
 * The daemon never sees a command that failed here, and would apply the rest of its transaction or upload.
 * So the transaction is marked, and a lost chunk is replaced by one without a name, which the daemon refuses.
 */
static int lose_command(struct rasterd *connection, const struct verb *verb, bool more, int error)
{
    if (connection->standing.transaction_depth && (!verb || verb->kind != VERB_COMMIT))
        connection->standing.transaction_failed = true;
    if (!verb || !(verb->flags & VERB_FLAG_CHUNKED) || !(more || connection->standing.in_upload))
        return error;
    if (error == -ECONNRESET || standing_orphan(&connection->standing, verb, more))
        return error;
    struct command nameless = {.verb = verb};
    *(enum rasterd_switch *)command_slot(&nameless, field_by_name(verb, "more", 4)) = RASTERD_SWITCH(more);
    if (binary_encode(&connection->outbox.bytes, &nameless, false) < 0)
        connection->outbox.ended = -ENOMEM;
    connection->resume.at_risk = ++connection->last_command;
    connection->standing.in_upload = more;
    link_want_write(&connection->link, connection->resume.presence == DAEMON_PRESENT);
    return error;
}

static int queue(struct rasterd *connection, const struct command *command, uint64_t given, bool blocking,
                 int filled)
{
    if (command->verb->kind == VERB_COMMIT && connection->standing.transaction_failed &&
        !connection->standing.transaction_lost) {
        int result = append(connection, &(struct command){.verb = &verbs[VERB_ABORT]}, 0, false, -1);
        return result < 0 ? result
                          : refuse(&connection->error, "commit: the transaction is discarded, because one of "
                                                       "its commands could not be sent");
    }
    int result = append(connection, command, given, blocking, filled);
    return result < 0 ? lose_command(connection, command->verb, command_has_more(command), result) : 0;
}

int connection_queue(struct rasterd *connection, const struct command *command, bool blocking)
{
    return queue(connection, command, command_given_fields(command), blocking, -1);
}

int connection_send_memfd(struct rasterd *connection, const struct command *command, int memfd)
{
    return queue(connection, command, command_given_fields(command), false, memfd);
}

int connection_send_command(struct rasterd *connection, const struct command *command)
{
    return connection_queue(connection, command, false);
}

/* Copies the given members of the caller's struct, which may be older or newer than ours. */
static int gather(struct command *command, const char *arguments, const struct rasterd_member *members,
                  size_t count, uint64_t *given, struct refusal *refusal)
{
    for (const struct rasterd_member *member = members; member != members + count; member++) {
        if (!value_given(member->type, arguments + member->offset))
            continue;
        const struct field *field = field_by_id(command->verb, member->key);
        if (!field || field->type != member->type)
            return refuse(refusal, "%s: the key with id 0x%08x needs a newer librasterd", command->verb->name,
                          member->key);
        value_copy(field->type, command_slot(command, field), arguments + member->offset);
        *given |= field_bit(command->verb, field);
    }
    return 0;
}

int rasterd_send(struct rasterd *connection, uint32_t verb, const void *arguments,
                 const struct rasterd_member *members, size_t member_count)
{
    struct command command;
    command.verb = verb_by_id(verb);
    command.deferred = NULL;
    if (!command.verb) {
        refuse(&connection->error, "the verb with id 0x%08x needs a newer librasterd", verb);
        return lose_command(connection, NULL, false, -EINVAL);
    }
    memset((char *)&command + offsetof(struct command, arguments), 0, command.verb->size);
    uint64_t given = 0;
    if (arguments && gather(&command, arguments, members, member_count, &given, &connection->error) < 0)
        return lose_command(connection, command.verb, command_has_more(&command), -EINVAL);
    return queue(connection, &command, given, false, -1);
}

static int parse_line(struct rasterd *connection, struct scan line, struct command **command)
{
    if (memchr(line.at, '\n', scan_length(line)))
        return refuse(&connection->error, "the text holds several lines; send one at a time");
    int result =
        text_parse_line(line.at, scan_length(line), &connection->scratch, command, &connection->error);
    return result == 0 && *command ? command_validate_for_socket(*command, &connection->error) : result;
}

int rasterd_send_line(struct rasterd *connection, const char *line)
{
    struct scan text = scan_trimmed(scan_of(line));
    struct command *command = NULL;
    int result = parse_line(connection, text, &command);
    if (result < 0)
        lose_command(connection, text_peek_verb(text.at, scan_length(text)),
                     text_peek_more(text.at, scan_length(text)), result);
    else if (command)
        result = connection_queue(connection, command, false);
    arena_reset(&connection->scratch);
    return result;
}
