#include "ray/hierarchy.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "mesh/slices.h"

#define BINS 16
/* From here down ranges are simply halved, which takes HIERARCHY_ITEMS to single ones in 8 levels. */
#define JUDGED_DEPTH (HIERARCHY_DEPTH - 9)

/* x, y, z and 0. */
typedef float point __attribute__((vector_size(16)));
typedef int32_t whole_point __attribute__((vector_size(16)));

struct extent {
    point low, high;
};

struct range {
    struct extent boxes, centres; /* the latter are doubled */
    uint32_t start, end;
};

/* Shared by the threads of one build. Each has its own ranges of the items, and the forks that it took. */
struct building {
    struct item *items;
    uint32_t leaf_size;
    struct fork *drafts; /* in any order; a leaf is known by its first item */
    atomic_uint fork_count, leaf_count;
};

/* The children of one fork. */
struct family {
    struct building *building;
    struct fork *fork;
    int depth, count;
    struct range ranges[FORK_WIDTH];
};

/* Items go to the front if their bin along the axis is below `bin`. */
struct cut {
    point low, scale;
    int axis, bin;
};

struct bin {
    struct extent boxes;
    uint32_t count;
};

static const struct extent nothing = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};

static inline struct extent join(struct extent a, struct extent b)
{
    struct extent both;
    for (int k = 0; k < 4; k++)
        both.low[k] = a.low[k] < b.low[k] ? a.low[k] : b.low[k];
    for (int k = 0; k < 4; k++)
        both.high[k] = a.high[k] > b.high[k] ? a.high[k] : b.high[k];
    return both;
}

static inline struct extent extent_of(const struct item *item)
{
    const whole_point coordinates = {-1, -1, -1, 0};
    whole_point halves[2];
    memcpy(halves, item, sizeof halves);
    return (struct extent){(point)(halves[0] & coordinates), (point)(halves[1] & coordinates)};
}

static inline double area_of(struct extent extent)
{
    point size = extent.high - extent.low;
    return size[0] * (size[1] + size[2]) + size[1] * size[2];
}

static inline void include(struct range *range, struct extent box)
{
    range->boxes = join(range->boxes, box);
    range->centres = join(range->centres, (struct extent){box.low + box.high, box.low + box.high});
}

static inline whole_point bins_of(const struct cut *cut, struct extent box)
{
    return __builtin_convertvector((box.low + box.high - cut->low) * cut->scale, whole_point);
}

static int measure(const struct item *items, uint32_t start, uint32_t end, struct work *work,
                   struct range *range)
{
    struct range all = {nothing, nothing, start, end};
    int error = 0;
    for (uint32_t i = start; i < end && !error; i++) {
        include(&all, extent_of(&items[i]));
        error = slice_yield(work, i);
    }
    *range = all;
    return error;
}

/* A leaf costs the same however full it is. */
static inline double cost_of(const struct bin *bin, uint32_t leaf_size)
{
    int leaves = (int)(bin->count + leaf_size - 1) >> __builtin_ctz(leaf_size);
    return area_of(bin->boxes) * leaves;
}

static void choose_cut(struct bin bins[3][BINS], int count, uint32_t leaf_size, struct cut *cut)
{
    double least = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        if (cut->scale[axis] == 0)
            continue;
        /* The first bin and the last both have items. */
        double behind[BINS];
        struct bin sum = {nothing, 0};
        for (int i = count - 1; i > 0; i--) {
            sum = (struct bin){join(sum.boxes, bins[axis][i].boxes), sum.count + bins[axis][i].count};
            behind[i] = cost_of(&sum, leaf_size);
        }
        sum = (struct bin){nothing, 0};
        for (int i = 1; i < count; i++) {
            sum = (struct bin){join(sum.boxes, bins[axis][i - 1].boxes), sum.count + bins[axis][i - 1].count};
            double cost = cost_of(&sum, leaf_size) + behind[i];
            cut->axis = cost < least ? axis : cut->axis;
            cut->bin = cost < least ? i : cut->bin;
            least = cost < least ? cost : least;
        }
    }
}

/* Leaves the cut's bin at 0 if the centres can't be told apart. */
static int find_cut(const struct building *building, const struct range *range, struct work *work,
                    struct cut *cut)
{
    const int count = min_int(BINS, 4 + (int)(range->end - range->start) / 4);
    const point size = range->centres.high - range->centres.low;
    *cut = (struct cut){.low = range->centres.low};
    struct bin bins[3][BINS];
    for (int axis = 0; axis < 3; axis++) {
        cut->scale[axis] = size[axis] > 1e-30F ? ((float)count - 0.01F) / size[axis] : 0;
        for (int i = 0; i < count; i++)
            bins[axis][i] = (struct bin){nothing, 0};
    }
    for (uint32_t i = range->start; i < range->end; i++) {
        const struct extent box = extent_of(&building->items[i]);
        const whole_point numbers = bins_of(cut, box);
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++) {
            struct bin *bin = &bins[axis][numbers[axis]];
            bin->boxes = join(bin->boxes, box);
            bin->count++;
        }
        int error = slice_yield(work, i);
        if (error)
            return error;
    }
    choose_cut(bins, count, building->leaf_size, cut);
    return 0;
}

/* Every item is swapped, so that no branch waits for a comparison. */
static int partition(struct item *items, const struct range *range, const struct cut *cut, struct work *work,
                     uint32_t *middle)
{
    const int axis = cut->axis;
    const float low = cut->low[axis], scale = cut->scale[axis], bin = (float)cut->bin;
    uint32_t front = range->start;
    int error = 0;
    for (uint32_t i = front, end = range->end; i < end && !error; i++) {
        const bool early = (items[i].low[axis] + items[i].high[axis] - low) * scale < bin;
        const struct item item = items[i];
        items[i] = items[front];
        items[front] = item;
        front += early;
        error = slice_yield(work, i);
    }
    *middle = front;
    return error;
}

/* Makes two neighbouring children of one. */
static int split(struct family *family, int child, struct work *work)
{
    const struct building *building = family->building;
    struct range *ranges = &family->ranges[child];
    const struct range whole = *ranges;
    struct cut cut = {0};
    int error = family->depth < JUDGED_DEPTH ? find_cut(building, &whole, work, &cut) : 0;
    uint32_t leaves = (whole.end - whole.start + building->leaf_size - 1) / building->leaf_size;
    uint32_t middle = whole.start + leaves / 2 * building->leaf_size;
    if (!error && cut.bin)
        error = partition(building->items, &whole, &cut, work, &middle);
    memmove(ranges + 1, ranges, (family->count++ - child) * sizeof *ranges);
    if (!error)
        error = measure(building->items, whole.start, middle, work, &ranges[0]);
    return error ? error : measure(building->items, middle, whole.end, work, &ranges[1]);
}

/* The child that is most worth splitting, or -1 if all are leaves. */
static int largest_child(const struct family *family)
{
    int largest = -1;
    double most = -1;
    for (int i = 0; i < family->count; i++) {
        const struct range *range = &family->ranges[i];
        uint32_t count = range->end - range->start;
        double size = family->depth < JUDGED_DEPTH ? area_of(range->boxes) : count;
        if (count > family->building->leaf_size && size > most) {
            largest = i;
            most = size;
        }
    }
    return largest;
}

static struct extent with_slack(struct extent box)
{
    float reach = 0;
    for (int k = 0; k < 3; k++) {
        float most = -box.low[k] > box.high[k] ? -box.low[k] : box.high[k];
        reach = most > reach ? most : reach;
    }
    float slack = reach * HIERARCHY_SLACK + FLT_MIN;
    return (struct extent){box.low - slack, box.high + slack};
}

static work_step build_child;

// NOLINTNEXTLINE(misc-no-recursion): at most HIERARCHY_DEPTH deep
static int build_fork(struct building *building, const struct range *range, int depth, struct fork *fork,
                      struct work *work)
{
    struct family family = {building, fork, depth, 1, {*range}};
    int error = 0;
    for (int child; !error && family.count < FORK_WIDTH && (child = largest_child(&family)) >= 0;)
        error = split(&family, child, work);
    if (error)
        return error;
    uint32_t leaves = 0;
    for (int i = 0; i < FORK_WIDTH; i++) {
        const struct range *child = &family.ranges[i];
        struct extent box = i < family.count ? with_slack(child->boxes) : nothing;
        for (int k = 0; k < 3; k++) {
            fork->planes[k][0][i] = box.low[k];
            fork->planes[k][1][i] = box.high[k];
        }
        fork->children[i] = i < family.count ? FORK_LEAF | child->start : 0;
        leaves += i < family.count && child->end - child->start <= building->leaf_size;
    }
    atomic_fetch_add_explicit(&building->leaf_count, leaves, memory_order_relaxed);
    if (range->end - range->start > SLICE_LENGTH)
        return work_parallel(work, family.count, build_child, &family);
    for (int i = 0; i < family.count && !error; i++)
        error = build_child(&family, i, 0, work);
    return error;
}

// NOLINTNEXTLINE(misc-no-recursion): at most HIERARCHY_DEPTH deep
static int build_child(void *data, int child, int slot, struct work *work)
{
    struct family *family = data;
    struct building *building = family->building;
    const struct range *range = &family->ranges[child];
    if (range->end - range->start <= building->leaf_size)
        return 0;
    uint32_t number = atomic_fetch_add_explicit(&building->fork_count, 1, memory_order_relaxed);
    family->fork->children[child] = number;
    int error = range->end - range->start > SLICE_LENGTH / 64 ? work_yield(work) : 0;
    return error ? error : build_fork(building, range, family->depth + 1, &building->drafts[number], work);
}

/* Appends a draft and all below it, depth first, which meets the leaves in the order of their items. */
// NOLINTNEXTLINE(misc-no-recursion): at most HIERARCHY_DEPTH deep
static int pack(const struct fork *drafts, uint32_t draft, struct hierarchy *hierarchy, struct work *work)
{
    struct fork *fork = &hierarchy->forks[hierarchy->fork_count++];
    *fork = drafts[draft];
    int error = hierarchy->fork_count % 256 ? 0 : work_yield(work);
    for (int i = 0; i < FORK_WIDTH && fork->children[i] && !error; i++) {
        uint32_t child = fork->children[i];
        if (child & FORK_LEAF) {
            hierarchy->starts[hierarchy->leaf_count] = child - FORK_LEAF;
            fork->children[i] = FORK_LEAF | hierarchy->leaf_count++;
        } else {
            fork->children[i] = hierarchy->fork_count;
            error = pack(drafts, child, hierarchy, work);
        }
    }
    return error;
}

int hierarchy_build(struct item *items, uint32_t count, uint32_t leaf_size, struct budget *lasting,
                    struct budget *budget, struct work *work, struct hierarchy *hierarchy)
{
    /* A fork is full unless it has only leaves, and then it has more items than one leaf holds. */
    size_t most = (size_t)count * FORK_WIDTH / (FORK_WIDTH - 1) / (leaf_size + 1) + 1;
    struct building building = {items, leaf_size, budget_alloc_array(budget, most, sizeof(struct fork)), 1};
    struct range all;
    int error = building.drafts ? measure(items, 0, count, work, &all) : -ENOMEM;
    if (!error)
        error = build_fork(&building, &all, 0, building.drafts, work);
    struct hierarchy made = {0};
    if (!error) {
        made.forks = budget_alloc_array(lasting, building.fork_count, sizeof *made.forks);
        made.starts = budget_alloc_array(budget, building.leaf_count + 1, sizeof *made.starts);
        error = made.forks && made.starts ? pack(building.drafts, 0, &made, work) : -ENOMEM;
    }
    budget_free(building.drafts);
    if (error) {
        budget_free(made.forks);
        budget_free(made.starts);
        return error;
    }
    made.starts[made.leaf_count] = count;
    struct extent box = with_slack(all.boxes);
    memcpy(made.low, &box.low, sizeof made.low);
    memcpy(made.high, &box.high, sizeof made.high);
    *hierarchy = made;
    return 0;
}
