#include "protocol/stream.h"

#include <errno.h>
#include <string.h>

#include "protocol/binary.h"
#include "protocol/limits.h"
#include "protocol/text.h"

/* OVERLAP bytes of a skipped line are looked at twice, so that a `more=on` split between reads is seen. */
enum { READ_SIZE = 64 * 1024, LEAST_READ = 16 * 1024, OVERLAP = 16 };

void stream_init(struct stream *stream, struct allocator allocator)
{
    *stream = (struct stream){0};
    buffer_init(&stream->input, allocator);
}

void stream_finish(struct stream *stream)
{
    buffer_finish(&stream->input);
}

char *stream_space(struct stream *stream, size_t *size)
{
    struct buffer *input = &stream->input;
    buffer_consume(input, stream->start);
    stream->start = 0;
    if (input->length == 0 && input->capacity > READ_SIZE)
        buffer_finish(input);
    char *space = buffer_reserve(input, input->data ? LEAST_READ : READ_SIZE);
    if (buffer_settle(input, input->length) < 0)
        return NULL;
    /* Lines that hold no command are all passed over in one call, so one read mustn't bring too many. */
    *size = input->capacity - input->length < READ_SIZE ? input->capacity - input->length : READ_SIZE;
    return space;
}

void stream_filled(struct stream *stream, size_t size)
{
    stream->input.length += size;
}

void stream_end(struct stream *stream)
{
    stream->ended = true;
}

static size_t unread(const struct stream *stream)
{
    return stream->input.length - stream->start;
}

static const char *front(const struct stream *stream)
{
    return stream->input.data + stream->start;
}

static void advance(struct stream *stream, size_t size)
{
    stream->start += size;
    stream->scanned = 0;
}

static int break_stream(struct stream *stream, struct frame *frame)
{
    frame->number = stream->count + 1;
    stream->encoding = ENCODING_BROKEN;
    advance(stream, unread(stream));
    return -EPROTO;
}

static int read_hello(struct stream *stream, struct frame *frame, struct refusal *refusal)
{
    size_t version = BINARY_HELLO_SIZE - 1, size = unread(stream);
    if (memcmp(front(stream), BINARY_HELLO, size < version ? size : version) != 0) {
        refuse(refusal, "the input is neither UTF-8 text nor rasterd's binary encoding");
    } else if (size < BINARY_HELLO_SIZE) {
        if (!stream->ended)
            return 0;
        refuse(refusal, "the binary greeting is cut off after %zu of its %d bytes", size, BINARY_HELLO_SIZE);
    } else if (front(stream)[version] != BINARY_HELLO[version]) {
        refuse(refusal, "the client speaks version %d of the binary encoding, and the daemon version %d",
               (uint8_t)front(stream)[version], BINARY_HELLO[version]);
    } else {
        stream->encoding = ENCODING_BINARY;
        advance(stream, BINARY_HELLO_SIZE);
        return 0;
    }
    return break_stream(stream, frame);
}

static int detect_encoding(struct stream *stream, struct frame *frame, struct refusal *refusal)
{
    if (unread(stream) == 0)
        return 0;
    char first = *front(stream);
    if (first == BINARY_HELLO[0])
        return read_hello(stream, frame, refusal);
    if (first == '\xff' || first == '\xfe') {
        refuse(refusal, "the input looks like UTF-16; save it as UTF-8");
        return break_stream(stream, frame);
    }
    stream->encoding = ENCODING_TEXT;
    return 0;
}

static int refuse_skipped(struct stream *stream, struct frame *frame, struct refusal *refusal)
{
    stream->reported = true;
    *frame = stream->skipped;
    refuse(refusal, "the %s is too long; the limit is %d bytes (1 MiB)",
           stream->encoding == ENCODING_TEXT ? "line" : "message", LIMIT_MESSAGE_BYTES);
    if (frame->verb && frame->verb->flags & VERB_FLAG_CHUNKED)
        refuse_more(refusal, ", so send the arrays in chunks with more=on");
    return -EINVAL;
}

/* A chunk's `more=on` may come last, so its refusal waits for the end of the line. Others are refused at
 * once. */
static int skip_line(struct stream *stream, size_t length, bool complete, struct frame *frame,
                     struct refusal *refusal)
{
    if (!stream->skipping) {
        stream->skipped = (struct frame){++stream->count, .verb = text_peek_verb(front(stream), length)};
        stream->reported = false;
    }
    const struct verb *verb = stream->skipped.verb;
    bool is_chunk = verb && verb->flags & VERB_FLAG_CHUNKED;
    if (is_chunk && !stream->skipped.more)
        stream->skipped.more = text_peek_more(front(stream), length);
    if (complete)
        advance(stream, length + (length < unread(stream)));
    else if (length > OVERLAP)
        advance(stream, length - OVERLAP);
    stream->skipping = !complete;
    if (stream->reported || (is_chunk && !complete))
        return 0;
    return refuse_skipped(stream, frame, refusal);
}

static int next_line(struct stream *stream, struct frame *frame, struct refusal *refusal)
{
    for (;;) {
        const char *line = front(stream);
        const char *newline = memchr(line + stream->scanned, '\n', unread(stream) - stream->scanned);
        size_t length = newline ? (size_t)(newline - line) : unread(stream);
        bool complete = newline || stream->ended, carriage_return = length > 0 && line[length - 1] == '\r';
        if (stream->skipping || length - carriage_return > LIMIT_MESSAGE_BYTES) {
            int result = skip_line(stream, length, complete, frame, refusal);
            if (result < 0 || !complete)
                return result;
        } else if (!complete || unread(stream) == 0) {
            stream->scanned = length;
            return 0;
        } else {
            *frame = (struct frame){++stream->count, line, length};
            advance(stream, length + (newline != NULL));
            return 1;
        }
    }
}

static int refuse_cut_off(struct stream *stream, struct frame *frame, size_t size, struct refusal *refusal)
{
    frame->number = ++stream->count;
    refuse(refusal, "the message is cut off: the input ended after %zu of its %s%zu bytes", unread(stream),
           size == BINARY_HEADER_SIZE ? "header's " : "", size);
    advance(stream, unread(stream));
    return -EINVAL;
}

static int next_message(struct stream *stream, struct frame *frame, struct refusal *refusal)
{
    size_t skipped = stream->skip < unread(stream) ? stream->skip : unread(stream);
    stream->skip -= skipped;
    advance(stream, skipped);
    if (unread(stream) < BINARY_HEADER_SIZE)
        return stream->ended && unread(stream) ? refuse_cut_off(stream, frame, BINARY_HEADER_SIZE, refusal)
                                               : 0;

    struct binary_header header = binary_header_read(front(stream));
    if (header.size < BINARY_HEADER_SIZE) {
        refuse(refusal, "a message claims %u bytes, but its header alone has %d", header.size,
               BINARY_HEADER_SIZE);
        return break_stream(stream, frame);
    }
    frame->has_memfd = header.flags & BINARY_FLAG_MEMFD;
    frame->more = header.flags & BINARY_FLAG_MORE;
    frame->verb = verb_by_id(header.verb);
    if (header.size > LIMIT_MESSAGE_BYTES) {
        frame->number = ++stream->count;
        stream->skip = header.size;
        stream->skipped = *frame;
        return refuse_skipped(stream, frame, refusal);
    }
    if (unread(stream) < header.size)
        return stream->ended ? refuse_cut_off(stream, frame, header.size, refusal) : 0;
    frame->number = ++stream->count;
    frame->data = front(stream);
    frame->size = header.size;
    advance(stream, header.size);
    return 1;
}

int stream_next(struct stream *stream, struct frame *frame, struct refusal *refusal)
{
    *frame = (struct frame){0};
    if (!stream->input.data)
        return 0;
    if (stream->encoding == ENCODING_UNKNOWN && detect_encoding(stream, frame, refusal) < 0)
        return -EPROTO;
    if (stream->encoding == ENCODING_TEXT)
        return next_line(stream, frame, refusal);
    if (stream->encoding == ENCODING_BINARY)
        return next_message(stream, frame, refusal);
    if (stream->encoding == ENCODING_BROKEN)
        advance(stream, unread(stream));
    return 0;
}
