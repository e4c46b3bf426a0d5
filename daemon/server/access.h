/* What is for administrators, and whom a `user=` may name. On the loop's thread. */
#pragma once

#include <sys/types.h>

#include "protocol/limits.h"
#include "protocol/refusal.h"
#include "protocol/schema.h"

struct command;
struct connection;

struct user_name {
    char text[LIMIT_NAME_BYTES + 1];
};

/* The account's name, or its number if it has none. From any thread. */
struct user_name access_user_name(uid_t uid);

bool access_needs_admin(const struct verb *verb);
/* 0 if the connection may use the verb, or -EINVAL with the refusal filled in. */
int access_check(const struct connection *connection, const struct verb *verb, struct refusal *refusal);

/* The same for the user whose layers a command is about: the connection's own, unless `user=` is given. */
int access_subject(const struct connection *connection, const struct command *command, uid_t *uid,
                   struct refusal *refusal);
