/*
 * The items are split in two again and again, by binning. The splits are then gathered into forks in the way
 * that has the least area, by the dynamic program of Ylitie, Karras and Laine.
 */
#include "ray/hierarchy.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "mesh/slices.h"

#define BINS 16
/* From here down ranges are simply halved, which takes HIERARCHY_ITEMS to single ones in 24 levels. */
#define JUDGED_DEPTH (HIERARCHY_DEPTH - 24)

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

/* A range that has been split. It is known by where its second half starts. */
struct split {
    float low[3], high[3];
    uint32_t halves[2]; /* their splits, or 0 for a leaf */
    /* Of i + 1 places in a fork, how many the first half gets. With 0 it is better off as a fork itself. */
    uint8_t shares[FORK_WIDTH];
};

/* Shared by the threads of one build. Each has its own ranges of both arrays. */
struct building {
    struct item *items;
    struct split *splits;
    uint32_t leaf_size;
};

/* A range, and the best that can be made of it with i + 1 places in a fork. */
struct task {
    const struct building *building;
    struct range range;
    int depth;
    uint32_t split, leaves, forks[FORK_WIDTH];
    double areas[FORK_WIDTH]; /* of those forks */
};

/* A child of a fork. */
struct branch {
    uint32_t start, end, split;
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

static inline int leaves_for(uint32_t count, uint32_t leaf_size)
{
    return (int)((count + leaf_size - 1) >> __builtin_ctz(leaf_size));
}

/* A leaf costs the same however full it is. */
static inline double cost_of(const struct bin *bin, uint32_t leaf_size)
{
    return area_of(bin->boxes) * leaves_for(bin->count, leaf_size);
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
static __attribute__((noinline)) int find_cut(const struct building *building, const struct range *range,
                                              struct work *work, struct cut *cut)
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

static int halve(const struct task *task, struct work *work, struct task halves[2])
{
    const struct building *building = task->building;
    const struct range *whole = &task->range;
    struct cut cut = {0};
    int error = task->depth < JUDGED_DEPTH ? find_cut(building, whole, work, &cut) : 0;
    uint32_t leaves = leaves_for(whole->end - whole->start, building->leaf_size);
    uint32_t ends[] = {whole->start, whole->start + leaves / 2 * building->leaf_size, whole->end};
    if (!error && cut.bin)
        error = partition(building->items, whole, &cut, work, &ends[1]);
    for (int i = 0; i < 2 && !error; i++) {
        halves[i] = (struct task){building, .depth = task->depth + 1, .leaves = 1};
        error = measure(building->items, ends[i], ends[i + 1], work, &halves[i].range);
    }
    return error;
}

static void weigh(struct task *task, const struct task halves[2])
{
    task->split = halves[1].range.start;
    task->leaves = halves[0].leaves + halves[1].leaves;
    struct split *split = &task->building->splits[task->split];
    *split = (struct split){.halves = {halves[0].split, halves[1].split}};
    memcpy(split->low, &task->range.boxes.low, sizeof split->low);
    memcpy(split->high, &task->range.boxes.high, sizeof split->high);
    for (int i = 1; i < FORK_WIDTH; i++) {
        int best = 0;
        double least = INFINITY;
        for (int k = 0; k < i; k++) {
            double area = halves[0].areas[k] + halves[1].areas[i - 1 - k];
            best = area < least ? k : best;
            least = area < least ? area : least;
        }
        task->areas[i] = least;
        task->forks[i] = halves[0].forks[best] + halves[1].forks[i - 1 - best];
        split->shares[i] = (uint8_t)(best + 1);
    }
    /* Even a fork without area costs memory. */
    task->areas[0] = task->areas[FORK_WIDTH - 1] + area_of(task->range.boxes) + DBL_MIN;
    task->forks[0] = task->forks[FORK_WIDTH - 1] + 1;
    for (int i = 1; i < FORK_WIDTH - 1; i++) {
        if (task->areas[i] < task->areas[0])
            continue;
        task->areas[i] = task->areas[0];
        task->forks[i] = task->forks[0];
        split->shares[i] = 0;
    }
}

// NOLINTNEXTLINE(misc-no-recursion): at most HIERARCHY_DEPTH deep
static int divide(void *data, int index, int slot, struct work *work)
{
    struct task *task = (struct task *)data + index, halves[2];
    const uint32_t count = task->range.end - task->range.start;
    if (count <= task->building->leaf_size)
        return 0;
    int error = count > SLICE_LENGTH / 64 ? work_yield(work) : 0;
    if (error || (error = halve(task, work, halves)))
        return error;
    if (count > SLICE_LENGTH)
        error = work_parallel(work, 2, divide, halves);
    else if (!(error = divide(halves, 0, slot, work)))
        error = divide(halves, 1, slot, work);
    if (!error)
        weigh(task, halves);
    return error;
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

/* Lists what takes up to so many places in a fork, and gives how many that is. */
// NOLINTNEXTLINE(misc-no-recursion): each level has fewer places
static int spread(const struct split *splits, struct branch branch, int places, struct branch *branches)
{
    const struct split *split = &splits[branch.split];
    const int share = branch.split ? split->shares[places - 1] : 0;
    if (!share) {
        *branches = branch;
        return 1;
    }
    int count =
        spread(splits, (struct branch){branch.start, branch.split, split->halves[0]}, share, branches);
    return count + spread(splits, (struct branch){branch.split, branch.end, split->halves[1]}, places - share,
                          branches + count);
}

static struct extent box_of(const struct building *building, struct branch branch)
{
    struct extent box = nothing;
    if (branch.split) {
        memcpy(&box.low, building->splits[branch.split].low, sizeof(float[3]));
        memcpy(&box.high, building->splits[branch.split].high, sizeof(float[3]));
    }
    for (uint32_t i = branch.start; !branch.split && i < branch.end; i++)
        box = join(box, extent_of(&building->items[i]));
    return with_slack(box);
}

/* Appends a fork and all below it, depth first, which meets the leaves in the order of their items. */
// NOLINTNEXTLINE(misc-no-recursion): at most HIERARCHY_DEPTH deep
static int pack(const struct building *building, struct branch whole, struct hierarchy *hierarchy,
                struct work *work)
{
    struct fork *fork = &hierarchy->forks[hierarchy->fork_count++];
    struct branch branches[FORK_WIDTH];
    const int count = spread(building->splits, whole, FORK_WIDTH, branches);
    int error = hierarchy->fork_count % 128 ? 0 : work_yield(work);
    for (int i = 0; i < FORK_WIDTH && !error; i++) {
        struct extent box = i < count ? box_of(building, branches[i]) : nothing;
        for (int k = 0; k < 3; k++) {
            fork->planes[k][0][i] = box.low[k];
            fork->planes[k][1][i] = box.high[k];
        }
        if (i >= count) {
            fork->children[i] = 0;
        } else if (branches[i].split) {
            fork->children[i] = hierarchy->fork_count * (uint32_t)sizeof *fork;
            error = pack(building, branches[i], hierarchy, work);
        } else {
            hierarchy->starts[hierarchy->leaf_count] = branches[i].start;
            fork->children[i] = FORK_LEAF | hierarchy->leaf_count++;
        }
    }
    return error;
}

int hierarchy_build(struct item *items, uint32_t count, uint32_t leaf_size, struct budget *lasting,
                    struct budget *budget, struct work *work, struct hierarchy *hierarchy)
{
    struct building building = {items, budget_alloc_array(budget, count, sizeof(struct split)), leaf_size};
    struct task all = {&building, .leaves = 1, .forks = {1}};
    int error = building.splits ? measure(items, 0, count, work, &all.range) : -ENOMEM;
    if (!error)
        error = divide(&all, 0, 0, work);
    struct hierarchy made = {0};
    if (!error) {
        made.forks = budget_alloc_array(lasting, all.forks[0], sizeof *made.forks);
        made.starts = budget_alloc_array(budget, all.leaves + 1, sizeof *made.starts);
        error = made.forks && made.starts ? pack(&building, (struct branch){0, count, all.split}, &made, work)
                                          : -ENOMEM;
    }
    budget_free(building.splits);
    if (error) {
        budget_free(made.forks);
        budget_free(made.starts);
        return error;
    }
    made.starts[made.leaf_count] = count;
    struct extent box = with_slack(all.range.boxes);
    memcpy(made.low, &box.low, sizeof made.low);
    memcpy(made.high, &box.high, sizeof made.high);
    *hierarchy = made;
    return 0;
}
