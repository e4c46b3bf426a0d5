/* What we get from the service manager and tell it. Without one, or built without systemd, these do nothing.
 */
#pragma once

/* The listening socket of socket activation, non-blocking and now the caller's, or -1. */
int service_take_socket(void);
void service_ready(void);
void service_stopping(void);
