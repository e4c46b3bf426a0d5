/*
 * Sorts a connection's commands into batches, and keeps what lasts from one command to the next: the selected
 * layer, the open pushes and the transaction. It belongs to the loop's thread.
 */
#pragma once

#include "protocol/reader.h"
#include "server/batch.h"
#include "server/loading.h"

/* What a transaction that fails puts back. */
struct context {
    char selected[LIMIT_NAME_BYTES + 1];
    struct push_frame *frame;
};

struct intake {
    struct reader reader;
    struct context context, before_begin;
    bool stop_on_error;
    bool used;      /* by anything but `sync` */
    bool transient; /* it may have layers with keep=off */

    struct batch *open;        /* being filled */
    struct batch *transaction; /* NULL outside one, and after an error in one */
    uint64_t begin_line;       /* 0 outside a transaction */
    uint64_t inner_begins;     /* those open within it */
    uint64_t failed_line;
    struct batch *awaited; /* a transaction whose outcome decides the context of the next command */
    struct loading loading;
    uint64_t litter; /* the sweeper's count after the last thing left there, or 0 once that is freed */
};

enum intake_result {
    INTAKE_TAKEN,  /* one command; there may be more */
    INTAKE_HUNGRY, /* the reader needs input, or has given all */
    INTAKE_PAUSED, /* the connection is woken when it can go on */
};

void intake_init(struct connection *connection);
/* Nothing may be loading. */
void intake_finish(struct connection *connection);

enum intake_result intake_next(struct connection *connection);
/* Puts what has been taken into the queue. */
void intake_flush(struct connection *connection);
/* After the last command. */
void intake_end(struct connection *connection);

/*
 * What a connection has removed is gone before its next command needs the memory. The first says that all
 * which the sweeper has taken since it counted `before` is the connection's doing.
 */
void intake_note_litter(struct connection *connection, uint64_t before);
bool intake_awaits_sweeper(struct connection *connection);

void intake_batch_done(struct connection *connection, const struct batch *batch);
