/*
 * The descriptors under a connection. Callers watch an epoll descriptor, which holds the socket of the day
 * and a timer, so that theirs stays the same while sockets come and go.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/un.h>

struct link {
    struct sockaddr_un address;
    int poller, timer;
    int socket;   /* or -1 */
    bool writing; /* the poller also waits for room in the socket */
};

/* link_finish must follow, whatever this gives. */
int link_init(struct link *link, const char *path);
void link_finish(struct link *link);

/* One attempt. It waits only if the daemon is behind with accepting; a negative time has no end. */
int link_open(struct link *link, int wait_ms);
void link_close(struct link *link);

void link_want_write(struct link *link, bool writing);
/* Makes the poller ready from this moment of now_ms on, until the next call; 0 is never. */
void link_wake_at(struct link *link, int64_t when_ms);
/* Whether the other end is closed, and not only done with writing. */
bool link_hung_up(const struct link *link);
