#include "mesh/canopy.h"

#include <errno.h>
#include <float.h>

#include "mesh/cluster.h"
#include "mesh/pass.h"
#include "mesh/slices.h"
#include "mesh/stroke.h"

#define NOWHERE UINT32_MAX
#define STEPS_PER_YIELD 256
/* Newcomers take spare places, in the order they come: at least so many, and this part of the others. */
#define SPARE_LEAST 64
#define SPARE_SHARE 16
/* Changes for each instance, after which building again has cost less than they have. */
#define WEAR_LIMIT 16

const struct mesh gap_mesh = {.topology = TOPOLOGY_TRIANGLES};

static const struct bough empty_bough = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};

float instance_weight(const struct instance *instance)
{
    return (float)instance->mesh->cluster_count + 3;
}

static uint16_t traits_of(const struct instance *instance)
{
    const struct material *material = instance->material;
    const bool lamp_lit = material->shading != SHADING_PBR && material->shading != SHADING_UNLIT;
    const bool casts = instance->mesh->cluster_count && material_pass(material, true) != PASS_NONE;
    return TRAIT_SHOWN | (stroke_wanted(instance) ? TRAIT_STROKED : 0) |
           (material->alpha != ALPHA_OPAQUE ? TRAIT_SHEER : 0) |
           (material->reflect > 0 || material->transmit > 0 ? TRAIT_GLASSY : 0) |
           (lamp_lit ? TRAIT_LAMP_LIT : 0) | (casts ? 0 : TRAIT_SHADOWLESS);
}

static float girth_of(const struct instance *instance)
{
    const double(*m)[4] = instance->transform;
    struct vector arms[3];
    for (int k = 0; k < 3; k++)
        arms[k] = vector_scale(vector_of_column(m, k), instance->mesh->bounds.half[k]);
    double quarter = 0;
    for (int k = 0; k < 3; k++) {
        double side = vector_length(vector_cross(arms[k], arms[(k + 1) % 3]));
        quarter = side > quarter ? side : quarter;
    }
    double girth = 2 * sqrt(quarter) * (1 + 1e-6) + FLT_MIN;
    return girth < FLT_MAX ? (float)girth : INFINITY;
}

struct bough bough_of(const struct instance *instances, size_t index)
{
    const struct instance *instance = &instances[index];
    const struct mesh *mesh = instance->mesh;
    if (mesh == &gap_mesh)
        return empty_bough;
    struct bough bough = {.girth = mesh->cluster_count ? girth_of(instance) : 0,
                          .weight = instance_weight(instance),
                          .instance = (uint32_t)index,
                          .traits = traits_of(instance)};
    if (bough.traits & TRAIT_STROKED)
        bough.line_width = (uint16_t)fminf(instance->material->line_width + 1, UINT16_MAX);
    /* Its bounds, unlike its low and high, hold a cloud's outliers too. */
    double slack = 0;
    for (int row = 0; row < 3; row++) {
        const double *m = instance->transform[row];
        double middle = m[3], reach = 0;
        slack += 1e-12 * fabs(m[3]);
        for (int k = 0; k < 3; k++) {
            const double centre = mesh->bounds.centre[k], half = mesh->bounds.half[k];
            middle += m[k] * (centre + mesh->origin[k]);
            reach += fabs(m[k]) * half;
            slack += fabs(m[k]) * (2e-6 * (fabs(centre) + half) + 2e-7 * fabsf(mesh->origin[k]));
        }
        bough.low[row] = middle - reach;
        bough.high[row] = middle + reach;
    }
    for (int row = 0; row < 3; row++) {
        bough.low[row] -= slack;
        bough.high[row] += slack;
    }
    return bough;
}

static void join(struct canopy *canopy, int level, size_t index)
{
    struct bough sum = empty_bough;
    const struct bough *below = &canopy->levels[level - 1][index * CANOPY_FAN];
    for (const struct bough *child = below; child < below + CANOPY_FAN; child++) {
        for (int k = 0; k < 3; k++) {
            sum.low[k] = child->low[k] < sum.low[k] ? child->low[k] : sum.low[k];
            sum.high[k] = child->high[k] > sum.high[k] ? child->high[k] : sum.high[k];
        }
        sum.girth = child->girth > sum.girth ? child->girth : sum.girth;
        sum.weight += child->weight;
        sum.traits |= child->traits;
        sum.line_width = child->line_width > sum.line_width ? child->line_width : sum.line_width;
    }
    canopy->levels[level][index] = sum;
}

/* An instance while they are put in order. */
struct spot {
    double centre[3];
    uint32_t instance;
};

static int widest_axis(const struct spot *spots, size_t count)
{
    double spans[3];
    const size_t step = count / 256 + 1;
    for (int k = 0; k < 3; k++) {
        double low = INFINITY, high = -INFINITY;
        for (size_t i = 0; i < count; i += step) {
            low = spots[i].centre[k] < low ? spots[i].centre[k] : low;
            high = spots[i].centre[k] > high ? spots[i].centre[k] : high;
        }
        spans[k] = high - low;
    }
    return spans[0] >= spans[1] && spans[0] >= spans[2] ? 0 : spans[2] >= spans[1] ? 2 : 1;
}

/* Hoare's selection. Any order makes a correct tree, so one that resists is left as it is. */
static int split_at(struct spot *spots, ptrdiff_t count, ptrdiff_t middle, struct work *work)
{
    const int axis = widest_axis(spots, count);
    ptrdiff_t first = 0, last = count - 1;
    int error = 0;
    for (uint32_t round = 1; first < last && round < 64 && !error; round++) {
        const double pivot = spots[first + (round * 0x9e3779b1U >> 4) % (last - first + 1)].centre[axis];
        ptrdiff_t i = first, j = last;
        while (i <= j && !error) {
            while (spots[i].centre[axis] < pivot)
                i++;
            while (spots[j].centre[axis] > pivot)
                j--;
            if (i > j)
                break;
            const struct spot swapped = spots[i];
            spots[i++] = spots[j];
            spots[j--] = swapped;
            error = slice_yield(work, i);
        }
        first = j < middle ? i : first;
        last = middle < i ? j : last;
    }
    return error;
}

/* A k-d order, cut at powers of two so that each bough gets a whole part. */
static int arrange(struct spot *spots, size_t count, struct work *work)
{
    if (count <= CANOPY_FAN)
        return 0;
    const size_t half = (size_t)1 << (63 - __builtin_clzll(count - 1));
    int error = count > SLICE_LENGTH / 4 ? work_yield(work) : 0;
    if (error || (error = split_at(spots, (ptrdiff_t)count, (ptrdiff_t)half, work)) ||
        (error = arrange(spots, half, work)))
        return error;
    return arrange(spots + half, count - half, work);
}

static int allocate(struct canopy *canopy, size_t count, struct budget *budget)
{
    canopy->place_count = count + count / SPARE_SHARE + SPARE_LEAST;
    canopy->places = budget_alloc_array(budget, canopy->place_count, sizeof *canopy->places);
    size_t total = 0;
    for (size_t length = canopy->place_count;; length = (length + CANOPY_FAN - 1) / CANOPY_FAN) {
        total += canopy->lengths[canopy->level_count++] = (length + CANOPY_FAN - 1) / CANOPY_FAN * CANOPY_FAN;
        if (length == 1)
            break;
    }
    canopy->levels[0] = budget_alloc_array(budget, total, sizeof(struct bough));
    if (!canopy->places || !canopy->levels[0])
        return -ENOMEM;
    for (int level = 1; level < canopy->level_count; level++)
        canopy->levels[level] = canopy->levels[level - 1] + canopy->lengths[level - 1];
    return 0;
}

static int list_spots(struct canopy *canopy, const struct instance *instances, struct spot *spots,
                      struct work *work)
{
    int error = 0;
    for (size_t i = 0; i < canopy->place_count && !error; i++) {
        canopy->places[i] = NOWHERE;
        error = slice_yield(work, i);
        if (i >= canopy->count || instances[i].mesh == &gap_mesh)
            continue;
        const float *low = instances[i].mesh->low, *high = instances[i].mesh->high;
        struct spot *spot = &spots[canopy->taken++];
        spot->instance = (uint32_t)i;
        for (int row = 0; row < 3; row++) {
            spot->centre[row] = instances[i].transform[row][3];
            for (int k = 0; k < 3; k++)
                spot->centre[row] += instances[i].transform[row][k] * ((double)low[k] + high[k]) / 2;
        }
    }
    return error;
}

static int fill_levels(struct canopy *canopy, const struct instance *instances, const struct spot *spots,
                       struct work *work)
{
    int error = 0;
    for (int level = 0; level < canopy->level_count; level++) {
        for (size_t i = 0; i < canopy->lengths[level] && !error; i++) {
            if (level == 0 && i < canopy->taken) {
                canopy->levels[0][i] = bough_of(instances, spots[i].instance);
                canopy->places[spots[i].instance] = (uint32_t)i;
            } else if (level > 0 && i * CANOPY_FAN < canopy->lengths[level - 1]) {
                join(canopy, level, i);
            } else {
                canopy->levels[level][i] = empty_bough;
            }
            error = slice_yield(work, i);
        }
    }
    return error;
}

int canopy_build(struct canopy *canopy, const struct instance *instances, size_t count, struct budget *budget,
                 struct work *work)
{
    canopy_finish(canopy);
    canopy->count = count;
    struct spot *spots = budget_alloc_array(budget, count + 1, sizeof *spots);
    int error = spots ? allocate(canopy, count, budget) : -ENOMEM;
    if (!error)
        error = list_spots(canopy, instances, spots, work);
    if (!error)
        error = arrange(spots, canopy->taken, work);
    if (!error)
        error = fill_levels(canopy, instances, spots, work);
    budget_free(spots);
    canopy->lacking = error;
    /* Each newcomer widens boughs, wherever it is put. */
    if (canopy->lengths[0] > canopy->taken + canopy->taken / SPARE_SHARE + SPARE_LEAST)
        canopy->lengths[0] = canopy->taken + canopy->taken / SPARE_SHARE + SPARE_LEAST;
    return error;
}

void canopy_finish(struct canopy *canopy)
{
    budget_free(canopy->levels[0]);
    budget_free(canopy->places);
    *canopy = (struct canopy){0};
}

void canopy_update(struct canopy *canopy, const struct instance *instances, size_t index)
{
    canopy->lacking |= index >= canopy->place_count;
    if (canopy->lacking)
        return;
    if (index >= canopy->count)
        canopy->count = index + 1;
    if (canopy->places[index] == NOWHERE) {
        if (instances[index].mesh == &gap_mesh)
            return;
        canopy->lacking = canopy->taken == canopy->lengths[0];
        if (canopy->lacking)
            return;
        canopy->places[index] = (uint32_t)canopy->taken++;
    }
    size_t place = canopy->places[index];
    canopy->levels[0][place] = bough_of(instances, index);
    for (int level = 1; level < canopy->level_count; level++)
        join(canopy, level, place /= CANOPY_FAN);
    canopy->wear++;
}

bool canopy_is_due(const struct canopy *canopy)
{
    return !canopy->level_count || canopy->lacking || canopy->wear > WEAR_LIMIT * canopy->taken;
}

struct descent {
    const struct canopy *canopy;
    struct walk *walk;
    struct work *work;
    size_t steps;
};

static int descend(struct descent *descent, int level, size_t first)
{
    struct walk *walk = descent->walk;
    const struct bough *boughs = descent->canopy->levels[level];
    const unsigned traits = walk->traits ? walk->traits : TRAIT_SHOWN;
    double scores[CANOPY_FAN];
    size_t order[CANOPY_FAN];
    int count = 0;
    for (size_t i = first; i < first + CANOPY_FAN; i++) {
        if (!(boughs[i].traits & traits))
            continue;
        const double score = walk->score ? walk->score(walk, &boughs[i]) : 1;
        if (!(score > walk->bar))
            continue;
        int at = count++;
        for (; at > 0 && scores[at - 1] < score; at--) {
            scores[at] = scores[at - 1];
            order[at] = order[at - 1];
        }
        scores[at] = score;
        order[at] = i;
    }
    int error = ++descent->steps % STEPS_PER_YIELD ? 0 : work_yield(descent->work);
    for (int i = 0; i < count && !error && scores[i] > walk->bar; i++)
        error = level ? descend(descent, level - 1, order[i] * CANOPY_FAN)
                      : walk->visit(walk, boughs[order[i]].instance);
    return error;
}

int view_walk(const struct view *view, struct walk *walk, struct work *work)
{
    const struct canopy *canopy = view->canopy;
    int error = 0;
    if (canopy)
        error = descend(&(struct descent){canopy, walk, work}, canopy->level_count - 1, 0);
    for (size_t i = view_first_loose(view); i < view->instance_count && !error && walk->bar < INFINITY; i++) {
        error = walk->visit(walk, i);
        if (!error && i % STEPS_PER_YIELD == STEPS_PER_YIELD - 1)
            error = work_yield(work);
    }
    return error;
}
