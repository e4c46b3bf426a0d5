/* Who is at the other end of a connection, by the kernel's word. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/pool.h"
#include "protocol/limits.h"

/* Stands for a group that the system doesn't have. */
#define NO_GROUP ((gid_t)-1)

struct peer {
    uid_t uid;
    bool admin; /* root, our own user, or a member of the administrators' group */
};

gid_t peer_group_named(const char *name);
int peer_identify(int fd, gid_t admin_group, struct peer *peer);

struct user_name {
    char text[LIMIT_NAME_BYTES + 1];
};

/* Accounts may be kept on a network, so these are for workers. Both know users by name or by number. */
bool peer_user_named(const char *name, struct work *work, uid_t *uid);
struct user_name peer_user_name(uid_t uid, struct work *work);
