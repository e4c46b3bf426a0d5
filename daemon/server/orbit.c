#include "server/orbit.h"

#include <math.h>
#include <string.h>

#include "model/hit.h"
#include "server/server.h"

/* A drag across the shorter side of the scene turns it by this much. */
static const double turn_per_side = M_PI;
/* A finger that has moved less than this part of the screen's shorter side is still making a tap. */
static const double slop_per_side = 0.015, least_slop = 4;
/* Fingers closer than this many pixels give no usable distance. */
static const double least_spread = 8;
static const double zoom_per_notch = 0.25;
/* Radians a second. */
static const double least_coast = 0.3, greatest_coast = 2 * M_PI;

/* The speed at release is that over the last of these, and needs the first to be told at all. */
#define LEAST_SPAN_NS (15 * NS_PER_MS)
#define SPEED_SPAN_NS (100 * NS_PER_MS)

static int64_t now_of(const struct server *server)
{
    return timeline_now(&server->tree.timeline);
}

/* The point may be anywhere in its box, unless something else that is interactive lies there. */
static struct layer *scene_at(const struct tree *tree, double x, double y)
{
    struct layer *target = hit_at(tree, timeline_now(&tree->timeline), x, y).target;
    return target && scene_orbits(target->now.scene) ? target : NULL;
}

static struct layer *layer_of(const struct server *server, const struct orbit_gesture *gesture)
{
    struct layer *layer = layer_ref_get(&gesture->layer);
    return layer && scene_orbits(layer->now.scene) && hit_reachable(&server->tree, layer, now_of(server))
               ? layer
               : NULL;
}

static void set_turning(struct server *server, struct layer *layer, struct turning turning)
{
    turning.resets = layer->now.turning.resets;
    turning.released = now_of(server);
    layer->now.turning = turning;
    /* An open draft would bring the old view back, but one that has reset it is the later word. */
    struct layer_state *drafted = layer->change ? &layer->change->state : NULL;
    if (drafted && drafted->age == layer->now.age && drafted->turning.resets == turning.resets)
        drafted->turning = turning;
    refiner_disturb(server, layer);
    player_follow(server, layer);
}

/* Also stops it coasting. The pitch is limited before as well, so that it comes away from a pole at once. */
static void turn_by(struct server *server, struct layer *layer, struct turn step)
{
    struct turn turn = turning_at(&layer->now.turning, now_of(server));
    double elevation = layer->now.scene_moment.elevation;
    turn.yaw = remainder(turn.yaw + step.yaw, 2 * M_PI);
    turn.pitch = turn_limit_pitch(turn_limit_pitch(turn.pitch, elevation) + step.pitch, elevation);
    turn.zoom = fmin(fmax(turn.zoom + step.zoom, TURN_LEAST_ZOOM), TURN_GREATEST_ZOOM);
    set_turning(server, layer, (struct turning){.from = turn});
}

static void add_sample(struct orbit_gesture *gesture, int64_t time, struct turn step)
{
    struct orbit_sample *samples = gesture->samples;
    /* A mouse may report a thousand times a second, and the samples have to reach back a whole span. */
    if (samples[0].time - samples[1].time >= SPEED_SPAN_NS / (ORBIT_SAMPLES - 2))
        memmove(samples + 1, samples, (ORBIT_SAMPLES - 1) * sizeof *samples);
    samples[0] = (struct orbit_sample){time, samples[0].yaw + step.yaw, samples[0].pitch + step.pitch};
}

static void clear_samples(struct orbit_gesture *gesture, int64_t time)
{
    for (int i = 0; i < ORBIT_SAMPLES; i++)
        gesture->samples[i] = (struct orbit_sample){.time = time};
}

static void let_coast(struct server *server, struct layer *layer, const struct orbit_gesture *gesture)
{
    const struct orbit_sample *last = gesture->samples, *first = last;
    int64_t now = now_of(server);
    while (first + 1 < last + ORBIT_SAMPLES && now - first[1].time <= SPEED_SPAN_NS)
        first++;
    if (last->time - first->time < LEAST_SPAN_NS)
        return;
    double seconds = (double)(now - first->time) / NS_PER_S;
    double yaw = (last->yaw - first->yaw) / seconds, pitch = (last->pitch - first->pitch) / seconds;
    double speed = hypot(yaw, pitch), part = greatest_coast / fmax(speed, greatest_coast);
    if (speed >= least_coast)
        set_turning(server, layer,
                    (struct turning){turning_at(&layer->now.turning, now), yaw * part, pitch * part});
}

static struct orbit_contact *find_contact(struct orbit *orbit, const struct input_event *event)
{
    for (struct orbit_contact *contact = orbit->contacts; contact < orbit->contacts + ORBIT_CONTACTS;
         contact++)
        if (contact->gesture && contact->device == event->device_id && contact->finger == event->finger)
            return contact;
    return NULL;
}

/* The one on that scene, else a new one. There are as many as contacts, so one is free. */
static struct orbit_gesture *provide_gesture(struct orbit *orbit, const struct layer *layer)
{
    struct orbit_gesture *unused = orbit->gestures;
    for (struct orbit_gesture *gesture = orbit->gestures; gesture < orbit->gestures + ORBIT_CONTACTS;
         gesture++) {
        if (!gesture->contact_count)
            unused = gesture;
        else if (gesture->layer.age == layer->now.age)
            return gesture;
    }
    *unused = (struct orbit_gesture){.layer = layer_ref_to(layer)};
    return unused;
}

static bool press(struct server *server, const struct input_event *event)
{
    struct orbit *orbit = &server->player.orbit;
    struct layer *layer = scene_at(&server->tree, event->x, event->y);
    struct orbit_contact *contact = orbit->contacts;
    while (contact < orbit->contacts + ORBIT_CONTACTS && contact->gesture)
        contact++;
    if (!layer || contact == orbit->contacts + ORBIT_CONTACTS)
        return false;

    struct orbit_gesture *gesture = provide_gesture(orbit, layer);
    *contact = (struct orbit_contact){gesture, event->device_id, event->finger, event->x, event->y};
    if (++gesture->contact_count > 1)
        gesture->moving = gesture->pinched = true;
    clear_samples(gesture, now_of(server));
    /* A finger stops a coasting model, as it would a real one. */
    const struct turning *turning = &layer->now.turning;
    if (!turn_equal(turning_at(turning, now_of(server)), turning_at(turning, NEVER))) {
        turn_by(server, layer, (struct turn){0});
        checkpoint_owe(server);
    }
    return gesture->moving;
}

/* The mean distance of a gesture's fingers from their middle. */
static double spread_of(const struct orbit *orbit, const struct orbit_gesture *gesture)
{
    double x = 0, y = 0, sum = 0;
    for (int i = 0; i < ORBIT_CONTACTS; i++) {
        if (orbit->contacts[i].gesture == gesture) {
            x += orbit->contacts[i].x / gesture->contact_count;
            y += orbit->contacts[i].y / gesture->contact_count;
        }
    }
    for (int i = 0; i < ORBIT_CONTACTS; i++)
        if (orbit->contacts[i].gesture == gesture)
            sum += hypot(orbit->contacts[i].x - x, orbit->contacts[i].y - y);
    return sum / gesture->contact_count;
}

/* The model follows the finger, so the eye goes the other way. */
static struct turn turn_between(const struct server *server, const struct layer *layer,
                                struct orbit_contact from, struct orbit_contact to)
{
    struct box place = layer_place(layer);
    int side = min_int(box_width(place), box_height(place));
    if (side < 1 || !hit_to_layer(&server->tree, layer, now_of(server), &from.x, &from.y) ||
        !hit_to_layer(&server->tree, layer, now_of(server), &to.x, &to.y))
        return (struct turn){0};
    return (struct turn){(from.x - to.x) * turn_per_side / side, (to.y - from.y) * turn_per_side / side};
}

static void move(struct server *server, struct orbit_contact *contact, double x, double y)
{
    struct orbit_gesture *gesture = contact->gesture;
    double distance = hypot(x - contact->x, y - contact->y);
    double slop = fmax(least_slop, slop_per_side * min_int(server->tree.width, server->tree.height));
    if (distance == 0 || (!gesture->moving && distance <= slop))
        return;
    gesture->moving = true;
    const struct orbit_contact before = *contact;
    double spread = fmax(spread_of(&server->player.orbit, gesture), least_spread / 2);
    contact->x = x;
    contact->y = y;
    struct layer *layer = layer_of(server, gesture);
    if (!layer)
        return;

    struct turn step = {0};
    if (gesture->contact_count > 1)
        step.zoom = log2(fmax(spread_of(&server->player.orbit, gesture), least_spread / 2) / spread);
    else
        step = turn_between(server, layer, before, *contact);
    add_sample(gesture, now_of(server), step);
    turn_by(server, layer, step);
}

static bool release(struct server *server, struct orbit_contact *contact, bool cancelled)
{
    struct orbit_gesture *gesture = contact->gesture;
    contact->gesture = NULL;
    if (--gesture->contact_count == 0 && gesture->moving) {
        struct layer *layer = layer_of(server, gesture);
        if (layer && !cancelled && !gesture->pinched)
            let_coast(server, layer, gesture);
        checkpoint_owe(server);
    }
    return gesture->moving;
}

static bool scroll(struct server *server, const struct input_event *event)
{
    struct layer *layer = event->dy != 0 ? scene_at(&server->tree, event->x, event->y) : NULL;
    if (!layer)
        return false;
    turn_by(server, layer, (struct turn){.zoom = -event->dy * zoom_per_notch});
    checkpoint_owe(server);
    return true;
}

bool orbit_input(struct server *server, const struct input_event *event)
{
    if (event->kind == INPUT_SCROLL)
        return scroll(server, event);
    if (event->button && strcmp(event->button, "left") != 0)
        return false;
    struct orbit_contact *contact = find_contact(&server->player.orbit, event);
    if (event->kind == INPUT_PRESS) {
        if (contact)
            release(server, contact, true);
        return press(server, event);
    }
    if (!contact || (event->kind != INPUT_MOTION && event->kind != INPUT_RELEASE))
        return false;
    if (!event->cancelled)
        move(server, contact, event->x, event->y);
    return event->kind == INPUT_RELEASE ? release(server, contact, event->cancelled)
                                        : contact->gesture->moving;
}
