#include "clients/loader/fail.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((format(printf, 2, 0))) static void say(const char *subject, const char *format,
                                                      va_list arguments)
{
    char line[PATH_MAX + 512];
    int length = snprintf(line, sizeof(line), "%.*s: ", PATH_MAX, subject);
    vsnprintf(line + length, sizeof(line) - length, format, arguments);

    /* A file's name or contents must not add lines or steer the terminal. */
    for (char *at = line; *at; at++) {
        if (iscntrl((unsigned char)*at))
            *at = ' ';
    }
    fprintf(stderr, "%s\n", line);
}

void fail(const char *subject, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(subject, format, arguments);
    va_end(arguments);
    _Exit(1);
}

void complain(const char *subject, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(subject, format, arguments);
    va_end(arguments);
}

void fail_unless_flushed(void)
{
    if (fflush(stdout) != 0)
        fail("cannot write", "%s", strerror(errno));
}

void *allocate(const char *subject, size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        fail(subject, "out of memory");
    return memory;
}

void *reallocate(const char *subject, void *memory, size_t count, size_t size)
{
    memory = reallocarray(memory, count ? count : 1, size);
    if (!memory)
        fail(subject, "out of memory");
    return memory;
}
