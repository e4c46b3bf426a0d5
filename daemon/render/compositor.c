#include "render/compositor.h"

#include <errno.h>
#include <stdlib.h>

#include "base/log.h"
#include "render/head.h"
#include "render/layout.h"
#include "render/load.h"

/* No frame goes this long without getting further, being shown or being given up, unless we are stuck. */
#define STUCK_NS (10 * NS_PER_S)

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
        again = time_min(again, head_advance(head));
    if (again != NEVER && !timer_running(timer))
        timer_start(timer, again);
    report_overload(compositor);
    compositor->listener->shown(compositor->data);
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
    if (output->user)
        head_shown(output->user);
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
        int64_t period = head_period(head);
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
