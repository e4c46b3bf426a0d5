/* What we get from the service manager and tell it. Without one, or built without systemd, these do nothing.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* As FileDescriptorStoreMax in the unit. */
#define SERVICE_MAX_STORED 32

struct stored_fd {
    char name[256];
    int fd;
};

/* The listening socket of socket activation, non-blocking and now the caller's, or -1. Call it first. */
int service_take_socket(void);

/*
 * Gives what earlier runs left in the store, and returns how many. Call it once: the fds are then the
 * caller's, who must close and drop each that it has no use for.
 */
int service_take_stored(struct stored_fd stored[SERVICE_MAX_STORED]);
/*
 * Has the manager keep a copy of `fd` until it is dropped or the service is stopped, and tells whether a
 * store holds it now. Storing it again is harmless. A name is printable ASCII without a colon.
 */
bool service_store_fd(const char *name, int fd);
/* Has the manager close all copies of that name. It does so soon, not at once. */
void service_drop_fd(const char *name);

/* Whether a manager waits for service_ready, and so would start us again if we exit. */
bool service_managed(void);
void service_ready(void);
void service_reloading(void);
void service_stopping(void);
/* One line for `systemctl status`. */
void service_status(const char *text);

/* How long the manager waits for service_alive before it kills us, or 0 if it doesn't. */
int64_t service_watchdog_ns(void);
void service_alive(void);
