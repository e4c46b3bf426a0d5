#include "base/shelf.h"

#include "base/budget.h"

void shelf_init(struct shelf *shelf)
{
    *shelf = (struct shelf){0};
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&shelf->lock, &attributes);
    pthread_mutexattr_destroy(&attributes);
    list_init(&shelf->things);
    list_init(&shelf->loans);
}

void shelf_finish(struct shelf *shelf)
{
    pthread_mutex_destroy(&shelf->lock);
}

static void begin_loan(struct shelf *shelf, struct loan *loan, const struct budget *within)
{
    if (!shelf)
        return;
    pthread_mutex_lock(&shelf->lock);
    *loan = (struct loan){.start = ++shelf->clock, .within = within};
    list_insert_before(&shelf->loans, &loan->link);
    pthread_mutex_unlock(&shelf->lock);
}

void shelf_begin_loan(struct shelf *shelf, struct loan *loan)
{
    begin_loan(shelf, loan, NULL);
}

void shelf_begin_loan_within(const struct budget *budget, struct loan *loan)
{
    begin_loan(budget_shelf(budget), loan, budget);
}

void shelf_end_loan(struct shelf *shelf, struct loan *loan)
{
    if (!shelf)
        return;
    pthread_mutex_lock(&shelf->lock);
    list_remove(&loan->link);
    pthread_mutex_unlock(&shelf->lock);
}

void shelf_put(struct shelf *shelf, struct shelved *thing)
{
    if (!shelf)
        return;
    pthread_mutex_lock(&shelf->lock);
    if (thing->known)
        list_remove(&thing->link);
    list_insert_before(&shelf->things, &thing->link);
    thing->used = shelf->clock;
    thing->known = true;
    pthread_mutex_unlock(&shelf->lock);
}

void shelf_borrow(struct shelf *shelf, struct shelved *thing)
{
    if (shelf && (!thing->known || thing->used != shelf->clock))
        shelf_put(shelf, thing);
}

void shelf_remove(struct shelf *shelf, struct shelved *thing)
{
    if (!shelf || !thing->known)
        return;
    pthread_mutex_lock(&shelf->lock);
    list_remove(&thing->link);
    pthread_mutex_unlock(&shelf->lock);
}

static bool lies_within(const struct budget *budget, const struct budget *top)
{
    while (budget && budget != top)
        budget = budget->parent;
    return budget;
}

static bool is_lent(const struct shelf *shelf, const struct shelved *thing)
{
    const struct loan *loan;
    list_each (loan, &shelf->loans, link)
        if (thing->used >= loan->start && (!loan->within || lies_within(thing->budget, loan->within)))
            return true;
    return false;
}

void shelf_clear(struct shelf *shelf, const struct budget *budget)
{
    if (!shelf)
        return;
    struct list chosen;
    list_init(&chosen);
    pthread_mutex_lock(&shelf->lock);
    struct shelved *thing;
    list_each_safe (thing, &shelf->things, link) {
        if (lies_within(thing->budget, budget)) {
            list_remove(&thing->link);
            list_insert_before(&chosen, &thing->link);
        }
    }
    while (!list_empty(&chosen)) {
        thing = container_of(chosen.next, struct shelved, link);
        list_remove(&thing->link);
        bool lent = is_lent(shelf, thing);
        if (lent)
            list_insert_before(&shelf->things, &thing->link);
        thing->give_up(thing, lent);
    }
    pthread_mutex_unlock(&shelf->lock);
}

void shelf_evict(struct shelf *shelf, const struct budget *budget)
{
    if (!shelf || !shelf->evict)
        return;
    shelf->evict(shelf, budget, false);
    shelf_clear(shelf, budget);
}

bool shelf_evict_ahead(struct shelf *shelf, const struct budget *budget)
{
    return shelf && shelf->evict && shelf->evict(shelf, budget, true);
}
