/*
 * Turns the bytes of a connection or script into whole, validated commands: it frames, decodes either
 * encoding, pairs messages with their memfds and joins chunks. It belongs to one thread.
 *
 * Call reader_next until it gives 0; then read into reader_space, tell reader_filled or reader_end, and
 * repeat.
 */
#pragma once

#include "protocol/assembler.h"
#include "protocol/limits.h"
#include "protocol/stream.h"

/* Only a script may have rasterctl's own verbs and keys. */
enum reader_source { READER_SOCKET, READER_SCRIPT };

/* What to do with the chunks that are still to come of an upload that was dropped. */
enum remains {
    REMAINS_NONE,
    REMAINS_IGNORED, /* they follow its error directly */
    REMAINS_REFUSED, /* another command came between, so they may be a new upload, which deserves an error */
};

/* A frame that interrupted an upload, to be read once that has been reported. */
struct held {
    int framing; /* what stream_next gave, or 0 if no frame is held */
    struct frame frame;
    struct refusal refusal;
};

struct reader {
    enum reader_source source;
    struct stream stream;
    struct assembler assembler;
    uint64_t upload_line; /* where the upload under way began */
    enum remains remains;
    const struct verb *remains_verb;
    char remains_name[LIMIT_NAME_BYTES + 1]; /* empty if it is not known */
    struct held held;
    int fds[LIMIT_PENDING_FDS];
    size_t fd_count;
    void (*discard)(struct reader *reader,
                    int fd); /* takes descriptors that are done with; NULL closes them */
    size_t most_joined;      /* uploads of more bytes are left to the caller to join; 0 for no bound */
};

struct reading {
    uint64_t line;           /* the number to cite in an error */
    const struct verb *verb; /* also of a refused command, if it could be told; else NULL */
    struct command *command;
    int fd; /* the memfd for upload_load, which the caller now owns; or -1 */
    /* `command` has only the upload's keys: call assembler_take or assembler_finish before reading on. */
    bool unjoined;
};

void reader_init(struct reader *reader, enum reader_source source, struct allocator allocator);
void reader_finish(struct reader *reader);

/* Room to read into, or NULL if memory is refused. Call it only after reader_next has given 0. */
char *reader_space(struct reader *reader, size_t *size);
void reader_filled(struct reader *reader, size_t size);
/*
 * Takes over a descriptor that came with those bytes; -1 stands for one that is no memfd. Past
 * LIMIT_PENDING_FDS it is discarded.
 */
void reader_add_fd(struct reader *reader, int fd);
/* Gets rid of a descriptor that the reader was given. Accepts -1. */
void reader_discard_fd(struct reader *reader, int fd);
/* No more input will come. reader_next then gives a last line without a newline, or says what was cut off. */
void reader_end(struct reader *reader);

/*
 * Gives
 *   1                   and a command in the arena.
 *                       If its verb is chunked, upload_load has still to be called;
 *   0                   if more input is needed or, after reader_end, all is read;
 *   -EINVAL or -ENOMEM  for one refused command or upload, after which reading goes on;
 *   -EPROTO             once, if the rest of the input can't be understood; it is then dropped.
 * With an error, the refusal and the reading's line and verb are filled in, and the arena is as it was.
 */
int reader_next(struct reader *reader, struct arena *arena, struct reading *reading, struct refusal *refusal);
