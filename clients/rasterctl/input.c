#include "clients/rasterctl/input.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

void input_init(struct input *input, enum reader_source source, int fd)
{
    *input = (struct input){.fd = fd};
    reader_init(&input->reader, source, (struct allocator){0});
}

void input_finish(struct input *input)
{
    reader_finish(&input->reader);
    arena_finish(&input->arena);
}

static enum status refill(struct input *input, struct session *session)
{
    enum status status = session_await_input(session, input->fd);
    if (status)
        return status;

    size_t size;
    char *space = reader_space(&input->reader, &size);
    if (!space)
        return fail(session->failure, STATUS_REFUSED, "out of memory");

    ssize_t length = read(input->fd, space, size);
    if (length > 0) {
        reader_filled(&input->reader, (size_t)length);
    } else if (length == 0) {
        reader_end(&input->reader);
        input->ended = true;
    } else if (errno != EINTR && errno != EAGAIN) {
        return fail(session->failure, STATUS_REFUSED, "can't read on: %s", strerror(errno));
    }
    return STATUS_OK;
}

enum status input_next(struct input *input, struct session *session, struct command **command)
{
    *command = NULL;
    arena_reset(&input->arena);

    struct reading reading;
    struct refusal refusal;
    int result;
    while ((result = reader_next(&input->reader, &input->arena, &reading, &refusal)) == 0) {
        if (input->ended)
            return STATUS_OK;
        enum status status = refill(input, session);
        if (status)
            return status;
    }

    if (input->reader.source == READER_SCRIPT)
        session->failure->line = reading.line;
    if (result < 0)
        return fail(session->failure, STATUS_REFUSED, "%s", refusal.message);
    *command = reading.command;
    return STATUS_OK;
}
