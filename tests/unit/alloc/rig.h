/* The real server in this process, on a small headless screen, and clients of it. For the main thread. */
#pragma once

#include <stdio.h>

#include "failing.h"
#include "server/server.h"

#define MOMENT_NS (40 * NS_PER_MS)
/* Longer than the daemon waits before it tries anything again. */
#define RECOVERY_NS (2500 * NS_PER_MS)

struct rig {
    struct loop *loop;
    struct server *server;
    int listener;
    long blocks; /* before it started */
    int fds;
};

/* Replies, with a hash in place of a screenshot's pixels. */
struct transcript {
    char text[8192];
};

/* Names the trial for `require`, which fails the test with that and the stack of the failed allocation. */
void rig_name_trial(const char *name, struct failure failure);
void require(bool condition, const char *format, ...) __attribute__((format(printf, 2, 3)));
void require_same(const struct transcript *got, const struct transcript *wanted, const char *what);

/* Loading fonts takes longer than a hundred trials, so servers share them until they are dropped. */
void rig_drop_fonts(void);

/* rig_start gives the result of server_create. `state_dir` may be empty. */
void rig_init(struct rig *rig);
int rig_start(struct rig *rig, const char *state_dir);
/* Stops the server, if it started, and requires that no memory or descriptor is left. */
void rig_finish(struct rig *rig);
void rig_run(struct rig *rig, int64_t ns);

int rig_connect(struct rig *rig);
/* These don't allocate as far as failing.h can tell, and ignore that the daemon has hung up. */
void client_send(int fd, const char *lines);
void client_send_message(int fd, const struct buffer *message, int memfd);
/* Appends what has come. Gives false at the end of the input. */
bool client_read(int fd, struct transcript *transcript);

/* On a connection of its own. Nothing may be refused. */
void rig_ask(struct rig *rig, const char *lines, struct transcript *replies);
/* Appends what the display shows without being asked to, the screenshot and `list`. */
void rig_look(struct rig *rig, struct transcript *sight);
