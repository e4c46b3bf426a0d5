#include "clients/rasterctl/follow_numbers.h"

#include <math.h>

#include "protocol/number.h"

static bool parse(struct scan line, double *value)
{
    scan_prefix(&line, "\xef\xbb\xbf");
    line = scan_trimmed(line);
    if (!scan_number(&line, value))
        return false;
    scan_spaces(&line);
    scan_char(&line, '%');
    return scan_done(line) && *value >= 0 && *value <= 100;
}

static void end_line(struct numbers *numbers)
{
    double value;
    if (!numbers->overlong && parse((struct scan){numbers->line, numbers->line + numbers->length}, &value)) {
        numbers->latest = fabs(value);
        numbers->fresh = true;
    }
    numbers->length = 0;
    numbers->overlong = false;
}

void numbers_feed(struct numbers *numbers, const char *bytes, size_t count)
{
    for (const char *c = bytes; c < bytes + count; c++) {
        if (*c == '\n' || *c == '\r')
            end_line(numbers);
        else if (numbers->length == sizeof(numbers->line))
            numbers->overlong = true;
        else if (!numbers->length || !ascii_is_space(*c) ||
                 !ascii_is_space(numbers->line[numbers->length - 1]))
            numbers->line[numbers->length++] = *c;
    }
}
