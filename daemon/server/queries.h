/* The verbs that are answered. On the loop's thread. */
#pragma once

#include "server/batch.h"

/* Whether a batch's query has to wait for an earlier batch of another connection of the same user. */
bool queries_held_up(const struct batch *earlier, const struct batch *batch);

/* Answers the batch's query. False means not yet: the queue is woken when it is worth asking again. */
bool queries_answer(struct batch *batch);
