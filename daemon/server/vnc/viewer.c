#include "server/vnc/viewer.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "server/server.h"

/* After so many requests or so much time, the rest wait in the socket, and then in the viewer's. */
#define REQUESTS_AT_ONCE 16
#define READING_NS NS_PER_MS
#define PAUSE_NS (8 * NS_PER_MS)
#define CLEAR_AWAY_NS (10 * NS_PER_MS)
/* Above those of real devices, which count from 1. */
#define FIRST_DEVICE_ID 0x80000000U

static void reap(struct viewer *viewer)
{
    int status = 0;
    if (!viewer->process || waitpid(viewer->process, &status, WNOHANG) == 0)
        return;
    viewer->process = 0;
    if (WIFSIGNALED(status) && WTERMSIG(status) != SIGKILL)
        log_warning("vnc: a viewer's process ended: %s", strsignal(WTERMSIG(status)));
}

void viewer_destroy(struct viewer *viewer)
{
    reap(viewer);
    list_remove(&viewer->link);
    timer_stop(&viewer->clear_away);
    feed_finish(&viewer->feed);
    free(viewer);
}

static void clear_away(struct timer *timer)
{
    struct viewer *viewer = container_of(timer, struct viewer, clear_away);
    reap(viewer);
    if (viewer->process || viewer->feed.painting)
        timer_start(timer, now_ns() + CLEAR_AWAY_NS);
    else
        viewer_destroy(viewer);
}

void viewer_drop(struct viewer *viewer)
{
    if (viewer->gone)
        return;
    viewer->gone = true;
    log_info("vnc: user %u has stopped viewing", viewer->feed.owner->uid);
    kill(viewer->process, SIGKILL);
    watch_stop(&viewer->watch);
    close(viewer->watch.fd);
    timer_stop(&viewer->resume);
    feed_stop(&viewer->feed);
    controls_release(&viewer->controls);
    timer_start(&viewer->clear_away, now_ns() + CLEAR_AWAY_NS);
    vnc_viewers_changed(viewer->server);
}

static void send_frame(struct feed *feed, const struct link_frame *frame, int fd)
{
    struct viewer *viewer = container_of(feed, struct viewer, feed);
    if (!frame) {
        log_warning("vnc: user %u has no memory left for a picture of the screen", feed->owner->uid);
        viewer_drop(viewer);
        return;
    }
    struct iovec data = {(void *)frame,
                         offsetof(struct link_frame, boxes) + (size_t)frame->box_count * sizeof(struct box)};
    struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)] = {0};
    if (fd >= 0) {
        message.msg_control = control;
        message.msg_controllen = sizeof control;
        struct cmsghdr *header = CMSG_FIRSTHDR(&message);
        *header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(header), &fd, sizeof fd);
    }
    /* A process that has ended may have left a last click to be read. */
    if (sendmsg(viewer->watch.fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 && errno != EPIPE &&
        errno != ECONNRESET)
        viewer_drop(viewer);
}

static void take_request(struct viewer *viewer, const struct link_request *request)
{
    if (request->kind == LINK_WANT)
        feed_want(&viewer->feed);
    else if (request->kind == LINK_HURRY)
        feed_hurry(&viewer->feed);
    else if (viewer->server->settings.vnc_input)
        controls_take(&viewer->controls, request);
}

static void on_readable(struct watch *watch, uint32_t events)
{
    struct viewer *viewer = container_of(watch, struct viewer, watch);
    int64_t end = now_ns() + READING_NS;
    for (int count = 0; count < REQUESTS_AT_ONCE && now_ns() < end; count++) {
        struct link_request request;
        ssize_t size = recv(watch->fd, &request, sizeof request, MSG_DONTWAIT);
        /* A reset is reported before the messages that came earlier. */
        if (size < 0 && (errno == EAGAIN || errno == ECONNRESET))
            return;
        if (size != sizeof request) {
            viewer_drop(viewer);
            return;
        }
        take_request(viewer, &request);
    }
    watch_change(watch, 0);
    timer_start(&viewer->resume, now_ns() + PAUSE_NS);
}

static void resume(struct timer *timer)
{
    watch_change(&container_of(timer, struct viewer, resume)->watch, EPOLLIN);
}

/* The first copy can't replace the link: that number has been taken since the daemon's start. */
static int spawn(pid_t *process, const char *program, int viewer_fd, int link_fd)
{
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error)
        return -error;
    if (!(error = posix_spawn_file_actions_adddup2(&actions, viewer_fd, LINK_VIEWER_FD)) &&
        !(error = posix_spawn_file_actions_adddup2(&actions, link_fd, LINK_DAEMON_FD)))
        error = posix_spawn(process, program, &actions, NULL, (char *[]){(char *)program, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    return -error;
}

int viewer_start(struct server *server, const char *program, int fd, struct owner *owner)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;
    struct viewer *viewer = calloc(1, sizeof *viewer);
    int error = viewer ? watch_start(&viewer->watch, server->loop, ends[0], EPOLLIN, on_readable) : -ENOMEM;
    if (!error && (error = spawn(&viewer->process, program, fd, ends[1])))
        watch_stop(&viewer->watch);
    close(ends[1]);
    if (error) {
        close(ends[0]);
        free(viewer);
        return error;
    }
    viewer->server = server;
    viewer->controls = (struct controls){server, FIRST_DEVICE_ID | (uint32_t)viewer->process};
    timer_init(&viewer->resume, server->loop, resume);
    timer_init(&viewer->clear_away, server->loop, clear_away);
    feed_init(&viewer->feed, server, owner, send_frame);
    list_insert_before(&server->vnc.viewers, &viewer->link);
    log_info("vnc: user %u is viewing the screen", owner->uid);
    vnc_viewers_changed(server);

    /* The greeting has to tell the screen's size. */
    feed_want(&viewer->feed);
    return 0;
}
