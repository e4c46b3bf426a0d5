/* Joins the chunks of an upload into one command. It belongs to one thread. reader.h is built on it. */
#pragma once

#include "protocol/command.h"

struct assembler {
    struct arena arena;
    struct command *whole; /* NULL unless an upload is under way */
    struct chunk *first, *last;
};

void assembler_init(struct assembler *assembler, struct allocator allocator);
/* Discards the upload, if any, and leaves the assembler ready for use. */
void assembler_finish(struct assembler *assembler);

static inline bool assembler_names(const struct verb *chunked)
{
    return chunked->fields[0].type == RASTERD_TYPE_NAME;
}

/* The name that a command of a chunked verb uploads to, or NULL if the verb has none. */
const char *assembler_name(const struct command *chunk);

/* Copies a chunk's arrays to the end of the upload's; its other keys replace earlier ones. -EINVAL, -ENOMEM.
 */
int assembler_add(struct assembler *assembler, const struct command *chunk, struct refusal *refusal);

/* Ends the upload, and gives it as one command in the arena. NULL if memory is refused. */
struct command *assembler_take(struct assembler *assembler, struct arena *arena);
