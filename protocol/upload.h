/* Arrays that travel in a memfd beside a binary message. */
#pragma once

#include "protocol/command.h"

/* The bytes in a command's arrays. */
size_t upload_size(const struct command *command);

/* A new memfd with the command's arrays, laid out as binary_encode announces them; or a negative errno. */
int upload_create(const struct command *command);

/*
 * Copies the deferred arrays, if any, from the memfd into the arena, and then validates all arrays as
 * command_validate_arrays does. This takes time, so the daemon calls it on a worker, for every command whose
 * verb is chunked. Leaves `fd` open; it may be -1 if nothing is deferred. Gives 0, or -EINVAL or -ENOMEM with
 * the refusal filled in.
 */
int upload_load(struct command *command, int fd, struct arena *arena, struct refusal *refusal);
