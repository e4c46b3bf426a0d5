/*
 * Has workers render the next faces of the reels that can be seen, on their owners' accounts. A face is no
 * commit: it holds up no command, and is not a reason to save. On the loop's thread.
 */
#pragma once

#include "server/clock_watch.h"

struct batch;
struct server;

struct reel_player {
    struct list takes;
    struct timer timer;
    struct clock_watch clock_watch;
    uint64_t commits; /* the tree's, when it was last searched */
    bool any;         /* whether it had reels then */
    int64_t hold_until;
    bool holding;
};

/* After the checkpoint is restored. */
void reel_player_start(struct server *server);
/* Starts no more faces. Ask until it is true, when none is being rendered. */
bool reel_player_stop(struct server *server);
/* Harmless on a zeroed player. */
void reel_player_finish(struct server *server);

/* Says that layers, displays or the timeline may have changed. */
void reel_player_look(struct server *server);

/*
 * The same, before a frame. False for a moment while reels that were hidden or dark get their present faces;
 * compositor_update follows.
 */
bool reel_player_ready(struct server *server);
/*
 * Whether a screenshot would show faces no older than the time when this was first asked, also while it is
 * dark. If not, queue_wake follows. The query's `asked` starts as 0.
 */
bool reel_player_has_faces(struct batch *query);
