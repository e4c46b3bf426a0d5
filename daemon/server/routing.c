#include "server/routing.h"

#include <string.h>

#include "model/hit.h"
#include "server/server.h"

/* One user's layers can make each look slow, and every commit of anyone's asks for one. */
#define LOOK_TIME_DIVISOR 10
#define LOOK_CREDIT_NS (200 * NS_PER_MS)

bool routing_centre(const struct tree *tree, const struct layer *layer, double *x, double *y)
{
    struct box bounds = hit_bounds(tree, layer, timeline_now(&tree->timeline));
    *x = (bounds.x0 + bounds.x1) / 2.0;
    *y = (bounds.y0 + bounds.y1) / 2.0;
    return !box_empty(bounds);
}

static bool same_feedback(const struct feedback *a, const struct feedback *b)
{
    return a->pressed_count == b->pressed_count && memcmp(a->pressed, b->pressed, sizeof a->pressed) == 0 &&
           a->focus == b->focus && a->cursor == b->cursor && a->cursor_x == b->cursor_x &&
           a->cursor_y == b->cursor_y;
}

static void add_pressed(struct feedback *feedback, uint64_t age)
{
    for (int i = 0; i < feedback->pressed_count; i++)
        if (feedback->pressed[i] == age)
            return;
    if (feedback->pressed_count < FEEDBACK_MAX_PRESSED)
        feedback->pressed[feedback->pressed_count++] = age;
}

static void show_feedback(struct server *server)
{
    const struct pointers *pointers = &server->routing.pointers;
    const struct focus *focus = &server->routing.focus;
    struct feedback feedback = {.focus = focus->state == FOCUS_SHOWN ? focus->layer.age : 0};
    if (focus->pressed)
        add_pressed(&feedback, focus->layer.age);
    for (int i = 0; i < pointers->count; i++)
        if (pointers->contacts[i].looks_pressed)
            add_pressed(&feedback, pointers->contacts[i].layer.age);
    if (pointers->cursor && !server->settings.no_cursor) {
        feedback.cursor = true;
        feedback.cursor_x = clamp_int(pointers->cursor_x, 0, server->tree.width - 1);
        feedback.cursor_y = clamp_int(pointers->cursor_y, 0, server->tree.height - 1);
    }
    if (!same_feedback(&feedback, &server->tree.feedback)) {
        server->tree.feedback = feedback;
        compositor_update(server->compositor);
    }
}

/* The focus ring is drawn last, so it must not wait to be taken from under an administrator's modal layer. */
static bool may_be_under_modal(const struct server *server)
{
    const struct focus *focus = &server->routing.focus;
    for (const struct layer *layer = NULL;
         focus->state == FOCUS_SHOWN && (layer = tree_next(&server->tree, layer));)
        if (layer->now.exists && layer->now.keys.lifted && layer->now.keys.visible &&
            layer->owner != focus->layer.owner)
            return true;
    return false;
}

static void look_at_a_pace(struct server *server)
{
    struct routing *routing = &server->routing;
    int64_t now = now_ns();
    if (now < routing->paid_until && !may_be_under_modal(server)) {
        timer_start(&routing->look_later, routing->paid_until);
        return;
    }
    int64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    pointers_look(server);
    focus_look(server);
    int64_t cost = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;
    if (routing->paid_until < now - LOOK_CREDIT_NS)
        routing->paid_until = now - LOOK_CREDIT_NS;
    routing->paid_until = time_min(routing->paid_until, now) + LOOK_TIME_DIVISOR * cost;
}

void routing_look(struct server *server)
{
    if (server->routing.pointers.count || server->routing.focus.state != FOCUS_NONE)
        look_at_a_pace(server);
    show_feedback(server);
}

static void on_look_later(struct timer *timer)
{
    routing_look(container_of(timer, struct server, routing.look_later));
}

void routing_init(struct server *server)
{
    timer_init(&server->routing.look_later, server->loop, on_look_later);
}

void routing_finish(struct server *server)
{
    timer_stop(&server->routing.look_later);
}

static void keep_highest(void *data, struct layer *target, struct box bounds)
{
    *(struct layer **)data = target;
}

/* The layer that keys, scans and knobs are meant for. */
static struct layer_ref listener(const struct server *server)
{
    if (server->routing.focus.state != FOCUS_NONE)
        return server->routing.focus.layer;
    const struct tree *tree = &server->tree;
    int64_t time = timeline_now(&tree->timeline);
    struct layer *layer = NULL;
    hit_targets(tree, time, keep_highest, (void *)&layer);
    if (!layer)
        layer = hit_at(tree, time, 0, 0).modal;
    return layer_ref_to(layer ? layer : hit_top_layer(tree));
}

/* The key's own entry, or else a free one. With more keys down than there are entries, the last is reused. */
static struct held_key *find_key(struct routing *routing, const struct input_event *event, bool *held)
{
    struct held_key *spare = &routing->keys[ROUTING_MAX_KEYS - 1];
    for (struct held_key *key = routing->keys; key < routing->keys + ROUTING_MAX_KEYS; key++) {
        *held = key->device_id == event->device_id && strcmp(key->name, event->key) == 0;
        if (*held)
            return key;
        if (!*key->name)
            spare = key;
    }
    return spare;
}

static struct layer_ref follow_key(struct server *server, const struct input_event *event)
{
    bool held;
    struct held_key *key = find_key(&server->routing, event, &held);
    if (!event->down) {
        if (!held)
            return layer_ref_to(NULL);
        key->name[0] = '\0';
        return key->layer;
    }
    struct layer_ref layer = listener(server);
    /* A key that is held while the keyboard changes hands types for neither user. */
    if (held && event->repeat)
        return layer.owner == key->layer.owner ? layer : layer_ref_to(NULL);
    *key = (struct held_key){.device_id = event->device_id, .layer = layer};
    snprintf(key->name, sizeof key->name, "%s", event->key);
    return layer;
}

static void route_key(struct server *server, const struct input_event *event)
{
    struct layer_ref to = follow_key(server, event);
    EVENTS_SEND(server, RASTERD_EVENT_KEY, to.owner, key, .name = event->key,
                .state = event->down ? RASTERD_STATE_DOWN : RASTERD_STATE_UP, .text = event->text,
                .repeat = event->repeat ? RASTERD_ON : 0, .modifiers = event->modifiers,
                .layer = layer_ref_name(&to), .device = event->device);
    focus_key(server, event);
}

static void route_scan(struct server *server, const struct input_event *event)
{
    struct layer_ref to = listener(server);
    EVENTS_SEND(server, RASTERD_EVENT_SCAN, to.owner, scan, .data = event->scan, .layer = layer_ref_name(&to),
                .device = event->device);
}

static void route_knob(struct server *server, const struct input_event *event)
{
    struct layer_ref to = listener(server);
    EVENTS_SEND(server, RASTERD_EVENT_KNOB, to.owner, knob, .steps = RASTERD_INTEGER(event->steps),
                .layer = layer_ref_name(&to), .device = event->device);
    focus_step(server, event->steps);
}

void routing_input(struct server *server, const struct input_event *event)
{
    /* Layers may have moved or ended by themselves, with no frame to tell us. */
    pointers_look(server);
    if (event->kind != INPUT_MOTION)
        focus_look(server);
    if (event->kind == INPUT_KEY)
        route_key(server, event);
    else if (event->kind == INPUT_SCAN)
        route_scan(server, event);
    else if (event->kind == INPUT_KNOB)
        route_knob(server, event);
    else
        pointers_input(server, event);
    show_feedback(server);
}
