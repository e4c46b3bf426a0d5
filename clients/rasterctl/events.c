#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "clients/rasterctl/execute.h"
#include "protocol/scan.h"
#include "protocol/utf8.h"

enum { MAX_COLUMNS = 64 };

/* What `field=` asks for, in the spec's spelling. */
struct columns {
    const char *names[MAX_COLUMNS];
    size_t count;
    bool terminal; /* is where they are printed */
};

/* The bit of a message's kind in the KINDS of `events`, or 0 if it is no event. */
static uint32_t event_kind(const struct message_form *form)
{
    const struct field *kinds = &verbs[VERB_EVENTS].fields[0];
    for (size_t i = 0; i < kinds->word_count; i++)
        if (strcmp(kinds->words[i], form->name) == 0)
            return 1U << i;
    return 0;
}

static bool columns_have(const struct columns *columns, const char *name)
{
    for (size_t i = 0; i < columns->count; i++)
        if (strcmp(columns->names[i], name) == 0)
            return true;
    return false;
}

static struct columns fields_of(uint32_t kinds)
{
    struct columns all = {.names = {"kind", "subject"}, .count = 2};
    for (const struct message_form *form = message_forms; form < message_forms + MESSAGE_COUNT; form++) {
        if (!(event_kind(form) & (kinds & RASTERD_EVENT_ALL ? UINT32_MAX : kinds)))
            continue;
        for (size_t i = 0; i < form->field_count; i++) {
            if (columns_have(&all, form->fields[i].name))
                continue;
            assert(all.count < MAX_COLUMNS);
            all.names[all.count++] = form->fields[i].name;
        }
    }
    return all;
}

/* Gives the spec's spelling of a field's name, or NULL with the refusal filled in. */
static const char *find_field(struct scan name, uint32_t kinds, struct refusal *refusal)
{
    struct columns known = fields_of(RASTERD_EVENT_ALL);
    for (size_t i = 0; i < known.count; i++)
        if (scan_equals(name, known.names[i]))
            return known.names[i];

    struct suggestion suggestion;
    suggestion_init(&suggestion, name.at, scan_length(name));
    refuse(refusal, "events field=: no event has \"%s\"; these have",
           excerpt(name.at, scan_length(name)).text);
    struct columns useful = fields_of(kinds);
    for (size_t i = 0; i < useful.count; i++) {
        refuse_more(refusal, "%s %s", i ? "," : "", useful.names[i]);
        suggestion_offer(&suggestion, useful.names[i]);
    }
    refuse_suggest(refusal, &suggestion);
    return NULL;
}

static int read_columns(const char *list, uint32_t kinds, struct columns *columns, struct refusal *refusal)
{
    for (;;) {
        const char *end = strchrnul(list, ',');
        if (columns->count == MAX_COLUMNS)
            return refuse(refusal, "events field=: at most %d fields can be printed", MAX_COLUMNS);
        const char *name = find_field(scan_trimmed((struct scan){list, end}), kinds, refusal);
        if (!name)
            return -EINVAL;
        columns->names[columns->count++] = name;
        if (!*end)
            return 0;
        list = end + 1;
    }
}

static const char *value_of(const struct message *event, const char *name)
{
    if (strcmp(name, "kind") == 0)
        return event->name;
    bool is_subject = strcmp(name, "subject") == 0 || strcmp(name, "name") == 0 ||
                      (event->kind == MESSAGE_SCAN && strcmp(name, "text") == 0);
    return is_subject ? event->subject : message_text(event, name);
}

/* EOT, FS, GS, RS and US part the fields of GS1 and ISO 15434 codes, and mean nothing to a shell. */
static bool is_separator(uint32_t character)
{
    return character == 0x04 || (character >= 0x1c && character <= 0x1f);
}

static void print_value(const char *value, const struct columns *columns)
{
    for (size_t left = strlen(value); left;) {
        uint32_t character;
        size_t size = utf8_decode(value, left, &character);
        bool kept =
            (is_separator(character) && !columns->terminal) || (character == '\t' && columns->count == 1);
        if (kept || (character != UTF8_INVALID && !utf8_is_control(character)))
            fwrite(value, 1, size, stdout);
        else
            putchar(' ');
        value += size;
        left -= size;
    }
}

/* Every event gives exactly one line. `read` runs empty columns together, so among several they are `-`. */
static enum status print_columns(struct session *session, const struct message *event,
                                 const struct columns *columns)
{
    bool alone = columns->count == 1;
    for (size_t i = 0; i < columns->count; i++) {
        const char *value = value_of(event, columns->names[i]);
        print_value(value ? value : alone ? "" : "-", columns);
        putchar(i + 1 < columns->count ? '\t' : '\n');
    }
    return flush_output(session->failure);
}

static void note_loss(const struct message *lost)
{
    fprintf(stderr, "rasterctl: events may be missing: %s\n", lost->line);
}

static enum status print_events(struct session *session, const struct rasterd_events *request,
                                const struct columns *columns)
{
    /* Whoever waits for a number of events reads that many lines, and can't tell a notice from them. */
    bool events_only = columns->count || (request->count.given && !session->options->json);
    for (;;) {
        const struct rasterd_message *received;
        enum status status = session_receive(session, &received);
        if (status)
            return status;
        if (!received) {
            session_mark_settled(session);
            return STATUS_OK;
        }

        const struct message *event = received_message(received);
        if (event->kind == MESSAGE_DONE || event->kind == MESSAGE_TIMEOUT) {
            session_mark_settled(session);
            return event->kind == MESSAGE_TIMEOUT && columns_have(columns, "seq")
                       ? print_columns(session, event, columns)
                       : STATUS_OK;
        }
        if (events_only && event->kind == MESSAGE_RECONNECTED)
            session_note_restart(session);
        else if (events_only && event->kind == MESSAGE_LOST)
            note_loss(event);
        else
            status =
                columns->count ? print_columns(session, event, columns) : session_print(session, received);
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
    struct columns columns = {.terminal = isatty(STDOUT_FILENO)};
    if (command->events.field &&
        read_columns(command->events.field, command->events.kinds, &columns, &refusal) < 0)
        return fail(session->failure, STATUS_REFUSED, "%s", refusal.message);

    /* So that replies to earlier lines are not taken for events. */
    enum status status = session_settle(session);
    if (status || (status = session_send(session, command)))
        return status;
    session->listening = true;
    status = print_events(session, &command->events, &columns);
    session->listening = false;
    return status;
}
