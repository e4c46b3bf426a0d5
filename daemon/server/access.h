/* What is for administrators, and whom a `user=` may name. */
#pragma once

#include <sys/types.h>

#include "protocol/refusal.h"
#include "protocol/schema.h"

struct command;
struct connection;
struct work;

bool access_needs_admin(const struct verb *verb);
/* 0 if the connection may use the verb, or -EINVAL with the refusal filled in. */
int access_check(const struct connection *connection, const struct verb *verb, struct refusal *refusal);

/* The value of the command's `user=`, or NULL. */
const char *access_user_key(const struct command *command);
/* On a worker: finds whom that names. Results are those of access_check. */
int access_subject(const struct connection *connection, const struct command *command, struct work *work,
                   uid_t *uid, struct refusal *refusal);
