#include "lockstep.h"

#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/pool.h"
#include "server/checkpoint/saver.h"
#include "wrap.h"

#define START_NS (1000 * NS_PER_S)
#define WALL_LEAD_NS (1700000000 * NS_PER_S)
/* So that a loop which is never idle still sees time pass, */
#define ROUND_NS 1000
/* and this many rounds without rest mean that it spins. */
#define MOST_ROUNDS 20000

enum { MOST_AWAITED = 64 };

/* A wrapper has no argument to find this by. */
static struct {
    _Atomic int64_t now;
    int64_t alarm, end;
    struct loop *loop;
    int rounds;
    bool rested;

    /* The calls that tell of the end of what other threads are doing. */
    _Atomic(const struct call *) awaited[MOST_AWAITED];
    atomic_int awaited_count;
    sem_t all_posted;
} state;

void lockstep_reset(void)
{
    state.now = START_NS;
    state.alarm = 0;
    sem_init(&state.all_posted, 0, 0);
}

bool lockstep_run(struct loop *loop, int64_t ns)
{
    state.loop = loop;
    state.end = state.now + ns;
    state.rounds = 0;
    state.rested = false;
    loop_run(loop);
    return state.rested;
}

WRAPPED(clock_gettime);
int wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    int64_t now = state.now + (clock == CLOCK_REALTIME ? WALL_LEAD_NS : 0);
    *time = (struct timespec){now / NS_PER_S, now % NS_PER_S};
    return 0;
}

WRAPPED(timerfd_settime);
int wrap_timerfd_settime(int fd, int flags, const struct itimerspec *setting, struct itimerspec *old)
{
    if (!(flags & TFD_TIMER_CANCEL_ON_SET))
        state.alarm = setting->it_value.tv_sec * NS_PER_S + setting->it_value.tv_nsec;
    return 0;
}

WRAPPED(epoll_wait);
int wrap_epoll_wait(int epoll, struct epoll_event *events, int most, int timeout)
{
    int count = real_epoll_wait(epoll, events, most, 0);
    state.now += ROUND_NS;
    if (count || !timeout) {
        if (++state.rounds > MOST_ROUNDS) {
            (void)fputs("the event loop spins\n", stderr);
            abort();
        }
        return count;
    }
    state.rounds = 0;
    state.rested = !state.alarm || state.alarm > state.end;
    int64_t next = state.rested ? state.end : state.alarm;
    if (next > state.now)
        state.now = next;
    if (state.rested)
        loop_quit(state.loop);
    return 0;
}

static bool exchange_awaited(const struct call *old, const struct call *new)
{
    for (int i = 0; i < MOST_AWAITED; i++)
        if (atomic_compare_exchange_strong(&state.awaited[i], &(const struct call *){old}, new))
            return true;
    return false;
}

static void expect(const struct call *call)
{
    if (!exchange_awaited(NULL, call))
        abort();
    state.awaited_count++;
}

static void arrive(const struct call *call)
{
    if (exchange_awaited(call, NULL) && --state.awaited_count == 0)
        sem_post(&state.all_posted);
}

/* A job that a worker submits is waited for along with the worker's own. */
static void await_all(void)
{
    while (gettid() == getpid() && sem_wait(&state.all_posted) < 0)
        continue;
}

WRAPPED(loop_post);
void wrap_loop_post(struct loop *loop, struct call *call)
{
    real_loop_post(loop, call);
    arrive(call);
}

WRAPPED(pool_submit);
void wrap_pool_submit(struct pool *pool, struct job *job)
{
    expect(&job->call);
    real_pool_submit(pool, job);
    await_all();
}

WRAPPED(saver_start);
int wrap_saver_start(struct saver *saver)
{
    expect(&saver->call);
    int error = real_saver_start(saver);
    if (error)
        arrive(&saver->call);
    await_all();
    return error;
}
