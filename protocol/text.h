/* Commands as lines of text. */
#pragma once

#include "protocol/command.h"

/*
 * Parses and validates one line, without its newline. Gives 0 and a command in the arena, which is NULL for
 * an empty line or a comment; or -EINVAL or -ENOMEM with the refusal filled in and the arena as it was.
 */
int text_parse_line(const char *line, size_t length, struct arena *arena, struct command **command,
                    struct refusal *refusal);

/*
 * The same for one or more words that are not to be unquoted, the first being the verb. If `usage` is not
 * NULL, it tells whether a refusal was for the form (an unknown verb or key, a missing or surplus argument)
 * and not for a value.
 */
int text_parse_words(size_t count, char *const *words, struct arena *arena, struct command **command,
                     bool *usage, struct refusal *refusal);

/* The verb that a line starts with, or NULL. For lines that were refused. */
const struct verb *text_peek_verb(const char *line, size_t length);
/* Its second word, in the arena, or NULL. For lines that were refused. */
const char *text_peek_name(const char *line, size_t length, struct arena *arena);
/* Whether this piece of a line has `more=on`. For lines that were refused. */
bool text_peek_more(const char *piece, size_t length);

/*
 * Appends a valid command as a line that parses back to the same values, or as several chunks if its arrays
 * are large. Leaves out rasterctl's own keys. Gives 0, -ENOMEM, or -EMSGSIZE for a line past the limit; after
 * an error the buffer is as it was.
 */
int text_write(struct buffer *buffer, const struct command *command);
