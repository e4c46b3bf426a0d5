#include "clients/rasterctl/script.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clients/rasterctl/execute.h"
#include "clients/rasterctl/input.h"

struct script {
    struct input input;
    const char *path;
    size_t folder_length; /* of the start of `path` that goes before the files it names */
};

static const char **file_argument(struct command *command)
{
    const struct field *field = field_by_name(command->verb, "file", strlen("file"));
    return field ? command_slot(command, field) : NULL;
}

static enum status resolve_file(struct script *script, const struct command *command, const char **file,
                                struct failure *failure)
{
    if (!file || !*file || !**file || **file == '/')
        return STATUS_OK;
    if (strcmp(*file, "-") == 0) {
        if (!(command->verb->flags & VERB_FLAG_QUERY) && script->input.fd == STDIN_FILENO)
            return fail(failure, STATUS_REFUSED, "%s can't read standard input, which holds the script",
                        command->verb->name);
        return STATUS_OK;
    }

    size_t size = strlen(*file) + 1;
    char *path = arena_alloc(&script->input.arena, script->folder_length + size);
    if (!path)
        return fail(failure, STATUS_REFUSED, "out of memory");
    memcpy(mempcpy(path, script->path, script->folder_length), *file, size);
    *file = path;
    return STATUS_OK;
}

static enum status run_line(struct script *script, struct session *session, struct command *command)
{
    if (command->verb->kind == VERB_ONERROR && command->onerror.action != RASTERD_ACTION_STOP &&
        !session->options->print)
        return fail(session->failure, STATUS_REFUSED,
                    "a script stops at its first error; `onerror continue` is for a bare socket");
    enum status status = resolve_file(script, command, file_argument(command), session->failure);
    if (!status && command->verb->kind == VERB_TERRAIN)
        status = resolve_file(script, command, &command->terrain.image, session->failure);
    return status ? status : execute(session, command);
}

static enum status run_lines(struct script *script, struct session *session)
{
    /* Lines are sent without waiting for those before, so only the daemon can stop at the first error. */
    const struct command stop = {.verb = &verbs[VERB_ONERROR], .onerror.action = RASTERD_ACTION_STOP};
    enum status status = session->options->print ? STATUS_OK : session_send(session, &stop);
    if (!status)
        status = execute_default_layer(session);

    struct command *command;
    while (!status && !(status = input_next(&script->input, session, &command)) && command)
        status = run_line(script, session, command);
    if (status || !session->transaction_depth)
        return status;

    session->failure->line = session->transaction_line;
    return fail(session->failure, STATUS_REFUSED,
                "the script ends before this transaction's commit, so none of it was drawn");
}

static enum status run_file(struct session *session, const char *path, int fd)
{
    struct stat file;
    int error = fd < 0 || fstat(fd, &file) < 0 ? errno : S_ISDIR(file.st_mode) ? EISDIR : 0;
    if (fd < 0 || error)
        return fail(session->failure, STATUS_REFUSED, "can't read %s: %s", path, strerror(error));

    /* A pipe such as /dev/fd/63 has no folder to speak of. */
    const char *slash = S_ISREG(file.st_mode) ? strrchr(path, '/') : NULL;
    struct script script = {.path = path, .folder_length = slash ? (size_t)(slash - path + 1) : 0};
    input_init(&script.input, READER_SCRIPT, fd);
    session->failure->script = path;
    enum status status = run_lines(&script, session);
    input_finish(&script.input);
    return status;
}

enum status script_run(struct session *session, const char *path)
{
    if (strcmp(path, "-") == 0)
        return run_file(session, "<stdin>", STDIN_FILENO);

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    enum status status = run_file(session, path, fd);
    if (fd >= 0)
        close(fd);
    return status;
}
