#include <errno.h>
#include <sys/socket.h>

#include "lib/clock.h"
#include "lib/connection.h"
#include "protocol/binary.h"

enum { FIRST_BACKOFF_MS = 20, LONGEST_BACKOFF_MS = 1000 };

void rasterd_set_reconnect(struct rasterd *connection, enum rasterd_reconnect policy)
{
    connection->resume.policy = policy;
}

bool connection_at_risk(const struct rasterd *connection)
{
    return connection->resume.at_risk > connection->resume.confirmed;
}

int64_t connection_away_ms(const struct rasterd *connection)
{
    return connection->resume.presence == DAEMON_PRESENT ? -1 : now_ms() - connection->resume.since_ms;
}

/* One made since the loss is still in the queue, and needs no restoring. */
static const struct subscription *lost_subscription(const struct rasterd *connection)
{
    const struct subscription *subscription = &connection->standing.subscription;
    return subscription->command && subscription->command <= connection->resume.base ? subscription : NULL;
}

/* With no daemon to end a subscription, the library does. */
static void end_subscription_if_due(struct rasterd *connection)
{
    const struct subscription *subscription = lost_subscription(connection);
    if (!subscription)
        return;
    const struct rasterd_events *request = &subscription->request;
    if (request->count.given && subscription->received >= request->count.value)
        inbox_announce(&connection->inbox, MESSAGE_DONE, &(struct message_done){request->count});
    else if (request->timeout.given && now_ms() >= subscription->deadline_ms)
        inbox_announce(&connection->inbox, MESSAGE_TIMEOUT,
                       &(struct message_timeout){subscription->position});
    else
        return;
    connection->standing.subscription.command = 0;
}

static void greet_with(struct resume *resume, struct buffer *greeting, const struct command *command)
{
    if (binary_encode(greeting, command, false) < 0)
        greeting->failed = true;
    resume->greeting_commands++;
}

static void write_greeting(struct rasterd *connection, struct buffer *greeting)
{
    struct resume *resume = &connection->resume;
    resume->greeting_commands = 0;
    buffer_append(greeting, BINARY_HELLO, BINARY_HELLO_SIZE);
    if (resume->stop_on_error)
        greet_with(resume, greeting,
                   &(struct command){.verb = &verbs[VERB_ONERROR], .onerror.action = RASTERD_ACTION_STOP});

    const struct selection *selection = &resume->selection;
    if (*selection->name) {
        struct command select = {.verb = &verbs[selection->scene ? VERB_SCENE : VERB_LAYER]};
        *(selection->scene ? &select.scene.name : &select.layer.name) = selection->name;
        /* A layer that ended with the old connection must not come back as a lasting one. */
        ((struct rasterd_layer_keys *)command_layer_keys(&select))->keep =
            selection->keep == RASTERD_OFF ? RASTERD_OFF : 0;
        greet_with(resume, greeting, &select);
    }

    const struct subscription *subscription = lost_subscription(connection);
    if (subscription) {
        struct command events = {.verb = &verbs[VERB_EVENTS], .events = subscription->request};
        events.events.after = subscription->position;
        events.events.start = RASTERD_ON;
        int64_t left_ms = subscription->deadline_ms - now_ms();
        if (events.events.count.given)
            events.events.count.value -= subscription->received;
        if (events.events.timeout.given)
            events.events.timeout.seconds = (double)(left_ms > 1 ? left_ms : 1) / 1000;
        greet_with(resume, greeting, &events);
    }
    greet_with(resume, greeting, &(struct command){.verb = &verbs[VERB_SYNC]});
}

static void back_off(struct resume *resume)
{
    resume->presence = DAEMON_AWAY;
    resume->retry_at_ms = now_ms() + resume->backoff_ms;
    resume->backoff_ms =
        resume->backoff_ms < LONGEST_BACKOFF_MS / 2 ? 2 * resume->backoff_ms : LONGEST_BACKOFF_MS;
}

static void try_again(struct rasterd *connection)
{
    struct resume *resume = &connection->resume;
    back_off(resume);
    if (link_open(&connection->link, 0) < 0)
        return;

    /* It is far smaller than what a new socket holds. */
    struct buffer greeting = {0};
    write_greeting(connection, &greeting);
    if (!greeting.failed && send(connection->link.socket, greeting.data, greeting.length, MSG_NOSIGNAL) ==
                                (ssize_t)greeting.length) {
        resume->presence = DAEMON_GREETED;
        resume->greeting_unanswered = true;
    } else {
        link_close(&connection->link);
    }
    buffer_finish(&greeting);
}

static void count_losses(struct rasterd *connection)
{
    struct resume *resume = &connection->resume;
    resume->report = (struct message_reconnected){0};
    if (connection_at_risk(connection)) {
        resume->report.lost_from = RASTERD_INTEGER((int64_t)resume->confirmed + 1);
        resume->report.lost_to = RASTERD_INTEGER((int64_t)resume->at_risk);
        resume->unreported = true;
    }
    if (standing_is_open(&connection->standing))
        resume->report.interrupted = RASTERD_ON;

    resume->base = resume->confirmed = connection->last_command;
    resume->since_ms = now_ms();
    resume->selection = standing_selection(&connection->standing);
    resume->stop_on_error = standing_stops_at(&connection->standing, connection->last_command + 1);
    resume->backoff_ms = FIRST_BACKOFF_MS;
    standing_lose(&connection->standing);
    outbox_discard(&connection->outbox);
    connection->inbox.requests.length = 0;
}

static bool may_reconnect(const struct rasterd *connection)
{
    enum rasterd_reconnect policy = connection->resume.policy;
    if (policy != RASTERD_RECONNECT_IF_NOTHING_LOST)
        return policy == RASTERD_RECONNECT_ALWAYS;
    return connection->resume.presence != DAEMON_PRESENT ||
           !(connection_at_risk(connection) || standing_is_open(&connection->standing));
}

/* A daemon that only stops writing is alive, and has given up on a client that didn't read. */
static void notice_end(struct rasterd *connection)
{
    struct inbox *inbox = &connection->inbox;
    bool closed = link_hung_up(&connection->link);
    while (closed && !inbox->ended)
        inbox_receive(connection);
    if (!closed || inbox->ended != -EPIPE || connection->dismissed || !may_reconnect(connection)) {
        connection->dismissed = true;
        return;
    }
    if (connection->resume.presence == DAEMON_PRESENT) {
        count_losses(connection);
        back_off(&connection->resume);
    }
    connection->resume.presence = DAEMON_AWAY;
    link_close(&connection->link);
    inbox_restart(inbox);
}

bool resume_awaits_close(const struct rasterd *connection)
{
    return connection->outbox.ended == -EPIPE && !connection->inbox.ended && !connection->dismissed &&
           may_reconnect(connection);
}

void resume_step(struct rasterd *connection)
{
    struct resume *resume = &connection->resume;
    if (resume_awaits_close(connection) && !link_hung_up(&connection->link))
        return;
    if (connection->inbox.ended == -EPIPE || connection->outbox.ended == -EPIPE)
        notice_end(connection);
    if (resume->presence == DAEMON_PRESENT || connection->inbox.ended)
        return;

    const struct subscription *subscribed = lost_subscription(connection);
    end_subscription_if_due(connection);
    if (resume->presence == DAEMON_GREETED && subscribed && !lost_subscription(connection)) {
        /* That greeting would bring the subscription back. */
        link_close(&connection->link);
        inbox_restart(&connection->inbox);
        resume->presence = DAEMON_AWAY;
    }
    if (resume->presence == DAEMON_AWAY && now_ms() >= resume->retry_at_ms)
        try_again(connection);

    int64_t wake_ms = resume->presence == DAEMON_AWAY ? resume->retry_at_ms : 0;
    subscribed = lost_subscription(connection);
    if (subscribed && subscribed->request.timeout.given && (!wake_ms || subscribed->deadline_ms < wake_ms))
        wake_ms = subscribed->deadline_ms;
    link_wake_at(&connection->link, wake_ms);
}

static int replace(struct rasterd_message **message, const void *values)
{
    struct rasterd_message *old = *message;
    *message = received_make(old->parsed.kind, values);
    received_destroy(old);
    return *message ? 0 : -ENOMEM;
}

/* Each daemon counts from 1, while the caller's numbers go on. An error in the greeting has none of those. */
static int screen_error(struct rasterd *connection, struct rasterd_message **message)
{
    const struct resume *resume = &connection->resume;
    const struct message *error = &(*message)->parsed;
    double line = message_number(error, "line", 0) - (double)resume->greeting_commands;
    uint64_t number =
        line >= 1 && line <= (double)connection->last_command ? resume->base + (uint64_t)line : 0;
    bool closed = message_number(error, "closed", 0) == 1;
    connection->dismissed |= closed || standing_stops_at(&connection->standing, number);
    if (!resume->greeting_commands)
        return 0;

    /* Without its selection, the connection would draw in the wrong layer. */
    if (!number) {
        connection->dismissed = true;
        shutdown(connection->link.socket, SHUT_RDWR);
    }
    return replace(message, &(struct message_error){.line = {number != 0, (int64_t)number},
                                                    .message = message_text(error, "message"),
                                                    .closed = closed ? RASTERD_ON : 0});
}

int resume_screen(struct rasterd *connection, struct rasterd_message **message)
{
    struct resume *resume = &connection->resume;
    const struct message *parsed = &(*message)->parsed;
    if (parsed->kind == MESSAGE_ERROR)
        return screen_error(connection, message);

    if (resume->presence == DAEMON_GREETED && !connection->dismissed) {
        resume->presence = DAEMON_PRESENT;
        resume->report.away_ms = RASTERD_INTEGER(now_ms() - resume->since_ms);
        link_wake_at(&connection->link, 0);
        inbox_announce(&connection->inbox, MESSAGE_RECONNECTED, &resume->report);
    }
    if (parsed->kind == MESSAGE_START &&
        (resume->greeting_unanswered || connection->standing.subscription.request.start != RASTERD_ON)) {
        standing_note_message(&connection->standing, parsed);
        received_destroy(*message);
        *message = NULL;
        return connection->inbox.ended;
    }
    if (parsed->kind != MESSAGE_DONE)
        return connection->inbox.ended;

    const struct subscription *subscription = lost_subscription(connection);
    bool ends_subscription = message_text(parsed, "count") != NULL;
    if (ends_subscription && subscription)
        return replace(message, &(struct message_done){subscription->request.count});
    if (!ends_subscription && resume->greeting_unanswered) {
        resume->greeting_unanswered = false;
        received_destroy(*message);
        *message = NULL;
    }
    return connection->inbox.ended;
}
