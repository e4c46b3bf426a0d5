#pragma once

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "protocol/binary.h"
#include "protocol/reader.h"
#include "protocol/text.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

uint64_t random_next(uint64_t *state);
size_t count_open_fds(void);
void assert_contains(const char *text, const char *part);

/* Fails the test unless the line parses. */
struct command *parse(const char *line, struct arena *arena);

/* Adds a NUL, and gives the text. */
const char *buffer_string(struct buffer *buffer);

/* Appends the binary message for a line. */
void append_binary(struct buffer *buffer, const char *line);

/* Appends "LINE: COMMAND" or "LINE! ERROR" for each thing the reader has ready, as a daemon would see it. */
void transcribe_ready(struct reader *reader, struct buffer *transcript);

/* The same for a whole input, fed at most `step` bytes at a time. The caller frees it. */
char *transcribe(const char *input, size_t size, size_t step);
