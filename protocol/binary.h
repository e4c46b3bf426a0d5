/* Commands as binary messages. docs/protocol.md gives the layout. */
#pragma once

#include <string.h>

#include "protocol/command.h"

/* A binary connection starts with these bytes, the last being the version. */
#define BINARY_HELLO "\x89RSTRD\n\x01"

enum { BINARY_HELLO_SIZE = 8, BINARY_HEADER_SIZE = 9 };

enum binary_flag { BINARY_FLAG_MEMFD = 1 << 0, BINARY_FLAG_MORE = 1 << 1 };

struct binary_header {
    uint32_t size; /* of the whole message */
    uint32_t verb;
    uint8_t flags;
};

/* Reads BINARY_HEADER_SIZE bytes. */
static inline struct binary_header binary_header_read(const char *message)
{
    struct binary_header header = {.flags = (uint8_t)message[8]};
    memcpy(&header.size, message, sizeof(header.size));
    memcpy(&header.verb, message + 4, sizeof(header.verb));
    return header;
}

/*
 * Decodes and validates one whole message. Gives 0 and a command in the arena; or -EINVAL or -ENOMEM with the
 * refusal filled in and the arena as it was.
 */
int binary_decode(const char *message, size_t size, struct arena *arena, struct command **command,
                  struct refusal *refusal);

/* The `name` that a message starts with, in the arena, or NULL. For messages that were refused. */
const char *binary_peek_name(const char *message, size_t size, struct arena *arena);

/*
 * Appends a message, without validating it, and leaves out rasterctl's own keys. With `in_memfd`, the arrays
 * are to travel in the memfd that upload_create makes. Gives 0, -ENOMEM, or -EMSGSIZE for a message past the
 * limit; after an error the buffer is as it was.
 */
int binary_encode(struct buffer *buffer, const struct command *command, bool in_memfd);
/* The same, for a caller who has command_given_fields at hand. Keys that are not given then cost nothing. */
int binary_encode_given(struct buffer *buffer, const struct command *command, uint64_t given, bool in_memfd);
