#include <errno.h>

#include "protocol/limits.h"
#include "protocol/text.h"
#include "protocol/value.h"

/* All of a verb's arrays fit on one line with this much each. In base64 it needs no padding. */
enum { CHUNK_BYTES = 6144 * ARRAY_ELEMENT };

static void write_field(struct buffer *buffer, const struct verb *verb, size_t index, const void *value)
{
    buffer_append_text(buffer, " ");
    if (index >= verb->positional_count)
        buffer_append_text(buffer, verb->fields[index].label);
    value_write(buffer, &verb->fields[index], value);
}

static bool goes_in_chunks(const struct command *command, const struct field *field)
{
    return command->verb->flags & VERB_FLAG_CHUNKED && field_is_array(field) &&
           array_get(command, field).count > CHUNK_BYTES / array_element(field);
}

static void write_chunks(struct buffer *buffer, const struct command *command, size_t index)
{
    const struct verb *verb = command->verb;
    struct array whole = array_get(command, &verb->fields[index]);
    size_t each = array_element(&verb->fields[index]), most = CHUNK_BYTES / each;
    for (size_t at = 0; at < whole.count && !buffer->failed; at += most) {
        struct array chunk = {(const char *)whole.values + at * each,
                              whole.count - at < most ? whole.count - at : most};
        buffer_append_text(buffer, verb->name);
        for (size_t i = 0; i < verb->positional_count; i++)
            write_field(buffer, verb, i, command_value(command, &verb->fields[i]));
        write_field(buffer, verb, index, &chunk);
        buffer_append_text(buffer, " more=on\n");
    }
}

int text_write(struct buffer *buffer, const struct command *command)
{
    const struct verb *verb = command->verb;
    size_t start = buffer->length;
    for (size_t i = 0; i < verb->field_count; i++)
        if (goes_in_chunks(command, &verb->fields[i]))
            write_chunks(buffer, command, i);

    size_t line = buffer->length;
    buffer_append_text(buffer, verb->name);
    for (size_t i = 0; i < verb->field_count; i++) {
        const struct field *field = &verb->fields[i];
        const void *value = command_value(command, field);
        if (!(field->flags & FIELD_LOCAL) && value_given(field->type, value) &&
            !goes_in_chunks(command, field))
            write_field(buffer, verb, i, value);
    }
    if (!buffer->failed && buffer->length - line > LIMIT_MESSAGE_BYTES) {
        buffer->length = start;
        return -EMSGSIZE;
    }
    buffer_append_text(buffer, "\n");
    return buffer_settle(buffer, start);
}
