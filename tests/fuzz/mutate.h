/* Changes scripts as scripts: by lines, keys and numbers, and only now and then by bytes. */
#pragma once

#include "protocol/scan.h"
#include "tests/fuzz/grammar.h"

/* One line of a text, without its newline. `rest` moves past it. */
struct scan take_line(struct scan *rest);
struct scan random_line(struct grammar *grammar, struct scan text);

/* Each of these writes a changed copy of a line, or a new line, with no newline. */
void mutate_bytes(struct grammar *grammar, struct scan line);
void mutate_number(struct grammar *grammar, struct scan line);
void invent_command(struct grammar *grammar);

/* Puts what the grammar wrote in place of a part of the input, if it fits, and frees it. Gives the size. */
size_t mutate_replace(struct grammar *grammar, struct scan part, uint8_t *data, size_t size, size_t most);

/* For LLVMFuzzerCustomMutator. */
size_t mutate_script(uint8_t *data, size_t size, size_t most, unsigned seed);
/* For LLVMFuzzerCustomCrossOver: the first script with some lines of the second in it. */
size_t splice_scripts(struct scan first, struct scan second, uint8_t *out, size_t most, unsigned seed);

static inline struct scan scan_bytes(const void *data, size_t size)
{
    return (struct scan){data, (const char *)data + size};
}
