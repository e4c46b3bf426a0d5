/*
 * A line sweeps down the shape, stopping where edges begin, end or cross. Between two stops the edges keep
 * their order, and those at which the winding leaves or reaches zero are the border.
 */
#include "draw/unite.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Crossings that follow one another more closely than this share a stop. */
#define MIN_STRIDE (FIXED_ONE / 16)

/* An edge from the top down, in fixed point. */
struct strand {
    int top, bottom, top_x;
    int sign;
    double slope;
    double x;  /* on the sweep line */
    int role;  /* 1 where the inside begins, -1 where it ends, else 0 */
    int since; /* the y from which it has had that role */
};

/* Belongs to the recording thread. */
struct sweep {
    struct outline *outline;
    /* Those that the line crosses come first, from left to right. From `waiting` on it has not reached them.
     */
    struct strand *strands;
    size_t active, waiting, count;
    int steps;
};

static int compare_tops(const void *first, const void *second)
{
    const struct strand *a = first, *b = second;
    if (a->top != b->top)
        return a->top - b->top;
    if (a->top_x != b->top_x)
        return a->top_x - b->top_x;
    return a->slope != b->slope ? (a->slope > b->slope ? 1 : -1) : b->sign - a->sign;
}

static double x_at(const struct strand *strand, double y)
{
    return strand->top_x + strand->slope * (y - strand->top);
}

static void set_role(struct outline *outline, struct strand *strand, int role, int y)
{
    if (role == strand->role)
        return;
    if (strand->role) {
        int x0 = (int)(x_at(strand, strand->since) + 0.5), x1 = (int)(x_at(strand, y) + 0.5);
        outline_add_edge(outline, strand->role > 0 ? (struct edge){x0, strand->since, x1, y}
                                                   : (struct edge){x1, y, x0, strand->since});
    }
    strand->role = role;
    strand->since = y;
}

/* Drops the strands that end at y and takes up those that begin. Gives the next y where any does either. */
static int turn_over(struct sweep *sweep, int y)
{
    struct strand *strands = sweep->strands;
    while (sweep->waiting < sweep->count && strands[sweep->waiting].top == y)
        strands[sweep->active++] = strands[sweep->waiting++];
    int next = sweep->waiting < sweep->count ? strands[sweep->waiting].top : INT_MAX;

    size_t kept = 0;
    for (size_t i = 0; i < sweep->active; i++) {
        if (strands[i].bottom == y) {
            set_role(sweep->outline, &strands[i], 0, y);
            continue;
        }
        next = min_int(next, strands[i].bottom);
        if (kept != i)
            strands[kept] = strands[i];
        kept++;
    }
    sweep->active = kept;
    return next;
}

static bool spend(struct sweep *sweep, size_t steps)
{
    sweep->steps += (int)steps;
    return outline_spend(sweep->outline, 10 * (int)steps) && sweep->steps <= UNITE_MAX_STEPS;
}

/* By insertion, since few have changed places. False if the sweep is to end. */
static bool sort_at(struct sweep *sweep, double y)
{
    struct strand *strands = sweep->strands;
    for (size_t i = 0; i < sweep->active; i++) {
        strands[i].x = x_at(&strands[i], y);
        if (i == 0 || strands[i - 1].x <= strands[i].x)
            continue;
        struct strand moving = strands[i];
        size_t place = i;
        for (; place > 0 && strands[place - 1].x > moving.x; place--)
            strands[place] = strands[place - 1];
        strands[place] = moving;
        if (!spend(sweep, i - place))
            return false;
    }
    return spend(sweep, sweep->active + 1);
}

/* Gives the strands their roles from y on. Returns how far below their last sorting two first cross. */
static double assign_roles(struct sweep *sweep, int y)
{
    double clear = INT_MAX;
    int winding = 0;
    for (size_t i = 0; i < sweep->active; i++) {
        struct strand *strand = &sweep->strands[i];
        set_role(sweep->outline, strand, (winding == 0) - (winding + strand->sign == 0), y);
        winding += strand->sign;
        double closing = i ? strand[-1].slope - strand->slope : 0, gap = i ? strand->x - strand[-1].x : 0;
        if (gap < clear * closing)
            clear = gap / closing;
    }
    return clear;
}

/* Adds the border after the outline's edges, and says whether it is whole. */
static bool run(struct sweep *sweep)
{
    for (int y = sweep->strands[0].top, next; (next = turn_over(sweep, y)) != INT_MAX;) {
        int least = min_int(y + MIN_STRIDE, next);
        double middle = (y + least) / 2.0;
        if (!sort_at(sweep, middle))
            return false;
        y = (int)clamp_double(middle + assign_roles(sweep, y), least, next);
    }
    return true;
}

void outline_unite(struct outline *outline)
{
    size_t count = outline->count - outline->first, end = outline->count;
    /* Four edges are at most one straight piece. */
    if (count <= 4 || count > UNITE_MAX_EDGES || outline->error)
        return;
    struct strand *strands = budget_alloc_array(outline->budget, count, sizeof *strands);
    if (!strands) {
        outline->error = -ENOMEM;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        struct edge edge = outline->edges[outline->first + i];
        double slope = (double)(edge.x1 - edge.x0) / (edge.y1 - edge.y0);
        strands[i] = edge.y0 < edge.y1 ? (struct strand){edge.y0, edge.y1, edge.x0, 1, slope}
                                       : (struct strand){edge.y1, edge.y0, edge.x1, -1, slope};
    }
    qsort(strands, count, sizeof *strands, compare_tops);

    if (run(&(struct sweep){outline, strands, .count = count})) {
        memmove(outline->edges + outline->first, outline->edges + end,
                (outline->count - end) * sizeof(struct edge));
        outline->count -= count;
    } else {
        outline->count = end;
    }
    budget_free(strands);
}
