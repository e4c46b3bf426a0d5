/* Where commands go: to the daemon or, with --print, to standard output. It is the main thread's. */
#pragma once

#include "clients/rasterctl/options.h"
#include "clients/rasterctl/tracker.h"
#include "lib/internal.h"

struct session {
    const struct options *options;
    struct failure *failure;

    struct rasterd *connection; /* made for the first command; always NULL with --print */
    bool answered;              /* the daemon is known to be there, so it may take as long as it needs */
    int patience_ms;            /* how long one wait may take */
    bool listening;             /* for events, which outwaits any absence of the daemon */

    uint64_t transaction_depth;
    uint64_t transaction_line; /* of the outermost `begin` */
    struct tracker tracker;

    uint64_t settled;    /* the number of the last command known to have succeeded */
    struct buffer lines; /* for each command since then, its line in the script as a uint64_t */
    struct buffer text;  /* scratch */
};

void session_init(struct session *session, const struct options *options, struct failure *failure);
void session_finish(struct session *session);

/* Queues a command. If the daemon refuses it, a later call fails and cites the line it came from. */
enum status session_send(struct session *session, const struct command *command);
/* The same for a verb without arguments. */
enum status session_send_verb(struct session *session, enum verb_kind kind);

/*
 * Waits for the next message, which lasts until the next call. An `error` is a failure. While `listening`,
 * the message is NULL once standard output has lost its reader.
 */
enum status session_receive(struct session *session, const struct rasterd_message **message);
/* Prints replies until one of this kind comes. */
enum status session_await(struct session *session, enum message_kind kind,
                          const struct rasterd_message **message);
/* Sends what is queued and prints replies until `fd` can be read. */
enum status session_await_input(struct session *session, int fd);
/* For when an answer has shown that everything sent has succeeded. */
void session_mark_settled(struct session *session);
/* Waits until everything sent is drawn. Not for use inside a transaction. */
enum status session_settle(struct session *session);

/*
 * After a failure that rasterctl found by itself: discards the open transaction and lets what came before it
 * finish. If the daemon refuses any of that, its refusal is the earlier one and replaces the failure.
 */
enum status session_abandon(struct session *session, enum status status);

/* Puts the negative errno of a connection into words. */
enum status session_explain(const struct options *options, int error, struct failure *failure);

/* Says on standard error that the daemon has restarted. */
void session_note_restart(const struct session *session);

/* Prints a message as one flushed line: text, or JSON with --json. */
enum status session_print(struct session *session, const struct rasterd_message *message);
