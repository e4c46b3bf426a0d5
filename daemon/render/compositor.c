#include "render/compositor.h"

#include <errno.h>
#include <stdlib.h>

#include "base/log.h"
#include "render/damage.h"
#include "render/frame.h"
#include "render/layout.h"
#include "render/load.h"
#include "render/patches.h"

/* No frame goes this long without getting further, being shown or being given up, unless we are stuck. */
#define STUCK_NS (10 * NS_PER_S)
/* After a frame that took this much CPU time, the next is not urgent, and shares the cores with the users. */
#define DEAR_FRAME_NS (40 * NS_PER_MS)
#define RETRY_NS (100 * NS_PER_MS)
/* For a display that doesn't tell its own. */
#define USUAL_REFRESH_MHZ 60000

/* One output. While `painting`, workers read its stack and frame. */
struct head {
    struct list link;
    struct compositor *compositor;
    struct output *output;

    struct stack *stack;
    struct patches patches;
    uint64_t stack_ticket, patches_ticket, shown_ticket;
    struct damage unpresented;                /* since the last frame */
    struct damage behind[OUTPUT_MAX_BUFFERS]; /* since each buffer was last painted */

    /* Refreshes, on the clock of now_ns. */
    int64_t beat;         /* one that has been */
    int64_t planned;      /* the one that the stack was made for */
    int64_t due;          /* the first that has to show something else, or NEVER */
    int64_t known_misses; /* as counted when the stack was made */

    bool painting, in_flight;
    int64_t frame_start;
    struct frame_stats stats;
    struct job job;
    struct frame frame;
    struct stack *selection; /* what of the stack is in the boxes, unless memory was refused */
};

struct compositor {
    struct pool *pool;
    struct tree *tree;
    struct outputs *outputs;
    const struct settings *settings;
    struct problems *problems;
    struct account account; /* of dear frames */
    bool overloaded;
    const struct compositor_listener *listener;
    void *data;
    struct list heads;
    struct timer timer, layout_timer;
    uint64_t ticket;
    struct movers movers;
    uint64_t movers_ticket;
    int64_t spare_period;
    bool stopped;
};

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
    frame_stats_add(&head->stats, now_ns() - head->frame_start, head->output->refresh_mhz);
    int count = damage_list_runs(&head->unpresented, head->frame.boxes);
    damage_clear(&head->unpresented);
    output_present(head->output, head->frame.boxes, count);
}

static void on_job_done(struct job *job, int result)
{
    present(container_of(job, struct head, job));
}

static int64_t period_of(const struct head *head)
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
        head->due = time_min(head->due, head->planned + period_of(head));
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
    return moment + period_of(head) - (moment - head->beat) % period_of(head);
}

/* Flips are heard of late, by varying amounts, and never early. Following each one would make motion judder.
 */
static void follow_flip(struct head *head)
{
    int64_t now = now_ns(), period = period_of(head), delay = (now - head->beat) % period;
    head->beat = delay < period / 4 ? now - delay + delay / 4 : now;
    if (head->due - period <= head->planned)
        head->due = time_min(head->due, head->beat + period);
}

/* The refreshes that were passed over, unless a slow or dropped frame has accounted for them. */
static void count_misses(struct head *head, int64_t refresh)
{
    int64_t known = head->stats.late + head->output->missed_flips - head->known_misses;
    int64_t passed = refresh > head->due ? (refresh - head->due + period_of(head) / 2) / period_of(head) : 0;
    head->stats.late += passed > known ? passed - known : 0;
    head->known_misses = head->stats.late + head->output->missed_flips;
}

static int64_t next_due(const struct head *head, int64_t time)
{
    const struct timeline *timeline = &head->compositor->tree->timeline;
    int64_t change = timeline->held ? NEVER : movers_next_change(&head->compositor->movers, time);
    if (change - time > TIMELINE_END)
        return NEVER;
    return change - time <= period_of(head) ? head->planned + period_of(head)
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

/* Returns when to come back, or NEVER if the output or a commit will tell. */
static int64_t advance(struct head *head)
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

    int64_t now = now_ns(), period = period_of(head), refresh = refresh_after(head, now);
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

static void report_overload(struct compositor *compositor)
{
    const struct stack *overloaded = NULL;
    const struct head *head;
    list_each (head, &compositor->heads, link)
        if (head->stack && head->stack->overloaded)
            overloaded = head->stack;
    if (overloaded && !compositor->overloaded)
        problem_set(compositor->problems, "layers", PROBLEM_WARNING,
                    "Have its program remove or hide layers that it doesn't need.",
                    "the lowest layers of user %u are left out: a user's may blend at most %d million pixels "
                    "into a frame",
                    overloaded->overloader, (int)(load_limit(overloaded) / 1000000));
    else if (!overloaded && compositor->overloaded)
        problem_clear(compositor->problems, "layers");
    compositor->overloaded = overloaded;
}

static void on_timer(struct timer *timer)
{
    struct compositor *compositor = container_of(timer, struct compositor, timer);
    if (compositor->stopped)
        return;
    if (timer_running(&compositor->layout_timer)) {
        timer_start(timer, 0);
        return;
    }
    int64_t again = NEVER;
    struct head *head;
    list_each (head, &compositor->heads, link)
        again = time_min(again, advance(head));
    if (again != NEVER && !timer_running(timer))
        timer_start(timer, again);
    report_overload(compositor);
    compositor->listener->shown(compositor->data);
}

static void head_destroy(struct head *head)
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

static int head_create(struct compositor *compositor, struct output *output)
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

static bool choose_size(struct compositor *compositor)
{
    struct tree *tree = compositor->tree;
    struct size last = {tree->width, tree->height};
    struct size size = layout_screen_size(compositor->settings, outputs_list(compositor->outputs), last);
    tree->width = size.width;
    tree->height = size.height;
    return size.width != last.width || size.height != last.height;
}

/* On a timer, so that an output that leaves and at once returns causes no passing change of size. */
static void lay_out(struct timer *timer)
{
    struct compositor *compositor = container_of(timer, struct compositor, layout_timer);
    if (compositor->stopped)
        return;
    if (choose_size(compositor))
        compositor->listener->screen_changed(compositor->data);
    compositor->listener->outputs_changed(compositor->data);
    if (compositor->ticket)
        compositor_update(compositor);
}

static void lay_out_soon(struct compositor *compositor)
{
    timer_start(&compositor->layout_timer, 0);
}

void compositor_reconfigure(struct compositor *compositor)
{
    outputs_reconfigure(compositor->outputs);
    lay_out_soon(compositor);
}

void compositor_set_power(struct compositor *compositor, bool on)
{
    outputs_set_power(compositor->outputs, on);
    lay_out_soon(compositor);
    timer_start(&compositor->timer, 0);
}

static void on_added(void *data, struct output *output)
{
    if (head_create(data, output) < 0)
        log_error("%s stays dark: out of memory", output->name);
    lay_out_soon(data);
}

static void on_removed(void *data, struct output *output)
{
    if (output->user)
        head_destroy(output->user);
    lay_out_soon(data);
}

static void on_shown(void *data, struct output *output)
{
    struct compositor *compositor = data;
    struct head *head = output->user;
    if (head && head->in_flight) {
        head->in_flight = false;
        follow_flip(head);
        head->shown_ticket = head->stack_ticket;
    }
    timer_start(&compositor->timer, 0);
}

static void on_repaint(void *data, struct output *output)
{
    struct compositor *compositor = data;
    struct head *head = output->user;
    if (head)
        damage_add(&head->unpresented, head->unpresented.bounds);
    timer_start(&compositor->timer, 0);
}

int compositor_create(struct loop *loop, struct pool *pool, struct tree *tree,
                      const struct settings *settings, struct problems *problems,
                      const struct compositor_listener *listener, void *data, struct compositor **created)
{
    static const struct output_listener output_listener = {on_added, on_removed, on_shown, on_repaint};
    struct compositor *compositor = calloc(1, sizeof *compositor);
    if (!compositor)
        return -ENOMEM;
    *compositor = (struct compositor){.pool = pool,
                                      .tree = tree,
                                      .settings = settings,
                                      .problems = problems,
                                      .listener = listener,
                                      .data = data};
    list_init(&compositor->heads);
    timer_init(&compositor->timer, loop, on_timer);
    timer_init(&compositor->layout_timer, loop, lay_out);

    int error = outputs_create(loop, settings, problems, &output_listener, compositor, &compositor->outputs);
    if (error) {
        free(compositor);
        return error;
    }
    struct output *output;
    list_each (output, outputs_list(compositor->outputs), link) {
        if (head_create(compositor, output) < 0) {
            compositor_destroy(compositor);
            return -ENOMEM;
        }
    }
    choose_size(compositor);
    *created = compositor;
    return 0;
}

void compositor_stop(struct compositor *compositor)
{
    compositor->stopped = true;
}

bool compositor_painting(const struct compositor *compositor)
{
    const struct head *head;
    list_each (head, &compositor->heads, link)
        if (head->painting)
            return true;
    return false;
}

void compositor_destroy(struct compositor *compositor)
{
    if (!compositor)
        return;
    compositor_stop(compositor);
    outputs_destroy(compositor->outputs);
    timer_stop(&compositor->timer);
    timer_stop(&compositor->layout_timer);
    movers_finish(&compositor->movers);
    free(compositor);
}

struct beat compositor_beat(const struct compositor *compositor)
{
    struct beat beat = {0};
    const struct head *head;
    list_each (head, &compositor->heads, link) {
        int64_t period = period_of(head);
        if (outputs_power(compositor->outputs) && (!beat.period || period < beat.period))
            beat = (struct beat){head->beat, period};
    }
    return beat.period ? beat : (struct beat){.period = compositor->spare_period};
}

void compositor_set_spare_beat(struct compositor *compositor, int64_t period)
{
    compositor->spare_period = period;
    timer_start(&compositor->timer, 0);
}

bool compositor_healthy(const struct compositor *compositor)
{
    const struct head *head;
    list_each (head, &compositor->heads, link)
        if ((head->painting || head->in_flight) &&
            now_ns() - atomic_load_explicit(&head->frame.progress, memory_order_relaxed) > STUCK_NS)
            return false;
    return true;
}

struct outputs *compositor_outputs(struct compositor *compositor)
{
    return compositor->outputs;
}

const struct frame_stats *compositor_stats(const struct output *output)
{
    const struct head *head = output->user;
    return head ? &head->stats : NULL;
}

uint64_t compositor_update(struct compositor *compositor)
{
    timer_start(&compositor->timer, 0);
    return ++compositor->ticket;
}

uint64_t compositor_ticket(const struct compositor *compositor)
{
    return compositor->ticket;
}

void compositor_timeline_jumped(struct compositor *compositor)
{
    struct head *head;
    list_each (head, &compositor->heads, link)
        head->due = NEVER;
    compositor_update(compositor);
}

bool compositor_has_shown(const struct compositor *compositor, uint64_t ticket)
{
    const struct head *head;
    list_each (head, &compositor->heads, link)
        if (head->shown_ticket < ticket && outputs_power(compositor->outputs))
            return false;
    return true;
}
