/* Writes commands to standard output in the binary encoding. A fault in one is blamed on `subject`. */
#pragma once

#include "clients/loader/picture.h"
#include "protocol/command.h"
#include "protocol/limits.h"

enum { CHUNK_PIXEL_BYTES = 3 * LIMIT_MESSAGE_BYTES / 4 };

void emit(const char *subject, const struct command *command);

/* Sends the arrays of a command in chunks that fit a message. */
void emit_in_chunks(const char *subject, const struct command *command);

/* Sends a `bitmap` or `asset` command with the picture's size and pixels, which are overwritten on the way.
 */
void emit_picture(const char *subject, const struct command *command, struct picture *picture);
