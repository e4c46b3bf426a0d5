/* Why rasterctl stops. Functions that can fail give the exit status, and fill in a failure to report last. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum status { STATUS_OK, STATUS_REFUSED, STATUS_USAGE, STATUS_NO_DAEMON };

struct failure {
    const char *script; /* the name of the script being run, or NULL */
    uint64_t line;      /* the line of it that is being carried out, or 0 */
    char message[1024];
};

/* Sets the message and gives `status`. */
enum status fail(struct failure *failure, enum status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Replaces with `?` whatever could break a line or command a terminal. */
void make_printable(char *text);

/* Writes one line to standard error and, with `json`, an `error` object to standard output. */
void failure_report(const struct failure *failure, bool json);

/* Fails if anything written to standard output was lost. */
enum status flush_output(struct failure *failure);
