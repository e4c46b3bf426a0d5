/*
 * Chooses which scenes are traced and when, and shows their pictures. Like a frame of the player, such a
 * picture claims nothing and is no commit. On the loop's thread.
 */
#pragma once

#include <pthread.h>

#include "model/draft.h"

struct batch;
struct refusal;
struct server;

/* See server/darkroom.h. */
struct darkrooms {
    pthread_mutex_t lock; /* guards the rooms' contents and changes to the list, which only the loop makes */
    pthread_cond_t vacated;
    struct list rooms;
    void (*developed)(struct server *server, struct owner *owner, int error); /* after each job */
};

struct refiner {
    struct darkrooms darkrooms;
    struct timer timer;
    int64_t last_look;
    uint64_t tickets;
    bool pending; /* a traced scene may be unfinished, or a `sync` waiting */
};

/* After the checkpoint is restored. */
void refiner_start(struct server *server);
/* Ask until it is true, when nothing is being traced. */
bool refiner_stop(struct server *server);
/* Harmless on a zeroed refiner. */
void refiner_finish(struct server *server);

/* Says that a scene's picture is about to change, which ends its refinement at once. */
void refiner_disturb(struct server *server, struct layer *layer);
/* Just before a draft is committed. */
void refiner_notice(struct server *server, const struct draft *draft);
/* Says that layers or displays may have changed. It costs a comparison while all is final. */
void refiner_look(struct server *server);
/* The same without delay. */
void refiner_hurry(struct server *server);

bool refiner_is_traced(const struct layer *layer);
/* Whether it lacks passes, or has moved since its picture was made. */
bool refiner_is_unfinished(const struct layer *layer, int64_t time);

/* refiner_sync.c: for `sync final=on`. 0, -EINVAL with the refusal, or -EAGAIN until the queue is woken. */
int refiner_await(struct batch *batch, struct refusal *refusal);
/* Wakes those that have nothing left to wait for, and gives whether any other waits for an owner's scenes. */
bool refiner_settle_syncs(struct server *server, const struct owner *owner);
/* Counts a command's change, so that a `sync` can tell a scene that never comes to rest. */
void refiner_count_change(const struct tree *tree, struct layer *layer);
