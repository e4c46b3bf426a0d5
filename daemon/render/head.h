/* The compositor's insides, and the frames of one output: when each is due, what it shows, and its painting.
 */
#pragma once

#include "render/compositor.h"
#include "render/damage.h"
#include "render/frame.h"
#include "render/patches.h"

/* One output. While `painting`, workers read its stack and frame. */
struct head {
    struct list link;
    struct compositor *compositor;
    struct output *output;

    struct stack *stack;
    struct patches patches;
    uint64_t stack_ticket, patches_ticket, shown_ticket;
    struct damage unpresented;                /* since the last frame */
    struct damage behind[OUTPUT_MAX_BUFFERS]; /* since each buffer was last painted */

    /* Refreshes, on the clock of now_ns. */
    int64_t beat;         /* one that has been */
    int64_t planned;      /* the one that the stack was made for */
    int64_t due;          /* the first that has to show something else, or NEVER */
    int64_t known_misses; /* as counted when the stack was made */

    bool painting, in_flight;
    int64_t frame_start;
    struct frame_stats stats;
    struct job job;
    struct frame frame;
    struct stack *selection; /* what of the stack is in the boxes, unless memory was refused */
};

struct compositor {
    struct pool *pool;
    struct tree *tree;
    struct outputs *outputs;
    const struct settings *settings;
    struct problems *problems;
    struct account account; /* of dear frames */
    bool overloaded;
    const struct compositor_listener *listener;
    void *data;
    struct list heads;
    struct timer timer, layout_timer;
    uint64_t ticket;
    struct movers movers;
    uint64_t movers_ticket;
    int64_t spare_period;
    bool stopped;
};

/* Makes it the output's `user`, and one of the compositor's heads. 0 or -ENOMEM. */
int head_create(struct compositor *compositor, struct output *output);
void head_destroy(struct head *head);

/* Begins a frame if one is due. Returns when to come back, or NEVER if the output or a commit will tell. */
int64_t head_advance(struct head *head);
/* The output shows the last frame, or has given it up. */
void head_shown(struct head *head);
/* From one refresh to the next. */
int64_t head_period(const struct head *head);
