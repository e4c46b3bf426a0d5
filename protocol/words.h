/* The words of a line and their quoting, for commands and messages alike. */
#pragma once

#include "protocol/memory.h"
#include "protocol/refusal.h"
#include "protocol/scan.h"

/* Skips spaces and tabs, and tells whether a word follows. */
static inline bool words_remain(struct scan *line)
{
    while (!scan_done(*line) && (*line->at == ' ' || *line->at == '\t'))
        line->at++;
    return !scan_done(*line);
}

/* Reads `KEY=` if that is what follows. */
bool words_key(struct scan *line, struct scan *key);

/*
 * Reads and unquotes the word that starts here, which may be empty. It lies in the line if it can, and else
 * in the arena. Gives 0, or -EINVAL or -ENOMEM with the refusal filled in.
 */
int words_next(struct scan *line, struct arena *arena, struct scan *word, struct refusal *refusal);

/* Appends any bytes as one word that is safe to print. What is not UTF-8 becomes U+FFFD. */
void words_write(struct buffer *buffer, const char *text, bool always_quote);
/* The same as a JSON string. */
void words_write_json(struct buffer *buffer, const char *text);
