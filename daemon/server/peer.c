#include "server/peer.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define ACCOUNT_BYTES 16384

gid_t peer_group_named(const char *name)
{
    const struct group *group = getgrnam(name);
    return group ? group->gr_gid : NO_GROUP;
}

static bool in_supplementary_group(int fd, gid_t group)
{
    socklen_t size = 0;
    if (group == NO_GROUP || getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, NULL, &size) == 0 || errno != ERANGE)
        return false;

    bool found = false;
    gid_t *groups = malloc(size);
    if (groups && getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, groups, &size) == 0)
        for (size_t i = 0; i < size / sizeof *groups; i++)
            found |= groups[i] == group;
    free(groups);
    return found;
}

int peer_identify(int fd, gid_t admin_group, struct peer *peer)
{
    struct ucred credentials;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &credentials, &(socklen_t){sizeof credentials}) < 0)
        return -errno;
    peer->uid = credentials.uid;
    peer->admin = credentials.uid == 0 || credentials.uid == geteuid() || credentials.gid == admin_group ||
                  in_supplementary_group(fd, admin_group);
    return 0;
}

bool peer_user_named(const char *name, struct work *work, uid_t *uid)
{
    if (*name && !name[strspn(name, "0123456789")]) {
        unsigned long long number = strtoull(name, NULL, 10);
        *uid = (uid_t)number;
        return number == *uid;
    }
    struct passwd entry, *user = NULL;
    char strings[ACCOUNT_BYTES];
    work_stand_aside(work);
    (void)getpwnam_r(name, &entry, strings, sizeof strings, &user);
    work_rejoin(work);
    if (user)
        *uid = user->pw_uid;
    return user;
}

struct user_name peer_user_name(uid_t uid, struct work *work)
{
    struct passwd entry, *user = NULL;
    char strings[ACCOUNT_BYTES];
    work_stand_aside(work);
    (void)getpwuid_r(uid, &entry, strings, sizeof strings, &user);
    work_rejoin(work);
    struct user_name name;
    if (user)
        (void)snprintf(name.text, sizeof name.text, "%s", user->pw_name);
    else
        (void)snprintf(name.text, sizeof name.text, "%u", (unsigned)uid);
    return name;
}
