/* Turns the batches of many connections into a script for one. On a worker. */
#pragma once

#include "server/script/dump.h"

struct trace_sender {
    uint64_t connection;
    uid_t uid;
    bool admin;
};

/* It has one of `batch`, `dump`, `ending` and `lost`. */
struct trace_entry {
    struct list link;
    uid_t uid; /* whose layers it is about */

    struct batch *batch; /* shared; only its requests and `commit_line` are read */
    struct trace_sender sender;
    size_t first, end; /* the requests that this entry stands for */
    size_t applied;    /* the rest were given up */
    const struct command *query;
    bool asked;

    struct dump *dump;
    const struct verb *ending; /* of the layer at `path` */
    uint64_t lost;             /* commands */

    /* The loop's. */
    struct list unended;
    const struct batch *awaited;
    size_t bytes;
    bool giant;

    char path[];
};

static inline uint64_t trace_entry_count(const struct trace_entry *entry)
{
    return entry->end - entry->first + (entry->query != NULL);
}

/* Lets go of its batch or dump. */
void trace_entry_release(struct trace_entry *entry);

struct trace_writer {
    struct script script;
    struct aliases aliases;
    struct size screen;
    bool begun;
    bool stalled;  /* its reader has kept it waiting, and has not caught up */
    uint64_t lost; /* commands, and not yet told */

    /* Where the replay stands. */
    uint64_t connection;
    char selected[LIMIT_NAME_BYTES + 1];
    const struct alias *selector; /* whose layer that is; NULL if it is unknown */
    const struct push_frame *frame;
    uint64_t pushed; /* a bit for each depth at which a `push` was written */
};

/* These three are for any thread that has the writer. `plain` is the user whose names get no prefix. */
void trace_writer_init(struct trace_writer *writer, struct spool *spool, size_t room, uid_t plain,
                       struct size screen);
void trace_writer_finish(struct trace_writer *writer);
/* Whether it has something to say without any entry, and room to say it. */
bool trace_writer_owes(struct trace_writer *writer);

/* Releases the entries as it goes. */
void trace_write(struct trace_writer *writer, struct list *entries, struct work *work);
