/*
 * One viewer's frames. It takes snapshots of its own and paints them in ordinary jobs, so no display ever
 * waits for a viewer. It belongs to the loop's thread.
 */
#pragma once

#include "base/pool.h"
#include "render/movers.h"
#include "server/vnc/canvas.h"

#define FEED_PERIOD_NS (NS_PER_S / 30)

struct server;

struct feed {
    struct server *server;
    struct owner *owner; /* who pays */
    /* `fd` is a new picture's, or -1. The frame is NULL if memory was refused; the feed has then stopped. */
    void (*deliver)(struct feed *feed, const struct link_frame *frame, int fd);

    struct canvas *canvas;
    struct stack *stack; /* what the canvas shows, or NULL */
    uint64_t ticket;     /* the compositor's, when the movers were found */
    struct movers movers;
    int64_t due, not_before; /* of the next snapshot, on the clock of now_ns */
    bool wanted, hurried, painting, stopped;
    struct timer timer, forget;
    struct job job;
};

void feed_init(struct feed *feed, struct server *server, struct owner *owner,
               void (*deliver)(struct feed *feed, const struct link_frame *frame, int fd));
/* Delivers nothing more. It may be finished once it is no longer `painting`. */
void feed_stop(struct feed *feed);
void feed_finish(struct feed *feed);

/* As LINK_WANT and LINK_HURRY. */
void feed_want(struct feed *feed);
void feed_hurry(struct feed *feed);
/* After the layers may have changed. */
void feed_look(struct feed *feed);
