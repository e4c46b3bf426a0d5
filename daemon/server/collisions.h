/* The `collisions` query. On the loop's thread. */
#pragma once

#include "server/batch.h"

/* As queries_answer. */
bool collisions_answer(struct batch *batch);
