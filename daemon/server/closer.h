/*
 * Closes clients' descriptors on a thread of its own, since a client chooses how long that takes: a socket
 * lingers, a terminal drains, a memfd has gigabytes to free, a FUSE server never answers. The thread exists
 * only while there is something to close. The struct belongs to the loop's thread.
 */
#pragma once

#include <pthread.h>

#include "base/loop.h"

struct closer_lot;

struct closer {
    struct closer_lot *waiting;
    struct closer_lot *closing; /* the thread's, if there is one */
    pthread_t thread;
    int count;    /* in both lots */
    int progress; /* of the thread, at the last look */
    struct timer look;
    int64_t pause;
    void (*closed)(struct closer *closer, int count);
};

/* `closed` may be NULL. Takes over SIGURG, which interrupts a close that waits. */
void closer_init(struct closer *closer, struct loop *loop, void (*closed)(struct closer *closer, int count));
/* Waits a second at most, and leaves what is then still open to the end of the process. */
void closer_finish(struct closer *closer);

/* Takes the fd. */
void closer_add(struct closer *closer, int fd);
