#include "server/vnc/vnc.h"

#include <endian.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "protocol/limits.h"
#include "server/connection.h"
#include "server/peer.h"
#include "server/server.h"
#include "server/socket.h"
#include "server/vnc/viewer.h"

#define PROGRAM "rasterd-vnc"
/* Starting a process takes the loop a millisecond or so. */
#define ACCEPT_PAUSE_NS (20 * NS_PER_MS)

static bool find_program(char path[PATH_MAX])
{
    char self[PATH_MAX] = "";
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        return false;
    const char *folder = dirname(self);
    static const char *const places[] = {LIBEXEC_FROM_BIN, "." /* in the build tree */};
    for (size_t i = 0; i < ARRAY_LENGTH(places); i++)
        if (snprintf(path, PATH_MAX, "%s/%s/" PROGRAM, folder, places[i]) < PATH_MAX && !access(path, X_OK))
            return true;
    return false;
}

static int count_viewers(const struct vnc *vnc)
{
    int count = 0;
    const struct viewer *viewer;
    list_each (viewer, &vnc->viewers, link)
        count += !viewer->gone;
    return count;
}

/* In version 3.3 of RFB the server has the only word on security, so its refusal needs no answer first. */
static void turn_away(struct server *server, int fd, uid_t uid, const char *reason)
{
    struct {
        char version[12];
        uint32_t security, length;
    } head = {{'R', 'F', 'B', ' ', '0', '0', '3', '.', '0', '0', '3', '\n'}, 0, htobe32(strlen(reason))};
    struct iovec parts[] = {{&head, sizeof head}, {(void *)reason, strlen(reason)}};
    sendmsg(fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, MSG_DONTWAIT | MSG_NOSIGNAL);
    rations_close_socket(&server->rations, fd);
    if (log_gate_admits(&server->vnc.refusals, 10, 60 * NS_PER_S))
        log_warning("vnc: turned user %u away: %s", uid, reason);
}

/* Returns why not, or NULL. */
static const char *admit(struct server *server, int fd, struct peer *peer)
{
    char program[PATH_MAX];
    if (peer_identify(fd, server->admin_group, peer) < 0 || !peer->admin)
        return "the remote view is for administrators: root and the group rasterd-admin";
    if (count_viewers(&server->vnc) >= LIMIT_VIEWERS)
        return "there are too many viewers";
    if (!find_program(program))
        return PROGRAM " is not installed";
    struct owner *owner = tree_owner(&server->tree, peer->uid);
    if (!owner)
        return strerror(ENOMEM);
    owner->quota.privileged = true;
    int error = viewer_start(server, program, fd, owner);
    return error ? strerror(-error) : NULL;
}

static void on_listener(struct watch *watch, uint32_t events)
{
    struct server *server = container_of(watch, struct server, vnc.listener);
    watch_change(watch, 0);
    timer_start(&server->vnc.listen_again, now_ns() + ACCEPT_PAUSE_NS);
    int fd = rations_can_accept(&server->rations) ? accept4(watch->fd, NULL, NULL, SOCK_CLOEXEC) : -1;
    if (fd < 0)
        return;
    struct peer peer = {.uid = (uid_t)-1};
    const char *refusal = admit(server, fd, &peer);
    if (refusal)
        turn_away(server, fd, peer.uid, refusal);
    else
        close(fd);
}

static void listen_again(struct timer *timer)
{
    watch_change(&container_of(timer, struct vnc, listen_again)->listener, EPOLLIN);
}

/* Returns what went wrong, or NULL. */
static const char *start_listening(struct server *server, const char *path)
{
    struct vnc *vnc = &server->vnc;
    /* Without the units, nobody has made the default's folder. */
    if (strcmp(path, SETTINGS_VNC_FOLDER "/socket") == 0)
        (void)mkdir(SETTINGS_VNC_FOLDER, 0755);
    const char *obstacle;
    int fd = socket_open(path, server->admin_group, &obstacle);
    if (fd < 0)
        return obstacle;
    int error = watch_start(&vnc->listener, server->loop, fd, EPOLLIN, on_listener);
    if (error) {
        unlink(path);
        close(fd);
        return strerror(-error);
    }
    snprintf(vnc->path, sizeof vnc->path, "%s", path);
    log_info("vnc: listening on %s", path);
    return NULL;
}

bool vnc_stop(struct server *server)
{
    struct vnc *vnc = &server->vnc;
    if (*vnc->path) {
        timer_stop(&vnc->listen_again);
        watch_stop(&vnc->listener);
        unlink(vnc->path);
        close(vnc->listener.fd);
        *vnc->path = '\0';
    }
    bool idle = true;
    struct viewer *viewer;
    list_each (viewer, &vnc->viewers, link) {
        viewer_drop(viewer);
        idle &= !viewer->feed.painting;
    }
    return idle;
}

void vnc_configure(struct server *server)
{
    const struct settings *settings = &server->settings;
    struct vnc *vnc = &server->vnc;
    if (!settings->vnc || strcmp(settings->vnc_socket, vnc->path) != 0)
        vnc_stop(server);
    struct viewer *viewer;
    list_each (viewer, &vnc->viewers, link)
        if (!settings->vnc_input)
            controls_release(&viewer->controls);

    char program[PATH_MAX];
    const char *obstacle;
    if (settings->vnc && !find_program(program))
        problem_set(&server->problems, "vnc", PROBLEM_WARNING,
                    "Build rasterd with libvncserver and -Dvnc=enabled, or set `enable = off` under [vnc].",
                    "there is no remote view, since " PROGRAM " is not installed");
    else if (settings->vnc && !*vnc->path && (obstacle = start_listening(server, settings->vnc_socket)))
        problem_set(&server->problems, "vnc", PROBLEM_WARNING,
                    "Choose a `socket` under [vnc] in a folder that the daemon may write, and reload it.",
                    "cannot listen on %s: %s", settings->vnc_socket, obstacle);
    else
        problem_clear(&server->problems, "vnc");
}

void vnc_init(struct server *server)
{
    list_init(&server->vnc.viewers);
    timer_init(&server->vnc.listen_again, server->loop, listen_again);
}

void vnc_finish(struct server *server)
{
    vnc_stop(server);
    struct viewer *viewer;
    list_each_safe (viewer, &server->vnc.viewers, link)
        viewer_destroy(viewer);
}

void vnc_look(struct server *server)
{
    struct viewer *viewer;
    list_each (viewer, &server->vnc.viewers, link)
        feed_look(&viewer->feed);
}

void vnc_viewers_changed(struct server *server)
{
    compositor_set_spare_beat(server->compositor, count_viewers(&server->vnc) ? FEED_PERIOD_NS : 0);
    reel_player_look(server);
}

void vnc_report(struct connection *connection)
{
    const struct server *server = connection->server;
    if (*server->vnc.path)
        CONNECTION_SEND(connection, vnc, .socket = server->vnc.path,
                        .input = RASTERD_SWITCH(server->settings.vnc_input),
                        .viewers = RASTERD_INTEGER(count_viewers(&server->vnc)));
}
