/* A file's bytes, read once from the start: from a path, standard input or memory. */
#pragma once

#include <stdint.h>
#include <stdio.h>

/* It may point into itself, so it can't be copied. */
struct source {
    const char *label;  /* what messages call it */
    const char *path;   /* or NULL */
    const char *format; /* for messages, once it is known */

    const uint8_t *ahead; /* bytes not yet read; at first, enough of them to tell the format by */
    size_t ahead_size;
    FILE *stream; /* what follows those, or NULL */

    uint8_t start[4096];
    uint8_t *loaded;
};

/* The path `-` is standard input. */
void source_open(struct source *source, const char *path);
/* The bytes stay the caller's. */
void source_init(struct source *source, const char *label, const void *data, size_t size);
void source_finish(struct source *source);

/* Reads from 1 to `size` bytes. Like the next two, it fails with "truncated" if there are too few. */
size_t source_read_some(struct source *source, void *data, size_t size);
void source_read(struct source *source, void *data, size_t size);
void source_skip(struct source *source, size_t size);

/* Puts all that is left into `ahead`. */
void source_load(struct source *source);

_Noreturn void source_fail_cut_off(const struct source *source);
_Noreturn void source_fail_damaged(const struct source *source, const char *cause);
