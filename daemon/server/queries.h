/* The verbs that end a batch: those that answer, or control the displays. On the loop's thread. */
#pragma once

#include "server/batch.h"

struct outbox;

bool queries_handle(const struct verb *verb);

/* Whether a batch's query has to wait for an earlier batch of another connection of the same user. */
bool queries_held_up(const struct batch *earlier, const struct batch *batch);

/* Answers the batch's query. False means not yet: the queue is woken when it is worth asking again. */
bool queries_answer(struct batch *batch);

/* A query that needs a worker. */
struct query_work {
    int (*run)(struct batch *batch, void *data, struct work *work); /* on a worker */
    void (*answer)(struct batch *batch, void *data, int error);     /* afterwards; answers or refuses */
};

/* Starts the work. Gives false, for queries_answer to give; the batch is not asked again. */
bool queries_work(struct batch *batch, const struct query_work *work, void *data);
/* Refuses the query. For -EINVAL the refusal has the words; other errors get those of refuse_failure. */
void queries_refuse(struct batch *batch, int error, struct refusal *refusal);
/* Sends the lines that a worker has written, or after an error frees them and refuses. */
void queries_send_lines(struct batch *batch, struct outbox *lines, int error, struct refusal *refusal);
