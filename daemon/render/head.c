#include "render/head.h"

#include <errno.h>
#include <stdlib.h>

#include "render/layout.h"

/* After a frame that took this much CPU time, the next is not urgent, and shares the cores with the users. */
#define DEAR_FRAME_NS (40 * NS_PER_MS)
#define RETRY_NS (100 * NS_PER_MS)
/* For a display that doesn't tell its own. */
#define USUAL_REFRESH_MHZ 60000

static int paint(struct job *job, struct work *work)
{
    return frame_paint(&container_of(job, struct head, job)->frame, work);
}

static void present(struct head *head)
{
    free(head->selection);
    head->selection = NULL;
    head->painting = false;
    head->in_flight = true;
    frame_stats_add(&head->stats, now_ns() - head->frame_start, head_period(head));
    int count = damage_list_runs(&head->unpresented, head->frame.boxes);
    damage_clear(&head->unpresented);
    output_present(head->output, head->frame.boxes, count);
}

static void on_job_done(struct job *job, int result)
{
    present(container_of(job, struct head, job));
}

int64_t head_period(const struct head *head)
{
    return 1000 * NS_PER_S / (head->output->refresh_mhz > 0 ? head->output->refresh_mhz : USUAL_REFRESH_MHZ);
}

static void spread_damage(struct head *head)
{
    for (int i = 0; i < OUTPUT_MAX_BUFFERS; i++)
        damage_add_all(&head->behind[i], &head->unpresented);
}

static void begin_frame(struct head *head)
{
    spread_damage(head);
    struct damage *behind = &head->behind[head->frame.scanout.index];
    if (head->frame.scanout.stale)
        damage_add(behind, behind->bounds);
    head->selection = patches_select(&head->patches, head->stack, behind);
    if (!head->selection && head->patches.count) {
        /* The snapshot is shown as it was made, and the next frame catches up. */
        patches_drop(&head->patches, &head->unpresented);
        spread_damage(head);
        head->due = time_min(head->due, head->planned + head_period(head));
    }
    head->frame.box_count = damage_list_tiles(behind, head->frame.boxes);
    head->frame.stack = head->selection ? head->selection : head->stack;
    damage_clear(behind);

    head->painting = true;
    head->frame_start = now_ns();
    atomic_store_explicit(&head->frame.progress, head->frame_start, memory_order_relaxed);
    if (frame_paint_if_slight(&head->frame)) {
        present(head);
        return;
    }
    bool dear = head->job.spent > DEAR_FRAME_NS;
    head->job = (struct job){paint, on_job_done, dear ? &head->compositor->account : NULL};
    pool_submit(head->compositor->pool, &head->job);
}

static int64_t refresh_after(const struct head *head, int64_t moment)
{
    return moment + head_period(head) - (moment - head->beat) % head_period(head);
}

/* Flips are heard of late, by varying amounts, and never early. Following each one would make motion judder.
 */
static void follow_flip(struct head *head)
{
    int64_t now = now_ns(), period = head_period(head), delay = (now - head->beat) % period;
    head->beat = delay < period / 4 ? now - delay + delay / 4 : now;
    if (head->due - period <= head->planned)
        head->due = time_min(head->due, head->beat + period);
}

/* The refreshes that were passed over, unless a slow or dropped frame has accounted for them. */
static void count_misses(struct head *head, int64_t refresh)
{
    int64_t known = head->stats.late + head->output->missed_flips - head->known_misses;
    int64_t passed =
        refresh > head->due ? (refresh - head->due + head_period(head) / 2) / head_period(head) : 0;
    head->stats.late += passed > known ? passed - known : 0;
    head->known_misses = head->stats.late + head->output->missed_flips;
}

static int64_t next_due(const struct head *head, int64_t time)
{
    const struct timeline *timeline = &head->compositor->tree->timeline;
    int64_t change = timeline->held ? NEVER : movers_next_change(&head->compositor->movers, time);
    if (change - time > TIMELINE_END)
        return NEVER;
    return change - time <= head_period(head) ? head->planned + head_period(head)
                                              : refresh_after(head, timeline_when(timeline, change) - 1);
}

static int replace_stack(struct head *head, int64_t time)
{
    struct compositor *compositor = head->compositor;
    const struct tree *tree = compositor->tree;
    struct box screen = layout_screen_on(compositor->settings, outputs_list(compositor->outputs),
                                         head->output, (struct size){tree->width, tree->height});
    struct stack *stack =
        stack_create(tree, (struct size){head->output->width, head->output->height}, screen, time);
    if (!stack)
        return -ENOMEM;
    patches_drop(&head->patches, &head->unpresented);
    damage_add_difference(&head->unpresented, head->stack, stack);
    stack_destroy(head->stack);
    head->stack = stack;
    /* A tree that has stayed as it is for a frame is likely to go on so. */
    if (head->stack_ticket == compositor->ticket && head->patches_ticket != compositor->ticket) {
        head->patches_ticket = compositor->ticket;
        patches_find(&head->patches, stack, tree, &compositor->movers, time);
    }
    return 0;
}

/* Of the layers as they will be at that refresh. */
static int take_snapshot(struct head *head, int64_t refresh)
{
    struct compositor *compositor = head->compositor;
    const struct tree *tree = compositor->tree;
    if (compositor->movers_ticket != compositor->ticket && movers_find(&compositor->movers, tree) < 0)
        return -ENOMEM;
    compositor->movers_ticket = compositor->ticket;

    int64_t time = timeline_at(&tree->timeline, refresh);
    bool patched = head->stack_ticket == compositor->ticket &&
                   patches_advance(&head->patches, tree, time, &head->unpresented);
    if (!patched && replace_stack(head, time) < 0)
        return -ENOMEM;
    head->stack_ticket = compositor->ticket;

    count_misses(head, refresh);
    head->planned = refresh;
    head->due = next_due(head, time);
    return 0;
}

int64_t head_advance(struct head *head)
{
    struct compositor *compositor = head->compositor;
    if (head->painting || head->in_flight)
        return NEVER;
    if (!outputs_power(compositor->outputs)) {
        /* A snapshot kept through the night would hold on to tiles that their owners have dropped. */
        patches_drop(&head->patches, &head->unpresented);
        stack_destroy(head->stack);
        head->stack = NULL;
        head->stack_ticket = 0;
        head->due = NEVER;
        return NEVER;
    }

    int64_t now = now_ns(), period = head_period(head), refresh = refresh_after(head, now);
    bool outdated = head->stack_ticket != compositor->ticket || refresh > head->due - period / 2;
    if (outdated && !compositor->listener->ready(compositor->data))
        return NEVER;
    if (outdated && take_snapshot(head, time_max(refresh, head->planned)) < 0)
        return now + RETRY_NS;
    if (head->unpresented.any) {
        if (head->stack && output_acquire(head->output, &head->frame.scanout))
            begin_frame(head);
        return NEVER;
    }
    head->shown_ticket = head->stack_ticket;
    return head->due == NEVER ? NEVER : time_max(head->due - period, refresh);
}

void head_destroy(struct head *head)
{
    list_remove(&head->link);
    head->output->user = NULL;
    patches_drop(&head->patches, NULL);
    stack_destroy(head->stack);
    damage_finish(&head->unpresented);
    for (int i = 0; i < OUTPUT_MAX_BUFFERS; i++)
        damage_finish(&head->behind[i]);
    free(head->frame.boxes);
    free(head);
}

int head_create(struct compositor *compositor, struct output *output)
{
    struct head *head = calloc(1, sizeof *head);
    if (!head)
        return -ENOMEM;
    head->compositor = compositor;
    head->output = output;
    head->due = NEVER;
    head->frame.isa = compositor->settings->isa;
    output->user = head;
    list_insert_before(&compositor->heads, &head->link);

    struct box bounds = {0, 0, output->width, output->height};
    int error = damage_init(&head->unpresented, bounds);
    for (int i = 0; i < OUTPUT_MAX_BUFFERS && !error; i++)
        error = damage_init(&head->behind[i], bounds);
    head->frame.boxes =
        calloc((size_t)head->unpresented.columns * (size_t)head->unpresented.rows, sizeof *head->frame.boxes);
    if (error || !head->frame.boxes) {
        head_destroy(head);
        return -ENOMEM;
    }
    return 0;
}

void head_shown(struct head *head)
{
    if (!head->in_flight)
        return;
    head->in_flight = false;
    follow_flip(head);
    head->shown_ticket = head->stack_ticket;
}
