/* The `timeline` verb, and the `frame` events that pace clients. On the loop's thread. */
#pragma once

#include "base/loop.h"

struct batch;
struct connection;
struct server;

struct pacer {
    struct timer timer;
    int64_t announced; /* the refresh of the last `frame` event, on the clock of now_ns */
};

/* After the checkpoint is restored, and before the first frame: what ran out meanwhile goes at once. */
void pacer_start(struct server *server);
/* Harmless if it was never started. */
void pacer_finish(struct server *server);
/* Says that layers, displays or subscriptions may have changed. */
void pacer_look(struct server *server);

/* As queries_answer. After a jump it waits until reels have followed. */
bool pacer_answer(struct batch *batch);

/* Tells `doctor` of a timeline that was left held or moved on. */
void pacer_report(struct connection *connection);
