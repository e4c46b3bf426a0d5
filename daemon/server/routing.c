#include "server/routing.h"

#include <string.h>

#include "model/hit.h"
#include "server/server.h"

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

void routing_look(struct server *server)
{
    pointers_look(server);
    focus_look(server);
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
    routing_look(server);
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
