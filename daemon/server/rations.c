#include "server/rations.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "protocol/limits.h"

enum {
    LEAST_OWN_FDS = 32,
    MOST_OWN_FDS = 512,
    FEW_FDS = 6, /* enough for some connections and an upload */
};

static void measure(struct rations *rations)
{
    struct rlimit files;
    bool limited = getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < INT_MAX;
    int limit = limited ? (int)files.rlim_cur : INT_MAX;
    int own = min_int(clamp_int(limit / 8, LEAST_OWN_FDS, MOST_OWN_FDS), limit - limit / 4);
    rations->capacity = limit - own;
    rations->most_sockets = own / 4;
}

void rations_init(struct rations *rations, struct loop *loop)
{
    *rations = (struct rations){.loop = loop};
    list_init(&rations->list);
    closer_init(&rations->sockets, loop, NULL);
    measure(rations);
}

void rations_clear_lobbies(struct rations *rations)
{
    struct ration *ration;
    list_each (ration, &rations->list, link)
        lobby_clear(&ration->lobby);
}

void rations_finish(struct rations *rations)
{
    rations_clear_lobbies(rations);
    struct ration *ration;
    list_each_safe (ration, &rations->list, link) {
        closer_finish(&ration->closer);
        free(ration);
    }
    closer_finish(&rations->sockets);
}

bool rations_can_accept(struct rations *rations)
{
    measure(rations);
    return rations->sockets.count < rations->most_sockets;
}

static void on_closed(struct closer *closer, int count)
{
    struct ration *ration = container_of(closer, struct ration, closer);
    ration_count(ration, -count);
    party_unpark(&ration->party);
}

struct ration *rations_get(struct rations *rations, struct owner *owner)
{
    struct ration *ration;
    list_each (ration, &rations->list, link)
        if (ration->owner == owner)
            return ration;
    ration = malloc(sizeof *ration);
    if (!ration)
        return NULL;
    *ration = (struct ration){.all = rations, .owner = owner};
    closer_init(&ration->closer, rations->loop, on_closed);
    lobby_init(&ration->lobby, rations->loop);
    party_init(&ration->party, rations->loop, &owner->account.share);
    list_insert_before(&rations->list, &ration->link);
    return ration;
}

/* For a socket that nothing more can be sent to. */
static bool may_hold_fds(int fd)
{
    char bytes[4096];
    int unread;
    if (ioctl(fd, FIONREAD, &unread) < 0 || unread > (int)sizeof bytes)
        return true;
    struct msghdr message = {.msg_iov = &(struct iovec){bytes, sizeof bytes}, .msg_iovlen = 1};
    return unread && (recvmsg(fd, &message, MSG_PEEK | MSG_DONTWAIT) != unread || message.msg_flags);
}

void rations_close_socket(struct rations *rations, int fd)
{
    shutdown(fd, SHUT_RDWR);
    if (may_hold_fds(fd))
        closer_add(&rations->sockets, fd);
    else
        close(fd);
}

int ration_room(const struct ration *ration, bool admin)
{
    const struct rations *all = ration->all;
    int unused = all->capacity - all->fds, eighth = all->capacity / 8;
    int common = (unused - 2 * eighth - ration->fds) / 2;
    int assured = min_int(FEW_FDS - ration->fds, admin ? unused : unused - eighth);
    return clamp_int(max_int(common, assured), 0, LIMIT_USER_FDS - ration->fds);
}

void ration_count(struct ration *ration, int change)
{
    ration->fds += change;
    ration->all->fds += change;
}

void ration_discard(struct ration *ration, int fd)
{
    closer_add(&ration->closer, fd);
}
