#include "server/lobby.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "server/connection.h"

#define LOOK_NS (10 * NS_PER_MS)
/* It has to fit into a new socket at once. */
#define MOST_KEPT_BYTES 65536

struct waiter {
    struct list link, with_socket;
    int fd; /* -1 once its client has left, and `bytes` are all that it sent */
    bool admin;
    int size;
    char *bytes;
};

static struct ration *ration_of(struct lobby *lobby)
{
    return container_of(lobby, struct ration, lobby);
}

static bool has_room(struct lobby *lobby, bool admin)
{
    const struct ration *ration = ration_of(lobby);
    return ration->owner->connections < LIMIT_USER_CONNECTIONS && ration_room(ration, admin);
}

static void turn_away(struct lobby *lobby, int fd)
{
    const struct owner *owner = ration_of(lobby)->owner;
    struct refusal refusal;
    if (owner->connections >= LIMIT_USER_CONNECTIONS)
        refuse(&refusal, "a user may have at most %d connections", LIMIT_USER_CONNECTIONS);
    else
        refuse(&refusal, "the daemon's limit of open files leaves this user no more than %d connections",
               owner->connections);
    connection_turn_away(lobby->server, fd, owner->uid, refusal.message);
}

/* The fd is then the caller's, and no longer counted. */
static int take_socket(struct lobby *lobby, struct waiter *waiter)
{
    int fd = waiter->fd;
    waiter->fd = -1;
    list_remove(&waiter->with_socket);
    lobby->socket_count--;
    ration_count(ration_of(lobby), -1);
    return fd;
}

static void forget(struct lobby *lobby, struct waiter *waiter)
{
    list_remove(&waiter->link);
    lobby->bytes -= sizeof *waiter + (size_t)waiter->size;
    budget_free(waiter->bytes);
    budget_free(waiter);
}

/* If the client has left, and sent only a few bytes and no descriptors. */
static void trade_socket_for_bytes(struct lobby *lobby, struct waiter *waiter)
{
    struct pollfd hang_up = {waiter->fd};
    int size;
    if (poll(&hang_up, 1, 0) <= 0 || ioctl(waiter->fd, FIONREAD, &size) < 0 || size > MOST_KEPT_BYTES ||
        lobby->bytes + (size_t)size > LIMIT_USER_WAITING_BYTES)
        return;
    if (size == 0) {
        close(take_socket(lobby, waiter));
        forget(lobby, waiter);
        return;
    }
    char *bytes = budget_alloc(&ration_of(lobby)->owner->budget, (size_t)size);
    struct msghdr message = {.msg_iov = &(struct iovec){bytes, (size_t)size}, .msg_iovlen = 1};
    if (!bytes || recvmsg(waiter->fd, &message, MSG_PEEK | MSG_DONTWAIT) != size || message.msg_flags) {
        budget_free(bytes);
        /* Looking again would come to the same. */
        list_remove(&waiter->with_socket);
        return;
    }
    waiter->bytes = bytes;
    waiter->size = size;
    lobby->bytes += (size_t)size;
    close(take_socket(lobby, waiter));
}

/* A socket as its client left it, or -1. */
static int restore_socket(const struct waiter *waiter)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    bool whole = send(ends[1], waiter->bytes, (size_t)waiter->size, MSG_NOSIGNAL) == waiter->size;
    close(ends[1]);
    if (whole)
        return ends[0];
    close(ends[0]);
    return -1;
}

void lobby_advance(struct lobby *lobby)
{
    struct ration *ration = ration_of(lobby);
    struct waiter *waiter;
    list_each_safe (waiter, &lobby->line, link) {
        bool left = waiter->fd < 0;
        if (left ? !has_room(lobby, waiter->admin) : ration->owner->connections >= LIMIT_USER_CONNECTIONS)
            return;
        int fd = left ? restore_socket(waiter) : take_socket(lobby, waiter);
        if (fd < 0)
            return;
        connection_open(lobby->server, ration, fd, waiter->admin, left);
        forget(lobby, waiter);
    }
}

void lobby_clear(struct lobby *lobby)
{
    struct waiter *waiter;
    list_each_safe (waiter, &lobby->line, link) {
        if (waiter->fd >= 0)
            turn_away(lobby, take_socket(lobby, waiter));
        forget(lobby, waiter);
    }
    timer_stop(&lobby->look);
}

static void look(struct timer *timer)
{
    struct lobby *lobby = container_of(timer, struct lobby, look);
    struct waiter *waiter;
    list_each_safe (waiter, &lobby->sockets, with_socket)
        trade_socket_for_bytes(lobby, waiter);
    lobby_advance(lobby);
    if (!lobby->leaving)
        lobby_clear(lobby);
    else if (!list_empty(&lobby->line))
        timer_start(timer, now_ns() + LOOK_NS);
}

void lobby_init(struct lobby *lobby, struct loop *loop)
{
    *lobby = (struct lobby){0};
    list_init(&lobby->line);
    list_init(&lobby->sockets);
    timer_init(&lobby->look, loop, look);
}

bool lobby_enter(struct lobby *lobby, struct server *server, int fd, bool admin)
{
    struct ration *ration = ration_of(lobby);
    lobby->server = server;
    if (list_empty(&lobby->line) && has_room(lobby, admin))
        return connection_open(server, ration, fd, admin, false);

    /* The client before this one may have been accepted before it had sent anything. */
    if (!list_empty(&lobby->sockets))
        trade_socket_for_bytes(lobby, container_of(lobby->sockets.prev, struct waiter, with_socket));
    bool fits = lobby->bytes + sizeof(struct waiter) <= LIMIT_USER_WAITING_BYTES;
    struct waiter *waiter = fits ? budget_alloc(&ration->owner->budget, sizeof *waiter) : NULL;
    if (!waiter) {
        turn_away(lobby, fd);
        return false;
    }
    /* A client that is still there is better told at once, unless room is sure to come. */
    bool may_keep_socket = (lobby->leaving || !list_empty(&lobby->line)) &&
                           lobby->socket_count < LIMIT_USER_CONNECTIONS && ration_room(ration, admin);
    *waiter = (struct waiter){.fd = fd, .admin = admin};
    list_insert_before(&lobby->line, &waiter->link);
    list_insert_before(&lobby->sockets, &waiter->with_socket);
    lobby->bytes += sizeof *waiter;
    int socket_count = ++lobby->socket_count;
    ration_count(ration, 1);

    trade_socket_for_bytes(lobby, waiter);
    if (lobby->socket_count == socket_count && !may_keep_socket) {
        turn_away(lobby, take_socket(lobby, waiter));
        forget(lobby, waiter);
    }
    if (!timer_running(&lobby->look))
        timer_start(&lobby->look, now_ns() + LOOK_NS);
    return false;
}
