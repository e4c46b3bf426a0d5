#include "server/events.h"

#include <stdlib.h>
#include <unistd.h>

#include "protocol/words.h"
#include "server/connection.h"
#include "server/queue.h"

/* An ordinary user's numbers go on from a round one after a restart, which says little of the others' events.
 */
#define ORIGIN_STEP 65536

/* Subscribers get the rest of a burst of client-made events together, when the loop comes round. */
#define BURST_FED_SINGLY 64
/* With this many of a user's events behind a tap, it goes without its node. */
#define MOST_HELD 256
/* The users' histories together take no more than this fraction of what their pictures may. */
#define HISTORIES_DIVISOR 8

#define PUBLIC_KINDS (RASTERD_EVENT_SCREEN | RASTERD_EVENT_IDLE)

struct held_event {
    struct list link;
    struct server *server;
    bool complete;
    bool sent; /* before it was complete, and it has left the list */
    struct event event;
    struct buffer text;
};

static void release_held(struct held_event *held)
{
    list_remove(&held->link);
    buffer_finish(&held->text);
    free(held);
}

static void feed_all(struct server *server)
{
    struct connection *connection;
    list_each (connection, &server->connections, link)
        events_feed(connection);
}

static void on_feeding(struct timer *timer)
{
    struct server *server = container_of(timer, struct server, events.feeding);
    server->events.burst = 0;
    feed_all(server);
}

void events_init(struct server *server)
{
    struct events *events = &server->events;
    history_init(&events->all, NULL, events->seq);
    list_init(&events->users);
    list_init(&events->held);
    timer_init(&events->feeding, server->loop, on_feeding);
}

void events_finish(struct server *server)
{
    struct history *history;
    list_each_safe (history, &server->events.users, link) {
        history_finish(history);
        free(history);
    }
    struct held_event *held;
    list_each_safe (held, &server->events.held, link)
        release_held(held);
    timer_stop(&server->events.feeding);
    history_finish(&server->events.all);
    buffer_finish(&server->events.line);
}

/* A number that a client has seen must not be used again after a crash. */
static void reserve_numbers(struct server *server, const struct history *history)
{
    if (history->seq > server->events.seq) {
        server->events.seq = history->seq;
        checkpoint_count_event(server);
    }
}

/* Not from the users' quotas, where others' pictures could leave no room for a tap. */
static void divide_memory(struct server *server)
{
    size_t users = 0;
    struct history *history;
    list_each (history, &server->events.users, link)
        users++;
    size_t share = server->tree.budget.limit / HISTORIES_DIVISOR / (users ? users : 1);
    list_each (history, &server->events.users, link)
        history_limit(history, share < LIMIT_EVENT_HISTORY_BYTES ? share : LIMIT_EVENT_HISTORY_BYTES);
}

struct history *events_history_of(struct server *server, const struct owner *owner)
{
    struct events *events = &server->events;
    struct history *history;
    list_each (history, &events->users, link)
        if (history->owner == owner)
            return history;
    history = malloc(sizeof *history);
    if (!history)
        return NULL;
    history_init(history, owner, (events->all.origin + ORIGIN_STEP - 1) / ORIGIN_STEP * ORIGIN_STEP);
    list_insert_before(&events->users, &history->link);
    divide_memory(server);
    reserve_numbers(server, history);
    return history;
}

static void record(struct server *server, struct history *history, const struct event *event)
{
    if (history) {
        history_add(history, event);
        reserve_numbers(server, history);
    }
}

/* Such a user only ever reads the administrators' history. */
static bool always_admin(const struct owner *owner)
{
    return owner->uid == 0 || owner->uid == geteuid();
}

static void publish(struct server *server, const struct event *event)
{
    record(server, &server->events.all, event);
    const struct owner *owner;
    list_each (owner, &server->tree.owners, link)
        if ((event->kind & PUBLIC_KINDS || owner == event->addressee) && !always_admin(owner))
            record(server, events_history_of(server, owner), event);

    if (event->kind & CLIENT_MADE_KINDS && server->events.burst++ == 0)
        timer_start(&server->events.feeding, 0);
    if (!(event->kind & CLIENT_MADE_KINDS) || server->events.burst <= BURST_FED_SINGLY)
        feed_all(server);
}

/* Its text is in `line`. It has none if memory is refused, and readers are then told that it was lost. */
static struct event write_event(struct buffer *line, enum rasterd_event kind, const struct owner *addressee,
                                enum message_kind message, const void *values)
{
    struct event event = {.kind = kind, .finger = -1, .addressee = addressee};
    line->length = 0;
    if (message_write(line, message, values) == 0) {
        event.text = line->data;
        event.length = --line->length;
    }
    const struct message_motion *motion = kind == RASTERD_EVENT_MOTION ? values : NULL;
    if (motion && motion->finger.given)
        event.finger = (int)motion->finger.value;
    return event;
}

struct held_event *events_hold(struct server *server, enum rasterd_event kind, const struct owner *addressee,
                               enum message_kind message, const void *values)
{
    struct held_event *held = calloc(1, sizeof *held);
    if (!held) {
        struct event event = write_event(&server->events.line, kind, addressee, message, values);
        publish(server, &event);
        return NULL;
    }
    held->server = server;
    held->event = write_event(&held->text, kind, addressee, message, values);
    list_insert_before(&server->events.held, &held->link);
    return held;
}

/* Whether one of the held events before `end` is for someone who hears this one too, administrators aside. */
static bool must_wait(const struct server *server, const struct list *end, enum rasterd_event kind,
                      const struct owner *addressee)
{
    for (const struct list *link = server->events.held.next; link != end; link = link->next) {
        const struct event *earlier = &container_of(link, struct held_event, link)->event;
        if ((earlier->kind | kind) & PUBLIC_KINDS || earlier->addressee == addressee)
            return true;
    }
    return false;
}

static void send_ready(struct server *server)
{
    struct held_event *held;
    list_each_safe (held, &server->events.held, link) {
        if (held->complete && !must_wait(server, &held->link, held->event.kind, held->event.addressee)) {
            publish(server, &held->event);
            release_held(held);
        }
    }
    queue_wake(server);
}

static int count_held(const struct server *server, const struct owner *addressee)
{
    int count = 0;
    const struct held_event *held;
    list_each (held, &server->events.held, link)
        count += held->event.addressee == addressee;
    return count;
}

static void stop_holding(struct server *server, const struct owner *addressee)
{
    struct held_event *held;
    list_each_safe (held, &server->events.held, link) {
        if (held->event.addressee != addressee)
            continue;
        publish(server, &held->event);
        held->sent = true;
        list_remove(&held->link);
        if (held->complete)
            release_held(held);
    }
    send_ready(server);
}

void events_amend(struct held_event *held, const char *key, const char *value)
{
    if (held->sent) {
        release_held(held);
        return;
    }
    if (value && held->event.length) {
        buffer_append_text(&held->text, " ");
        buffer_append_text(&held->text, key);
        buffer_append_text(&held->text, "=");
        words_write(&held->text, value, false);
        buffer_settle(&held->text, held->event.length);
        held->event.text = held->text.data;
        held->event.length = held->text.length;
    }
    held->complete = true;
    send_ready(held->server);
}

bool events_held(const struct server *server)
{
    return !list_empty(&server->events.held);
}

void events_send(struct server *server, enum rasterd_event kind, const struct owner *addressee,
                 enum message_kind message, const void *values)
{
    if (kind & CLIENT_MADE_KINDS && count_held(server, addressee) >= MOST_HELD)
        stop_holding(server, addressee);
    if (kind == RASTERD_EVENT_FRAME) {
        events_send_frame(server, values);
    } else if (must_wait(server, &server->events.held, kind, addressee)) {
        struct held_event *held = events_hold(server, kind, addressee, message, values);
        if (held)
            held->complete = true;
    } else {
        struct event event = write_event(&server->events.line, kind, addressee, message, values);
        publish(server, &event);
    }
}

void events_screen_changed(struct server *server)
{
    EVENTS_SEND(server, RASTERD_EVENT_SCREEN, NULL, screen, .width = RASTERD_INTEGER(server->tree.width),
                .height = RASTERD_INTEGER(server->tree.height));
}
