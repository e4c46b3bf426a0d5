/*
 * Keeps a thread that is about to be woken off the core of the one that wakes it. When no core is idle at
 * that instant, the kernel tends to queue the two on one core, and leaves them there for milliseconds even if
 * another falls idle. Nothing stays pinned, and a refusal only costs speed.
 */
#pragma once

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>

/* Zero it. It is the waker's until the thread is woken, and then the thread's. */
struct steering {
    bool narrowed;
    cpu_set_t allowed;
};

void steering_begin(struct steering *steering, pthread_t thread, int shunned_core);
/* Gives the calling thread back the cores that it had, if any were taken. */
void steering_end(struct steering *steering);
