#include "server/routing.h"

#include <math.h>

#include "model/hit.h"
#include "server/server.h"

bool routing_centre(const struct tree *tree, const struct layer *layer, double *x, double *y)
{
    struct box place = layer_place(layer);
    *x = (place.x0 + place.x1) / 2.0;
    *y = (place.y0 + place.y1) / 2.0;
    return layer->now.exists;
}

static void send_pointer(struct server *server, const struct input_event *event)
{
    struct routing *routing = &server->routing;
    int column = (int)floor(event->x), row = (int)floor(event->y);
    const struct layer *layer = hit_layer_at(&server->tree, column, row);
    if (!routing->pressed)
        routing->grab = layer ? layer->owner : NULL;
    routing->pressed =
        max_int(0, routing->pressed + (event->kind == INPUT_PRESS) - (event->kind == INPUT_RELEASE));

    const struct owner *owner = routing->grab;
    const char *name = layer && layer->owner == owner ? layer->path : NULL;
    struct rasterd_number x = RASTERD_NUMBER(column), y = RASTERD_NUMBER(row);
    struct rasterd_integer finger = {event->finger >= 0, event->finger};
    if (event->kind == INPUT_PRESS)
        EVENTS_SEND(server, RASTERD_EVENT_PRESS, owner, press, name, x, y, .button = event->button,
                    .finger = finger);
    else if (event->kind == INPUT_RELEASE)
        EVENTS_SEND(server, RASTERD_EVENT_RELEASE, owner, release, name, x, y, .button = event->button,
                    .finger = finger);
    else if (event->kind == INPUT_MOTION)
        EVENTS_SEND(server, RASTERD_EVENT_MOTION, owner, motion, name, x, y, .button = event->button,
                    .finger = finger);
    else
        EVENTS_SEND(server, RASTERD_EVENT_SCROLL, owner, scroll, name, x, y, .dx = RASTERD_NUMBER(event->dx),
                    .dy = RASTERD_NUMBER(event->dy));
}

void routing_input(struct server *server, const struct input_event *event)
{
    const struct layer *top = hit_top_layer(&server->tree);
    const struct owner *owner = top ? top->owner : NULL;
    if (event->kind == INPUT_KEY)
        EVENTS_SEND(server, RASTERD_EVENT_KEY, owner, key, .name = event->key,
                    .state = event->down ? RASTERD_STATE_DOWN : RASTERD_STATE_UP, .text = event->text);
    else if (event->kind == INPUT_SCAN)
        EVENTS_SEND(server, RASTERD_EVENT_SCAN, owner, scan, .data = event->scan);
    else if (event->kind == INPUT_KNOB)
        EVENTS_SEND(server, RASTERD_EVENT_KNOB, owner, knob, .steps = RASTERD_INTEGER(event->steps));
    else
        send_pointer(server, event);
}
