#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "clients/rasterctl/execute.h"

/* Gives the spec's spelling of a field's name, or NULL with the refusal filled in. */
static const char *find_field(const char *name, struct refusal *refusal)
{
    if (strcasecmp(name, "kind") == 0)
        return "kind";

    struct suggestion suggestion;
    suggestion_init(&suggestion, name, strlen(name));
    for (const struct message_form *form = message_forms; form < message_forms + MESSAGE_COUNT; form++) {
        for (size_t i = 0; i < form->field_count; i++) {
            if (strcasecmp(name, form->fields[i].name) == 0)
                return form->fields[i].name;
            suggestion_offer(&suggestion, form->fields[i].name);
        }
    }
    refuse(refusal, "events field=: no event has \"%s\"", excerpt(name, strlen(name)).text);
    refuse_suggest(refusal, &suggestion);
    return NULL;
}

/* Every event gives exactly one line, whether it lacks the field or has a newline in it. */
static enum status print_field(struct session *session, const struct message *event, const char *field)
{
    const char *value = strcmp(field, "kind") == 0 ? event->name : message_text(event, field);
    for (const char *c = value; c && *c; c++)
        putchar(*c == '\n' ? ' ' : *c);
    putchar('\n');
    return flush_output(session->failure);
}

static enum status print_events(struct session *session, const char *field)
{
    for (;;) {
        const struct rasterd_message *received;
        enum status status = session_receive(session, &received);
        if (status)
            return status;

        const struct message *event = received_message(received);
        if (event->kind == MESSAGE_DONE || event->kind == MESSAGE_TIMEOUT) {
            session_mark_settled(session);
            return STATUS_OK;
        }
        if (!field)
            status = session_print(session, received);
        else if (event->kind == MESSAGE_RECONNECTED)
            session_note_restart(session);
        else
            status = print_field(session, event, field);
        if (status)
            return status;
    }
}

enum status events_execute(struct session *session, const struct command *command)
{
    if (session->transaction_depth)
        return fail(session->failure, STATUS_REFUSED,
                    "a script can't wait for events between begin and commit");

    struct refusal refusal;
    const char *field = command->events.field;
    if (field && !(field = find_field(field, &refusal)))
        return fail(session->failure, STATUS_REFUSED, "%s", refusal.message);

    /* So that replies to earlier lines are not taken for events. */
    enum status status = session_settle(session);
    if (status || (status = session_send(session, command)))
        return status;
    session->listening = true;
    status = print_events(session, field);
    session->listening = false;
    return status;
}
