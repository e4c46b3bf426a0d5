#include "input/evdev.h"

#include <errno.h>
#include <stdlib.h>

/* How far a stroke across the whole of a touchpad moves the pointer. */
#define TOUCHPAD_PIXELS 1200.0
/* A device that reports faster than we act would otherwise keep the loop for ever. */
#define TURN_NS (2 * NS_PER_MS)

static bool has_slots(const struct evdev_reader *reader)
{
    return libevdev_get_num_slots(reader->evdev) > 0;
}

static int contact_count(const struct evdev_reader *reader)
{
    return has_slots(reader) ? min_int(libevdev_get_num_slots(reader->evdev), SEAT_MAX_FINGERS) : 1;
}

static bool is_down(const struct evdev_reader *reader, unsigned code)
{
    return libevdev_get_event_value(reader->evdev, EV_KEY, code);
}

static int contact_id(const struct evdev_reader *reader, int slot)
{
    if (has_slots(reader))
        return libevdev_get_slot_value(reader->evdev, slot, ABS_MT_TRACKING_ID);
    return is_down(reader, BTN_TOUCH) || is_down(reader, BTN_LEFT) ? 0 : -1;
}

/* As libinput scales it, so that a calibration holds under both. */
static double fraction(const struct libevdev *evdev, unsigned axis, int value)
{
    double low = libevdev_get_abs_minimum(evdev, axis), high = libevdev_get_abs_maximum(evdev, axis);
    return high > low ? (value - low) / (high - low + 1) : 0;
}

static struct input_point single_position(const struct libevdev *evdev)
{
    return (struct input_point){fraction(evdev, ABS_X, libevdev_get_event_value(evdev, EV_ABS, ABS_X)),
                                fraction(evdev, ABS_Y, libevdev_get_event_value(evdev, EV_ABS, ABS_Y))};
}

static struct input_point slot_position(const struct libevdev *evdev, int slot)
{
    return (struct input_point){
        fraction(evdev, ABS_MT_POSITION_X, libevdev_get_slot_value(evdev, slot, ABS_MT_POSITION_X)),
        fraction(evdev, ABS_MT_POSITION_Y, libevdev_get_slot_value(evdev, slot, ABS_MT_POSITION_Y)),
    };
}

bool evdev_reader_start(struct evdev_reader *reader)
{
    const struct profile *profile = reader->profile;
    if (profile->knob)
        reader->knob_position =
            libevdev_get_event_value(reader->evdev, profile->knob_type, profile->knob_code);
    for (int slot = 0; slot < contact_count(reader); slot++)
        reader->contacts[slot] = (struct evdev_contact){.id = contact_id(reader, slot)};
    return profile->pointing != POINTING_TOUCH || has_slots(reader) ||
           libevdev_has_event_code(reader->evdev, EV_ABS, ABS_X);
}

/* A finger that lifted among lost events may have slid anywhere first, so that is no tap. */
static void report_contact(struct evdev_reader *reader, int slot, bool resync)
{
    struct evdev_contact *contact = &reader->contacts[slot];
    int id = contact_id(reader, slot);
    if (id != contact->id) {
        source_lift(reader->source, slot, resync);
        *contact = (struct evdev_contact){.id = id, .live = id >= 0};
    }
    if (libevdev_get_slot_value(reader->evdev, slot, ABS_MT_TOOL_TYPE) == MT_TOOL_PALM) {
        source_lift(reader->source, slot, true);
        contact->live = false;
    }
    if (contact->live)
        source_touch(reader->source, slot,
                     has_slots(reader) ? slot_position(reader->evdev, slot) : single_position(reader->evdev));
}

static void report_stroke(struct evdev_reader *reader)
{
    struct input_point from = reader->stroke_at, to = single_position(reader->evdev);
    bool one_finger = is_down(reader, BTN_TOUCH) && is_down(reader, BTN_TOOL_FINGER);
    if (one_finger && reader->stroking)
        source_move_by(reader->source, (to.x - from.x) * TOUCHPAD_PIXELS, (to.y - from.y) * TOUCHPAD_PIXELS);
    reader->stroking = one_finger;
    reader->stroke_at = to;
}

static void report_pointer(struct evdev_reader *reader)
{
    enum profile_pointing pointing = reader->profile->pointing;
    if (pointing == POINTING_TOUCHPAD)
        report_stroke(reader);
    else if (pointing == POINTING_TABLET && (reader->moved || reader->changed_buttons))
        source_move_to(reader->source, single_position(reader->evdev));
    source_move_by(reader->source, reader->dx, reader->dy);
    for (unsigned index = 0; index < SEAT_BUTTONS; index++)
        if (reader->changed_buttons >> index & 1)
            source_button(reader->source, BTN_LEFT + index, reader->buttons >> index & 1);
    source_scroll(reader->source, reader->wheel_x, reader->wheel_y);
}

static void report(struct evdev_reader *reader, bool resync)
{
    if (reader->profile->pointing == POINTING_TOUCH)
        for (int slot = 0; slot < contact_count(reader); slot++)
            report_contact(reader, slot, resync);
    else if (reader->profile->pointing)
        report_pointer(reader);
    reader->dx = reader->dy = reader->wheel_x = reader->wheel_y = 0;
    reader->changed_buttons = 0;
    reader->moved = false;
}

/*
 * An absolute encoder that rolls over has taken the shorter way. The kernel's own driver rolls over one step
 * before the maximum that it announces, so that step counts only if it was really seen.
 */
static int64_t absolute_steps(struct evdev_reader *reader, unsigned axis, int position)
{
    int before = reader->knob_position, high = libevdev_get_abs_maximum(reader->evdev, axis);
    int64_t round = (int64_t)high - libevdev_get_abs_minimum(reader->evdev, axis);
    round += before == high || position == high;
    int64_t steps = (int64_t)position - before;
    reader->knob_position = position;
    if (llabs(steps) * 2 > round)
        steps += steps > 0 ? -round : round;
    return steps;
}

static void take_turn(struct evdev_reader *reader, const struct kernel_event *event)
{
    int64_t steps = event->type == EV_ABS ? absolute_steps(reader, event->code, event->value) : event->value;
    if (steps && llabs(steps) <= INT16_MAX)
        source_deliver(reader->source, (struct input_event){.kind = INPUT_KNOB,
                                                            .steps = (int)(reader->reverse ? -steps : steps),
                                                            .finger = -1});
}

static unsigned meaning_of(const struct profile *profile, unsigned code)
{
    if (profile->knob && (code == BTN_0 || code == BTN_LEFT))
        return KEY_ENTER;
    if (profile->pointing == POINTING_TABLET && code == BTN_TOUCH)
        return BTN_LEFT;
    return profile_pen_button(code);
}

static void take_key(struct evdev_reader *reader, const struct kernel_event *event)
{
    /* The kernel's own repeats have the value 2. */
    if (event->value > 1)
        return;
    unsigned code = meaning_of(reader->profile, event->code);
    bool points = reader->profile->pointing != POINTING_NONE;
    if (points && code >= BTN_LEFT && code < BTN_LEFT + SEAT_BUTTONS) {
        unsigned bit = 1U << (code - BTN_LEFT);
        reader->changed_buttons |= bit;
        reader->buttons = event->value ? reader->buttons | bit : reader->buttons & ~bit;
    } else if (reader->keyboard && (!points || profile_is_key(code))) {
        int64_t time = event->input_event_sec * NS_PER_S + event->input_event_usec * INT64_C(1000);
        keyboard_key(reader->keyboard, (struct key_change){time, code, event->value});
    }
}

static void take_motion(struct evdev_reader *reader, const struct kernel_event *event)
{
    if (event->code == REL_X)
        reader->dx += event->value;
    else if (event->code == REL_Y)
        reader->dy += event->value;
    else if (event->code == REL_HWHEEL)
        reader->wheel_x += event->value;
    else if (event->code == REL_WHEEL)
        reader->wheel_y -= event->value;
}

void evdev_reader_take(struct evdev_reader *reader, const struct kernel_event *event, bool resync)
{
    const struct profile *profile = reader->profile;
    if (profile->knob && event->type == profile->knob_type && event->code == profile->knob_code)
        take_turn(reader, event);
    else if (event->type == EV_KEY)
        take_key(reader, event);
    else if (event->type == EV_REL)
        take_motion(reader, event);
    else if (event->type == EV_ABS)
        reader->moved |= event->code == ABS_X || event->code == ABS_Y;
    else if (event->type == EV_SYN && event->code == SYN_REPORT)
        report(reader, resync);
    else if (event->type == EV_SYN && event->code == SYN_DROPPED && reader->keyboard)
        keyboard_lose(reader->keyboard, now_ns());
}

int evdev_reader_read(struct evdev_reader *reader)
{
    int64_t end = now_ns() + TURN_NS;
    for (bool resync = false;;) {
        struct kernel_event event;
        int status = libevdev_next_event(
            reader->evdev, resync ? LIBEVDEV_READ_FLAG_SYNC : LIBEVDEV_READ_FLAG_NORMAL, &event);
        if (status >= 0)
            evdev_reader_take(reader, &event, resync);
        else if (status != -EAGAIN || !resync)
            return status == -EAGAIN ? 0 : status;
        resync = status == LIBEVDEV_READ_STATUS_SYNC;
        if (!resync && now_ns() >= end)
            return 1;
    }
}
