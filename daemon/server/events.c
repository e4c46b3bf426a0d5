#include "server/events.h"

#include <math.h>

#include "model/hit.h"
#include "server/connection.h"

void events_unsubscribe(struct connection *connection)
{
    timer_stop(&connection->subscription.timeout);
    connection->subscription.kinds = 0;
}

static void on_timeout(struct timer *timer)
{
    struct connection *connection = container_of(timer, struct connection, subscription.timeout);
    events_unsubscribe(connection);
    CONNECTION_SEND(connection, timeout, 0);
}

void events_subscribe(struct connection *connection, const struct rasterd_events *request)
{
    struct subscription *subscription = &connection->subscription;
    events_unsubscribe(connection);
    *subscription = (struct subscription){
        .kinds = request->kinds & RASTERD_EVENT_ALL ? UINT32_MAX : request->kinds,
        .count = request->count.value,
    };
    timer_init(&subscription->timeout, connection->server->loop, on_timeout);
    if (request->timeout.given)
        timer_start(&subscription->timeout, now_ns() + (int64_t)(request->timeout.seconds * NS_PER_S));
}

/* Administrators hear all input, and others what is meant for their layers. */
static void broadcast(struct server *server, enum rasterd_event kind, const struct owner *addressee,
                      enum message_kind message, const void *values)
{
    checkpoint_count_event(server);
    struct connection *connection;
    list_each (connection, &server->connections, link) {
        struct subscription *subscription = &connection->subscription;
        bool may_hear = kind == RASTERD_EVENT_SCREEN || connection->admin || connection->owner == addressee;
        if (!(subscription->kinds & kind) || !may_hear)
            continue;
        connection_send(connection, message, values);
        if (++subscription->sent == subscription->count) {
            events_unsubscribe(connection);
            CONNECTION_SEND(connection, done, .count = RASTERD_INTEGER(subscription->sent));
        }
    }
}

#define BROADCAST(server, kind, addressee, name, ...)                                                        \
    broadcast(server, kind, addressee, MESSAGE_KIND_OF_##name,                                               \
              &(const struct message_##name){__VA_ARGS__, .seq = RASTERD_INTEGER(++(server)->events.seq)})

void events_screen_changed(struct server *server)
{
    BROADCAST(server, RASTERD_EVENT_SCREEN, NULL, screen, .width = RASTERD_INTEGER(server->tree.width),
              .height = RASTERD_INTEGER(server->tree.height));
}

static void send_pointer(struct server *server, const struct input_event *event)
{
    struct events *events = &server->events;
    int column = (int)floor(event->x), row = (int)floor(event->y);
    const struct layer *layer = hit_layer_at(&server->tree, column, row);
    if (!events->pressed)
        events->grab = layer ? layer->owner : NULL;
    events->pressed =
        max_int(0, events->pressed + (event->kind == INPUT_PRESS) - (event->kind == INPUT_RELEASE));

    const struct owner *owner = events->grab;
    const char *name = layer && layer->owner == owner ? layer->path : NULL;
    struct rasterd_number x = RASTERD_NUMBER(column), y = RASTERD_NUMBER(row);
    struct rasterd_integer finger = {event->finger >= 0, event->finger};
    if (event->kind == INPUT_PRESS)
        BROADCAST(server, RASTERD_EVENT_PRESS, owner, press, name, x, y, event->button, finger);
    else if (event->kind == INPUT_RELEASE)
        BROADCAST(server, RASTERD_EVENT_RELEASE, owner, release, name, x, y, event->button, finger);
    else if (event->kind == INPUT_MOTION)
        BROADCAST(server, RASTERD_EVENT_MOTION, owner, motion, name, x, y, event->button, finger);
    else
        BROADCAST(server, RASTERD_EVENT_SCROLL, owner, scroll, name, x, y, RASTERD_NUMBER(event->dx),
                  RASTERD_NUMBER(event->dy));
}

void events_input(struct server *server, const struct input_event *event)
{
    if (event->kind != INPUT_KEY) {
        send_pointer(server, event);
        return;
    }
    const struct layer *top = hit_top_layer(&server->tree);
    BROADCAST(server, RASTERD_EVENT_KEY, top ? top->owner : NULL, key, .name = event->key,
              .state = event->down ? RASTERD_STATE_DOWN : RASTERD_STATE_UP, .text = event->text);
}
