/* Counts the allocations that our own code makes, on any thread, and fails those that it is told to. */
#pragma once

#include <stdbool.h>

struct failure {
    long nth;     /* from 1; 0 fails nothing */
    bool lasting; /* all after it fail too */
};

void failing_begin(struct failure failure);
/* Gives how many allocations were asked for since failing_begin. */
long failing_end(void);
/* Writes where the first failure was, for addr2line. */
void failing_print_stack(void);

/* Heap blocks and mappings that are not yet given back. */
long failing_live_blocks(void);
