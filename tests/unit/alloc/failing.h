/* Counts the allocations that our own code makes, on any thread, and fails those that it is told to. */
#pragma once

#include <stdbool.h>

struct failure {
    long nth;     /* from 1; 0 fails nothing */
    bool lasting; /* all after it fail too */
};

/* ASan makes a trial seven times as long, so it gets every single failure but a sample of the lasting. */
static inline bool failing_tries_lasting(long nth)
{
#ifdef __SANITIZE_ADDRESS__
    return nth % 4 == 1;
#else
    return true;
#endif
}

void failing_begin(struct failure failure);
/* Gives how many allocations were asked for since failing_begin. */
long failing_end(void);
/* Writes where the first failure was, for addr2line. */
void failing_print_stack(void);

/* Heap blocks and mappings that are not yet given back. */
long failing_live_blocks(void);
