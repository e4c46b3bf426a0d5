/*
 * The event loop. Everything here belongs to the loop's thread, except loop_post. Watches, timers and calls
 * are embedded in their owners, and any callback may stop and free any of them.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/list.h"

struct loop;

struct watch {
    struct loop *loop; /* NULL while stopped */
    int fd;
    uint32_t events;
    void (*ready)(struct watch *watch, uint32_t events);
};

struct timer {
    struct loop *loop;
    struct list link;
    int64_t when;
    void (*expired)(struct timer *timer);
};

struct call {
    struct call *next;
    void (*run)(struct call *call);
};

/* One user's part of the loop's time. Zero it once. */
struct share {
    struct list link, chores; /* while it has chores waiting */
    int64_t spent;
    _Atomic int64_t unbilled; /* for the pool to take */
};

/*
 * A millisecond or so of work for a user. The loop spends about that long on chores before it looks at its
 * watches and timers again. The share that has had the least time goes first, and its chores take turns.
 */
struct chore {
    void (*run)(struct chore *chore);
    struct share *share; /* it must outlast the call of `run` */
    struct list link;    /* zero it */
};

struct loop *loop_create(void);
void loop_destroy(struct loop *loop);

/* Dispatches until loop_quit, and may then be run again. 0 or a negative errno. */
int loop_run(struct loop *loop);
void loop_quit(struct loop *loop);

/* Counts the times that the loop has looked at its watches. */
uint64_t loop_round(const struct loop *loop);

/*
 * From any thread: says that a worker needs a core badly from this time on, or with 0 that none does. The
 * kernel would give a loop that is busy with chores as much as that worker, so it then pauses between rounds.
 */
void loop_give_way(struct loop *loop, int64_t from);

/* From any thread: has the loop's thread run the call once. Calls run in the order posted. */
void loop_post(struct loop *loop, struct call *call);

/* `events` are epoll's, level-triggered. The fd stays the caller's. */
int watch_start(struct watch *watch, struct loop *loop, int fd, uint32_t events,
                void (*ready)(struct watch *watch, uint32_t events));
void watch_change(struct watch *watch, uint32_t events);
/* Harmless on a zeroed or stopped watch. */
void watch_stop(struct watch *watch);

void timer_init(struct timer *timer, struct loop *loop, void (*expired)(struct timer *timer));
/* Fires once, at a time on the clock of now_ns. With 0 it fires when the present callbacks have returned. */
void timer_start(struct timer *timer, int64_t when);
/* Harmless on a zeroed or stopped timer. */
void timer_stop(struct timer *timer);
bool timer_running(const struct timer *timer);

/* Has the chore run once when its turn comes. It keeps its place if it is waiting already. */
void chore_queue(struct chore *chore, struct loop *loop);
/* The same, but it runs at once if no chore is waiting and this round has time left. */
void chore_offer(struct chore *chore, struct loop *loop);
/* Harmless on one that isn't waiting. */
void chore_cancel(struct chore *chore);
