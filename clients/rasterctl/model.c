#include <string.h>
#include <unistd.h>

#include "clients/rasterctl/execute.h"
#include "clients/rasterctl/input.h"
#include "clients/rasterctl/loader.h"
#include "protocol/text.h"

static char *join_pair(const struct message_pair *pair, struct arena *arena)
{
    char *word = arena_alloc(arena, strlen(pair->key) + strlen(pair->value) + sizeof("="));
    if (word)
        stpcpy(stpcpy(stpcpy(word, pair->key), "="), pair->value);
    return word;
}

/* The loader's argv, or NULL. A command has the grammar of a reply, so that parser unquotes its keys. */
static char **loader_arguments(const struct command *command, struct arena *arena)
{
    struct command keys = {.verb = command->verb, .model = command->model};
    keys.model.file = "-";

    struct buffer line = {0};
    struct message parsed;
    int result = text_write(&line, &keys);
    if (result == 0)
        result = message_parse(line.data, line.length - 1, arena, &parsed);
    buffer_finish(&line);

    char **argv = result == 0 ? arena_alloc(arena, (parsed.pair_count + 4) * sizeof(*argv)) : NULL;
    if (!argv)
        return NULL;
    char **next = argv + 1;
    *next++ = "model";
    *next++ = (char *)command->model.file;
    for (size_t i = 0; i < parsed.pair_count; i++)
        if (!(*next++ = join_pair(&parsed.pairs[i], arena)))
            return NULL;
    *next = NULL;
    return argv;
}

/* The transaction opens with the first command, so a file that can't be read needs no daemon to say so. */
static enum status forward(struct session *session, struct input *input)
{
    struct command *command;
    enum status status;
    while (!(status = input_next(input, session, &command)) && command) {
        if (!session->transaction_depth && (status = session_send_verb(session, VERB_BEGIN)))
            break;
        if ((status = session_send(session, command)))
            break;
    }
    return status;
}

static enum status load(struct session *session, char **argv)
{
    struct loader loader;
    enum status status = loader_start(&loader, argv, STDIN_FILENO, session->failure);
    if (status)
        return status;

    struct input input;
    input_init(&input, READER_SOCKET, loader.output);
    input.reader.stream.encoding = ENCODING_BINARY; /* it sends no greeting */
    status = forward(session, &input);
    if (!input.ended)
        loader_cancel(&loader);
    else if (loader_wait(&loader, session->failure))
        status = STATUS_REFUSED; /* its own reason says more than that its output was cut off */
    input_finish(&input);
    return status;
}

enum status model_execute(struct session *session, const struct command *command)
{
    bool enclosed = session->transaction_depth > 0;
    struct arena arena = {0};
    char **argv = loader_arguments(command, &arena);
    enum status status = argv ? load(session, argv) : fail(session->failure, STATUS_REFUSED, "out of memory");
    arena_finish(&arena);

    if (!status && !enclosed && session->transaction_depth)
        status = session_send_verb(session, VERB_COMMIT);
    return status;
}
