#include "server/focus_order.h"

#include <stdlib.h>

/* A stop that is off to one side has to be this much nearer than one straight ahead. */
#define SIDEWAYS_COST 4

static int compare_tops(const void *first, const void *second)
{
    const struct stop *a = first, *b = second;
    return a->box.y0 != b->box.y0 ? a->box.y0 - b->box.y0 : a->rank - b->rank;
}

static int compare_lefts(const void *first, const void *second)
{
    const struct stop *a = first, *b = second;
    return a->box.x0 != b->box.x0 ? a->box.x0 - b->box.x0 : compare_tops(a, b);
}

static bool spans_middle_of(struct box a, struct box b)
{
    return 2 * a.y0 <= b.y0 + b.y1 && b.y0 + b.y1 <= 2 * a.y1;
}

void stops_sort(struct stop *stops, int count)
{
    if (count)
        qsort(stops, (size_t)count, sizeof *stops, compare_tops);
    for (int row = 0, end = 0; row < count; row = end) {
        while (end < count && spans_middle_of(stops[row].box, stops[end].box) &&
               spans_middle_of(stops[end].box, stops[row].box))
            end++;
        qsort(stops + row, (size_t)(end - row), sizeof *stops, compare_lefts);
    }
}

/* The box as it would be if the heading were down. Up and left also go through the columns backward. */
static struct box turned(struct box box, enum heading heading)
{
    if (heading == HEADING_LEFT || heading == HEADING_RIGHT)
        box = (struct box){box.y0, box.x0, box.y1, box.x1};
    return heading == HEADING_LEFT || heading == HEADING_UP ? (struct box){-box.x1, -box.y1, -box.x0, -box.y0}
                                                            : box;
}

int stops_neighbour(const struct stop *stops, int count, int from, enum heading heading)
{
    struct box here = turned(stops[from].box, heading);
    int best = -1, best_cost = 0, best_drift = 0;
    for (int i = 0; i < count; i++) {
        struct box there = turned(stops[i].box, heading);
        if (2 * there.y0 < here.y0 + here.y1)
            continue;
        int aside = max_int(0, max_int(there.x0 - here.x1, here.x0 - there.x1) + 1);
        int cost = there.y0 - here.y0 + SIDEWAYS_COST * aside;
        int drift = abs(there.x0 + there.x1 - here.x0 - here.x1);
        if (best < 0 || cost < best_cost || (cost == best_cost && drift < best_drift)) {
            best = i;
            best_cost = cost;
            best_drift = drift;
        }
    }
    return best;
}

static bool precedes(const struct stop *a, const struct stop *b, enum heading heading)
{
    struct stop first = {turned(a->box, heading), .rank = a->rank},
                second = {turned(b->box, heading), .rank = b->rank};
    return compare_lefts(&first, &second) < 0;
}

int stops_next_start(struct stop *stops, int count, int after, enum heading heading)
{
    for (int i = 0; i < count; i++)
        stops[i].fed = false;
    for (int i = 0; i < count; i++) {
        int neighbour = stops_neighbour(stops, count, i, heading);
        if (neighbour >= 0)
            stops[neighbour].fed = true;
    }
    int first = -1, next = -1;
    for (int i = 0; i < count; i++) {
        if (stops[i].fed)
            continue;
        if (first < 0 || precedes(&stops[i], &stops[first], heading))
            first = i;
        if (precedes(&stops[after], &stops[i], heading) &&
            (next < 0 || precedes(&stops[i], &stops[next], heading)))
            next = i;
    }
    return next < 0 ? first : next;
}
