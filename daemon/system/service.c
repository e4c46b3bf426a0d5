#include "system/service.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "base/log.h"

int service_take_socket(void)
{
    int taken = -1;
    int count = sd_listen_fds(1);
    for (int fd = SD_LISTEN_FDS_START; fd < SD_LISTEN_FDS_START + count; fd++) {
        if (taken < 0 && sd_is_socket_unix(fd, SOCK_STREAM, 1, NULL, 0) > 0 &&
            fcntl(fd, F_SETFL, O_NONBLOCK) == 0) {
            taken = fd;
        } else {
            log_warning("ignoring descriptor %d from the service manager: we take one Unix stream socket",
                        fd);
            close(fd);
        }
    }
    return taken;
}

void service_ready(void)
{
    sd_notify(0, "READY=1");
}

void service_stopping(void)
{
    sd_notify(0, "STOPPING=1");
}
