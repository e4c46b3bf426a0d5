#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void log_line(enum log_level level, const char *format, ...)
{
    char text[1024], escaped[4 * sizeof text];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    char *to = escaped;
    for (const unsigned char *from = (unsigned char *)text; *from; from++) {
        if (*from == 0xc2 && from[1] >= 0x80 && from[1] < 0xa0)
            to += sprintf(to, "\\x%02x", *++from);
        else if (*from < 0x20 || *from == 0x7f)
            to += sprintf(to, "\\x%02x", *from);
        else
            *to++ = (char)*from;
    }
    *to = '\0';

    const char *kind = level == LOG_LEVEL_ERROR ? "error: " : level == LOG_LEVEL_WARNING ? "warning: " : "";
    if (getenv("JOURNAL_STREAM"))
        (void)fprintf(stderr, "<%d>%s\n", level, escaped);
    else
        (void)fprintf(stderr, "rasterd: %s%s\n", kind, escaped);
}
