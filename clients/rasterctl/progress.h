/* A line on the terminal that shows a long load to be under way. Anywhere else it writes nothing. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

#include "protocol/command.h"

/* While it runs, a thread of its own writes the line; the counts are all that the two threads share. */
struct progress {
    struct timespec start;
    bool running;
    pthread_t thread;
    int stop; /* an eventfd */
    atomic_size_t vertices, textures;
};

void progress_init(struct progress *progress);
/* False if nothing will show. */
bool progress_resume(struct progress *progress);
/* Wipes the line, so that other things can be written. */
void progress_pause(struct progress *progress);

void progress_count(struct progress *progress, const struct command *command);
