#include "output/display.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

#include "base/log.h"

#define BUSY_RETRY_NS (2 * NS_PER_MS)
#define FLIP_TIMEOUT_NS (500 * NS_PER_MS)
#define RECOVERY_NS NS_PER_S

int64_t display_period(const struct display *display)
{
    return NS_PER_S * 1000 / display->output.refresh_mhz;
}

/* Logs changes only, since a broken display fails the same way on every frame. */
static void set_trouble(struct display *display, int error)
{
    const char *name = display->output.name;
    if (error == display->trouble)
        return;
    display->trouble = error;
    if (error == 0)
        log_info("%s shows frames again", name);
    else if (error == ETIME)
        log_warning("%s did not report its page flip; going on without", name);
    else if (error == EACCES)
        log_warning("%s cannot show a frame: another program has taken the display", name);
    else
        log_warning("%s cannot show a frame: %s", name, strerror(error));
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

static void swap_buffers(struct display *display)
{
    display->back = (display->back + 1) % OUTPUT_MAX_BUFFERS;
    display->behind = false;
    timer_stop(&display->recovery);
}

void display_flipped(struct display *display, bool at_vblank)
{
    if (display->state != FRAME_FLIPPING)
        return;
    set_trouble(display, 0);
    swap_buffers(display);
    end_frame(display, at_vblank);
}

static void commit(struct display *display, const struct box *damage, int damage_count)
{
    if (display->behind || damage_count == 0) {
        damage = NULL;
        damage_count = 0;
    }
    display->state = FRAME_FLIPPING;
    timer_start(&display->timer, now_ns() + FLIP_TIMEOUT_NS);
    int result = display->output.backend->commit(display, display->back, damage, damage_count);
    if (result == 0)
        return;

    if (result == -EBUSY && now_ns() < display->deadline) {
        display->state = FRAME_REFUSED;
        timer_start(&display->timer, now_ns() + BUSY_RETRY_NS);
        return;
    }
    set_trouble(display, -result);
    display->behind = true;
    timer_start(&display->recovery, now_ns() + RECOVERY_NS);
    end_frame(display, false);
}

static void timer_expired(struct timer *timer)
{
    struct display *display = container_of(timer, struct display, timer);
    switch (display->state) {
    case FRAME_REFUSED:
        commit(display, NULL, 0);
        break;
    case FRAME_FLIPPING:
        /* The device accepted the commit, so that buffer is the one not to paint into. */
        set_trouble(display, ETIME);
        swap_buffers(display);
        display->behind = true;
        end_frame(display, false);
        break;
    case FRAME_ENDING:
        display->state = FRAME_NONE;
        display->outputs->listener->shown(display->outputs->data, &display->output);
        break;
    case FRAME_NONE:
        break;
    }
}

static void recovery_expired(struct timer *timer)
{
    struct display *display = container_of(timer, struct display, recovery);
    display->outputs->listener->repaint(display->outputs->data, &display->output);
}

void display_add(struct display *display, struct outputs *outputs)
{
    struct output *output = &display->output;
    display->outputs = outputs;
    display->behind = true;
    timer_init(&display->timer, outputs->loop, timer_expired);
    timer_init(&display->recovery, outputs->loop, recovery_expired);
    list_insert_before(&outputs->list, &output->link);
    log_info("output %s: %dx%d at %.2f Hz (%s)", output->name, output->width, output->height,
             output->refresh_mhz / 1000.0, output->detail);
    if (outputs->listener)
        outputs->listener->added(outputs->data, output);
}

void display_remove(struct display *display)
{
    struct outputs *outputs = display->outputs;
    timer_stop(&display->timer);
    timer_stop(&display->recovery);
    list_remove(&display->output.link);
    if (outputs->listener)
        outputs->listener->removed(outputs->data, &display->output);
}

bool output_acquire(struct output *output, struct scanout *scanout)
{
    struct display *display = container_of(output, struct display, output);
    if (display->state != FRAME_NONE)
        return false;
    *scanout = (struct scanout){
        .index = display->back,
        .stale = !display->painted[display->back],
        .memory = display->memory[display->back],
        .pitch = display->pitch[display->back],
        .isa = display->outputs->isa,
    };
    return true;
}

void output_present(struct output *output, const struct box *damage, int damage_count)
{
    struct display *display = container_of(output, struct display, output);
    assert(display->state == FRAME_NONE);
    display->painted[display->back] = true;
    display->deadline = now_ns() + FLIP_TIMEOUT_NS;
    commit(display, damage, damage_count);
}
