/*
 * Carries a connection over from a daemon that has gone to the next one.
 *
 * A new socket first gets a greeting, which restores what can be and ends in a `sync`. The caller's commands
 * are held until the daemon answers, because a service manager accepts connections with no daemon behind
 * them.
 */
#pragma once

#include "lib/standing.h"

enum presence { DAEMON_PRESENT, DAEMON_AWAY, DAEMON_GREETED };

struct resume {
    enum rasterd_reconnect policy;
    enum presence presence;
    uint64_t confirmed; /* the last command known to be dealt with */
    uint64_t at_risk;   /* the last that a greeting doesn't make up for */

    /* Of the last loss. */
    uint64_t base; /* the last command before it */
    int64_t since_ms;
    struct message_reconnected report;
    bool unreported; /* it cost something, and the caller has not heard of that */
    struct selection selection;
    bool stop_on_error;

    int64_t retry_at_ms;
    int backoff_ms;
    uint64_t greeting_commands;
    bool greeting_unanswered;
};

/* Notices that the daemon has gone, and takes the next step toward another if that is due. Never waits. */
void resume_step(struct rasterd *connection);
/* A daemon that is stopping refuses writes a little before it closes, and only then can we reconnect. */
bool resume_awaits_close(const struct rasterd *connection);

/* Sees each message from the daemon first. May replace it, or destroy it and leave NULL. 0 or -ENOMEM. */
int resume_screen(struct rasterd *connection, struct rasterd_message **message);
