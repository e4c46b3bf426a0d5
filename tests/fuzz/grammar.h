/* Makes up values and lines from the spec's tables: most are valid, and many lie at the edge of a range. */
#pragma once

#include "protocol/memory.h"
#include "protocol/schema.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Belongs to the mutator's thread. */
struct grammar {
    uint64_t random;
    struct buffer text; /* what has been written */
};

/* A random number below the count. */
size_t grammar_below(struct grammar *grammar, size_t count);

static inline bool grammar_one_in(struct grammar *grammar, size_t count)
{
    return grammar_below(grammar, count) == 0;
}

void grammar_print(struct grammar *grammar, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* One that is modest, or else where arithmetic tends to go wrong. */
double grammar_number(struct grammar *grammar, double min, double max);
/* Without quotes round it. */
void grammar_value(struct grammar *grammar, const struct field *field);
/* As a word of a line, with a space before it. */
void grammar_word(struct grammar *grammar, const struct verb *verb, size_t index);
/* Without a newline. */
void grammar_line(struct grammar *grammar, const struct verb *verb);
