/* Replies and events, which are text lines in both encodings. */
#pragma once

#include "protocol/memory.h"
#include "protocol/schema.h"

/*
 * Appends one line with its newline, from a `struct message_KIND`. Keys that are not given are left out, and
 * a NULL subject is written as `-`. Any bytes are safe in a string. Gives 0, or -ENOMEM with the buffer as it
 * was. For example: MESSAGE_WRITE(buffer, error, .line = RASTERD_INTEGER(3), .message = refusal.message).
 */
int message_write(struct buffer *buffer, enum message_kind kind, const void *values);
#define MESSAGE_WRITE(buffer, name, ...)                                                                     \
    message_write((buffer), MESSAGE_KIND_OF_##name, &(const struct message_##name){__VA_ARGS__})

struct message_pair {
    const char *key, *value;
};

/* A parsed line. Keys and kinds that the spec doesn't have are kept, for they may come from a newer daemon.
 */
struct message {
    enum message_kind kind; /* MESSAGE_UNKNOWN if it is not in the spec */
    const char *name;
    const char *subject; /* or NULL */
    const struct message_pair *pairs;
    size_t pair_count;
    const char *line; /* as it came, without the newline */
};

/* Parses a line without its newline. The strings go in the arena. Gives 0, -EPROTO or -ENOMEM. */
int message_parse(const char *line, size_t length, struct arena *arena, struct message *message);

/* The unquoted value of a key, or of the subject by its name in the spec; or NULL. */
const char *message_text(const struct message *message, const char *key);
/* A switch counts as 1 or 0. */
double message_number(const struct message *message, const char *key, double fallback);

/* Appends one line such as {"kind":"screen","width":640,"height":480}. Gives 0 or -ENOMEM. */
int message_write_json(struct buffer *buffer, const struct message *message);
