/* The query `measure`. */
#pragma once

#include "server/batch.h"

/* As queries_answer. */
bool measure_answer(struct batch *batch);
