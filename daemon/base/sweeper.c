#include "base/sweeper.h"

#include <stdlib.h>

/* Under a millisecond, and more than a frame of the screen has tiles. */
#define ROUND_WEIGHT 4096

struct litter {
    sweeper_destroy *destroy;
    void *thing;
    const void *context;
};

struct load {
    struct litter *all;
    size_t count, capacity;
    uint64_t first; /* the sweeper's count when the first of them came */
};

/* One account's. A worker reads `leaving` meanwhile. It is on no budget, since that is often full just now.
 */
struct heap {
    struct list link;
    struct sweeper *sweeper;
    struct job job;
    struct load leaving, waiting;
};

void sweeper_start(struct sweeper *sweeper, struct budget *root, struct loop *loop, struct pool *pool,
                   void (*swept)(struct sweeper *sweeper))
{
    *sweeper = (struct sweeper){loop, pool, pthread_self(), swept, .allowance = ROUND_WEIGHT};
    list_init(&sweeper->heaps);
    root->sweeper = sweeper;
}

bool sweeper_stop(struct sweeper *sweeper)
{
    sweeper->stopped = true;
    return !sweeper->loop || list_empty(&sweeper->heaps);
}

static int sweep(struct job *job, struct work *work)
{
    const struct load *load = &container_of(job, struct heap, job)->leaving;
    work_stand_aside(work);
    for (const struct litter *litter = load->all; litter < load->all + load->count; litter++)
        litter->destroy(litter->thing, litter->context);
    work_rejoin(work);
    return 0;
}

static void send_off(struct heap *heap)
{
    heap->leaving = heap->waiting;
    heap->waiting = (struct load){0};
    pool_submit(heap->sweeper->pool, &heap->job);
}

static void on_swept(struct job *job, int result)
{
    struct heap *heap = container_of(job, struct heap, job);
    struct sweeper *sweeper = heap->sweeper;
    free(heap->leaving.all);
    if (heap->waiting.count) {
        send_off(heap);
    } else {
        list_remove(&heap->link);
        free(heap);
    }
    sweeper->swept(sweeper);
}

static struct heap *heap_of(const struct sweeper *sweeper, const struct account *account)
{
    struct heap *heap;
    list_each (heap, &sweeper->heaps, link)
        if (heap->job.account == account)
            return heap;
    return NULL;
}

static bool load_add(struct load *load, struct litter litter, struct sweeper *sweeper)
{
    if (load->count == load->capacity) {
        size_t capacity = 2 * load->capacity + 16;
        struct litter *all = reallocarray(load->all, capacity, sizeof *all);
        if (!all)
            return false;
        load->all = all;
        load->capacity = capacity;
    }
    sweeper->taken++;
    if (!load->count)
        load->first = sweeper->taken;
    load->all[load->count++] = litter;
    return true;
}

static bool take(struct sweeper *sweeper, struct account *account, struct litter litter)
{
    struct heap *heap = heap_of(sweeper, account);
    if (heap)
        return load_add(&heap->waiting, litter, sweeper);
    heap = calloc(1, sizeof *heap);
    if (!heap || !load_add(&heap->waiting, litter, sweeper)) {
        free(heap);
        return false;
    }
    heap->sweeper = sweeper;
    heap->job = (struct job){sweep, on_swept, account, .class = JOB_UPKEEP};
    list_insert_before(&sweeper->heaps, &heap->link);
    send_off(heap);
    return true;
}

bool sweeper_takes(struct budget *budget, size_t weight, sweeper_destroy *destroy, void *thing,
                   const void *context)
{
    struct account *account = NULL;
    struct sweeper *sweeper = NULL;
    for (; budget; budget = budget->parent) {
        account = account ? account : budget->account;
        sweeper = budget->sweeper;
    }
    if (!account || !sweeper || !pthread_equal(sweeper->thread, pthread_self()) || sweeper->stopped)
        return false;
    if (sweeper->round != loop_round(sweeper->loop)) {
        sweeper->round = loop_round(sweeper->loop);
        sweeper->allowance = ROUND_WEIGHT;
    }
    if (weight > sweeper->allowance)
        return take(sweeper, account, (struct litter){destroy, thing, context});
    sweeper->allowance -= weight;
    return false;
}

bool sweeper_has_freed(const struct sweeper *sweeper, const struct account *account, uint64_t taken)
{
    const struct heap *heap = sweeper->loop ? heap_of(sweeper, account) : NULL;
    return !heap || heap->leaving.first > taken;
}
