#include "clients/rasterctl/uploads.h"

#include <string.h>
#include <unistd.h>

#include "clients/rasterctl/execute.h"
#include "clients/rasterctl/input.h"
#include "clients/rasterctl/loader.h"
#include "clients/rasterctl/progress.h"
#include "protocol/text.h"

static char *join_pair(const struct message_pair *pair, struct arena *arena)
{
    char *word = arena_alloc(arena, strlen(pair->key) + strlen(pair->value) + sizeof("="));
    if (word)
        stpcpy(stpcpy(stpcpy(word, pair->key), "="), pair->value);
    return word;
}

/* The loader's argv, or NULL. A command has the grammar of a reply, so that parser unquotes its keys. */
static char **loader_arguments(const struct upload *upload, struct arena *arena)
{
    struct buffer line = {0};
    struct message parsed;
    int result = text_write(&line, upload->keys);
    if (result == 0)
        result = message_parse(line.data, line.length - 1, arena, &parsed);
    buffer_finish(&line);

    char **argv = result == 0 ? arena_alloc(arena, (parsed.pair_count + 5) * sizeof(*argv)) : NULL;
    if (!argv)
        return NULL;
    char **next = argv;
    *next++ = upload->keys->verb->kind == VERB_MODEL ? MODEL_LOADER : IMAGE_LOADER;
    *next++ = (char *)upload->keys->verb->name;
    *next++ = (char *)upload->subject;
    for (size_t i = 0; i < parsed.pair_count; i++)
        if (!(*next++ = join_pair(&parsed.pairs[i], arena)))
            return NULL;
    *next++ = (char *)upload->last_word;
    *next = NULL;
    return argv;
}

/* The transaction opens with the first command, so a file that can't be read needs no daemon to say so. */
static enum status forward(struct session *session, struct input *input, const struct upload *upload,
                           struct progress *progress)
{
    struct command *command;
    enum status status;
    while (!(status = input_next(input, session, &command)) && command) {
        if (!session->transaction_depth && (status = session_send_verb(session, VERB_BEGIN)))
            break;
        progress_count(progress, command);
        if (upload->more_keys && !command_has_more(command))
            command_share_keys(command, upload->more_keys);
        if ((status = session_send(session, command)))
            break;
    }
    return status;
}

static enum status load(struct session *session, char **argv, const struct upload *upload,
                        struct progress *progress)
{
    struct loader loader;
    enum status status = loader_start(&loader, argv, STDIN_FILENO, session->failure);
    if (status)
        return status;

    struct input input;
    input_init(&input, READER_SOCKET, loader.output);
    input.reader.stream.encoding = ENCODING_BINARY; /* it sends no greeting */
    if (upload->keys->verb->kind == VERB_MODEL)
        progress_resume(progress);
    status = forward(session, &input, upload, progress);
    progress_pause(progress);
    if (!input.ended)
        loader_cancel(&loader);
    else if (loader_wait(&loader, session->failure))
        status = STATUS_REFUSED; /* its own reason says more than that its output was cut off */
    input_finish(&input);
    return status;
}

enum status upload_through_loader(struct session *session, const struct upload *upload)
{
    bool enclosed = session->transaction_depth > 0;
    struct arena arena = {0};
    struct progress progress;
    progress_init(&progress);
    char **argv = loader_arguments(upload, &arena);
    enum status status = argv ? load(session, argv, upload, &progress)
                              : fail(session->failure, STATUS_REFUSED, "out of memory");
    arena_finish(&arena);

    if (status || enclosed || !session->transaction_depth)
        return status;
    status = session_send_verb(session, VERB_COMMIT);
    /* The daemon's share of a long load is worth showing too. */
    if (!status && upload->keys->verb->kind == VERB_MODEL && progress_resume(&progress))
        status = session_settle(session);
    progress_pause(&progress);
    return status;
}

enum status model_execute(struct session *session, const struct command *command)
{
    struct command keys = {.verb = command->verb, .model = command->model};
    keys.model.file = "-";
    return upload_through_loader(session, &(struct upload){&keys, command->model.file});
}
