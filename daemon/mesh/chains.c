#include "mesh/chains.h"

#include <errno.h>

#include "base/zeroing.h"
#include "mesh/slices.h"

/* The cosines of the sharpest turn on the screen within a chain: after a long edge, and among short ones. */
#define LONG_TURN 0.7F
#define SHORT_TURN (-0.5F)
/* No more edges at a vertex are looked at, which keeps the time linear. */
#define FORK_LIMIT 12

/* One thread's. A tip's number is twice its link's, plus 1 for the second. Lists hold numbers plus one. */
struct chaining {
    struct budget *budget;
    struct work *work;
    struct link {
        struct stroke stroke;
        float length;
        uint32_t next_tip[2]; /* at the same vertex */
        uint32_t next_link;   /* in the same chain */
        bool taken;
    } * links;
    size_t count, capacity, steps;
    uint32_t *first_tips; /* for each vertex */
    float period;         /* of dashes, in pixels */
};

static int add_link(void *data, const struct stroke *stroke)
{
    struct chaining *job = data;
    if (budget_reserve(job->budget, &job->links, &job->capacity, job->count + 1, sizeof *job->links))
        return -ENOMEM;
    const struct tip *tips = stroke->tips;
    struct link *link = &job->links[job->count];
    *link = (struct link){.stroke = *stroke, .length = hypotf(tips[1].x - tips[0].x, tips[1].y - tips[0].y)};
    for (int k = 0; k < 2; k++) {
        link->next_tip[k] = job->first_tips[stroke->vertices[k]];
        job->first_tips[stroke->vertices[k]] = (uint32_t)(2 * job->count + k + 1);
    }
    job->count++;
    return 0;
}

/* Of the free links that meet a link's tip, the tip of the one that goes on straightest, plus one; or 0. */
static uint32_t find_sequel(const struct chaining *job, const struct link *link, unsigned end)
{
    const struct tip *at = &link->stroke.tips[end], *from = &link->stroke.tips[!end];
    uint32_t best = 0, tip = job->first_tips[link->stroke.vertices[end]];
    float straightest = SHORT_TURN;
    for (int i = 0; tip && i < FORK_LIMIT; i++) {
        const struct link *other = &job->links[(tip - 1) / 2];
        unsigned joint = (tip - 1) % 2;
        const struct tip *start = &other->stroke.tips[joint], *to = &other->stroke.tips[!joint];
        float cosine = ((at->x - from->x) * (to->x - start->x) + (at->y - from->y) * (to->y - start->y)) /
                       (link->length * other->length);
        bool short_ones = link->length < job->period && other->length < job->period;
        if (!other->taken && cosine > straightest && (short_ones || cosine > LONG_TURN)) {
            straightest = cosine;
            best = tip;
        }
        tip = other->next_tip[joint];
    }
    return best;
}

/* Where a chain ends: how many pixels along it, and at which vertex. */
struct terminus {
    float distance;
    uint32_t vertex;
};

/* Extends a chain from one end of its first link, noting pixels along it in each stroke's `dash`. */
static int extend(struct chaining *job, struct link *first, unsigned end, struct terminus *terminus)
{
    const float sign = end ? 1 : -1;
    struct link *link = first;
    int error = 0;
    while (!error) {
        *terminus = (struct terminus){link->stroke.dash[end], link->stroke.vertices[end]};
        uint32_t tip = find_sequel(job, link, end);
        if (!tip)
            break;
        link = &job->links[(tip - 1) / 2];
        end = tip % 2;
        link->taken = true;
        link->stroke.dash[!end] = terminus->distance;
        link->stroke.dash[end] = terminus->distance + sign * link->length;
        link->next_link = first->next_link;
        first->next_link = (tip - 1) / 2 + 1;
        error = slice_yield(job->work, job->steps++);
    }
    return error;
}

/* The dashes are stretched to fit, so that an open chain begins and ends with a whole one. */
static int trace_chain(struct chaining *job, struct link *first, stroke_sink *sink, void *data)
{
    struct terminus ends[2] = {0};
    first->taken = true;
    first->stroke.dash[1] = first->length;
    int error = 0;
    for (unsigned end = 0; end < 2 && !error; end++)
        error = extend(job, first, end, &ends[end]);
    float length = ends[1].distance - ends[0].distance;
    float last = ends[0].vertex == ends[1].vertex ? 1 : DASH_DUTY;
    float dashes = fmaxf(roundf(length / job->period - last), 0) + last;
    for (struct link *link = first; link && !error;
         link = link->next_link ? &job->links[link->next_link - 1] : NULL) {
        struct stroke stroke = link->stroke;
        for (int k = 0; k < 2; k++)
            stroke.dash[k] = (stroke.dash[k] - ends[0].distance) * dashes / length;
        error = sink(data, &stroke);
        if (!error)
            error = slice_yield(job->work, job->steps++);
    }
    return error;
}

int chains_trace(const struct frame *frame, const struct instance *instance, stroke_sink *sink, void *data,
                 struct budget *budget, struct work *work)
{
    const struct wires *wires = instance->mesh->wires;
    int error;
    struct chaining job = {.budget = budget,
                           .work = work,
                           .first_tips =
                               work_zalloc(work, budget, wires->vertex_count, sizeof(uint32_t), &error),
                           .period = 7 + 3 * stroke_width(frame, instance)};
    if (job.first_tips)
        error = stroke_trace(frame, instance, 0, wires->count, add_link, &job, work);
    for (size_t i = 0; i < job.count && !error; i++)
        error = job.links[i].taken ? slice_yield(work, job.steps++)
                                   : trace_chain(&job, &job.links[i], sink, data);
    budget_free(job.links);
    budget_free(job.first_tips);
    return error;
}
