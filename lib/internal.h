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

/* It lasts as long as the message. */
const struct message *received_message(const struct rasterd_message *message);
