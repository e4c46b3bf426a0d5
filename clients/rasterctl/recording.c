/* `dump` and `trace`, whose answers are scripts. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "clients/rasterctl/execute.h"
#include "clients/rasterctl/file.h"
#include "protocol/write_all.h"

struct recording {
    struct session *session;
    int fd;
    struct buffer rest; /* the start of a line, which alone might be another command */
};

static enum status take_piece(struct recording *recording, const struct rasterd_message *message)
{
    struct failure *failure = recording->session->failure;
    struct buffer *rest = &recording->rest;
    size_t size;
    const char *text = rasterd_message_data(message, &size), *last = memrchr(text, '\n', size);
    const size_t whole = last ? rest->length + (size_t)(last - text) + 1 : 0;
    buffer_append(rest, text, size);
    int error = rest->failed ? -ENOMEM : write_all(recording->fd, rest->data, whole);
    if (error)
        return fail(failure, STATUS_REFUSED, "can't write the script: %s", strerror(-error));
    buffer_consume(rest, whole);
    const char *lost = rasterd_message_text(message, "lost");
    if (lost)
        fprintf(stderr, "rasterctl: the trace has lost %s commands, which came faster than it was read\n",
                lost);
    return STATUS_OK;
}

static enum status take_message(struct recording *recording, const struct rasterd_message *message)
{
    return received_message(message)->kind == MESSAGE_SCRIPT ? take_piece(recording, message)
                                                             : session_print(recording->session, message);
}

/* Sends the command, and writes all that is answered up to its end. */
static enum status record(struct recording *recording, const struct command *command)
{
    struct session *session = recording->session;
    const struct rasterd_message *message;
    enum status status = session_send(session, command);
    if (!status)
        status = session_send_verb(session, VERB_SYNC);
    while (!status && !(status = session_receive(session, &message)) &&
           received_message(message)->kind != MESSAGE_DONE)
        status = take_message(recording, message);
    if (!status)
        session_mark_settled(session);
    return status;
}

static int save(const char *path, int fd)
{
    struct buffer script = {.length = (size_t)lseek(fd, 0, SEEK_END)};
    script.data = mmap(NULL, script.length, PROT_READ, MAP_PRIVATE, fd, 0);
    if (script.data == MAP_FAILED)
        return -errno;
    int error = file_save(path, &script);
    munmap(script.data, script.length);
    return error;
}

/* It gathers in a file that has no name, so that nothing is left behind however this ends. */
static enum status dump_to_file(struct recording *recording, const struct command *command)
{
    struct failure *failure = recording->session->failure;
    FILE *scratch = tmpfile();
    recording->fd = scratch ? fileno(scratch) : memfd_create("dump", MFD_CLOEXEC);
    if (recording->fd < 0)
        return fail(failure, STATUS_REFUSED, "can't hold the script: %s", strerror(errno));
    enum status status = record(recording, command);
    int error = status ? 0 : save(command->dump.file, recording->fd);
    if (scratch)
        fclose(scratch);
    else
        close(recording->fd);
    return error ? fail(failure, STATUS_REFUSED, "can't write %s: %s", command->dump.file, strerror(-error))
                 : status;
}

enum status dump_execute(struct session *session, const struct command *command)
{
    const char *file = command->dump.file;
    struct recording recording = {session, STDOUT_FILENO};
    enum status status = flush_output(session->failure);
    if (!status)
        status =
            file && strcmp(file, "-") != 0 ? dump_to_file(&recording, command) : record(&recording, command);
    buffer_finish(&recording.rest);
    return status;
}

static const int interruptions[] = {SIGINT, SIGTERM};

static void on_interruption(int number)
{
}

/* The handler serves once, so the first signal ends the trace in good order and a second at once. */
static void catch_interruptions(sigset_t *caught)
{
    sigemptyset(caught);
    for (size_t i = 0; i < sizeof interruptions / sizeof *interruptions; i++) {
        sigaddset(caught, interruptions[i]);
        sigaction(interruptions[i],
                  &(struct sigaction){.sa_handler = on_interruption, .sa_flags = SA_RESETHAND | SA_RESTART},
                  NULL);
    }
}

static bool is_interrupted(void)
{
    bool reset = false;
    for (size_t i = 0; i < sizeof interruptions / sizeof *interruptions; i++) {
        struct sigaction action;
        reset |= sigaction(interruptions[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL;
    }
    return reset;
}

/* Waits for the daemon or an interruption. False once nobody reads standard output, as after `| head`. */
static bool await_more(struct rasterd *connection, const sigset_t *caught)
{
    struct pollfd fds[] = {{rasterd_fd(connection), POLLIN, 0}, {STDOUT_FILENO, 0, 0}};
    sigset_t before;
    sigprocmask(SIG_BLOCK, caught, &before);
    if (!is_interrupted())
        ppoll(fds, 2, NULL, &before);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return !fds[1].revents;
}

static enum status follow_until_interrupted(struct recording *recording)
{
    struct session *session = recording->session;
    sigset_t caught;
    catch_interruptions(&caught);
    const struct rasterd_message *message;
    enum status status = session_receive(session, &message);
    if (!status)
        status = take_message(recording, message);
    while (!status && !is_interrupted()) {
        int result = rasterd_wait_message(session->connection, 0, &message);
        if (result == -ETIMEDOUT && !await_more(session->connection, &caught)) {
            session_mark_settled(session);
            return STATUS_OK;
        }
        if (result != -ETIMEDOUT)
            status = result < 0 ? session_explain(session->options, result, session->failure)
                                : take_message(recording, message);
    }
    return status ? status
                  : record(recording, &(struct command){&verbs[VERB_TRACE], .trace.end = RASTERD_ON});
}

/* A script may go on after a trace, and must then end at the first signal again. */
static enum status follow(struct recording *recording)
{
    struct sigaction before[sizeof interruptions / sizeof *interruptions];
    for (size_t i = 0; i < sizeof before / sizeof *before; i++)
        sigaction(interruptions[i], NULL, &before[i]);
    enum status status = follow_until_interrupted(recording);
    for (size_t i = 0; i < sizeof before / sizeof *before; i++)
        sigaction(interruptions[i], &before[i], NULL);
    return status;
}

enum status trace_execute(struct session *session, const struct command *command)
{
    if (command->trace.end == RASTERD_ON)
        return session_send(session, command);
    struct recording recording = {session, STDOUT_FILENO};
    enum status status = flush_output(session->failure);
    if (!status && !(status = session_send(session, command)))
        status = follow(&recording);
    buffer_finish(&recording.rest);
    return status;
}
