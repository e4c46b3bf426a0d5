#include "server/routing_pointer.h"

#include <math.h>
#include <string.h>

#include "model/hit.h"
#include "server/orbit.h"
#include "server/pick.h"
#include "server/server.h"

/* Where an event happened, as its message has it. */
struct spot {
    const char *layer;
    struct rasterd_number x, y, lx, ly;
};

#define SPOT_KEYS(spot) .layer = (spot).layer, .x = (spot).x, .y = (spot).y, .lx = (spot).lx, .ly = (spot).ly
#define CONTACT_KEYS(contact)                                                                                \
    .button = *(contact)->button ? (contact)->button : NULL,                                                 \
    .finger = {(contact)->finger >= 0, (contact)->finger}

/* A point stands for the pixel that it is in. */
static double pixel_centre(double coordinate)
{
    return floor(coordinate) + 0.5;
}

static struct hit look_at(const struct tree *tree, double x, double y)
{
    return hit_at(tree, timeline_now(&tree->timeline), pixel_centre(x), pixel_centre(y));
}

static struct spot spot_in(const struct tree *tree, const struct layer_ref *ref, double x, double y)
{
    struct spot spot = {layer_ref_name(ref), RASTERD_NUMBER(floor(x)), RASTERD_NUMBER(floor(y))};
    const struct layer *layer = layer_ref_get(ref);
    x = pixel_centre(x);
    y = pixel_centre(y);
    if (layer && hit_to_layer(tree, layer, timeline_now(&tree->timeline), &x, &y)) {
        spot.lx = RASTERD_NUMBER(floor(x));
        spot.ly = RASTERD_NUMBER(floor(y));
    }
    return spot;
}

static struct layer_ref addressee_of(struct hit hit)
{
    struct layer_ref ref = layer_ref_to(hit.target ? hit.target : hit.top);
    if (!ref.owner && hit.modal)
        ref.owner = hit.modal->owner;
    return ref;
}

static bool is_over_its_layer(const struct tree *tree, const struct contact *contact)
{
    const struct layer *target = look_at(tree, contact->x, contact->y).target;
    return target && target->now.age == contact->layer.age;
}

static void update_look(const struct tree *tree, struct contact *contact)
{
    const struct layer *layer = contact->may_tap ? layer_ref_get(&contact->layer) : NULL;
    contact->looks_pressed = layer && layer->now.keys.tap && is_over_its_layer(tree, contact);
}

static void on_node_named(void *data, const char *node)
{
    events_amend(data, "node", node);
}

/* The scene that is tapped is the target itself, even under a caption, or the part of it that is on top. */
static void send_tap(struct server *server, const struct layer *target, const struct contact *contact,
                     const char *key)
{
    struct spot spot = spot_in(&server->tree, &contact->layer, contact->x, contact->y);
    const struct message_tap tap = {SPOT_KEYS(spot), CONTACT_KEYS(contact), .key = key};
    const struct layer *top = look_at(&server->tree, contact->x, contact->y).top;
    const struct layer *scene = top && top->now.scene && layer_lies_within(top, target) ? top : target;
    if (!scene->now.scene) {
        events_send(server, RASTERD_EVENT_TAP, target->owner, MESSAGE_TAP, &tap);
        return;
    }
    struct held_event *held = events_hold(server, RASTERD_EVENT_TAP, target->owner, MESSAGE_TAP, &tap);
    if (held && !pick_name_node(server, scene, contact->x, contact->y, on_node_named, held))
        on_node_named(held, NULL);
}

void pointers_tap_centre(struct server *server, const struct layer *layer, const char *key)
{
    struct contact contact = {.finger = -1, .layer = layer_ref_to(layer)};
    if (routing_centre(&server->tree, layer, &contact.x, &contact.y))
        send_tap(server, layer, &contact, key);
}

static void send_release(struct server *server, const struct contact *contact)
{
    struct spot spot = spot_in(&server->tree, &contact->layer, contact->x, contact->y);
    EVENTS_SEND(server, RASTERD_EVENT_RELEASE, contact->layer.owner, release, SPOT_KEYS(spot),
                CONTACT_KEYS(contact), .cancelled = contact->cancelled ? RASTERD_ON : 0);
}

static void cancel(struct server *server, struct contact *contact)
{
    if (contact->cancelled)
        return;
    contact->cancelled = true;
    contact->may_tap = contact->looks_pressed = false;
    orbit_input(server, &(struct input_event){.kind = INPUT_RELEASE,
                                              .x = contact->x,
                                              .y = contact->y,
                                              .device_id = contact->device_id,
                                              .finger = contact->finger,
                                              .button = *contact->button ? contact->button : NULL,
                                              .cancelled = true});
    send_release(server, contact);
}

/* A stroke on a plain layer outlasts that layer, since a program may clear and redraw as it follows it. */
static bool is_cut_off(const struct tree *tree, const struct contact *contact)
{
    const struct layer *layer = layer_ref_get(&contact->layer);
    if (layer && hit_reachable(tree, layer, timeline_now(&tree->timeline)))
        return false;
    if (contact->on_target)
        return true;
    const struct layer *modal = look_at(tree, contact->x, contact->y).modal;
    return modal && modal->now.age != contact->modal;
}

void pointers_look(struct server *server)
{
    struct pointers *pointers = &server->routing.pointers;
    for (struct contact *contact = pointers->contacts; contact < pointers->contacts + pointers->count;
         contact++) {
        if (!contact->cancelled && is_cut_off(&server->tree, contact))
            cancel(server, contact);
        update_look(&server->tree, contact);
    }
}

/* All mice move one pointer. Its motion, which has no button, is that of each button that is down. */
static bool is_about(const struct input_event *event, const struct contact *contact)
{
    if (event->finger >= 0)
        return contact->finger == event->finger && contact->device_id == event->device_id;
    return contact->finger < 0 && (!event->button || strcmp(contact->button, event->button) == 0);
}

static struct contact *find_contact(struct pointers *pointers, const struct input_event *event)
{
    for (int i = 0; i < pointers->count; i++)
        if (is_about(event, &pointers->contacts[i]))
            return &pointers->contacts[i];
    return NULL;
}

static void remove_contact(struct pointers *pointers, struct contact *contact)
{
    pointers->count--;
    memmove(contact, contact + 1, (size_t)(pointers->contacts + pointers->count - contact) * sizeof *contact);
}

static void press(struct server *server, const struct input_event *event)
{
    struct pointers *pointers = &server->routing.pointers;
    struct contact *contact = find_contact(pointers, event);
    if (!contact && pointers->count == POINTERS_MAX_CONTACTS)
        contact = pointers->contacts;
    if (contact) {
        cancel(server, contact);
        remove_contact(pointers, contact);
    }

    struct hit hit = look_at(&server->tree, event->x, event->y);
    contact = &pointers->contacts[pointers->count++];
    *contact = (struct contact){.finger = event->finger,
                                .device_id = event->device_id,
                                .x = event->x,
                                .y = event->y,
                                .layer = addressee_of(hit),
                                .modal = hit.modal ? hit.modal->now.age : 0,
                                .on_target = hit.target};
    snprintf(contact->button, sizeof contact->button, "%s", event->button ? event->button : "");
    bool orbits = orbit_input(server, event);
    contact->may_tap = hit.target && !orbits && (!event->button || strcmp(event->button, "left") == 0);
    update_look(&server->tree, contact);
    pointers->cursor &= event->finger < 0;
    focus_touched(server, contact->layer.owner);

    struct spot spot = spot_in(&server->tree, &contact->layer, event->x, event->y);
    EVENTS_SEND(server, RASTERD_EVENT_PRESS, contact->layer.owner, press, SPOT_KEYS(spot),
                CONTACT_KEYS(contact));
}

static void release(struct server *server, const struct input_event *event)
{
    struct pointers *pointers = &server->routing.pointers;
    struct contact *contact = find_contact(pointers, event);
    if (!contact)
        return;
    contact->x = event->x;
    contact->y = event->y;
    if (event->cancelled)
        cancel(server, contact);
    if (!contact->cancelled) {
        bool orbited = orbit_input(server, event);
        send_release(server, contact);
        const struct layer *target = layer_ref_get(&contact->layer);
        if (target && contact->may_tap && !orbited && is_over_its_layer(&server->tree, contact))
            send_tap(server, target, contact, NULL);
    }
    remove_contact(pointers, contact);
}

static void move(struct server *server, const struct input_event *event)
{
    struct pointers *pointers = &server->routing.pointers;
    if (event->finger < 0) {
        pointers->cursor = true;
        pointers->cursor_x = (int)floor(event->x);
        pointers->cursor_y = (int)floor(event->y);
    }
    bool orbits = orbit_input(server, event);
    const struct contact *held = NULL;
    for (struct contact *contact = pointers->contacts; contact < pointers->contacts + pointers->count;
         contact++) {
        if (!is_about(event, contact) || contact->cancelled)
            continue;
        contact->x = event->x;
        contact->y = event->y;
        contact->may_tap &= !orbits;
        update_look(&server->tree, contact);
        held = held ? held : contact;
    }
    if (!held && event->finger >= 0)
        return;

    const struct contact mover =
        held ? *held
             : (struct contact){.finger = -1,
                                .layer = addressee_of(look_at(&server->tree, event->x, event->y))};
    struct spot spot = spot_in(&server->tree, &mover.layer, event->x, event->y);
    EVENTS_SEND(server, RASTERD_EVENT_MOTION, mover.layer.owner, motion, SPOT_KEYS(spot),
                CONTACT_KEYS(&mover));
}

static void scroll(struct server *server, const struct input_event *event)
{
    orbit_input(server, event);
    struct layer_ref to = addressee_of(look_at(&server->tree, event->x, event->y));
    struct spot spot = spot_in(&server->tree, &to, event->x, event->y);
    EVENTS_SEND(server, RASTERD_EVENT_SCROLL, to.owner, scroll, SPOT_KEYS(spot),
                .dx = RASTERD_NUMBER(event->dx), .dy = RASTERD_NUMBER(event->dy));
}

void pointers_input(struct server *server, const struct input_event *event)
{
    if (event->kind == INPUT_PRESS)
        press(server, event);
    else if (event->kind == INPUT_RELEASE)
        release(server, event);
    else if (event->kind == INPUT_MOTION)
        move(server, event);
    else
        scroll(server, event);
}
