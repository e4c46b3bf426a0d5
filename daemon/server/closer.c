#include "server/closer.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define FIRST_CAPACITY 16
#define SHORTEST_PAUSE_NS NS_PER_MS
#define LONGEST_PAUSE_NS NS_PER_S

struct closer_lot {
    int count, capacity;
    atomic_int closed;
    int fds[];
};

static void *close_lot(void *data)
{
    struct closer_lot *lot = data;
    for (int i = 0; i < lot->count; i++) {
        close(lot->fds[i]);
        atomic_fetch_add(&lot->closed, 1);
    }
    return NULL;
}

/* If no thread can be made, the next look tries again. */
static void start_thread(struct closer *closer)
{
    if (pthread_create(&closer->thread, NULL, close_lot, closer->waiting) == 0) {
        closer->closing = closer->waiting;
        closer->waiting = NULL;
        closer->progress = 0;
    }
}

static void count_closed(struct closer *closer, int count)
{
    closer->count -= count;
    if (closer->closed)
        closer->closed(closer, count);
}

/* Returns whether the thread has got any further. */
static bool urge_thread(struct closer *closer)
{
    bool ended = pthread_tryjoin_np(closer->thread, NULL) == 0;
    int count = atomic_load(&closer->closing->closed) - closer->progress;
    closer->progress += count;
    if (ended) {
        free(closer->closing);
        closer->closing = NULL;
    } else {
        pthread_kill(closer->thread, SIGURG);
    }
    if (count)
        count_closed(closer, count);
    return count || ended;
}

static void look(struct timer *timer)
{
    struct closer *closer = container_of(timer, struct closer, look);
    if (closer->closing && urge_thread(closer))
        closer->pause = SHORTEST_PAUSE_NS;
    else if (closer->pause < LONGEST_PAUSE_NS)
        closer->pause *= 2;
    if (!closer->closing && closer->waiting)
        start_thread(closer);
    if (closer->closing || closer->waiting)
        timer_start(timer, now_ns() + closer->pause);
}

static void on_urge(int number)
{
}

void closer_init(struct closer *closer, struct loop *loop, void (*closed)(struct closer *closer, int count))
{
    *closer = (struct closer){.closed = closed};
    timer_init(&closer->look, loop, look);
    sigaction(SIGURG, &(struct sigaction){.sa_handler = on_urge, .sa_flags = SA_RESTART}, NULL);
}

void closer_finish(struct closer *closer)
{
    for (int64_t end = now_ns() + NS_PER_S; (closer->closing || closer->waiting) && now_ns() < end;) {
        look(&closer->look);
        nanosleep(&(struct timespec){0, SHORTEST_PAUSE_NS}, NULL);
    }
    timer_stop(&closer->look);
    if (closer->closing)
        pthread_detach(closer->thread);
    free(closer->waiting);
}

static bool make_room(struct closer *closer)
{
    int count = closer->waiting ? closer->waiting->count : 0;
    if (count && count < closer->waiting->capacity)
        return true;
    int capacity = count ? 2 * count : FIRST_CAPACITY;
    struct closer_lot *lot = realloc(closer->waiting, sizeof *lot + (size_t)capacity * sizeof(int));
    if (!lot)
        return false;
    lot->count = count;
    lot->capacity = capacity;
    atomic_init(&lot->closed, 0);
    closer->waiting = lot;
    return true;
}

void closer_add(struct closer *closer, int fd)
{
    closer->count++;
    if (!make_room(closer)) {
        close(fd);
        count_closed(closer, 1);
        return;
    }
    closer->waiting->fds[closer->waiting->count++] = fd;
    /* Descriptors that come together make one lot. */
    if (!timer_running(&closer->look)) {
        closer->pause = SHORTEST_PAUSE_NS / 2;
        timer_start(&closer->look, 0);
    }
}
