/*
 * Carries text from a worker to a client, as `script` messages. It feeds the connection too slowly to congest
 * it, so a client may stop reading for as long as it likes; the worker waits instead.
 */
#pragma once

#include <pthread.h>

#include "base/pool.h"
#include "server/outbox.h"

struct connection;

struct spool {
    struct connection *connection;
    struct budget *budget;
    struct loop *loop;
    struct call call;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t drained;
    struct outbox pieces;
    bool posted, closed;
};

/* On the loop's thread. It may be finished once the job that wrote to it is done. */
void spool_init(struct spool *spool, struct connection *connection);
void spool_finish(struct spool *spool);
/* Hands the connection what it has room for. Call it whenever that has woken. */
void spool_feed(struct spool *spool);
/* Drops what it holds, and fails the worker's calls. */
void spool_close(struct spool *spool);

/* From any thread. */
size_t spool_backlog(struct spool *spool);

enum { SPOOL_PIECE_BYTES = 65536 };

/* Adds one message of up to that size, however full the spool is. 0, -ENOMEM or -ECANCELED. */
int spool_add(struct spool *spool, const char *text, size_t size, uint64_t lost);
/*
 * Waits until it holds no more than `most`, and takes the time that that took off `patience`, unless that is
 * NEVER. 0, -ECANCELED or -ETIMEDOUT.
 */
int spool_wait(struct spool *spool, size_t most, int64_t *patience, struct work *work);
