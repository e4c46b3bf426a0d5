/* The build without systemd. */
#include "system/service.h"

int service_take_socket(void)
{
    return -1;
}

int service_take_stored(struct stored_fd stored[SERVICE_MAX_STORED])
{
    return 0;
}

bool service_store_fd(const char *name, int fd)
{
    return false;
}

void service_drop_fd(const char *name)
{
}

bool service_managed(void)
{
    return false;
}

void service_ready(void)
{
}

void service_reloading(void)
{
}

void service_stopping(void)
{
}

void service_status(const char *text)
{
}

int64_t service_watchdog_ns(void)
{
    return 0;
}

void service_alive(void)
{
}
