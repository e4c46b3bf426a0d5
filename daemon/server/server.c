#include "server/server.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/log.h"
#include "server/connection.h"
#include "server/devices.h"
#include "server/queue.h"
#include "text/text.h"

/* In one round of the loop. Clients that wait or are turned away cost little, and only their time counts. */
#define ADMISSIONS_AT_ONCE 16
#define ACCEPTING_NS NS_PER_MS
#define ACCEPT_PAUSE_NS (20 * NS_PER_MS)

/* When stopping: how long a client may leave its replies unread, and how long commands may take. */
#define PATIENCE_NS (500 * NS_PER_MS)
#define DRAIN_NS (3 * NS_PER_S)

/* The socket stays readable, so asking again at once would spin. */
static void pause_listening(struct server *server, int64_t pause)
{
    watch_change(&server->listener, 0);
    timer_start(&server->listen_again, now_ns() + pause);
}

static void on_listener(struct watch *watch, uint32_t events)
{
    struct server *server = container_of(watch, struct server, listener);
    int64_t end = now_ns() + ACCEPTING_NS;
    for (int admitted = 0; admitted < ADMISSIONS_AT_ONCE && now_ns() < end;) {
        if (!rations_can_accept(&server->rations)) {
            pause_listening(server, NS_PER_MS);
            return;
        }
        int fd = accept4(watch->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd < 0) {
            if (errno != EAGAIN && errno != ECONNABORTED)
                pause_listening(server, ACCEPT_PAUSE_NS);
            return;
        }
        admitted += connection_accept(server, fd);
    }
}

static void listen_again(struct timer *timer)
{
    watch_change(&container_of(timer, struct server, listen_again)->listener, EPOLLIN);
}

int server_listen(struct server *server, int fd)
{
    return watch_start(&server->listener, server->loop, fd, EPOLLIN, on_listener);
}

static void on_shown(void *data)
{
    pacer_look(data);
    queue_wake(data);
    routing_look(data);
    checkpoint_look(data);
    player_look(data);
    vnc_look(data);
}

static bool on_ready(void *data)
{
    return reel_player_ready(data);
}

static void on_screen_changed(void *data)
{
    struct server *server = data;
    devices_follow_screen(server);
    events_screen_changed(server);
    vnc_look(server);
    checkpoint_look(server);
}

static void on_outputs_changed(void *data)
{
    devices_follow_screen(data);
    const struct problems *problems = &((struct server *)data)->problems;
    if (problems->changed)
        problems->changed(problems->data);
}

void server_reconfigure(struct server *server, const struct settings *settings)
{
    struct settings merged = *settings;
    memcpy(merged.output, server->settings.output, sizeof merged.output);
    memcpy(merged.socket, server->settings.socket, sizeof merged.socket);
    memcpy(merged.state_dir, server->settings.state_dir, sizeof merged.state_dir);
    merged.threads = server->settings.threads;
    merged.isa = server->settings.isa;
    server->settings = merged;
    compositor_reconfigure(server->compositor);
    idle_look(server);
    if (server->input)
        input_reconfigure(server->input, &server->settings);
    routing_look(server);
    vnc_configure(server);
}

void server_input(struct server *server, const struct input_event *event)
{
    struct input_event admitted = *event;
    if (idle_admits(server, event) && calibration_admits(server, &admitted))
        routing_input(server, &admitted);
}

static void on_input(void *data, const struct input_event *event)
{
    server_input(data, event);
}

static void go_on_stopping(struct timer *timer)
{
    struct server *server = container_of(timer, struct server, stop_timer);
    int64_t elapsed = now_ns() - server->stop_time;
    if (elapsed > DRAIN_NS)
        rations_clear_lobbies(&server->rations);
    struct connection *connection;
    list_each (connection, &server->connections, link) {
        if (elapsed > DRAIN_NS && !connection->abandoned)
            connection_abandon(connection);
        if (elapsed > PATIENCE_NS)
            connection_hurry(connection);
    }
    if (list_empty(&server->connections)) {
        compositor_stop(server->compositor);
        bool idle = vnc_stop(server);
        idle &= player_stop(server);
        idle &= refiner_stop(server);
        idle &= reel_player_stop(server);
        idle &= sweeper_stop(&server->sweeper);
        if (checkpoint_settle(server) && idle && !compositor_painting(server->compositor)) {
            loop_quit(server->loop);
            return;
        }
    }
    timer_start(timer, now_ns() + NS_PER_MS);
}

/* Clients that wait on a service manager's socket are the next daemon's. Our own socket ends with us. */
static void accept_the_last(struct server *server)
{
    struct ucred maker;
    int listener = server->listener.fd;
    if (!server->listener.loop ||
        getsockopt(listener, SOL_SOCKET, SO_PEERCRED, &maker, &(socklen_t){sizeof maker}) < 0 ||
        maker.pid != getpid() || shutdown(listener, SHUT_RD) < 0)
        return;
    for (int fd; (fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC)) >= 0;)
        connection_accept(server, fd);
}

void server_stop(struct server *server)
{
    if (server->stop_time)
        return;
    server->stop_time = now_ns();
    struct connection *connection;
    list_each (connection, &server->connections, link)
        connection_drain(connection);
    accept_the_last(server);
    watch_stop(&server->listener);
    timer_stop(&server->listen_again);
    timer_start(&server->stop_timer, 0);
}

int server_create(struct loop *loop, const struct settings *settings, struct server **created)
{
    static const struct compositor_listener listener = {on_shown, on_screen_changed, on_outputs_changed,
                                                        on_ready};
    struct server *server = calloc(1, sizeof *server);
    if (!server)
        return -ENOMEM;
    server->loop = loop;
    server->settings = *settings;
    problems_init(&server->problems);
    server->admin_group = peer_group_named("rasterd-admin");
    list_init(&server->connections);
    list_init(&server->tracers);
    rations_init(&server->rations, loop);
    timer_init(&server->listen_again, loop, listen_again);
    timer_init(&server->stop_timer, loop, go_on_stopping);
    queue_init(server);
    ram_init(&server->ram);
    shelf_init(&server->shelf);
    tree_init(&server->tree, server->ram.size);
    server->tree.budget.ram = &server->ram;
    server->tree.budget.shelf = &server->shelf;
    checkpoint_open(server);
    events_init(server);
    routing_init(server);
    vnc_init(server);

    server->fonts = fonts_create(loop, &server->problems);
    server->pool = server->fonts ? pool_create(loop, settings->threads) : NULL;
    int error = server->pool ? compositor_create(loop, server->pool, &server->tree, &server->settings,
                                                 &server->problems, &listener, server, &server->compositor)
                             : -ENOMEM;
    if (error) {
        if (error != -EINVAL)
            log_error("cannot start: %s", strerror(-error));
        server_destroy(server);
        return error;
    }

    sweeper_start(&server->sweeper, &server->tree.budget, loop, server->pool, queue_swept);
    checkpoint_restore(server);
    idle_start(server);
    pacer_start(server);
    player_start(server);
    refiner_start(server);
    reel_player_start(server);

    /* The keyboard of a machine that runs a headless daemon is somebody else's. */
    if (!settings_headless(settings))
        server->input = input_create(loop, &server->settings, &server->problems, on_input, server);
    devices_follow_screen(server);
    vnc_configure(server);
    *created = server;
    return 0;
}

void server_destroy(struct server *server)
{
    if (!server)
        return;
    vnc_finish(server);
    sweeper_stop(&server->sweeper);
    watch_stop(&server->listener);
    timer_stop(&server->listen_again);
    timer_stop(&server->queue_timer);
    timer_stop(&server->stop_timer);
    rations_finish(&server->rations);
    player_finish(server);
    refiner_finish(server);
    reel_player_finish(server);
    pacer_finish(server);
    checkpoint_close(server);
    input_destroy(server->input);
    idle_finish(server);
    compositor_destroy(server->compositor);
    pool_destroy(server->pool);
    fonts_destroy(server->fonts);
    routing_finish(server);
    events_finish(server);
    tree_finish(&server->tree);
    shelf_finish(&server->shelf);
    problems_finish(&server->problems);
    free(server);
}
