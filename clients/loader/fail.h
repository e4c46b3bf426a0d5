/* The loader does one job and exits, so any failure ends it on the spot. */
#pragma once

#include <stddef.h>

/* Writes "SUBJECT: MESSAGE" as one line to standard error, and exits with status 1. */
_Noreturn void fail(const char *subject, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Writes such a line, and goes on. */
void complain(const char *subject, const char *format, ...) __attribute__((format(printf, 2, 3)));

void fail_unless_flushed(void);

/* calloc and reallocarray, which fail in the name of `subject`. */
void *allocate(const char *subject, size_t count, size_t size);
void *reallocate(const char *subject, void *memory, size_t count, size_t size);
