#include "probe.h"

#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

void probe_start(struct child *child, const struct options *options)
{
    child_start(child, options->daemon, SCREEN_WIDTH, SCREEN_HEIGHT, options->threads, options->isa);
}

void probe_say(struct child *child, const char *format, ...)
{
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    child_check(child, rasterd_send_line(child->connection, line));
}

void probe_show(struct child *child)
{
    child_check(child, rasterd_sync(child->connection, RASTERD_SYNC_SHOWN));
}

double probe_frames(struct child *child, const char *key)
{
    probe_say(child, "stats");
    for (;;) {
        const struct rasterd_message *message;
        child_check(child, rasterd_wait_message(child->connection, 10000, &message));
        if (strcmp(rasterd_message_kind(message), "frames") == 0)
            return rasterd_message_number(message, key, 0);
    }
}

static struct sockaddr_un address_of(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    return address;
}

int probe_connect(const char *path)
{
    struct sockaddr_un address = address_of(path);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
        err(1, "%s", path);
    return fd;
}

int probe_listen(const char *path)
{
    struct sockaddr_un address = address_of(path);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) < 0 || listen(fd, 1) < 0)
        err(1, "%s", path);
    return fd;
}
