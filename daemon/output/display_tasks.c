/* The set of displays as a whole, and the pause between frames in which it may change. */
#include "output/display.h"

static bool painting(const struct outputs *outputs)
{
    const struct display *display;
    list_each (display, &outputs->list, output.link)
        if (display->state == FRAME_PAINTING)
            return true;
    return false;
}

/* output_present starts the timer again. */
static void run_tasks(struct timer *timer)
{
    struct outputs *outputs = container_of(timer, struct outputs, task_timer);
    if (painting(outputs))
        return;
    while (!list_empty(&outputs->tasks)) {
        struct output_task *task = container_of(outputs->tasks.next, struct output_task, link);
        output_task_cancel(task);
        task->run(task);
    }

    struct display *display;
    list_each (display, &outputs->list, output.link) {
        bool retry = display->put_off && display->state == FRAME_NONE;
        display->put_off = false;
        if (retry)
            outputs->listener->shown(outputs->data, &display->output);
    }
}

void outputs_defer(struct outputs *outputs, struct output_task *task)
{
    if (!task->waiting)
        list_insert_before(&outputs->tasks, &task->link);
    task->waiting = true;
    timer_start(&outputs->task_timer, 0);
}

void output_task_cancel(struct output_task *task)
{
    if (task->waiting)
        list_remove(&task->link);
    task->waiting = false;
}

void outputs_init(struct outputs *outputs, struct loop *loop, const struct settings *settings,
                  struct problems *problems)
{
    *outputs = (struct outputs){
        .loop = loop,
        .settings = settings,
        .problems = problems,
        .power = true,
        .brightness = 1,
        .ceiling = 1,
        .backlight_class = "/sys/class/backlight",
    };
    list_init(&outputs->list);
    list_init(&outputs->devices);
    list_init(&outputs->tasks);
    timer_init(&outputs->task_timer, loop, run_tasks);
}

void outputs_finish(struct outputs *outputs)
{
    struct output_device *device;
    list_each_safe (device, &outputs->devices, link)
        device->destroy(device);
    struct output_task *task;
    list_each_safe (task, &outputs->tasks, link)
        output_task_cancel(task);
    timer_stop(&outputs->task_timer);
}
