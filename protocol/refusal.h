/* Why a command was refused, in words for the person who wrote it. */
#pragma once

#include <stddef.h>

struct refusal {
    char message[512];
};

/* Sets the message, cutting it short if need be, and gives -EINVAL. An argument may be the old message. */
int refuse(struct refusal *refusal, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Adds to the message, and gives -EINVAL. */
int refuse_more(struct refusal *refusal, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Says that memory ran out, and gives -ENOMEM. */
int refuse_memory(struct refusal *refusal);

/* The start of a client's word, short enough for a message: use `excerpt(word, length).text` as an argument.
 */
struct excerpt {
    char text[64];
};

struct excerpt excerpt(const char *word, size_t length);

/* Finds the name nearest to a misspelt word. Its work is bounded: past that, offers are ignored. */
struct suggestion {
    const char *word;
    size_t length;
    const char *best; /* one of the offered pointers, or NULL if none was near */
    size_t distance;
    size_t effort;
};

void suggestion_init(struct suggestion *suggestion, const char *word, size_t length);
void suggestion_offer(struct suggestion *suggestion, const char *name);
/* Adds `; did you mean "NAME"?` to the message if a name was near, and gives -EINVAL. */
int refuse_suggest(struct refusal *refusal, const struct suggestion *suggestion);
