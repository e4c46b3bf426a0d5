#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "clients/rasterctl/execute.h"
#include "clients/rasterctl/file.h"
#include "clients/rasterctl/loader.h"
#include "protocol/write_all.h"

static int read_all(int fd, struct buffer *buffer)
{
    enum { PIPE_SIZE = 65536 };
    for (char *space; (space = buffer_reserve(buffer, PIPE_SIZE));) {
        ssize_t length = TEMP_FAILURE_RETRY(read(fd, space, PIPE_SIZE));
        if (length <= 0)
            return length < 0 ? -errno : 0;
        buffer->length += (size_t)length;
    }
    return -ENOMEM;
}

/* A memfd to read the pixels from, or a negative errno. Unlike a pipe, it needs no feeding. */
static int pixels_file(const struct rasterd_message *pixels)
{
    size_t size;
    const char *rgb = rasterd_message_data(pixels, &size);
    int fd = memfd_create("pixels", MFD_CLOEXEC);
    if (fd < 0)
        return -errno;
    int result = write_all(fd, rgb, size);
    if (result < 0) {
        close(fd);
        return result;
    }
    lseek(fd, 0, SEEK_SET);
    return fd;
}

static enum status encode(const struct rasterd_message *pixels, struct buffer *png, struct failure *failure)
{
    int input = pixels_file(pixels);
    if (input < 0)
        return fail(failure, STATUS_REFUSED, "can't hold the screenshot: %s", strerror(-input));

    char *argv[] = {PNG_WRITER, (char *)rasterd_message_text(pixels, "width"),
                    (char *)rasterd_message_text(pixels, "height"), NULL};
    struct loader loader;
    enum status status = loader_start(&loader, argv, input, failure);
    close(input);
    if (status)
        return status;

    int result = read_all(loader.output, png);
    if (result < 0) {
        loader_cancel(&loader);
        return fail(failure, STATUS_REFUSED, "can't hold the screenshot: %s", strerror(-result));
    }
    return loader_wait(&loader, failure);
}

static enum status deliver(const char *file, const struct buffer *png, struct failure *failure)
{
    if (strcmp(file, "-") == 0) {
        fwrite(png->data, 1, png->length, stdout);
        return flush_output(failure);
    }
    int result = file_save(file, png);
    return result < 0 ? fail(failure, STATUS_REFUSED, "can't write %s: %s", file, strerror(-result))
                      : STATUS_OK;
}

enum status screenshot_execute(struct session *session, const struct command *command)
{
    struct failure *failure = session->failure;
    enum status wrong = failure->script ? STATUS_REFUSED : STATUS_USAGE;
    const char *file = command->screenshot.file;
    if (!file || !*file)
        return fail(failure, wrong, "screenshot needs a FILE, or - for standard output");
    if (strcmp(file, "-") == 0 && isatty(STDOUT_FILENO))
        return fail(failure, wrong, "screenshot won't write a PNG to a terminal; name a file or redirect it");

    const struct rasterd_message *pixels;
    enum status status = session_send(session, command);
    if (status || (status = session_await(session, MESSAGE_PIXELS, &pixels)))
        return status;

    struct buffer png = {0};
    status = encode(pixels, &png, failure);
    if (!status)
        status = deliver(file, &png, failure);
    buffer_finish(&png);
    return status;
}
