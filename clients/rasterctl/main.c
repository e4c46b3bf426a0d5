#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <strings.h>

#include "clients/rasterctl/execute.h"
#include "clients/rasterctl/follow.h"
#include "clients/rasterctl/help.h"
#include "clients/rasterctl/script.h"
#include "protocol/validate.h"

/* Whether it only acts on other commands of its connection, which ends with this call. */
static bool needs_company(const struct command *command)
{
    switch (command->verb->kind) {
    case VERB_BEGIN:
    case VERB_COMMIT:
    case VERB_ABORT:
    case VERB_PUSH:
    case VERB_POP:
    case VERB_ONERROR:
        return true;
    default:
        return false;
    }
}

static bool uses_selected_scene(const struct command *command)
{
    const struct rasterd_scope *scope = command_scope(command);
    if (command->verb->kind == VERB_REMOVE && command->remove.kind <= RASTERD_KIND_LAYER)
        return false;
    return scope && !scope->scene;
}

/* Selecting a layer makes it. That must not happen for a command that is refused or has no use for it. */
static enum status execute_in_default_layer(struct session *session, struct command *command)
{
    struct rasterd_target *target = (struct rasterd_target *)command_target(command);
    if (target && !target->layer)
        target->layer = session->options->layer;
    if (command->verb->kind == VERB_MEASURE && !command->measure.layer)
        command->measure.layer = session->options->layer;
    if (!session->options->layer || !uses_selected_scene(command))
        return execute(session, command);

    bool wrap = !session->options->print && !(command->verb->flags & VERB_FLAG_QUERY);
    enum status status = wrap ? session_send_verb(session, VERB_BEGIN) : STATUS_OK;
    if (status || (status = execute_default_layer(session)) || (status = execute(session, command)))
        return status;
    return wrap ? session_send_verb(session, VERB_COMMIT) : STATUS_OK;
}

static enum status run_words(struct session *session, struct arena *arena)
{
    const struct options *options = session->options;
    struct failure *failure = session->failure;
    struct command *command;
    enum status status = options_command(options, arena, &command, failure);
    if (status)
        return status;

    if (command_has_more(command) || (needs_company(command) && !options->print))
        return fail(failure, STATUS_USAGE,
                    "a lone %s%s has no effect; put it in a script for `rasterctl run`", command->verb->name,
                    command_has_more(command) ? " with more=on" : "");
    return execute_in_default_layer(session, command);
}

static enum status run_session(const struct options *options, struct failure *failure)
{
    bool script = strcasecmp(options->words[0], "run") == 0;
    if (script && options->word_count != 2)
        return fail(failure, STATUS_USAGE, "run takes one FILE, or - for standard input");
    struct refusal refusal;
    if (options->layer && layer_name_validate(options->layer, &refusal) < 0)
        return fail(failure, STATUS_USAGE, "$RASTERD_LAYER: %s", refusal.message);
    if (follow_wanted(options))
        return follow_run(options, failure);

    struct session session;
    struct arena arena = {0};
    session_init(&session, options, failure);
    enum status status = script ? script_run(&session, options->words[1]) : run_words(&session, &arena);
    status = status ? session_abandon(&session, status) : session_settle(&session);
    session_finish(&session);
    arena_finish(&arena);
    return status;
}

static enum status run_help(size_t count, char **words, struct failure *failure)
{
    if (count > 1)
        return fail(failure, STATUS_USAGE, "help takes one VERB at most");
    if (count == 1)
        return help_verb(words[0], failure);
    help_overview();
    return STATUS_OK;
}

static enum status run(const struct options *options, struct failure *failure)
{
    if (options->version) {
        puts("rasterctl " RASTERD_VERSION);
        return STATUS_OK;
    }
    if (options->help)
        return run_help(options->word_count ? 1 : 0, options->words, failure);
    if (!options->word_count)
        return fail(failure, STATUS_USAGE, "a verb is needed, as in `rasterctl info`; see `rasterctl help`");
    if (strcasecmp(options->words[0], "help") == 0)
        return run_help(options->word_count - 1, options->words + 1, failure);
    return run_session(options, failure);
}

/* A closed standard stream stays unusable, but the socket can't take its number and get what is printed. */
static void occupy_closed_streams(void)
{
    struct pollfd streams[] = {{.fd = 0}, {.fd = 1}, {.fd = 2}};
    poll(streams, 3, 0);
    for (int fd = 0; fd < 3; fd++)
        if (streams[fd].revents & POLLNVAL)
            open("/dev/null", fd == 0 ? O_WRONLY : O_RDONLY);
}

int main(int argc, char **argv)
{
    occupy_closed_streams();

    struct failure failure = {0};
    struct options options;
    enum status status = options_parse(&options, argc, argv, &failure);
    if (!status)
        status = run(&options, &failure);
    if (!status)
        status = flush_output(&failure);
    if (status) {
        follow_drain(&options, argc, argv);
        failure_report(&failure, options.json && !options.print);
    }
    return (int)status;
}
