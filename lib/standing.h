/*
 * What lasts on a connection from one command to the next, as the daemon will have it once it has read all
 * that is queued. A new daemon is told some of it; the rest says which commands it must not be sent.
 */
#pragma once

#include "lib/internal.h"
#include "protocol/limits.h"

/* A refusal comes late, so this many changes of context can be taken back. */
enum { CONTEXT_HISTORY = 16 };

struct selection {
    char name[LIMIT_NAME_BYTES + 1]; /* empty if none was made */
    bool scene;
    enum rasterd_switch keep;
};

/* What a command, or the transaction that it commits, did to the selection and the pushes. */
struct context_change {
    uint64_t command;
    struct selection selection;
    int pushes;
};

struct pushes {
    int depth;
    bool lost; /* with a daemon; so are any made within them */
};

struct subscription {
    uint64_t command;              /* 0 if there is none */
    struct rasterd_events request; /* as it was made */
    int64_t received, deadline_ms;
    bool started;                    /* the daemon has said where it begins */
    struct rasterd_integer position; /* the number to resume after */
};

struct standing {
    struct context_change history[CONTEXT_HISTORY]; /* a ring */
    size_t changes;
    struct pushes pushes, pushes_before_begin;

    uint64_t transaction_depth;
    bool transaction_failed, transaction_lost;
    struct selection uncommitted;

    bool in_upload; /* the last command was a chunk with more=on */
    bool upload_lost;

    uint64_t stop_from, stop_until; /* `onerror stop` holds between these commands */
    struct subscription subscription;
};

void standing_note_command(struct standing *standing, const struct command *command, uint64_t number);
void standing_note_message(struct standing *standing, const struct message *message);

struct selection standing_selection(const struct standing *standing);
/* Whether an error in this command makes the daemon close the connection. */
bool standing_stops_at(const struct standing *standing, uint64_t number);
/* Whether a new daemon is told all that the command did. */
bool standing_restores(const struct standing *standing, const struct command *command);

/* Whether a transaction, upload or push is open. */
bool standing_is_open(const struct standing *standing);
/* The daemon has gone, and with it what was open. */
void standing_lose(struct standing *standing);
/* If the command belongs to something lost, takes note of it and gives that thing's name; else NULL. */
const char *standing_orphan(struct standing *standing, const struct verb *verb, bool more);
