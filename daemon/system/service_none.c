/* The build without systemd. */
#include "system/service.h"

int service_take_socket(void)
{
    return -1;
}

void service_ready(void)
{
}

void service_stopping(void)
{
}
