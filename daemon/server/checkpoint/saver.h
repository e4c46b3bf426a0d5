/* Saves one snapshot on a thread of its own: a slow disk must not take a worker from the compositor. */
#pragma once

#include <pthread.h>

#include "base/loop.h"
#include "server/checkpoint/snapshot.h"

/* From saver_start until `done` is called, it and its store belong to that thread. */
struct saver {
    struct loop *loop;
    struct store *store;
    struct snapshot *snapshot;
    enum detail most;  /* to try */
    enum detail usual; /* what fitted last time */
    void (*done)(struct saver *saver);

    enum detail saved; /* with DETAIL_NONE, the store is wiped */
    int error;         /* why that is less than `most` */

    pthread_t thread;
    struct call call;
};

/* Takes the snapshot, even on failure. */
int saver_start(struct saver *saver);
