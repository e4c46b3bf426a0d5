/*
 * Hands frames to the daemon, one at a time and without ever blocking on it, and waits for whatever else a
 * player waits for. It is the main thread's.
 */
#pragma once

#include <signal.h>

#include "clients/rasterctl/session.h"

#define VIDEO_NO_DEADLINE INT64_MAX

/* Planes in memory that the daemon can copy from. */
struct video_frame {
    struct command command;
    int memfd;
    uint8_t *bytes;
    size_t capacity;
};

struct video_link {
    struct session session; /* of its own, since it outlives losses that must end a script */
    struct video_frame frames[2];
    int filling; /* the other one was sent last */
    bool owed;   /* to a daemon that has restarted */

    int signals; /* a signalfd, or -1 */
    sigset_t old_mask;
    int signal; /* that has asked us to end, or 0 */
};

int64_t video_now(void);

/* Finish it after a failure too. Finishing lets a signal that was caught take its course. */
enum status video_link_init(struct video_link *link, const struct session *outer);
void video_link_finish(struct video_link *link);

/* Gives the memory to read the planes of the next frame into, or NULL with errno set. */
uint8_t *video_link_prepare(struct video_link *link, const struct command *planes);
/* Whether a frame can be sent: the daemon is there, and has drawn the one before. */
bool video_link_ready(const struct video_link *link);
enum status video_link_send(struct video_link *link);

/*
 * Waits until the deadline, until `fd` (which may be -1) can be read, or until something else happens, such
 * as an answer. Fails without a message once `signal` is set.
 */
enum status video_link_wait(struct video_link *link, int fd, int64_t deadline);
/* Waits until it is ready, for as long as the daemon is there or may yet come back. */
enum status video_link_settle(struct video_link *link);
