/*
 * A command that a worker gets ready: it joins, copies and checks an upload's arrays, or looks up a `user=`.
 * It is the worker's while it is active.
 */
#pragma once

#include "protocol/reader.h"
#include "server/batch.h"

struct loading {
    bool active;
    struct job job;
    void (*done)(struct job *job, int error);
    struct connection *connection;
    struct reading reading;
    struct arena *arena;        /* that holds the command; the worker's meanwhile */
    struct mesh_upload *upload; /* one of these is the result */
    struct image *image;
    uid_t subject;
    struct refusal refusal;
};

/* The command is, or will be, in the batch's arena. Takes over its fd or chunks. `done` has to clear
 * `active`. */
void loading_start(struct loading *loading, struct batch *batch, struct reading *reading,
                   void (*done)(struct job *job, int error));
/* The result goes to the batch's last request, or else is discarded. */
void loading_hand_over(const struct loading *loading, struct batch *batch);
void loading_discard(const struct loading *loading);
