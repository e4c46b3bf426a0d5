#include "clients/rasterctl/failure.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "protocol/message.h"
#include "protocol/utf8.h"

enum status fail(struct failure *failure, enum status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure->message, sizeof(failure->message), format, arguments);
    va_end(arguments);
    return status;
}

void make_printable(char *text)
{
    for (size_t left = strlen(text); left;) {
        uint32_t character;
        size_t size = utf8_decode(text, left, &character);
        if (character == UTF8_INVALID || utf8_is_control(character))
            memset(text, '?', size);
        text += size;
        left -= size;
    }
}

static void report_json(const struct failure *failure)
{
    char line[24];
    snprintf(line, sizeof(line), "%" PRIu64, failure->line);
    const struct message_pair pairs[] = {{"message", failure->message}, {"line", line}};
    const struct message error = {
        .kind = MESSAGE_ERROR, .name = "error", .pairs = pairs, .pair_count = failure->line ? 2 : 1};

    struct buffer json = {0};
    if (message_write_json(&json, &error) == 0)
        fwrite(json.data, 1, json.length, stdout);
    buffer_finish(&json);
}

void failure_report(const struct failure *failure, bool json)
{
    char text[PATH_MAX + sizeof(failure->message)];
    if (failure->line)
        snprintf(text, sizeof(text), "%s:%" PRIu64 ": %s", failure->script, failure->line, failure->message);
    else
        snprintf(text, sizeof(text), "%s", failure->message);

    /* A file's name must not be able to forge a line of someone's log. */
    make_printable(text);

    if (json)
        report_json(failure);
    fflush(stdout);
    fprintf(stderr, "rasterctl: %s\n", text);
}

enum status flush_output(struct failure *failure)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        return fail(failure, STATUS_REFUSED, "can't write to standard output: %s", strerror(errno));
    return STATUS_OK;
}
