/* Saves one snapshot on a thread of its own: a slow disk must not take a worker from the compositor. */
#pragma once

#include <pthread.h>

#include "base/loop.h"
#include "server/checkpoint/snapshot.h"

/* A user whose state did not fit whole. */
struct cut {
    uid_t uid;
    enum detail detail;
    int error;
};

/* From saver_start until `done` is called, it and its store belong to that thread. */
struct saver {
    struct loop *loop;
    struct store *store;
    struct snapshot *snapshot;
    bool hopeful; /* tries again what did not fit last time */
    void (*done)(struct saver *saver);

    /* How the last save went. */
    int error;          /* unless it is 0, nothing was saved and the store is wiped */
    struct cut worst;   /* of the users; with DETAIL_ALL if there is none */
    struct buffer cuts; /* all of them */

    pthread_t thread;
    struct call call;
};

/* Takes the snapshot, even on failure. */
int saver_start(struct saver *saver);
/* The work of that thread. It leaves the snapshot to the caller. */
void saver_save(struct saver *saver);
void saver_finish(struct saver *saver);
