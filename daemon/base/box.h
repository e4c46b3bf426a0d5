/* Whole-number rectangles. x1 and y1 lie just outside. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/util.h"

struct box {
    int x0, y0, x1, y1;
};

static inline bool box_empty(struct box box)
{
    return box.x0 >= box.x1 || box.y0 >= box.y1;
}

static inline int box_width(struct box box)
{
    return box.x1 - box.x0;
}

static inline int box_height(struct box box)
{
    return box.y1 - box.y0;
}

static inline int64_t box_area(struct box box)
{
    return box_empty(box) ? 0 : ((int64_t)box.x1 - box.x0) * ((int64_t)box.y1 - box.y0);
}

static inline bool box_equal(struct box a, struct box b)
{
    return a.x0 == b.x0 && a.y0 == b.y0 && a.x1 == b.x1 && a.y1 == b.y1;
}

static inline bool box_has(struct box box, int x, int y)
{
    return x >= box.x0 && x < box.x1 && y >= box.y0 && y < box.y1;
}

static inline struct box box_move(struct box box, int dx, int dy)
{
    return (struct box){box.x0 + dx, box.y0 + dy, box.x1 + dx, box.y1 + dy};
}

/* The result may be empty with x1 < x0: ask box_empty before using its size. */
static inline struct box box_intersect(struct box a, struct box b)
{
    return (struct box){max_int(a.x0, b.x0), max_int(a.y0, b.y0), min_int(a.x1, b.x1), min_int(a.y1, b.y1)};
}

static inline struct box box_union(struct box a, struct box b)
{
    if (box_empty(a))
        return b;
    if (box_empty(b))
        return a;
    return (struct box){min_int(a.x0, b.x0), min_int(a.y0, b.y0), max_int(a.x1, b.x1), max_int(a.y1, b.y1)};
}

static inline struct box box_grow(struct box box, int margin)
{
    return (struct box){box.x0 - margin, box.y0 - margin, box.x1 + margin, box.y1 + margin};
}

static inline bool box_holds(struct box outer, struct box inner)
{
    return outer.x0 <= inner.x0 && outer.y0 <= inner.y0 && outer.x1 >= inner.x1 && outer.y1 >= inner.y1;
}
