#include "base/loop.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define CHORES_NS NS_PER_MS
#define PAUSE_NS (4 * NS_PER_MS)

struct loop {
    int epoll_fd;
    bool quit;
    struct epoll_event events[64]; /* being dispatched */
    int event_count;

    struct list timers; /* earliest first */
    struct watch alarm;
    int64_t alarm_time; /* 0 while disarmed */

    uint64_t round;
    struct list shares;  /* that have chores waiting */
    int64_t spent_floor; /* what the share that was served last had spent before */
    int64_t chores_ns;   /* in this round */

    _Atomic int64_t give_way_from;
    struct watch doorbell;
    pthread_mutex_t lock; /* guards the calls, which any thread adds to */
    struct call *calls, **calls_end;
};

int watch_start(struct watch *watch, struct loop *loop, int fd, uint32_t events,
                void (*ready)(struct watch *watch, uint32_t events))
{
    if (epoll_ctl(loop->epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){events, {.ptr = watch}}) < 0)
        return -errno;
    *watch = (struct watch){loop, fd, events, ready};
    return 0;
}

void watch_change(struct watch *watch, uint32_t events)
{
    if (!watch->loop || watch->events == events)
        return;
    watch->events = events;
    epoll_ctl(watch->loop->epoll_fd, EPOLL_CTL_MOD, watch->fd, &(struct epoll_event){events, {.ptr = watch}});
}

void watch_stop(struct watch *watch)
{
    struct loop *loop = watch->loop;
    if (!loop)
        return;
    epoll_ctl(loop->epoll_fd, EPOLL_CTL_DEL, watch->fd, NULL);
    for (int i = 0; i < loop->event_count; i++)
        if (loop->events[i].data.ptr == watch)
            loop->events[i].data.ptr = NULL;
    watch->loop = NULL;
}

void timer_init(struct timer *timer, struct loop *loop, void (*expired)(struct timer *timer))
{
    *timer = (struct timer){.loop = loop, .expired = expired};
    list_init(&timer->link);
}

void timer_start(struct timer *timer, int64_t when)
{
    struct list *head = &timer->loop->timers;
    list_remove(&timer->link);
    timer->when = when;
    struct list *after = head->prev;
    while (after != head && list_item(after, timer, link)->when > when)
        after = after->prev;
    list_insert_before(after->next, &timer->link);
}

void timer_stop(struct timer *timer)
{
    if (timer->loop)
        list_remove(&timer->link);
}

bool timer_running(const struct timer *timer)
{
    return timer->loop && !list_empty(&timer->link);
}

/* A timer that a callback starts waits for the next round, so that timers can't starve the watches. */
static void run_timers(struct loop *loop)
{
    if (list_empty(&loop->timers))
        return;
    int64_t now = now_ns();
    struct list due;
    list_init(&due);
    struct timer *timer;
    list_each_safe (timer, &loop->timers, link) {
        if (timer->when > now)
            break;
        list_remove(&timer->link);
        list_insert_before(&due, &timer->link);
    }
    while (!list_empty(&due)) {
        timer = list_item(due.next, timer, link);
        list_remove(&timer->link);
        timer->expired(timer);
    }
}

/* A share can't save up while it is idle. */
static void catch_up(struct share *share, const struct loop *loop)
{
    if (share->spent < loop->spent_floor)
        share->spent = loop->spent_floor;
}

static void run_chore(struct chore *chore, struct loop *loop)
{
    struct share *share = chore->share;
    catch_up(share, loop);
    loop->spent_floor = share->spent;
    int64_t start = now_ns(), counted = loop->chores_ns;
    chore->run(chore);
    /* Chores that it offered, and that ran within it, are paid for by their own shares. */
    int64_t spent = now_ns() - start - (loop->chores_ns - counted);
    loop->chores_ns += spent;
    share->spent += spent;
    atomic_fetch_add_explicit(&share->unbilled, spent, memory_order_relaxed);
}

void chore_queue(struct chore *chore, struct loop *loop)
{
    struct share *share = chore->share;
    if (chore->link.next)
        return;
    if (!share->link.next) {
        catch_up(share, loop);
        list_init(&share->chores);
        list_insert_before(&loop->shares, &share->link);
    }
    list_insert_before(&share->chores, &chore->link);
}

void chore_offer(struct chore *chore, struct loop *loop)
{
    if (list_empty(&loop->shares) && loop->chores_ns < CHORES_NS)
        run_chore(chore, loop);
    else
        chore_queue(chore, loop);
}

void chore_cancel(struct chore *chore)
{
    struct share *share = chore->share;
    if (!chore->link.next)
        return;
    list_remove(&chore->link);
    chore->link.next = NULL;
    if (list_empty(&share->chores)) {
        list_remove(&share->link);
        share->link.next = NULL;
    }
}

static void run_chores(struct loop *loop)
{
    while (!list_empty(&loop->shares) && loop->chores_ns < CHORES_NS) {
        struct share *share, *least = container_of(loop->shares.next, struct share, link);
        list_each (share, &loop->shares, link)
            if (share->spent < least->spent)
                least = share;
        struct chore *chore = container_of(least->chores.next, struct chore, link);
        chore_cancel(chore);
        run_chore(chore, loop);
    }
}

void loop_give_way(struct loop *loop, int64_t from)
{
    atomic_store_explicit(&loop->give_way_from, from, memory_order_relaxed);
}

/* The worker rings when it is done. */
static void give_way(struct loop *loop)
{
    int64_t from = atomic_load_explicit(&loop->give_way_from, memory_order_relaxed);
    if (from && loop->chores_ns >= CHORES_NS && now_ns() > from)
        ppoll(&(struct pollfd){loop->doorbell.fd, POLLIN}, 1, &(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
}

uint64_t loop_round(const struct loop *loop)
{
    return loop->round;
}

/* Returns the timeout for epoll_wait, whose own milliseconds are too coarse to pace frames. */
static int set_alarm(struct loop *loop)
{
    if (!list_empty(&loop->shares))
        return 0;
    int64_t when = 0;
    if (!list_empty(&loop->timers)) {
        when = container_of(loop->timers.next, struct timer, link)->when;
        if (when <= now_ns())
            return 0;
    }
    if (when != loop->alarm_time) {
        struct itimerspec setting = {.it_value = {when / NS_PER_S, when % NS_PER_S}};
        timerfd_settime(loop->alarm.fd, TFD_TIMER_ABSTIME, &setting, NULL);
        loop->alarm_time = when;
    }
    return -1;
}

static void on_alarm(struct watch *watch, uint32_t events)
{
    uint64_t count;
    if (read(watch->fd, &count, sizeof count) > 0)
        watch->loop->alarm_time = 0;
}

void loop_post(struct loop *loop, struct call *call)
{
    call->next = NULL;
    pthread_mutex_lock(&loop->lock);
    bool first = !loop->calls;
    *loop->calls_end = call;
    loop->calls_end = &call->next;
    pthread_mutex_unlock(&loop->lock);
    if (first)
        eventfd_write(loop->doorbell.fd, 1);
}

static void on_doorbell(struct watch *watch, uint32_t events)
{
    struct loop *loop = watch->loop;
    eventfd_t count;
    eventfd_read(watch->fd, &count);

    pthread_mutex_lock(&loop->lock);
    struct call *call = loop->calls;
    loop->calls = NULL;
    loop->calls_end = &loop->calls;
    pthread_mutex_unlock(&loop->lock);

    for (struct call *next; call; call = next) {
        next = call->next;
        call->run(call);
    }
}

struct loop *loop_create(void)
{
    struct loop *loop = calloc(1, sizeof *loop);
    if (!loop)
        return NULL;
    list_init(&loop->timers);
    list_init(&loop->shares);
    pthread_mutex_init(&loop->lock, NULL);
    loop->calls_end = &loop->calls;
    loop->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    loop->alarm.fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    loop->doorbell.fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (watch_start(&loop->alarm, loop, loop->alarm.fd, EPOLLIN, on_alarm) < 0 ||
        watch_start(&loop->doorbell, loop, loop->doorbell.fd, EPOLLIN, on_doorbell) < 0) {
        loop_destroy(loop);
        return NULL;
    }
    return loop;
}

void loop_destroy(struct loop *loop)
{
    if (!loop)
        return;
    close(loop->doorbell.fd);
    close(loop->alarm.fd);
    close(loop->epoll_fd);
    pthread_mutex_destroy(&loop->lock);
    free(loop);
}

int loop_run(struct loop *loop)
{
    while (!loop->quit) {
        int count = epoll_wait(loop->epoll_fd, loop->events, ARRAY_LENGTH(loop->events), set_alarm(loop));
        if (count < 0 && errno != EINTR)
            return -errno;
        loop->round++;
        loop->chores_ns = 0;
        loop->event_count = count;
        for (int i = 0; i < count; i++) {
            struct watch *watch = loop->events[i].data.ptr;
            if (watch)
                watch->ready(watch, loop->events[i].events);
        }
        loop->event_count = 0;
        run_timers(loop);
        run_chores(loop);
        give_way(loop);
    }
    loop->quit = false;
    return 0;
}

void loop_quit(struct loop *loop)
{
    loop->quit = true;
}
