/* The `list` verb. On the loop's thread. */
#pragma once

#include "server/batch.h"

/* As queries_answer. The answer is of one moment, though a worker writes it out. */
bool listing_answer(struct batch *batch);
