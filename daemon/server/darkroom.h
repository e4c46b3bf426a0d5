/*
 * Where one user's scene is traced, a job for each picture. What it holds is in the user's budget, and goes
 * as soon as that is wanted for anything else: a thread that is refused memory evicts it, and waits for the
 * end of its job. The loop's thread draws on the budget's reserve instead, as far as that goes. The functions
 * are for that thread.
 */
#pragma once

#include "model/layer.h"
#include "model/scene_flat.h"
#include "protocol/limits.h"
#include "server/player.h"

struct server;

struct darkroom {
    struct list link;
    struct server *server;
    struct owner *owner;
    char path[LIMIT_NAME_BYTES + 1];
    uint64_t ticket;
    struct size size;
    int passes;

    struct job job;
    bool submitted;
    atomic_bool pausing;   /* the job ends with the pass that it is in */
    atomic_bool dismissed; /* it is of no more use */
    atomic_bool evicted;

    /* The contents, which are the job's while it is `running`. */
    bool running;
    struct scene *scene; /* NULL once all is freed */
    struct scene_moment moment;
    struct scene_flat flat;
    struct refinement *refinement;
    int done, shown; /* passes */
    int64_t begun, last_picture;
    struct sheet *previous, *picture;
};

void darkrooms_init(struct server *server, void (*developed)(struct server *, struct owner *, int error));
/* Every room must be closed. */
void darkrooms_finish(struct server *server);

struct darkroom *darkroom_of(const struct server *server, const struct owner *owner);
/* For the layer's scene at a moment. Pictures begin after `shown` passes. NULL if memory is refused. */
struct darkroom *darkroom_open(struct server *server, const struct layer *layer, struct scene_moment moment,
                               int shown);
/* Starts the job for the next picture, unless it is under way. */
void darkroom_develop(struct darkroom *room);
/* After a job: gives the caller the new picture, if there is one. */
struct print darkroom_take(struct darkroom *room);
/* Frees the room and gives true, or else has a job free its contents first; ask again after that. */
bool darkroom_close(struct darkroom *room);
