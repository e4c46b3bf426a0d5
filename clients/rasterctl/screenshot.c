#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clients/rasterctl/execute.h"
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

static int write_device(const char *path, const struct buffer *png)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return -errno;
    int result = write_all(fd, png->data, png->length);
    close(fd);
    return result;
}

/* Gives a new file the owner and mode of the one it replaces, or else those that open() would have. */
static int inherit_access(int fd, const struct stat *old)
{
    if (old && fchown(fd, old->st_uid, old->st_gid) < 0 && errno != EPERM)
        return -errno;
    mode_t mask = umask(0);
    umask(mask);
    /* FAT has no modes, and says EPERM. */
    return fchmod(fd, old ? old->st_mode & 0777 : 0666 & ~mask) < 0 && errno != EPERM ? -errno : 0;
}

static int replace_file(const char *path, const struct stat *old, const struct buffer *png)
{
    const char *slash = strrchr(path, '/');
    char temporary[PATH_MAX];
    if (snprintf(temporary, sizeof(temporary), "%.*s.rasterctl-XXXXXX", slash ? (int)(slash - path + 1) : 0,
                 path) >= (int)sizeof(temporary))
        return -ENAMETOOLONG;

    int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return -errno;
    int result = inherit_access(fd, old);
    if (result == 0)
        result = write_all(fd, png->data, png->length);
    if (result == 0 && (fsync(fd) < 0 || rename(temporary, path) < 0))
        result = -errno;
    if (result < 0)
        unlink(temporary);
    close(fd);
    return result;
}

/* The file is whole or untouched, and a symbolic link to it stays one. */
static int save(const char *path, const struct buffer *png)
{
    struct stat old;
    char target[PATH_MAX];
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return write_device(path, png);
    if (exists && (access(path, W_OK) < 0 || !realpath(path, target)))
        return -errno;

    /* Ctrl-C must not leave the temporary file behind. */
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    int result = exists ? replace_file(target, &old, png) : replace_file(path, NULL, png);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return result;
}

static enum status deliver(const char *file, const struct buffer *png, struct failure *failure)
{
    if (strcmp(file, "-") == 0) {
        fwrite(png->data, 1, png->length, stdout);
        return flush_output(failure);
    }
    int result = save(file, png);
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
