#include "output/display.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "output/display_light.h"

#define BUSY_RETRY_NS (2 * NS_PER_MS)
#define FLIP_TIMEOUT_NS (500 * NS_PER_MS)

/* With each failure in a row, frames are held and retried twice as long, up to these limits. */
#define MAX_HOLD_NS (500 * NS_PER_MS)
#define FIRST_RECOVERY_NS (250 * NS_PER_MS)
#define MAX_RECOVERY_NS (8 * NS_PER_S)

/* A display that fails on and off is reported this often at most, and after that only if it stays down. */
#define REPORT_WINDOW_NS (3600 * NS_PER_S)
enum { MAX_REPORTS = 5, LASTING_FAILURES = 6 };

int64_t display_period(const struct display *display)
{
    return NS_PER_S * 1000 / display->output.refresh_mhz;
}

static bool may_report(struct display *display)
{
    if (display->reports == 0 || now_ns() - display->reports_since > REPORT_WINDOW_NS) {
        display->reports_since = now_ns();
        display->reports = 0;
    }
    return display->reports < MAX_REPORTS || display->failures == LASTING_FAILURES;
}

static void report_trouble(struct display *display, int error)
{
    struct problems *problems = display->outputs->problems;
    const char *name = display->output.name;
    if (error == display->trouble || !may_report(display))
        return;
    display->trouble = error;
    display->reports++;
    if (error == ETIME)
        problem_set(problems, name, PROBLEM_WARNING, "Look for the driver's messages in the kernel's log.",
                    "the driver does not report its page flips; going on without");
    else if (error == EACCES)
        problem_set(problems, name, PROBLEM_ERROR,
                    "Stop the other program, such as a desktop or boot splash.",
                    "cannot show a frame: another program has taken the display");
    else
        problem_set(problems, name, PROBLEM_ERROR, "Look for the driver's messages in the kernel's log.",
                    "cannot show a frame: %s", strerror(error));
}

static void count_failure(struct display *display, int error)
{
    display->output.missed_flips++;
    display->failures = min_int(display->failures + 1, 16);
    display->behind = true;
    report_trouble(display, error);
}

static int64_t back_off(const struct display *display, int64_t first, int64_t limit)
{
    int64_t delay = first << (display->failures - 1);
    return delay < limit ? delay : limit;
}

static void end_frame(struct display *display, bool at_vblank)
{
    int64_t when = now_ns();
    if (!at_vblank && when < display->next_tick)
        when = display->next_tick;
    display->next_tick = when + display_period(display);
    display->state = FRAME_ENDING;
    timer_start(&display->timer, when);
}

/* The device accepted the commit, so that buffer is the one not to paint into. */
static void swap_buffers(struct display *display)
{
    display->back = (display->back + 1) % display->buffer_count;
    light_frame_shown(display);
}

void display_flipped(struct display *display, bool at_vblank)
{
    if (display->state != FRAME_FLIPPING)
        return;
    if (display->trouble)
        problem_clear(display->outputs->problems, display->output.name);
    display->trouble = 0;
    display->failures = 0;
    swap_buffers(display);
    end_frame(display, at_vblank);
}

void display_failed(struct display *display, int error)
{
    if (display->state != FRAME_FLIPPING)
        return;
    count_failure(display, -error);
    timer_start(&display->recovery, now_ns() + back_off(display, FIRST_RECOVERY_NS, MAX_RECOVERY_NS));
    display->next_tick = now_ns() + back_off(display, display_period(display), MAX_HOLD_NS);
    end_frame(display, false);
}

static void commit(struct display *display, const struct box *damage, int damage_count)
{
    if (display->behind || damage_count == 0) {
        damage = NULL;
        damage_count = 0;
    }
    display->behind = false;
    display->state = FRAME_FLIPPING;
    timer_start(&display->timer, now_ns() + FLIP_TIMEOUT_NS);
    int result = display->output.backend->commit(display, display->back, damage, damage_count);
    if (result == -EBUSY && now_ns() < display->deadline) {
        display->state = FRAME_REFUSED;
        timer_start(&display->timer, now_ns() + BUSY_RETRY_NS);
    } else if (result < 0) {
        display_failed(display, result);
    }
}

void display_commit_black(struct display *display)
{
    const struct format *format = display->output.format;
    for (int y = 0; y < display->height; y++) {
        uint8_t *row = display->memory[display->back] + (size_t)y * display->pitch[display->back];
        if (!format->opaque)
            memset(row, 0, (size_t)display->width * format->bytes);
        for (size_t x = 0; format->opaque && x < (size_t)display->width; x++)
            memcpy(row + x * format->bytes, &format->opaque, format->bytes);
    }
    display->painted[display->back] = false;
    display->deadline = now_ns() + FLIP_TIMEOUT_NS;
    commit(display, NULL, 0);
    display->behind = true;
}

static void timer_expired(struct timer *timer)
{
    struct display *display = container_of(timer, struct display, timer);
    switch (display->state) {
    case FRAME_REFUSED:
        commit(display, NULL, 0);
        display->behind |= display->light == LIGHT_OFF;
        break;
    case FRAME_FLIPPING:
        count_failure(display, ETIME);
        swap_buffers(display);
        end_frame(display, false);
        break;
    case FRAME_ENDING:
        display->state = FRAME_NONE;
        light_update(display);
        display->outputs->listener->shown(display->outputs->data, &display->output);
        break;
    case FRAME_NONE:
    case FRAME_PAINTING:
        break;
    }
}

static void recovery_expired(struct timer *timer)
{
    struct display *display = container_of(timer, struct display, recovery);
    struct outputs *outputs = display->outputs;
    if (outputs->power) {
        outputs->listener->repaint(outputs->data, &display->output);
    } else {
        display->light = LIGHT_UNKNOWN;
        timer_start(&display->light_timer, 0);
    }
}

void display_refresh(struct display *display)
{
    display->behind = true;
    timer_start(&display->recovery, 0);
}

const struct format *display_format_override(const struct outputs *outputs, const char *name)
{
    return format_by_name(settings_for_output(outputs->settings, name)->format);
}

static int wanted_rotation(const struct display *display)
{
    const struct settings *settings = display->outputs->settings;
    const struct output_settings *own = settings_for_output(settings, display->output.name);
    return ((own->has_rotation ? own->rotation : settings->rotation) + display->orientation) % 360;
}

static void announce(struct display *display)
{
    struct outputs *outputs = display->outputs;
    struct output *output = &display->output;
    output->rotation = wanted_rotation(display);
    bool sideways = output->rotation % 180 != 0;
    output->width = sideways ? display->height : display->width;
    output->height = sideways ? display->width : display->height;
    memset(display->painted, 0, sizeof display->painted);
    display->behind = true;
    log_info("output %s: %dx%d at %.2f Hz, %s, rotation %d (%s)", output->name, display->width,
             display->height, output->refresh_mhz / 1000.0, output->format->name, output->rotation,
             output->detail);
    if (outputs->listener)
        outputs->listener->added(outputs->data, output);
}

void display_add(struct display *display, struct outputs *outputs)
{
    display->outputs = outputs;
    timer_init(&display->timer, outputs->loop, timer_expired);
    timer_init(&display->recovery, outputs->loop, recovery_expired);
    light_init(display);
    list_insert_before(&outputs->list, &display->output.link);
    announce(display);
}

void display_remove(struct display *display)
{
    struct outputs *outputs = display->outputs;
    timer_stop(&display->timer);
    timer_stop(&display->recovery);
    light_finish(display);
    if (display->trouble)
        problem_clear(outputs->problems, display->output.name);
    list_remove(&display->output.link);
    if (outputs->listener)
        outputs->listener->removed(outputs->data, &display->output);
}

void display_reconfigure(struct display *display)
{
    struct outputs *outputs = display->outputs;
    assert(display->state != FRAME_PAINTING);
    display->light_changed = true;
    timer_start(&display->light_timer, 0);
    if (wanted_rotation(display) == display->output.rotation)
        return;
    if (outputs->listener)
        outputs->listener->removed(outputs->data, &display->output);
    announce(display);
}

static struct scanout back_buffer(const struct display *display)
{
    return (struct scanout){
        .index = display->back,
        .stale = !display->painted[display->back],
        .memory = display->memory[display->back],
        .pitch = display->pitch[display->back],
        .format = display->output.format,
        .width = display->width,
        .height = display->height,
        .rotation = display->output.rotation,
        .dimming = display->dimming,
        .isa = display->outputs->settings->isa,
    };
}

bool output_acquire(struct output *output, struct scanout *scanout)
{
    struct display *display = container_of(output, struct display, output);
    if (display->state != FRAME_NONE || !display->outputs->power)
        return false;
    if (!list_empty(&display->outputs->tasks)) {
        display->put_off = true;
        return false;
    }
    light_update(display);
    /* This frame is the one that was to be asked for, as the display takes all of it. */
    if (display->behind)
        timer_stop(&display->recovery);
    display->state = FRAME_PAINTING;
    *scanout = back_buffer(display);
    return true;
}

void output_present(struct output *output, const struct box *damage, int damage_count)
{
    struct display *display = container_of(output, struct display, output);
    assert(display->state == FRAME_PAINTING);
    struct scanout scanout = back_buffer(display);
    struct box placed[DISPLAY_MAX_DAMAGE];
    int count = 0, group = (damage_count + DISPLAY_MAX_DAMAGE - 1) / DISPLAY_MAX_DAMAGE;
    for (int i = 0; i < damage_count; i++) {
        struct box box = scanout_place(&scanout, damage[i]);
        if (i % group == 0)
            placed[count++] = box;
        else
            placed[count - 1] = box_union(placed[count - 1], box);
    }

    display->painted[display->back] = true;
    display->deadline = now_ns() + FLIP_TIMEOUT_NS;
    commit(display, placed, count);
    if (!list_empty(&display->outputs->tasks))
        timer_start(&display->outputs->task_timer, 0);
}
