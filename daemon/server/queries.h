/* The verbs that end a batch: those that are answered, and those that control the displays. On the loop's
 * thread. */
#pragma once

#include "server/batch.h"

bool queries_handle(const struct verb *verb);
bool queries_need_admin(const struct verb *verb);

/* Whether a batch's query has to wait for an earlier batch of another connection of the same user. */
bool queries_held_up(const struct batch *earlier, const struct batch *batch);

/* Answers the batch's query. False means not yet: the queue is woken when it is worth asking again. */
bool queries_answer(struct batch *batch);
