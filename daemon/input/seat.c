#include "input/seat.h"

#include <linux/input-event-codes.h>
#include <math.h>

#include "base/util.h"

/* Keeps a position inside the last pixel, also once it is printed with two decimals. */
#define EDGE_MARGIN 0.01

void seat_init(struct seat *seat, void (*deliver)(void *data, const struct input_event *event), void *data)
{
    *seat = (struct seat){.deliver = deliver, .data = data, .width = 1, .height = 1, .pointer = {0.5, 0.5}};
}

static struct seat_point confine(struct seat_point point)
{
    return (struct seat_point){fmin(fmax(point.x, 0), 1), fmin(fmax(point.y, 0), 1)};
}

static void deliver_at(const struct seat *seat, struct seat_point at, struct input_event event)
{
    event.x = fmin(at.x * seat->width, seat->width - EDGE_MARGIN);
    event.y = fmin(at.y * seat->height, seat->height - EDGE_MARGIN);
    seat->deliver(seat->data, &event);
}

void seat_move_to(struct seat *seat, struct seat_point to)
{
    seat->pointer = confine(to);
    deliver_at(seat, seat->pointer, (struct input_event){.kind = INPUT_MOTION, .finger = -1});
}

void seat_move_by(struct seat *seat, double dx, double dy)
{
    struct seat_point from = seat->pointer;
    seat_move_to(seat, (struct seat_point){from.x + dx / seat->width, from.y + dy / seat->height});
}

void seat_button(struct seat *seat, uint32_t code, bool down)
{
    static const char *const names[] = {"left",  "right",   "middle", "side",
                                        "extra", "forward", "back",   "task"};
    if (code < BTN_LEFT || code >= BTN_LEFT + ARRAY_LENGTH(names))
        return;
    struct input_event event = {
        .kind = down ? INPUT_PRESS : INPUT_RELEASE,
        .button = names[code - BTN_LEFT],
        .finger = -1,
    };
    deliver_at(seat, seat->pointer, event);
}

void seat_scroll(struct seat *seat, double dx, double dy)
{
    if (dx == 0 && dy == 0)
        return;
    deliver_at(seat, seat->pointer,
               (struct input_event){.kind = INPUT_SCROLL, .dx = dx, .dy = dy, .finger = -1});
}

void seat_touch(struct seat *seat, int finger, struct seat_point at)
{
    if (finger < 0 || finger >= SEAT_MAX_FINGERS)
        return;
    struct seat_finger *state = &seat->fingers[finger];
    enum input_kind kind = state->down ? INPUT_MOTION : INPUT_PRESS;
    *state = (struct seat_finger){.down = true, .at = confine(at)};
    deliver_at(seat, state->at, (struct input_event){.kind = kind, .finger = finger});
}

void seat_lift(struct seat *seat, int finger, bool cancelled)
{
    if (finger < 0 || finger >= SEAT_MAX_FINGERS || !seat->fingers[finger].down)
        return;
    seat->fingers[finger].down = false;
    deliver_at(seat, seat->fingers[finger].at,
               (struct input_event){.kind = INPUT_RELEASE, .finger = finger, .cancelled = cancelled});
}
