/*
 * Parses YUV4MPEG2: a line that gives the format, and then for each frame a line and its planes. Streams may
 * follow one another. It does no input or output, and never sees the planes. All zeros is a new parser.
 */
#pragma once

#include "protocol/command.h"

enum { Y4M_LINE_BYTES = 1024 };

struct y4m_format {
    struct rasterd_planes planes; /* what the stream says of them, and their count of bytes */
    int64_t rate, seconds;        /* so many frames in so many seconds; each fits 31 bits */
};

struct y4m {
    struct y4m_format format;
    bool started;    /* it has a format */
    uint64_t frames; /* begun so far */
    size_t length;
    char line[Y4M_LINE_BYTES];
};

enum y4m_step {
    Y4M_MORE,
    Y4M_PLANES, /* the next format.planes.pixels.count bytes are a frame, and are not to be fed */
};

/* How many bytes may be fed next. At least 1. */
size_t y4m_wanted(const struct y4m *parser);

/* Gives a step, or -EINVAL with the refusal filled in, after which the parser is of no more use. */
int y4m_feed(struct y4m *parser, const char *bytes, size_t count, struct refusal *refusal);

/* At the end of the input, with this many bytes of planes still to come. 0 or -EINVAL. */
int y4m_end(const struct y4m *parser, size_t missing, struct refusal *refusal);
