/*
 * Keeps what clients left behind in the state directory, and brings it back at the next start. Nothing that
 * goes wrong here stops the daemon: it becomes a problem for `doctor`. On the loop's thread.
 */
#pragma once

#include "server/checkpoint/saver.h"

struct server;

struct checkpoint {
    bool enabled;
    struct directory directory;
    struct store *store; /* NULL while the directory can't be used */
    struct status status, status_written;

    /* From checkpoint_open until checkpoint_restore. */
    struct buffer root;
    const char *loss; /* why there is nothing to restore although there should be, or NULL */

    /* As of the last save. */
    struct screen_state screen;
    uint64_t commits;
    bool lacking; /* not all could be saved */
    bool owed;    /* a save is due although they are the same */

    bool saving, settling;
    struct saver saver;
    struct timer timer;
    int64_t next_save, next_full_save, pause;

    bool incomplete; /* no client has drawn since a restore that lost something */
    bool notice_shown;
};

/* Before the compositor is made: sets the last screen size and the events' sequence number. */
void checkpoint_open(struct server *server);
/* After that, and before the loop runs. */
void checkpoint_restore(struct server *server);
/* No save may be under way. Harmless on a zeroed checkpoint. */
void checkpoint_close(struct server *server);

/* Has a save made soon if anything has changed. It costs a few comparisons. */
void checkpoint_look(struct server *server);
/* Has a save made soon, for a change that no comparison would find. */
void checkpoint_owe(struct server *server);
/* Says that the commit about to be made changes nothing that is saved. */
void checkpoint_overlook_commit(struct server *server);
/* Says that a client has drawn, which ends the out-of-service picture. */
void checkpoint_client_drew(struct server *server);
/* Call it after taking a sequence number, and before sending that. */
void checkpoint_count_event(struct server *server);

/* For stopping: saves without delay. Ask until it is true, when all is saved that can be. */
bool checkpoint_settle(struct server *server);
