#include "mesh/occlusion.h"

#include <errno.h>

#include "base/regions.h"
#include "mesh/canopy.h"
#include "mesh/pass.h"
#include "mesh/toll.h"

#define OCCLUDER_LIMIT 64
/* Drawing the depths of this many samples costs as much as a unit of instance_weight. */
#define SAMPLES_PER_WEIGHT 384
/* An occluder's girth looks at least this part of the picture's. */
#define LEAST_GIRTH 0.125
/* The occluders' weight is at most this part of all that is in view. */
#define WEIGHT_SHARE 0.25
/* A bough that is lighter than this part of what is needed counts whole, if any of it is in view. */
#define WEIGHING_STEP 0.03
/* Without a canopy each instance is looked at twice more, which only those of many clusters repay. */
#define LOOSE_WEIGHT 8

struct occluder {
    size_t instance;
    double girth; /* in pixels */
};

struct search {
    const struct frame *frame;
    double scale; /* from the world to view space */
    double weight, enough;
    struct occluder found[OCCLUDER_LIMIT + 1]; /* the largest first */
    int count;
};

static bool is_in_view(const struct frame *frame, const struct bough *bough)
{
    struct placement box;
    frame_place_box(frame, bough->low, bough->high, &box);
    return frame_sees_box(frame, &box, 0, NULL);
}

static double weigh_bough(struct walk *walk, const struct bough *bough)
{
    struct search *search = walk->data;
    if (search->weight > search->enough || !is_in_view(search->frame, bough))
        return 0;
    if (bough->weight > WEIGHING_STEP * search->enough)
        return bough->weight;
    search->weight += bough->weight;
    return 0;
}

static int weigh_instance(struct walk *walk, size_t index)
{
    struct search *search = walk->data;
    const struct instance *instance = &search->frame->view->instances[index];
    if (frame_sees(search->frame, instance, 0))
        search->weight += instance_weight(instance);
    if (search->weight > search->enough)
        walk->bar = INFINITY;
    return 0;
}

/* No instance in it looks larger. */
static double apparent_girth(const struct search *search, const struct bough *bough)
{
    const struct frame *frame = search->frame;
    if (!frame->perspective)
        return frame->focal * search->scale * bough->girth;
    const double eye[] = {frame->eye.x, frame->eye.y, frame->eye.z};
    double square = 0;
    for (int k = 0; k < 3; k++) {
        double gap = eye[k] < bough->low[k] ? bough->low[k] - eye[k] : eye[k] - bough->high[k];
        square += gap > 0 ? gap * gap : 0;
    }
    return frame->focal / (sqrt(square) / bough->girth + 1e-3);
}

static double score_occluders(struct walk *walk, const struct bough *bough)
{
    const struct search *search = walk->data;
    const double girth = apparent_girth(search, bough);
    return girth > walk->bar && is_in_view(search->frame, bough) ? girth : 0;
}

static int note_occluder(struct walk *walk, size_t index)
{
    struct search *search = walk->data;
    const struct instance *instances = search->frame->view->instances;
    const enum pass pass = material_pass(instances[index].material, false);
    if (pass != PASS_OPAQUE && pass != PASS_HIDING)
        return 0;
    const struct bough bough = bough_of(instances, index);
    const double girth = score_occluders(walk, &bough);
    if (!(girth > walk->bar) || girth * girth < OCCLUDER_PIXELS * (double)toll_of_mesh(instances[index].mesh))
        return 0;
    int at = search->count;
    for (; at > 0 && search->found[at - 1].girth < girth; at--)
        search->found[at] = search->found[at - 1];
    search->found[at] = (struct occluder){index, girth};
    search->count = min_int(search->count + 1, OCCLUDER_LIMIT);
    if (search->count == OCCLUDER_LIMIT)
        walk->bar = search->found[OCCLUDER_LIMIT - 1].girth;
    return 0;
}

/* Of all instances, in view or not; 0 if they are many, light and loose. */
static double whole_weight(const struct view *view)
{
    const size_t first = view_first_loose(view);
    double weight = 0;
    for (size_t i = first; i < view->instance_count; i++)
        weight += instance_weight(&view->instances[i]);
    if (view->canopy)
        return weight + canopy_root(view->canopy)->weight;
    return weight < LOOSE_WEIGHT * (double)view->instance_count ? 0 : weight;
}

/* Gives their number, which is 0 if they would cost more than they could save, or the error of work_yield. */
static int choose_occluders(const struct frame *frame, struct instance occluders[OCCLUDER_LIMIT],
                            struct work *work)
{
    const struct view *view = frame->view;
    const double pixels = (double)view->width * view->height, whole = whole_weight(view);
    struct search search = {.frame = frame,
                            .scale = vector_length(frame->axes[0]),
                            .enough = pixels * view->samples / SAMPLES_PER_WEIGHT};
    if (whole <= search.enough)
        return 0;
    int error = view_walk(view, &(struct walk){weigh_bough, weigh_instance, .data = &search}, work);
    if (error || search.weight <= search.enough)
        return error;
    struct walk walk = {score_occluders, note_occluder, LEAST_GIRTH * sqrt(pixels), .data = &search};
    if ((error = view_walk(view, &walk, work)))
        return error;
    int count = 0;
    double allowance = WEIGHT_SHARE * whole;
    for (int i = 0; i < search.count; i++) {
        const struct instance *instance = &view->instances[search.found[i].instance];
        if (instance_weight(instance) <= allowance) {
            allowance -= instance_weight(instance);
            occluders[count++] = *instance;
        }
    }
    return count;
}

/* Shared by the threads that draw the occluders; each has its own canvas, and writes its own bins' cells. */
struct curtaining {
    const struct raster_kernels *kernels;
    struct bins bins;
    const struct curtain *curtain;
    void *canvases[POOL_MAX_WIDTH];
};

static int draw_bin(void *data, int index, int slot, struct work *work)
{
    struct curtaining *job = data;
    if (!job->canvases[slot])
        job->canvases[slot] = budget_alloc(job->bins.budget, job->kernels->canvas_size);
    if (!job->canvases[slot])
        return -ENOMEM;
    return job->kernels->draw_curtain(job->canvases[slot], &job->bins, index, job->curtain, work);
}

static int allocate_levels(struct occlusion *occlusion, struct budget *budget)
{
    const struct view *view = occlusion->frame->view;
    for (int side = CURTAIN_CELL; occlusion->level_count < OCCLUSION_LEVELS; side *= 2) {
        struct curtain *curtain = &occlusion->levels[occlusion->level_count++];
        *curtain = (struct curtain){(view->width + side - 1) / side, (view->height + side - 1) / side};
        curtain->depths =
            budget_alloc_array(budget, (size_t)curtain->columns * curtain->rows, sizeof *curtain->depths);
        if (!curtain->depths)
            return -ENOMEM;
        if (curtain->columns <= 2 && curtain->rows <= 2)
            break;
    }
    return 0;
}

static void halve(const struct curtain *from, const struct curtain *to)
{
    for (int row = 0; row < to->rows; row++) {
        const float *upper = curtain_cell(from, 0, 2 * row);
        const float *lower = curtain_cell(from, 0, min_int(2 * row + 1, from->rows - 1));
        for (int column = 0; column < to->columns; column++) {
            const int left = 2 * column, right = min_int(left + 1, from->columns - 1);
            const float a = upper[left] < upper[right] ? upper[left] : upper[right];
            const float b = lower[left] < lower[right] ? lower[left] : lower[right];
            *curtain_cell(to, column, row) = a < b ? a : b;
        }
    }
}

int occlusion_init(struct occlusion *occlusion, const struct frame *frame, enum isa isa,
                   struct budget *budget, struct work *work)
{
    struct instance occluders[OCCLUDER_LIMIT];
    const int count = frame->bin_columns && frame->bin_rows ? choose_occluders(frame, occluders, work) : 0;
    if (count <= 0)
        return count;
    struct view view = *frame->view;
    view.instances = occluders;
    view.instance_count = count;
    view.canopy = NULL;
    struct frame alone = *frame;
    alone.view = &view;
    occlusion->frame = frame;
    struct curtaining job = {.kernels = ISA_SELECT(isa, raster_kernels), .curtain = occlusion->levels};
    int error = allocate_levels(occlusion, budget);
    if (!error)
        error = bins_init(&job.bins, &alone, budget, work);
    if (!error)
        error = work_in_regions(work, frame->bin_columns * frame->bin_rows, draw_bin, &job);
    for (int level = 1; level < occlusion->level_count && !error; level++)
        halve(&occlusion->levels[level - 1], &occlusion->levels[level]);
    for (int slot = 0; slot < POOL_MAX_WIDTH; slot++)
        budget_free(job.canvases[slot]);
    bins_finish(&job.bins);
    return error;
}

void occlusion_finish(struct occlusion *occlusion)
{
    for (int level = 0; level < occlusion->level_count; level++)
        budget_free(occlusion->levels[level].depths);
}

/* `cells` are those of level 0 that the box touches, and `within` limits those of this level. */
static bool level_hides(const struct occlusion *occlusion, int level, struct box cells, struct box within,
                        float depth)
{
    const struct box span =
        box_intersect(within, (struct box){cells.x0 >> level, cells.y0 >> level,
                                           ((cells.x1 - 1) >> level) + 1, ((cells.y1 - 1) >> level) + 1});
    for (int y = span.y0; y < span.y1; y++)
        for (int x = span.x0; x < span.x1; x++)
            if (!(*curtain_cell(&occlusion->levels[level], x, y) > depth) &&
                (!level || !level_hides(occlusion, level - 1, cells,
                                        (struct box){2 * x, 2 * y, 2 * x + 2, 2 * y + 2}, depth)))
                return false;
    return true;
}

bool occlusion_hides(const struct occlusion *occlusion, const struct placement *placement,
                     const struct bounds *bounds)
{
    struct visit at;
    if (!occlusion->level_count)
        return false;
    if (!bins_locate(occlusion->frame, placement, bounds, &at))
        return true;
    const struct box cells = {at.x0 / CURTAIN_CELL, at.y0 / CURTAIN_CELL, (at.x1 - 1) / CURTAIN_CELL + 1,
                              (at.y1 - 1) / CURTAIN_CELL + 1};
    const int widest = max_int(box_width(cells), box_height(cells));
    const int level = min_int(31 - __builtin_clz(widest), occlusion->level_count - 1);
    return level_hides(occlusion, level, cells, (struct box){0, 0, cells.x1, cells.y1},
                       depth_with_slack(at.depth));
}
