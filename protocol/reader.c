#include "protocol/reader.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "protocol/binary.h"
#include "protocol/text.h"
#include "protocol/validate.h"

/* What became of a frame, besides an error. */
enum { NOTHING_YET = 0, COMMAND = 1 };

/* One frame on its way through the reader. */
struct step {
    struct frame frame;
    struct arena *arena;
    struct arena_mark mark;
    struct command *command; /* NULL if it was refused */
    struct reading *reading;
    struct refusal *refusal;
};

void reader_init(struct reader *reader, enum reader_source source, struct allocator allocator)
{
    *reader = (struct reader){.source = source};
    stream_init(&reader->stream, allocator);
    assembler_init(&reader->assembler, allocator);
}

void reader_finish(struct reader *reader)
{
    stream_finish(&reader->stream);
    assembler_finish(&reader->assembler);
    while (reader->fd_count > 0)
        reader_discard_fd(reader, reader->fds[--reader->fd_count]);
}

char *reader_space(struct reader *reader, size_t *size)
{
    return stream_space(&reader->stream, size);
}

void reader_filled(struct reader *reader, size_t size)
{
    stream_filled(&reader->stream, size);
}

void reader_add_fd(struct reader *reader, int fd)
{
    if (reader->fd_count < LIMIT_PENDING_FDS && reader->stream.encoding != ENCODING_TEXT)
        reader->fds[reader->fd_count++] = fd;
    else
        reader_discard_fd(reader, fd);
}

void reader_discard_fd(struct reader *reader, int fd)
{
    if (fd >= 0 && reader->discard)
        reader->discard(reader, fd);
    else if (fd >= 0)
        close(fd);
}

void reader_end(struct reader *reader)
{
    stream_end(&reader->stream);
}

static int take_fd(struct reader *reader)
{
    if (reader->fd_count == 0)
        return -1;
    int fd = reader->fds[0];
    memmove(reader->fds, reader->fds + 1, --reader->fd_count * sizeof(fd));
    return fd;
}

static int decode(const struct reader *reader, struct step *step)
{
    struct frame *frame = &step->frame;
    bool is_text = reader->stream.encoding == ENCODING_TEXT;
    int result = is_text
                     ? text_parse_line(frame->data, frame->size, step->arena, &step->command, step->refusal)
                     : binary_decode(frame->data, frame->size, step->arena, &step->command, step->refusal);
    if (result < 0 && is_text) {
        frame->verb = text_peek_verb(frame->data, frame->size);
        frame->more = text_peek_more(frame->data, frame->size);
    }
    if (!step->command)
        return result;
    frame->verb = step->command->verb;
    frame->more = command_has_more(step->command);
    if (frame->has_memfd && reader->fd_count == 0)
        return refuse(step->refusal, "%s: the message announces a memfd, but none came", frame->verb->name);
    if (frame->has_memfd && (frame->more || reader->assembler.whole))
        return refuse(step->refusal, "%s: a chunk can't have a memfd", frame->verb->name);
    return reader->source == READER_SOCKET ? command_validate_for_socket(step->command, step->refusal) : 0;
}

/* NULL if it can't be told. */
static const char *upload_name(const struct reader *reader, const struct step *step)
{
    const struct frame *frame = &step->frame;
    if (step->command)
        return assembler_name(step->command);
    if (!frame->data || !assembler_names(frame->verb))
        return NULL;
    return reader->stream.encoding == ENCODING_TEXT ? text_peek_name(frame->data, frame->size, step->arena)
                                                    : binary_peek_name(frame->data, frame->size, step->arena);
}

static void drop_upload(struct reader *reader, enum remains remains, const struct verb *verb,
                        const char *name)
{
    reader->remains_verb = verb;
    reader->remains = remains;
    snprintf(reader->remains_name, sizeof(reader->remains_name), "%s", name ? name : "");
    assembler_finish(&reader->assembler);
}

/* Starts a refusal with the verb, and the name if there is one. */
static void refuse_upload(struct refusal *refusal, const struct verb *verb, const char *name)
{
    refuse(refusal, "%s", verb->name);
    if (name && *name)
        refuse_more(refusal, " \"%s\"", excerpt(name, strlen(name)).text);
}

static int break_off(struct reader *reader, struct reading *reading, const char *cause,
                     struct refusal *refusal)
{
    const struct command *whole = reader->assembler.whole;
    reading->verb = whole->verb;
    reading->line = reader->upload_line;
    refuse_upload(refusal, whole->verb, assembler_name(whole));
    refuse_more(refusal, " is cut off and discarded: %s before a chunk without more=on", cause);
    drop_upload(reader, REMAINS_REFUSED, whole->verb, assembler_name(whole));
    return -EINVAL;
}

/* Reports the upload that this frame interrupts. The frame itself is then read again. */
static int interrupt(struct reader *reader, struct step *step, int framing)
{
    reader->held = (struct held){.framing = framing, .frame = step->frame};
    if (framing < 0)
        reader->held.refusal = *step->refusal;
    step->frame.has_memfd = false;
    return break_off(reader, step->reading, "another command came", step->refusal);
}

/* Applied alone, the later chunks of a dropped upload would make a wrong mesh or picture. */
static int discard_remains(struct reader *reader, const struct step *step, const char *name)
{
    bool silent = reader->remains == REMAINS_IGNORED;
    reader->remains = step->frame.more ? REMAINS_IGNORED : REMAINS_NONE;
    if (silent)
        return NOTHING_YET;
    refuse_upload(step->refusal, step->frame.verb, name ? name : reader->remains_name);
    return refuse_more(step->refusal,
                       " is discarded as the rest of an upload that was cut off; send it again");
}

static int take_chunk(struct reader *reader, struct step *step, const char *name, int result)
{
    struct assembler *assembler = &reader->assembler;
    if (reader->remains != REMAINS_NONE) {
        if (step->frame.verb == reader->remains_verb &&
            (!name || !*reader->remains_name || strncmp(name, reader->remains_name, LIMIT_NAME_BYTES) == 0))
            return discard_remains(reader, step, name);
        reader->remains = REMAINS_NONE;
    }
    if (result == 0 && !step->frame.more && !assembler->whole)
        return COMMAND;
    if (!assembler->whole)
        reader->upload_line = step->frame.number;
    if (result == 0)
        result = assembler_add(assembler, step->command, step->refusal);
    if (result < 0) {
        drop_upload(reader, step->frame.more ? REMAINS_IGNORED : REMAINS_NONE, step->frame.verb, name);
        return result;
    }
    if (step->frame.more)
        return NOTHING_YET;
    arena_rewind(step->arena, step->mark);
    if (reader->most_joined && assembler->arena.size > reader->most_joined) {
        step->command = assembler->whole;
        step->reading->unjoined = true;
        return COMMAND;
    }
    step->command = assembler_take(assembler, step->arena);
    return step->command ? COMMAND : refuse_memory(step->refusal);
}

/* `framing` is the result of stream_next. */
static int take_frame(struct reader *reader, struct step *step, int framing)
{
    int result = framing < 0 ? framing : decode(reader, step);
    if (result == 0 && !step->command)
        return NOTHING_YET;
    const struct verb *verb = step->frame.verb;
    const struct command *whole = reader->assembler.whole;
    step->reading->line = step->frame.number;
    step->reading->verb = verb;
    if (verb && verb->flags & VERB_FLAG_CHUNKED) {
        const char *name = upload_name(reader, step);
        if (whole && (verb != whole->verb || (name && strcmp(name, assembler_name(whole)) != 0)))
            return interrupt(reader, step, framing);
        return take_chunk(reader, step, name, result);
    }
    if (whole)
        return interrupt(reader, step, framing);
    if (reader->remains == REMAINS_IGNORED)
        reader->remains = REMAINS_REFUSED;
    return result < 0 ? result : COMMAND;
}

static int next_frame(struct reader *reader, struct step *step)
{
    int framing = reader->held.framing;
    if (framing == 0)
        return stream_next(&reader->stream, &step->frame, step->refusal);
    reader->held.framing = 0;
    step->frame = reader->held.frame;
    if (framing < 0)
        *step->refusal = reader->held.refusal;
    return framing;
}

int reader_next(struct reader *reader, struct arena *arena, struct reading *reading, struct refusal *refusal)
{
    for (;;) {
        struct step step = {
            .arena = arena, .mark = arena_mark(arena), .reading = reading, .refusal = refusal};
        *reading = (struct reading){.fd = -1};
        int result = next_frame(reader, &step);
        if (result == 0) {
            bool cut_off = reader->stream.ended && reader->assembler.whole;
            return cut_off ? break_off(reader, reading, "the input ended", refusal) : 0;
        }
        result = take_frame(reader, &step, result);
        int fd = step.frame.has_memfd ? take_fd(reader) : -1;
        if (result == COMMAND) {
            reading->command = step.command;
            reading->fd = fd;
            return COMMAND;
        }
        reader_discard_fd(reader, fd);
        arena_rewind(arena, step.mark);
        if (result < 0)
            return result;
    }
}
