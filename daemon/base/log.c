#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"

#define BURST_LINES 500
#define LINE_PERIOD_NS (NS_PER_S / 5)

bool log_gate_admits(struct log_gate *gate, int burst, int64_t period)
{
    int64_t now = now_ns(), busy = atomic_load(&gate->busy_until);
    do {
        if (busy - now > (burst - 1) * period)
            return false;
    } while (!atomic_compare_exchange_weak(&gate->busy_until, &busy, (busy > now ? busy : now) + period));
    return true;
}

/* The bytes of the first character, or 0 if it is not UTF-8, is a control, ends a line or reorders text. */
static size_t printable_length(const unsigned char *text)
{
    static const uint32_t least[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
    if (*text < 0xc0 || *text >= 0xf8)
        return *text >= ' ' && *text <= '~';
    size_t length = *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : 2;
    uint32_t character = *text & (0x7f >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        character = character << 6 | (text[i] & 0x3f);
    }
    bool valid =
        character >= least[length] && character <= 0x10ffff && (character < 0xd800 || character > 0xdfff);
    bool moves_text =
        (character >= 0x2028 && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
    return valid && !moves_text ? length : 0;
}

static void write_line(enum log_level level, const char *text)
{
    const char *kind = level == LOG_LEVEL_ERROR ? "error: " : level == LOG_LEVEL_WARNING ? "warning: " : "";
    if (getenv("JOURNAL_STREAM"))
        (void)fprintf(stderr, "<%d>%s\n", level, text);
    else
        (void)fprintf(stderr, "rasterd: %s%s\n", kind, text);
}

static bool admit(enum log_level level)
{
    /* These go with standard error, of which a process has only one. */
    static struct log_gate gates[LOG_LEVEL_INFO + 1];
    static atomic_uint dropped[LOG_LEVEL_INFO + 1];
    if (!log_gate_admits(&gates[level], BURST_LINES, LINE_PERIOD_NS)) {
        atomic_fetch_add(&dropped[level], 1);
        return false;
    }
    unsigned count = atomic_exchange(&dropped[level], 0);
    if (count) {
        char notice[64];
        (void)snprintf(notice, sizeof notice, "%u lines came too fast and were left out", count);
        write_line(level, notice);
    }
    return true;
}

void log_line(enum log_level level, const char *format, ...)
{
    if (!admit(level))
        return;
    char text[1024], escaped[4 * sizeof text];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    char *to = escaped;
    for (const unsigned char *from = (unsigned char *)text; *from;) {
        size_t length = printable_length(from);
        to = length ? mempcpy(to, from, length) : to + sprintf(to, "\\x%02x", *from);
        from += length ? length : 1;
    }
    *to = '\0';
    write_line(level, escaped);
}
