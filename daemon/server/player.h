/*
 * Renders the scenes that move, once for each frame of the display or as often as each can manage. A frame
 * claims nothing and is no commit: it holds up no command, and is not a reason to save. On the loop's thread.
 */
#pragma once

#include "model/draft.h"
#include "server/orbit.h"

struct batch;
struct server;

struct player {
    struct list plays;
    struct table by_key; /* the same */
    struct timer timer;
    struct timer search;      /* for scenes that were refused the memory to be played */
    struct timeline timeline; /* as last seen */
    uint64_t jumps;           /* counts the changes of that, and of the views that people turn */
    struct orbit orbit;
    struct list namings; /* of tapped nodes, under way */
};

/* What a picture of a layer's scene would show at a time, and whether the one that it has is another. */
struct scene_moment player_moment(const struct layer_state *state, int64_t time);
bool player_is_due(const struct layer_state *state, int64_t time);

/* A picture of a scene, with no passes if it is not traced. */
struct print {
    struct sheet *picture;
    struct scene_moment moment;
    int passes;
};

/* Makes it the layer's, if that still has the scene. This is no commit. */
void player_show(struct layer *layer, const struct scene *scene, const struct print *print);

/* After the checkpoint is restored. */
void player_start(struct server *server);
/* Starts no more frames. Ask until it is true, when none is being rendered. */
bool player_stop(struct server *server);
/* Harmless on a zeroed player. */
void player_finish(struct server *server);

/* Just before a draft is committed: notes the scenes in it that may move. */
void player_notice(struct server *server, const struct draft *draft);
/* Says that layers or displays may have changed. It costs a comparison while nothing moves. */
void player_look(struct server *server);

/* Says that a layer's `turning` has changed. */
void player_follow(struct server *server, const struct layer *layer);

/*
 * Whether an owner's scenes show the timeline and the turns as they were when this was first asked. If not,
 * the queue is woken later. The ticket starts as 0.
 */
bool player_caught_up(struct server *server, const struct owner *owner, uint64_t *ticket);
/* The same for all that can be seen, but it waits for other users' scenes only while the batch is patient. */
bool player_screen_caught_up(struct batch *batch);

/* Submits the job that paints a closed draft, once the frames that it makes out of date have given way. */
void player_submit(struct server *server, struct draft *draft, struct job *job);
