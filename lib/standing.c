#include "lib/standing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/clock.h"
#include "protocol/validate.h"

static bool is_valid(const struct command *command)
{
    struct refusal ignored;
    return command_validate(command, &ignored) == 0;
}

/* The newest selection of this name, or of any if it is NULL. */
static struct selection find_selection(const struct standing *standing, const char *name)
{
    for (size_t age = 1; age <= CONTEXT_HISTORY && age <= standing->changes; age++) {
        const struct selection *selection =
            &standing->history[(standing->changes - age) % CONTEXT_HISTORY].selection;
        if (*selection->name && (!name || strcmp(selection->name, name) == 0))
            return *selection;
    }
    return (struct selection){0};
}

struct selection standing_selection(const struct standing *standing)
{
    return find_selection(standing, NULL);
}

static void record_change(struct standing *standing, uint64_t number, struct selection selection, int pushes)
{
    if (!*selection.name && !pushes)
        return;
    if (!*selection.name)
        selection = standing_selection(standing);
    standing->history[standing->changes++ % CONTEXT_HISTORY] =
        (struct context_change){number, selection, pushes};
}

static void select_layer(struct standing *standing, const struct command *command, uint64_t number)
{
    bool scene = command->verb->kind == VERB_SCENE;
    const char *name = scene ? command->scene.name : command->layer.name;
    if (!is_valid(command) || strcmp(name, ".") == 0)
        return;
    struct selection selection = strcmp(standing->uncommitted.name, name) == 0
                                     ? standing->uncommitted
                                     : find_selection(standing, name);
    snprintf(selection.name, sizeof(selection.name), "%s", name);
    selection.scene = scene;
    if (command_layer_keys(command)->keep)
        selection.keep = command_layer_keys(command)->keep;
    if (standing->transaction_depth)
        standing->uncommitted = selection;
    else
        record_change(standing, number, selection, 0);
}

static void begin(struct standing *standing)
{
    if (standing->transaction_depth++ == 0)
        standing->pushes_before_begin = standing->pushes;
}

/* `commit` is the number of that command, or 0 if the transaction is discarded. */
static void end(struct standing *standing, uint64_t commit)
{
    if (!standing->transaction_depth || --standing->transaction_depth)
        return;
    if (commit)
        record_change(standing, commit, standing->uncommitted,
                      standing->pushes.depth - standing->pushes_before_begin.depth);
    else
        standing->pushes = standing->pushes_before_begin;
    standing->uncommitted = (struct selection){0};
    standing->transaction_failed = standing->transaction_lost = false;
}

static void add_pushes(struct pushes *pushes, int count)
{
    pushes->depth += count;
    if (pushes->depth <= 0)
        *pushes = (struct pushes){0};
}

static void note_onerror(struct standing *standing, enum rasterd_action action, uint64_t number)
{
    bool stopping = standing->stop_until == UINT64_MAX;
    if (action == RASTERD_ACTION_STOP && !stopping) {
        standing->stop_from = number;
        standing->stop_until = UINT64_MAX;
    } else if (action == RASTERD_ACTION_CONTINUE && stopping) {
        standing->stop_until = number;
    }
}

void standing_note_command(struct standing *standing, const struct command *command, uint64_t number)
{
    standing->in_upload = command_has_more(command);
    switch (command->verb->kind) {
    case VERB_LAYER:
    case VERB_SCENE:
        select_layer(standing, command, number);
        break;
    case VERB_BEGIN:
        begin(standing);
        break;
    case VERB_COMMIT:
    case VERB_ABORT:
        end(standing, command->verb->kind == VERB_COMMIT ? number : 0);
        break;
    case VERB_PUSH:
        add_pushes(&standing->pushes, standing->pushes.depth < LIMIT_PUSH_DEPTH && is_valid(command));
        break;
    case VERB_POP:
        add_pushes(&standing->pushes, -1);
        break;
    case VERB_ONERROR:
        note_onerror(standing, command->onerror.action, number);
        break;
    case VERB_EVENTS:
        if (is_valid(command))
            standing->subscription = (struct subscription){
                .command = number,
                .request = {command->events.kinds, command->events.count, command->events.timeout,
                            .start = command->events.start},
                .position = command->events.after,
                .deadline_ms = now_ms() + (int64_t)(command->events.timeout.seconds * 1000)};
        break;
    default:
        break;
    }
}

static void take_back(struct standing *standing, double number)
{
    for (struct context_change *change = standing->history; change < standing->history + CONTEXT_HISTORY;
         change++) {
        if ((double)change->command != number)
            continue;
        add_pushes(&standing->pushes, -change->pushes);
        *change = (struct context_change){0};
    }
}

void standing_note_message(struct standing *standing, const struct message *message)
{
    struct subscription *subscription = &standing->subscription;
    const struct rasterd_events *request = &subscription->request;
    if (message->kind == MESSAGE_ERROR)
        take_back(standing, message_number(message, "line", 0));
    bool numbered = message_text(message, "seq") && message->kind != MESSAGE_TIMEOUT;
    subscription->started |= message->kind == MESSAGE_START;
    subscription->received += message->kind == MESSAGE_FRAME || (numbered && message->kind != MESSAGE_START);
    if (numbered && subscription->started)
        subscription->position = RASTERD_INTEGER(strtoll(message_text(message, "seq"), NULL, 10));

    /* The end of a subscription that has since been replaced must not pass for the end of this one. */
    bool counted = request->count.given && subscription->received >= request->count.value;
    bool expired = request->timeout.given && now_ms() >= subscription->deadline_ms;
    if ((counted && message->kind == MESSAGE_DONE && message_text(message, "count")) ||
        (expired && message->kind == MESSAGE_TIMEOUT))
        subscription->command = 0;
}

bool standing_stops_at(const struct standing *standing, uint64_t number)
{
    return number > standing->stop_from && number < standing->stop_until;
}

bool standing_restores(const struct standing *standing, const struct command *command)
{
    const struct verb *verb = command->verb;
    if (verb->kind != VERB_LAYER)
        return verb->kind == VERB_ONERROR || verb->kind == VERB_EVENTS;
    for (size_t i = 1; i < verb->field_count; i++)
        if (command_given(command, &verb->fields[i]))
            return false;
    return !standing->transaction_depth;
}

bool standing_is_open(const struct standing *standing)
{
    return standing->transaction_depth || standing->in_upload || standing->pushes.depth;
}

void standing_lose(struct standing *standing)
{
    standing->transaction_lost = standing->transaction_depth > 0;
    standing->upload_lost = standing->in_upload;
    standing->pushes.lost = standing->pushes.depth > 0;
    standing->pushes_before_begin.lost = standing->pushes_before_begin.depth > 0;
}

const char *standing_orphan(struct standing *standing, const struct verb *verb, bool more)
{
    enum verb_kind kind = verb->kind;
    bool chunk = standing->upload_lost && verb->flags & VERB_FLAG_CHUNKED;
    if (chunk)
        standing->in_upload = standing->upload_lost = more;

    if (standing->transaction_lost) {
        if (kind == VERB_BEGIN)
            begin(standing);
        else if (kind == VERB_COMMIT || kind == VERB_ABORT)
            end(standing, 0);
        return "transaction";
    }
    if (chunk)
        return "upload";
    if (!standing->pushes.lost || (kind != VERB_POP && verb->groups[GROUP_STYLE] < 0))
        return NULL;
    add_pushes(&standing->pushes, (kind == VERB_PUSH) - (kind == VERB_POP));
    return "push";
}
