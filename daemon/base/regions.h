/* Parallel steps whose neighbours read the same data, as the bins of a picture do. */
#pragma once

#include "base/pool.h"

/*
 * As work_parallel, but each thread goes through a run of indices of its own before it helps with another's,
 * so that its cache keeps what neighbours share. Runs lead away from the middle, since the ends of a picture
 * tend to be light, and nobody should wait long for the last step.
 */
int work_in_regions(struct work *work, int count, work_step *step, void *data);
