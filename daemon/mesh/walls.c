#include "mesh/walls.h"

#include "base/excess.h"
#include "base/zeroing.h"
#include "mesh/clip.h"

#define WALLS_PER_YIELD 128

struct post post_on_mesh(const struct frame *frame, const struct placement *placement, struct vector vertex)
{
    float m[4][3], p[3], at[3];
    for (int k = 0; k < 4; k++)
        vector_to_floats(k < 3 ? placement->columns[k] : placement->offset, m[k]);
    vector_to_floats(vertex, p);
    for (int k = 0; k < 3; k++)
        at[k] = (p[0] * m[0][k] + p[1] * m[1][k]) + (p[2] * m[2][k] + m[3][k]);
    const float focal = (float)(frame->focal * SUBPIXELS), guard = GUARD_BAND * SUBPIXELS;
    const float inverse_w = frame->perspective ? 1 / at[2] : 1;
    const float x = at[0] * focal * inverse_w, y = at[1] * focal * inverse_w;
    struct post post = {placement_apply(placement, vertex)};
    post.snapped = at[2] >= (float)frame->near && at[2] < 1e30F && fabsf(x) <= guard && fabsf(y) <= guard;
    if (post.snapped)
        post.peg =
            (struct peg){(int32_t)lrintf(x), (int32_t)lrintf(y), frame->perspective ? inverse_w : -at[2]};
    return post;
}

static int64_t area_of(struct peg a, struct peg b, struct peg c)
{
    return (int64_t)(b.x - a.x) * (c.y - a.y) - (int64_t)(c.x - a.x) * (b.y - a.y);
}

static void order_pegs(struct peg *upper, struct peg *lower)
{
    if (upper->y <= lower->y)
        return;
    const struct peg other = *upper;
    *upper = *lower;
    *lower = other;
}

bool wall_init(struct wall *wall, struct peg a, struct peg b, struct peg c, int weight)
{
    /* With y down, a face that is turned away has a positive area. Behind it the volume is left. */
    const int64_t area = area_of(a, b, c);
    order_pegs(&a, &b);
    order_pegs(&b, &c);
    order_pegs(&a, &b);
    *wall = (struct wall){{a, b, c}, (int16_t)(area > 0 ? weight : -weight), area_of(a, b, c) > 0};
    return area != 0;
}

/* Along an axis of the view with so many pixels: whether a sample may lie from `low` up to `high`. */
static bool holds_sample(const struct frame *frame, int32_t low, int32_t high, int size)
{
    const int32_t half = size * (SUBPIXELS / 2), step = SUBPIXELS / frame->view->samples;
    low = max_int(low + half, 0);
    high = min_int(high + half, 2 * half);
    return ((low + step / 2 - 1) & -step) + step / 2 < high;
}

static bool is_seen(const struct frame *frame, const struct wall *wall)
{
    const struct peg *p = wall->pegs;
    return holds_sample(frame, p[0].y, p[2].y, frame->view->height) &&
           holds_sample(frame, min_int(min_int(p[0].x, p[1].x), p[2].x),
                        max_int(max_int(p[0].x, p[1].x), p[2].x), frame->view->width);
}

int walls_add(struct walls *walls, const struct frame *frame, const struct post *const posts[3], int weight,
              struct budget *budget)
{
    struct clip_corner corners[CLIP_LIMIT];
    for (int k = 0; k < 3; k++)
        corners[k] = (struct clip_corner){.at = posts[k]->at, .kept = posts[k]->snapped ? k : -1};
    const int count = clip_triangle(frame, corners);
    struct peg pegs[CLIP_LIMIT];
    for (int i = 0; i < count; i++) {
        if (corners[i].kept >= 0)
            pegs[i] = posts[corners[i].kept]->peg;
        else
            clip_project(frame, corners[i].at, &pegs[i].x, &pegs[i].y, &pegs[i].depth);
    }
    /* Only triangles will do: a polygon's snapped corners have no plane that they are all near. */
    for (int i = 2; i < count; i++) {
        struct wall wall;
        if (!wall_init(&wall, pegs[0], pegs[i - 1], pegs[i], weight) || !is_seen(frame, &wall))
            continue;
        if (walls->count == UINT32_MAX ||
            budget_reserve(budget, &walls->items, &walls->capacity, walls->count + 1, sizeof wall))
            return -ENOMEM;
        walls->items[walls->count++] = wall;
    }
    return 0;
}

/* What a wall's outline reaches between two heights. */
struct extent {
    double left, right, furthest;
};

static void extend(struct extent *extent, struct peg upper, struct peg lower, int32_t top, int32_t bottom)
{
    if (lower.y < top || upper.y > bottom || upper.y == lower.y)
        return;
    const double per_y = 1.0 / (lower.y - upper.y);
    const int32_t ends[] = {max_int(upper.y, top), min_int(lower.y, bottom)};
    for (int i = 0; i < 2; i++) {
        const double share = (ends[i] - upper.y) * per_y, x = upper.x + share * (lower.x - upper.x);
        const double depth = share * lower.depth + (1 - share) * upper.depth;
        extent->left = x < extent->left ? x : extent->left;
        extent->right = x > extent->right ? x : extent->right;
        extent->furthest = depth < extent->furthest ? depth : extent->furthest;
    }
}

/* False if it has no pixels. */
static bool cut_panel(const struct frame *frame, const struct wall *wall, int row, struct panel *panel)
{
    const int width = frame->view->width;
    const int32_t top = (2 * row * frame->bin_size - frame->view->height) * (SUBPIXELS / 2);
    const int32_t bottom = top + frame->bin_size * SUBPIXELS;
    struct extent extent = {2 * GUARD_BAND * SUBPIXELS, -2 * GUARD_BAND * SUBPIXELS, INFINITY};
    extend(&extent, wall->pegs[0], wall->pegs[2], top, bottom);
    extend(&extent, wall->pegs[0], wall->pegs[1], top, bottom);
    extend(&extent, wall->pegs[1], wall->pegs[2], top, bottom);
    const int x0 = max_int((int)(extent.left / SUBPIXELS + width / 2.0), 0);
    const int x1 = min_int((int)(extent.right / SUBPIXELS + width / 2.0 + 1), width);
    *panel = (struct panel){.x0 = (uint16_t)x0, .x1 = (uint16_t)x1, .furthest = (float)extent.furthest};
    return x0 < x1;
}

static int row_at(const struct frame *frame, int32_t y)
{
    const int row = (y + frame->view->height * (SUBPIXELS / 2)) / (frame->bin_size * SUBPIXELS);
    return min_int(max_int(row, 0), frame->bin_rows - 1);
}

/* One pass of a counting sort: counts while there are no panels yet, then places them from the back. */
static int distribute(struct walls *walls, const struct frame *frame, struct work *work)
{
    int error = 0;
    for (size_t i = walls->count; i-- > 0 && !error;) {
        const struct wall *wall = &walls->items[i];
        const int last = row_at(frame, wall->pegs[2].y);
        const int height = min_int((wall->pegs[2].y - wall->pegs[0].y) / SUBPIXELS + 1, frame->bin_size);
        for (int row = row_at(frame, wall->pegs[0].y); row <= last; row++) {
            struct panel panel;
            if (!cut_panel(frame, wall, row, &panel))
                continue;
            panel.wall = (uint32_t)i;
            if (walls->panels) {
                walls->panels[--walls->starts[row]] = panel;
            } else {
                walls->starts[row]++;
                walls->pixels += (uint64_t)(panel.x1 - panel.x0) * height;
            }
        }
        if (walls->pixels > LIMIT_VIEW_PIXELS)
            error = -EXCESS_OVERDRAW;
        else if (i % WALLS_PER_YIELD == 0)
            error = work_yield(work);
    }
    return error;
}

int walls_sort(struct walls *walls, const struct frame *frame, struct budget *budget, struct work *work)
{
    if (!walls->count)
        return 0;
    walls->starts = budget_zalloc(budget, (size_t)frame->bin_rows + 1, sizeof *walls->starts);
    int error = walls->starts ? distribute(walls, frame, work) : -ENOMEM;
    if (error)
        return error;
    for (int row = 0; row < frame->bin_rows; row++)
        walls->starts[row + 1] += walls->starts[row];
    const size_t count = walls->starts[frame->bin_rows];
    if (!count)
        return 0;
    walls->panels = work_alloc_scattered(work, budget, count, sizeof *walls->panels, &error);
    return walls->panels ? distribute(walls, frame, work) : error;
}

void walls_finish(struct walls *walls)
{
    budget_free(walls->items);
    budget_free(walls->panels);
    budget_free(walls->starts);
}
