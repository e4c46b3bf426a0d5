/* Who is at the other end of a connection, by the kernel's word. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Stands for a group that the system doesn't have. */
#define NO_GROUP ((gid_t)-1)

struct peer {
    uid_t uid;
    bool admin; /* root, our own user, or a member of the administrators' group */
};

gid_t peer_group_named(const char *name);
int peer_identify(int fd, gid_t admin_group, struct peer *peer);

/* By name or number. */
bool peer_user_named(const char *name, uid_t *uid);
