/* Writes commands to standard output in the binary encoding. A fault in one is blamed on `subject`. */
#pragma once

#include "protocol/command.h"

void emit(const char *subject, const struct command *command);

/* Sends the arrays of a `mesh` command in chunks that fit a message. */
void emit_mesh(const char *subject, const struct command *command);
