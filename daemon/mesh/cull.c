#include "mesh/cull.h"

#include <errno.h>

#include "mesh/cloud_view.h"
#include "mesh/cluster.h"
#include "mesh/occlusion.h"
#include "mesh/slices.h"
#include "mesh/stroke.h"

struct sifting {
    const struct sieve *sieve;
    uint64_t *marks; /* a bit for each instance */
    size_t count;
};

static double enter(struct walk *walk, const struct bough *bough)
{
    const struct sieve *sieve = ((struct sifting *)walk->data)->sieve;
    return sieve->enters(sieve->data, bough);
}

static int mark(struct walk *walk, size_t instance)
{
    struct sifting *sifting = walk->data;
    if (sifting->sieve->keeps(sifting->sieve->data, instance)) {
        sifting->marks[instance / 64] |= UINT64_C(1) << instance % 64;
        sifting->count++;
    }
    return 0;
}

static int copy_marked(struct selection *selection, const struct view *view, const struct sifting *sifting,
                       struct work *work)
{
    int error = 0;
    for (size_t word = 0, count = 0; count < sifting->count && !error; word++) {
        for (uint64_t marks = sifting->marks[word]; marks && !error; marks &= marks - 1) {
            selection->numbers[count] = 64 * word + __builtin_ctzll(marks);
            selection->instances[count] = view->instances[selection->numbers[count]];
            error = slice_yield(work, count++);
        }
    }
    selection->view.instances = selection->instances;
    selection->view.instance_count = sifting->count;
    return error;
}

int selection_sift(struct selection *selection, const struct view *view, const struct sieve *sieve,
                   struct budget *budget, struct work *work)
{
    selection_finish(selection);
    selection->view = *view;
    selection->view.canopy = NULL;
    selection->view.instance_count = 0;
    struct sifting sifting = {sieve, budget_zalloc(budget, view->instance_count / 64 + 1, sizeof(uint64_t))};
    int error =
        sifting.marks ? view_walk(view, &(struct walk){enter, mark, .data = &sifting}, work) : -ENOMEM;
    if (!error) {
        selection->instances = budget_alloc_array(budget, sifting.count + 1, sizeof *selection->instances);
        selection->numbers = budget_alloc_array(budget, sifting.count + 1, sizeof *selection->numbers);
        error = selection->instances && selection->numbers ? copy_marked(selection, view, &sifting, work)
                                                           : -ENOMEM;
    }
    budget_free(sifting.marks);
    return error;
}

void selection_finish(struct selection *selection)
{
    budget_free(selection->instances);
    budget_free(selection->numbers);
    selection->instances = NULL;
    selection->numbers = NULL;
}

struct culling {
    const struct frame *frame;
    struct occlusion occlusion;
};

/* Strokes lean toward the eye, and hidden ones may be dashed, so no wall culls them. */
static bool may_show(void *data, const struct bough *bough)
{
    const struct culling *culling = data;
    const bool stroked = bough->traits & TRAIT_STROKED;
    struct placement box;
    frame_place_box(culling->frame, bough->low, bough->high, &box);
    return frame_sees_box(culling->frame, &box, stroked ? bough->line_width + CLOUD_MOST_RADIUS : 0, NULL) &&
           (stroked || !occlusion_hides(&culling->occlusion, &box, &unit_bounds));
}

/* Its own box is snugger than its bough's, if it is turned or has none. */
static bool shows(void *data, size_t index)
{
    const struct culling *culling = data;
    const struct instance *instance = &culling->frame->view->instances[index];
    if (!culling->occlusion.level_count || stroke_wanted(instance))
        return true;
    struct placement placement;
    frame_place(culling->frame, instance, &placement);
    return !occlusion_hides(&culling->occlusion, &placement, &instance->mesh->bounds);
}

int selection_cull(struct selection *selection, const struct frame *frame, enum isa isa,
                   struct budget *budget, struct work *work)
{
    const struct view *view = frame->view;
    struct culling culling = {frame};
    selection_finish(selection);
    selection->view = *view;
    int error =
        view->crowded && !view->exhaustive ? occlusion_init(&culling.occlusion, frame, isa, budget, work) : 0;
    if (!error && (view->canopy || culling.occlusion.level_count))
        error = selection_sift(selection, view, &(struct sieve){may_show, shows, &culling}, budget, work);
    occlusion_finish(&culling.occlusion);
    return error;
}
