/*
 * A line sweeps down the shape, stopping where edges begin, end or cross. Between two stops the edges keep
 * their order, and those at which the winding leaves or reaches zero are the border.
 *
 * Each stop costs as much as the edges that the line crosses, so a large shape is swept in upright strips,
 * from left to right. Each strip hands the next the winding along the side that they share.
 */
#include "draw/unite.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

/* Crossings that follow one another more closely than this share a stop. */
#define MIN_STRIDE (FIXED_ONE / 16)
#define STRIP_EDGES 64
#define MIN_STRIP_WIDTH (4 * FIXED_ONE)

_Static_assert(UNITE_MAX_EDGES <= 1 << 16, "a key has room for an index");

/* An edge from the top down, in fixed point. */
struct strand {
    int top, bottom;
    int sign;
    double top_x, slope;
    double x;  /* on the sweep line */
    int role;  /* 1 where the inside begins, -1 where it ends, else 0 */
    int since; /* the y from which it has had that role */
};

/* The winding down the side of a strip. It is 0 above the first change and from the last one on. */
struct profile {
    struct change {
        int y, winding;
    } * changes;
    size_t count; /* at most two for each edge */
};

/* Belongs to the recording thread. */
struct sweep {
    struct outline *outline;
    struct strand *strands;  /* those that the line crosses, from left to right */
    struct strand *gathered; /* all of the strip's */
    uint64_t *keys;          /* room for twice as many */
    const uint64_t *order;   /* their keys, sorted; from `waiting` on the line has not reached them */
    size_t active, waiting, count;
    struct profile left, right;
    int steps;
};

/* Sorts by top and then by x. Neither is negative, and the index lies below them. */
static uint64_t key_of(const struct strand *strand, size_t index)
{
    return (uint64_t)strand->top << 40 | (uint64_t)max_int((int)strand->top_x, 0) << 16 | index;
}

/* A merge sort without branches on the keys. Gives whichever of the two arrays holds the result. */
static const uint64_t *sort_keys(uint64_t *keys, uint64_t *spare, size_t count)
{
    for (size_t run = 1; run < count; run *= 2) {
        for (size_t start = 0; start < count; start += 2 * run) {
            size_t middle = start + run < count ? start + run : count;
            size_t end = middle + run < count ? middle + run : count, left = start, right = middle,
                   to = start;
            while (left < middle && right < end) {
                bool swapped = keys[right] < keys[left];
                spare[to++] = swapped ? keys[right] : keys[left];
                right += swapped;
                left += !swapped;
            }
            for (size_t rest = left < middle ? left : right; to < end;)
                spare[to++] = keys[rest++];
        }
        uint64_t *merged = spare;
        spare = keys;
        keys = merged;
    }
    return keys;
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

/* The next strand if it begins at y, which then no longer waits. */
static const struct strand *take_waiting(struct sweep *sweep, int y)
{
    if (sweep->waiting == sweep->count || (int)(sweep->order[sweep->waiting] >> 40) != y)
        return NULL;
    return &sweep->gathered[sweep->order[sweep->waiting++] & 0xffff];
}

/* Drops the strands that end at y and takes up those that begin. Gives the next y where any does either. */
static int turn_over(struct sweep *sweep, int y)
{
    struct strand *strands = sweep->strands;
    int next = INT_MAX;
    size_t kept = 0;
    for (size_t i = 0; i < sweep->active; i++) {
        const struct strand *strand = &strands[i];
        if (strand->bottom == y) {
            set_role(sweep->outline, &strands[i], 0, y);
            /* Most often the one that begins carries on from it, and belongs in its place. */
            strand = take_waiting(sweep, y);
            if (!strand)
                continue;
        }
        next = min_int(next, strand->bottom);
        if (strand != &strands[kept])
            strands[kept] = *strand;
        kept++;
    }
    for (const struct strand *strand; (strand = take_waiting(sweep, y));) {
        next = min_int(next, strand->bottom);
        strands[kept++] = *strand;
    }
    sweep->active = kept;
    return sweep->waiting < sweep->count ? min_int(next, (int)(sweep->order[sweep->waiting] >> 40)) : next;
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
static double assign_roles(struct sweep *sweep, int y, int winding)
{
    double clear = INT_MAX;
    for (size_t i = 0; i < sweep->active; i++) {
        struct strand *strand = &sweep->strands[i];
        set_role(sweep->outline, strand, (winding == 0) - (winding + strand->sign == 0), y);
        winding += strand->sign;
        double closing = i ? strand[-1].slope - strand->slope : 0, gap = i ? strand->x - strand[-1].x : 0;
        if (gap < clear * closing)
            clear = gap / closing;
    }

    struct profile *right = &sweep->right;
    if (winding != (right->count ? right->changes[right->count - 1].winding : 0))
        right->changes[right->count++] = (struct change){y, winding};
    return clear;
}

static bool sweep_strip(struct sweep *sweep)
{
    const struct change *change = sweep->left.changes, *end = change + sweep->left.count;
    int winding = 0;
    for (int y = 0; y != INT_MAX;) {
        if (change < end && change->y == y)
            winding = change++->winding;
        int next = min_int(turn_over(sweep, y), change < end ? change->y : INT_MAX);
        int least = min_int(y + MIN_STRIDE, next);
        double middle = (y + least) / 2.0;
        if (!sort_at(sweep, middle))
            return false;
        y = (int)clamp_double(middle + assign_roles(sweep, y, winding), least, next);
    }
    return true;
}

/* Where the edge reaches x, or else its nearer end. It must not be upright. */
static int y_at(struct edge edge, int x)
{
    double share = clamp_double((double)(x - edge.x0) / (edge.x1 - edge.x0), 0, 1);
    return edge.y0 + (int)(share * (edge.y1 - edge.y0) + 0.5);
}

/* Takes the parts of the edges from `left` up to `right`. */
static void gather(struct sweep *sweep, const struct edge *edges, size_t count, int left, int right)
{
    sweep->waiting = sweep->count = 0;
    for (size_t i = 0; i < count; i++) {
        struct edge edge = edges[i];
        if (max_int(edge.x0, edge.x1) < left || min_int(edge.x0, edge.x1) >= right)
            continue;
        int sign = edge.y0 < edge.y1 ? 1 : -1;
        if (sign < 0)
            edge = (struct edge){edge.x1, edge.y1, edge.x0, edge.y0};
        bool whole = min_int(edge.x0, edge.x1) >= left && max_int(edge.x0, edge.x1) < right;
        int first = whole ? edge.y0 : y_at(edge, left), second = whole ? edge.y1 : y_at(edge, right);
        int top = min_int(first, second), bottom = max_int(first, second);
        double slope = (double)(edge.x1 - edge.x0) / (edge.y1 - edge.y0);
        if (top == bottom)
            continue;
        struct strand strand = {top, bottom, sign, edge.x0 + slope * (top - edge.y0), slope};
        sweep->gathered[sweep->count] = strand;
        sweep->keys[sweep->count] = key_of(&strand, sweep->count);
        sweep->count++;
    }
    sweep->order = sort_keys(sweep->keys, sweep->keys + sweep->count, sweep->count);
}

/* Adds the border after the shape's `count` edges, and says whether it is whole. */
static bool add_border(struct sweep *sweep, size_t count)
{
    struct outline *outline = sweep->outline;
    struct box bounds = outline->bounds;
    int width = max_int(box_width(bounds) / (int)(count / STRIP_EDGES + 1) + 1, MIN_STRIP_WIDTH);
    for (int left = bounds.x0; left <= bounds.x1; left += width) {
        gather(sweep, outline->edges + outline->first, count, left, left + width);
        if (!spend(sweep, count / 8 + 16 * sweep->count) || !sweep_strip(sweep))
            return false;
        struct profile spare = {sweep->left.changes};
        sweep->left = sweep->right;
        sweep->right = spare;
    }
    return true;
}

void outline_unite(struct outline *outline)
{
    size_t count = outline->count - outline->first, end = outline->count;
    /* Four edges are at most one straight piece. */
    if (count <= 4 || count > UNITE_MAX_EDGES || outline->error)
        return;
    struct strand *strands = budget_alloc_array(
        outline->budget, count, 2 * sizeof *strands + 2 * sizeof(uint64_t) + 4 * sizeof(struct change));
    if (!strands) {
        outline->error = -ENOMEM;
        return;
    }
    uint64_t *keys = (uint64_t *)(strands + 2 * count);
    struct change *changes = (struct change *)(keys + 2 * count);
    struct sweep sweep = {outline, strands,           strands + count,
                          keys,    .left = {changes}, .right = {changes + 2 * count}};
    if (add_border(&sweep, count)) {
        memmove(outline->edges + outline->first, outline->edges + end,
                (outline->count - end) * sizeof(struct edge));
        outline->count -= count;
    } else {
        outline->count = end;
    }
    budget_free(strands);
}
