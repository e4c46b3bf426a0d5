#include "input/seat.h"

#include <linux/input-event-codes.h>
#include <math.h>

#include "input/mapping.h"

void seat_init(struct seat *seat, void (*deliver)(void *data, const struct input_event *event), void *data)
{
    *seat = (struct seat){.deliver = deliver, .data = data, .screen = {1, 1}, .pointer = {0.5, 0.5}};
}

void source_deliver(const struct source *source, struct input_event event)
{
    event.device = source->name;
    event.device_id = source->id;
    source->seat->deliver(source->seat->data, &event);
}

/* False while the device's output is away. */
static bool locate(const struct source *source, struct input_point raw, struct input_point *pixel)
{
    const struct input_screen *screen = &source->seat->screen;
    struct input_view view;
    if (!mapping_choose(screen, source->output, source->on_panel, &view))
        return false;
    *pixel = mapping_to_screen(screen, &view, matrix_apply(&source->matrix, raw));
    return true;
}

static void deliver_at_pointer(const struct source *source, struct input_event event)
{
    const struct input_screen *screen = &source->seat->screen;
    const struct input_view whole = {
        .width = screen->width, .height = screen->height, .screen = {0, 0, screen->width, screen->height}};
    struct input_point at = mapping_to_screen(screen, &whole, source->seat->pointer);
    event.x = at.x;
    event.y = at.y;
    event.finger = -1;
    event.absolute = source->placed;
    event.raw = source->raw;
    source_deliver(source, event);
}

static void move_pointer(const struct source *source, double x, double y)
{
    source->seat->pointer = (struct input_point){fmin(fmax(x, 0), 1), fmin(fmax(y, 0), 1)};
    deliver_at_pointer(source, (struct input_event){.kind = INPUT_MOTION});
}

static bool same_point(struct input_point a, struct input_point b)
{
    return a.x == b.x && a.y == b.y;
}

void source_move_to(struct source *source, struct input_point raw)
{
    struct input_point at;
    if ((source->placed && same_point(source->raw, raw)) || !locate(source, raw, &at))
        return;
    source->placed = true;
    source->raw = raw;
    move_pointer(source, at.x / source->seat->screen.width, at.y / source->seat->screen.height);
}

void source_move_by(struct source *source, double dx, double dy)
{
    const struct seat *seat = source->seat;
    if (dx == 0 && dy == 0)
        return;
    source->placed = false;
    move_pointer(source, seat->pointer.x + dx / seat->screen.width,
                 seat->pointer.y + dy / seat->screen.height);
}

/* A button is down while any device holds it. */
static void set_button(struct source *source, unsigned index, bool down, bool cancelled)
{
    static const char *const names[SEAT_BUTTONS] = {"left",  "right",   "middle", "side",
                                                    "extra", "forward", "back",   "task"};
    if ((source->buttons >> index & 1) == down)
        return;
    source->buttons ^= 1U << index;
    int *holders = &source->seat->holders[index];
    *holders += down ? 1 : -1;
    if (*holders == (down ? 1 : 0))
        deliver_at_pointer(source, (struct input_event){.kind = down ? INPUT_PRESS : INPUT_RELEASE,
                                                        .button = names[index],
                                                        .cancelled = cancelled});
}

void source_button(struct source *source, uint32_t code, bool down)
{
    if (code >= BTN_LEFT && code < BTN_LEFT + SEAT_BUTTONS)
        set_button(source, code - BTN_LEFT, down, false);
}

void source_scroll(struct source *source, double dx, double dy)
{
    if (dx != 0 || dy != 0)
        deliver_at_pointer(source, (struct input_event){.kind = INPUT_SCROLL, .dx = dx, .dy = dy});
}

/* With a NULL source, the lowest free number. -1 if there is none. */
static int find_finger(const struct seat *seat, const struct source *source, int slot)
{
    for (int number = 0; number < SEAT_MAX_FINGERS; number++)
        if (seat->fingers[number].source == source && (!source || seat->fingers[number].slot == slot))
            return number;
    return -1;
}

static void deliver_finger(const struct source *source, int number, enum input_kind kind, bool cancelled)
{
    const struct seat_finger *finger = &source->seat->fingers[number];
    source_deliver(source, (struct input_event){
                               .kind = kind,
                               .x = finger->at.x,
                               .y = finger->at.y,
                               .absolute = true,
                               .raw = finger->raw,
                               .finger = number,
                               .cancelled = cancelled,
                           });
}

void source_touch(struct source *source, int slot, struct input_point raw)
{
    struct seat *seat = source->seat;
    int known = find_finger(seat, source, slot), number = known >= 0 ? known : find_finger(seat, NULL, 0);
    if (number < 0 || (known >= 0 && same_point(seat->fingers[known].raw, raw)))
        return;
    /* Some monitors disconnect when they sleep. A touch then hits nothing, but must still wake them. */
    struct input_point at = {-1, -1};
    locate(source, raw, &at);
    seat->fingers[number] = (struct seat_finger){source, slot, raw, at};
    deliver_finger(source, number, known >= 0 ? INPUT_MOTION : INPUT_PRESS, false);
}

void source_lift(struct source *source, int slot, bool cancelled)
{
    int number = find_finger(source->seat, source, slot);
    if (number < 0)
        return;
    source->seat->fingers[number].source = NULL;
    deliver_finger(source, number, INPUT_RELEASE, cancelled);
}

void source_leave(struct source *source)
{
    for (int number = 0; number < SEAT_MAX_FINGERS; number++)
        if (source->seat->fingers[number].source == source)
            source_lift(source, source->seat->fingers[number].slot, true);
    for (unsigned index = 0; index < SEAT_BUTTONS; index++)
        set_button(source, index, false, true);
}
