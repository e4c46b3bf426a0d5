#include "system/service.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "base/log.h"
#include "base/util.h"

static bool is_socket(int fd)
{
    return sd_is_socket(fd, AF_UNSPEC, 0, -1) > 0;
}

int service_take_socket(void)
{
    int taken = -1;
    int count = sd_listen_fds(0);
    for (int fd = SD_LISTEN_FDS_START; fd < SD_LISTEN_FDS_START + count; fd++) {
        if (taken < 0 && sd_is_socket_unix(fd, SOCK_STREAM, 1, NULL, 0) > 0 &&
            fcntl(fd, F_SETFL, O_NONBLOCK) == 0)
            taken = fd;
        else if (is_socket(fd)) /* It stays open, since libsystemd lists nothing once one is closed. */
            log_warning("ignoring descriptor %d from the service manager: we take one Unix stream socket",
                        fd);
    }
    return taken;
}

int service_take_stored(struct stored_fd stored[SERVICE_MAX_STORED])
{
    char **names = NULL;
    int taken = 0;
    int count = sd_listen_fds_with_names(0, &names);
    for (int i = 0; i < count; i++) {
        int fd = SD_LISTEN_FDS_START + i;
        if (taken < SERVICE_MAX_STORED && !is_socket(fd)) {
            snprintf(stored[taken].name, sizeof stored[taken].name, "%s", names[i]);
            stored[taken++].fd = fd;
        }
        free(names[i]);
    }
    free((void *)names);
    return taken;
}

bool service_store_fd(const char *name, int fd)
{
    /* The manager never answers; this variable is how it says that the unit has a store. */
    if (!getenv("FDSTORE"))
        return false;
    /* If it polled the fd, it would drop a device that reports an error for a moment. */
    char message[320];
    snprintf(message, sizeof message, "FDSTORE=1\nFDPOLL=0\nFDNAME=%s", name);
    return sd_pid_notify_with_fds(0, 0, message, &fd, 1) > 0;
}

void service_drop_fd(const char *name)
{
    sd_notifyf(0, "FDSTOREREMOVE=1\nFDNAME=%s", name);
}

bool service_managed(void)
{
    return getenv("NOTIFY_SOCKET") != NULL;
}

void service_ready(void)
{
    sd_notify(0, "READY=1");
}

void service_reloading(void)
{
    sd_notifyf(0, "RELOADING=1\nMONOTONIC_USEC=%" PRId64, now_ns() / 1000);
}

void service_stopping(void)
{
    sd_notify(0, "STOPPING=1");
}

void service_status(const char *text)
{
    /* A newline would begin another assignment, and systemd ignores a status that isn't valid UTF-8. */
    char line[512];
    snprintf(line, sizeof line, "%s", text);
    for (char *at = line; *at; at++)
        if (!isprint((unsigned char)*at))
            *at = '?';
    sd_notifyf(0, "STATUS=%s", line);
}

int64_t service_watchdog_ns(void)
{
    uint64_t microseconds;
    return sd_watchdog_enabled(0, &microseconds) > 0 ? (int64_t)microseconds * 1000 : 0;
}

void service_alive(void)
{
    sd_notify(0, "WATCHDOG=1");
}
