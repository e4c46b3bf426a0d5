/* What rasterctl uses beyond <rasterd.h>. The shared library doesn't export it: link librasterd_internal_dep.
 */
#pragma once

#include <rasterd.h>

#include "protocol/command.h"
#include "protocol/message.h"

/*
 * Queues a command as rasterd_send does, as one message with large arrays in a memfd, so that
 * rasterd_last_command is then the number that an error will cite. Leaves out rasterctl's own keys.
 */
int connection_send_command(struct rasterd *connection, const struct command *command);

/*
 * The same for an upload whose one array is mapped from the start of a memfd, which saves a copy. The memfd
 * stays the caller's, who must not write to it until a later `sync` is answered.
 */
int connection_send_memfd(struct rasterd *connection, const struct command *command, int memfd);

/* Whether a command could be lost if the daemon went away now. */
bool connection_at_risk(const struct rasterd *connection);

/* For how long the daemon has been away, or -1 if it isn't. */
int64_t connection_away_ms(const struct rasterd *connection);

/* It lasts as long as the message. */
const struct message *received_message(const struct rasterd_message *message);
