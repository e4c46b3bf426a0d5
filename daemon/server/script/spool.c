#include "server/script/spool.h"

#include <errno.h>
#include <string.h>

#include "server/connection.h"

enum { HEADER_BYTES = 80, FED_BYTES = LIMIT_REPLY_BACKLOG_BYTES / 2 };

static void on_call(struct call *call)
{
    struct spool *spool = container_of(call, struct spool, call);
    pthread_mutex_lock(&spool->lock);
    spool->posted = false;
    pthread_mutex_unlock(&spool->lock);
    connection_wake(spool->connection);
}

void spool_init(struct spool *spool, struct connection *connection)
{
    *spool =
        (struct spool){connection, &connection->owner->quota, connection->server->loop, {.run = on_call}};
    pthread_mutex_init(&spool->lock, NULL);
    pthread_cond_init(&spool->drained, NULL);
    outbox_init(&spool->pieces);
    connection->spool = spool;
}

void spool_finish(struct spool *spool)
{
    spool->connection->spool = NULL;
    outbox_clear(&spool->pieces);
    pthread_cond_destroy(&spool->drained);
    pthread_mutex_destroy(&spool->lock);
}

void spool_close(struct spool *spool)
{
    pthread_mutex_lock(&spool->lock);
    spool->closed = true;
    outbox_clear(&spool->pieces);
    pthread_cond_signal(&spool->drained);
    pthread_mutex_unlock(&spool->lock);
}

void spool_feed(struct spool *spool)
{
    struct connection *connection = spool->connection;
    if (connection->deaf || connection->abandoned) {
        spool_close(spool);
        return;
    }
    pthread_mutex_lock(&spool->lock);
    struct parcel *piece;
    list_each_safe (piece, &spool->pieces.parcels, link) {
        if (connection->outbox.backlog > FED_BYTES)
            break;
        list_remove(&piece->link);
        spool->pieces.backlog -= piece->size;
        connection_send_parcel(connection, piece);
        pthread_cond_signal(&spool->drained);
    }
    pthread_mutex_unlock(&spool->lock);
}

size_t spool_backlog(struct spool *spool)
{
    pthread_mutex_lock(&spool->lock);
    size_t backlog = spool->pieces.backlog;
    pthread_mutex_unlock(&spool->lock);
    return backlog;
}

int spool_add(struct spool *spool, const char *text, size_t size, uint64_t lost)
{
    struct parcel *piece = parcel_create(spool->budget, HEADER_BYTES + size);
    if (!piece)
        return -ENOMEM;
    struct buffer header;
    buffer_init(&header, owner_allocator(spool->connection->owner));
    int error = MESSAGE_WRITE(&header, script, .bytes = RASTERD_INTEGER((int64_t)size),
                              .lost = {lost > 0, (int64_t)lost});
    if (!error) {
        memcpy(mempcpy(piece->bytes, header.data, header.length), text, size);
        piece->size = header.length + size;
    }
    buffer_finish(&header);

    pthread_mutex_lock(&spool->lock);
    error = spool->closed ? -ECANCELED : error;
    if (error) {
        budget_free(piece);
    } else {
        outbox_add(&spool->pieces, piece);
        if (!spool->posted)
            loop_post(spool->loop, &spool->call);
        spool->posted = true;
    }
    pthread_mutex_unlock(&spool->lock);
    return error;
}

static int await(struct spool *spool, size_t most, int64_t end)
{
    const struct timespec deadline = {end / NS_PER_S, end % NS_PER_S};
    int error = 0;
    pthread_mutex_lock(&spool->lock);
    while (!error && spool->pieces.backlog > most)
        error = end == NEVER
                    ? -pthread_cond_wait(&spool->drained, &spool->lock)
                    : -pthread_cond_clockwait(&spool->drained, &spool->lock, CLOCK_MONOTONIC, &deadline);
    error = spool->closed ? -ECANCELED : error;
    pthread_mutex_unlock(&spool->lock);
    return error;
}

int spool_wait(struct spool *spool, size_t most, int64_t *patience, struct work *work)
{
    if (spool_backlog(spool) <= most)
        return 0;
    if (*patience <= 0)
        return -ETIMEDOUT;
    int64_t end = *patience == NEVER ? NEVER : now_ns() + *patience;
    work_stand_aside(work);
    int error = await(spool, most, end);
    work_rejoin(work);
    if (end != NEVER)
        *patience = end - now_ns();
    return error;
}
