/*
 * One line on standard error for each call, from any thread. Whatever could break the line or command a
 * terminal is escaped. After a burst each level gets only a few lines a second.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* The values are syslog's, which the journal understands. */
enum log_level { LOG_LEVEL_ERROR = 3, LOG_LEVEL_WARNING = 4, LOG_LEVEL_INFO = 6 };

void log_line(enum log_level level, const char *format, ...) __attribute__((format(printf, 2, 3)));

#define log_error(...) log_line(LOG_LEVEL_ERROR, __VA_ARGS__)
#define log_warning(...) log_line(LOG_LEVEL_WARNING, __VA_ARGS__)
#define log_info(...) log_line(LOG_LEVEL_INFO, __VA_ARGS__)

/* Keeps one source of lines from crowding out the others. It starts as zeros; any thread may use it. */
struct log_gate {
    _Atomic int64_t busy_until;
};

/* Lets `burst` lines pass at once, and then one for each `period` of nanoseconds. */
bool log_gate_admits(struct log_gate *gate, int burst, int64_t period);
