/* Writes commands as the lines of a script, into a spool. It belongs to the worker that writes. */
#pragma once

#include "protocol/command.h"
#include "server/script/aliases.h"
#include "server/script/spool.h"

/* After an error, all but script_flush do nothing until it is cleared. */
struct script {
    struct spool *spool;
    size_t room;      /* it waits while the spool holds more */
    int64_t patience; /* as for spool_wait */
    struct work *work;
    struct alias *alias; /* of the user whose commands these are, or NULL to leave names alone */
    struct buffer text;  /* not yet in the spool */
    uint64_t lost;       /* to be told with that */
    int error;
};

void script_init(struct script *script, struct spool *spool, size_t room);
void script_finish(struct script *script);
/* Puts all that is written into the spool, without waiting. */
void script_flush(struct script *script);

/* Arrays go in chunks. A command that can't be put on a line gives false, and a comment says so. */
bool script_command(struct script *script, const struct command *command);
#define SCRIPT_SAY(script, kind, ...) script_command(script, &(struct command){&verbs[kind], __VA_ARGS__})

/* The same for an `asset` or `bitmap`, with these premultiplied pixels in place of its own. */
bool script_picture(struct script *script, const struct command *command, const uint32_t *pixels,
                    bool opaque);

/* No argument can break the line. */
void script_comment(struct script *script, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* A command as a comment, without its arrays. */
void script_quote(struct script *script, const char *label, const struct command *command);

/* A shallow copy that is of full size, and so may be changed and assigned. */
struct command script_draft(const struct command *command);
/* The bytes R, G, B and A that are premultiplied to just this pixel. */
void script_straighten(uint32_t pixel, uint8_t rgba[4]);
