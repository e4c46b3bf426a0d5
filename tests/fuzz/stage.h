/* The real server inside this process, with little memory and little CPU time, and clients for it. */
#pragma once

#include "protocol/scan.h"
#include "server/server.h"

enum { STAGE_USERS = 3, STAGE_SCREENS = 4 };

/* Zero it once. It belongs to the fuzzer's thread, which is the loop's. */
struct stage {
    struct loop *loop;
    struct server *server;
    struct watch client;
    struct timer look;
    struct buffer replies; /* on the connection that was last heard out */
};

/* Makes what lasts from one server to the next, unless that is there. */
void stage_prepare(struct stage *stage);
void stage_start(struct stage *stage, unsigned screen);
void stage_stop(struct stage *stage);

/* Gives the client's end. User 0 is an administrator. */
int stage_connect(struct stage *stage, unsigned user);
/* These send as much as the socket takes. The second leaves out the lines that don't parse. */
void stage_send_text(int fd, struct scan script);
void stage_send_binary(int fd, struct scan script);
/* Ends what the newest client sends, and runs the server until all is answered. Closes the fd. */
void stage_hear_out(struct stage *stage, int fd);
