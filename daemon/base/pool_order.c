#include "base/pool_order.h"

/* Of the loop's time for a user, at most this is held against its jobs at once. */
#define MOST_BILLED_NS (20 * NS_PER_MS)
/* Urgent work that has taken this long may be sharing a core, so all other work stops until it is done. */
#define OVERDUE_NS (2 * NS_PER_MS)

/* Idle work that somebody waits for gets one slice after so long without any, which is an eighth of a core.
 */
#define STARVED_NS (7 * SLICE_NS)

/* A job runs only while none of a lower tier wants to. */
enum tier { TIER_URGENT, TIER_STARVED, TIER_USERS, TIER_IDLE };

static bool is_idle(const struct job *job)
{
    return job->class == JOB_IDLE && !atomic_load_explicit(&job->stopped, memory_order_relaxed);
}

static enum tier tier_of(const struct job *job)
{
    if (!is_idle(job))
        return job->account ? TIER_USERS : TIER_URGENT;
    return job->awaited && job->pool->idle_starved ? TIER_STARVED : TIER_IDLE;
}

bool order_is_meek(const struct job *job)
{
    return tier_of(job) == TIER_IDLE;
}

bool order_is_leaving(const struct job *job)
{
    return job->class == JOB_IDLE && !is_idle(job);
}

static int64_t spent_by(const struct job *job)
{
    return is_idle(job) ? job->account->idle_spent : job->account->spent;
}

bool order_outranks(const struct job *a, const struct job *b)
{
    if (!b)
        return true;
    enum tier first = tier_of(a), second = tier_of(b);
    if (first != second)
        return first < second;
    if (a->account != b->account && spent_by(a) != spent_by(b))
        return spent_by(a) < spent_by(b);
    return a->turn < b->turn;
}

void order_join_lane(struct pool *pool, struct job *job, enum job_class class)
{
    struct lane *lane = job->lane = job->account ? &job->account->lanes[class] : &pool->urgent;
    if (!lane->link.next) {
        list_init(&lane->jobs);
        list_insert_before(&pool->lanes, &lane->link);
    }
    list_insert_before(&lane->jobs, &job->link);
}

struct lane *order_leave_lane(struct job *job)
{
    struct lane *lane = job->lane;
    job->lane = NULL;
    list_remove(&job->link);
    if (list_empty(&lane->jobs)) {
        list_remove(&lane->link);
        lane->link.next = NULL;
    }
    return lane;
}

static bool idle_has_threads(const struct pool *pool)
{
    return pool->idle_threads < max_int(1, pool->most_threads / 4);
}

/* Parked helpers hold threads too. */
static int group_vacancies(const struct pool *pool, const struct group *group)
{
    const struct account *account = group->job->account;
    if (group->job->class == JOB_IDLE
            ? account->idle_helpers >= pool->width - 1 || !idle_has_threads(pool)
            : account && account->helpers >= min_int(4 * pool->width, pool->most_threads / 4))
        return 0;
    return clamp_int(group->count - atomic_load(&group->next), 0, __builtin_popcountll(group->free_slots));
}

/* Not for an urgent job that has yet to begin: the held threads may be the only ones that can take it up. */
bool order_is_held(const struct pool *pool, const struct job *job)
{
    return job->account && pool->urgent.begun && now_ns() > pool->overdue_from;
}

void order_count_urgent(struct pool *pool, int change)
{
    if (!pool->urgent_jobs)
        pool->overdue_from = now_ns() + OVERDUE_NS;
    pool->urgent_jobs += change;
    if (pool->loop)
        loop_give_way(pool->loop, pool->urgent_jobs ? pool->overdue_from : 0);
}

struct choice order_choose_parked(struct pool *pool)
{
    struct choice best = {0};
    struct work *work;
    list_each (work, &pool->parked, link)
        if (order_outranks(work->job, best.job) && !order_is_held(pool, work->job))
            best = (struct choice){work->job, .parked = work};
    return best;
}

struct choice order_choose(struct pool *pool, int *openings)
{
    struct choice best = order_choose_parked(pool);
    *openings = 0;
    struct lane *lane;
    list_each (lane, &pool->lanes, link) {
        struct job *job = container_of(lane->jobs.next, struct job, link);
        if ((job->account && lane->begun == pool->jobs_per_class) ||
            (is_idle(job) && !idle_has_threads(pool)))
            continue;
        /* The thread that takes the first sees to the next. */
        ++*openings;
        if (order_outranks(job, best.job))
            best = (struct choice){job};
    }
    struct group *group;
    list_each (group, &pool->groups, link) {
        int vacancies = group_vacancies(pool, group);
        *openings += vacancies;
        if (vacancies && order_outranks(group->job, best.job))
            best = (struct choice){group->job, group};
    }
    return best.job && order_is_held(pool, best.job) ? (struct choice){0} : best;
}

/* An account can't save up, whether it is idle or has a use for fewer threads than others have. */
void order_settle(const struct pool *pool, struct account *account)
{
    if (account->spent < pool->spent_floor - SLICE_NS)
        account->spent = pool->spent_floor - SLICE_NS;
    if (account->idle_spent < pool->idle_floor - SLICE_NS)
        account->idle_spent = pool->idle_floor - SLICE_NS;
    int64_t bill = atomic_exchange_explicit(&account->share.unbilled, 0, memory_order_relaxed);
    int64_t room = pool->spent_floor + MOST_BILLED_NS - account->spent;
    if (room > 0)
        account->spent += bill < room ? bill : room;
}

void order_charge(struct pool *pool, struct job *job, int64_t spent)
{
    struct account *account = job->account;
    bool idle = job->class == JOB_IDLE;
    int64_t now = now_ns();
    if (idle)
        pool->idle_ran = now;
    atomic_store_explicit(&pool->idle_starved, now - pool->idle_ran > STARVED_NS, memory_order_relaxed);
    if (!account)
        return;
    int64_t *total = idle ? &account->idle_spent : &account->spent;
    int64_t *floor = idle ? &pool->idle_floor : &pool->spent_floor;
    if (*total > *floor)
        *floor = *total;
    order_settle(pool, account);
    *total += spent;
}
