/* The `pick` query. On the loop's thread. */
#pragma once

#include "server/batch.h"

/* As queries_answer. */
bool pick_answer(struct batch *batch);
