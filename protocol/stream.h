/* Cuts incoming bytes into lines or binary messages. It belongs to one thread. reader.h is built on it. */
#pragma once

#include "protocol/command.h"

enum encoding { ENCODING_UNKNOWN, ENCODING_TEXT, ENCODING_BINARY, ENCODING_BROKEN };

struct frame {
    uint64_t number;  /* counted from 1 */
    const char *data; /* lasts until the next stream_space; a line comes without its newline */
    size_t size;
    bool has_memfd;
    /* What could be told of a frame that was refused. */
    const struct verb *verb;
    bool more;
};

struct stream {
    struct buffer input;
    size_t start;   /* of what is not yet framed */
    size_t scanned; /* bytes after `start` that are known to hold no newline */
    enum encoding encoding;
    uint64_t count;
    bool ended;
    bool skipping;        /* through a line that is too long */
    size_t skip;          /* bytes left of such a binary message */
    struct frame skipped; /* what is known of either */
    bool reported;        /* it has been refused already */
};

void stream_init(struct stream *stream, struct allocator allocator);
void stream_finish(struct stream *stream);

/* Room to read into, or NULL if memory is refused. Call it only after stream_next has given 0. */
char *stream_space(struct stream *stream, size_t *size);
void stream_filled(struct stream *stream, size_t size);
void stream_end(struct stream *stream);

/*
 * Gives 1 and a frame; 0 if more input is needed or all is read; -EINVAL for a frame that is too long or cut
 * off; or, once, -EPROTO if the rest of the input can't be framed.
 */
int stream_next(struct stream *stream, struct frame *frame, struct refusal *refusal);
