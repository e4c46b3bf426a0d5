#include "protocol/message.h"

#include <errno.h>
#include <math.h>

#include "protocol/number.h"
#include "protocol/value.h"
#include "protocol/words.h"

int message_write(struct buffer *buffer, enum message_kind kind, const void *values)
{
    const struct message_form *form = &message_forms[kind];
    size_t start = buffer->length;
    buffer_append_text(buffer, form->name);
    for (size_t i = 0; i < form->field_count; i++) {
        const struct field *field = &form->fields[i];
        const void *value = (const char *)values + field->offset;
        bool is_subject = form->has_subject && i == 0;
        if (value_given(field->type, value)) {
            buffer_append_text(buffer, " ");
            buffer_append_text(buffer, is_subject ? "" : field->label);
            value_write(buffer, field, value);
        } else if (is_subject) {
            buffer_append_text(buffer, " -");
        }
    }
    buffer_append_text(buffer, "\n");
    return buffer_settle(buffer, start);
}

static int read_word(struct scan *line, struct arena *arena, const char **text)
{
    struct refusal ignored;
    struct scan word;
    int result = words_next(line, arena, &word, &ignored);
    if (result == 0)
        result = value_set_string(word, arena, text, &ignored);
    return result == -EINVAL ? -EPROTO : result;
}

static int read_arguments(struct scan line, struct arena *arena, struct message *message)
{
    size_t most_pairs = 0;
    for (const char *at = line.at; at != line.end; at++)
        most_pairs += *at == '=';
    struct message_pair *pairs = arena_alloc(arena, most_pairs * sizeof(*pairs));
    message->pairs = pairs;
    int result = pairs ? 0 : -ENOMEM;
    while (result == 0 && words_remain(&line)) {
        struct scan key;
        if (words_key(&line, &key)) {
            struct message_pair *pair = &pairs[message->pair_count++];
            pair->key = arena_string(arena, key.at, scan_length(key));
            result = pair->key ? read_word(&line, arena, &pair->value) : -ENOMEM;
        } else {
            result = message->subject ? -EPROTO : read_word(&line, arena, &message->subject);
        }
    }
    return result;
}

int message_parse(const char *line, size_t length, struct arena *arena, struct message *message)
{
    struct scan rest = scan_trimmed((struct scan){line, line + length});
    *message = (struct message){.line = arena_string(arena, line, length)};
    if (!message->line)
        return -ENOMEM;
    int result = scan_done(rest) ? -EPROTO : read_word(&rest, arena, &message->name);
    if (result < 0)
        return result;
    for (size_t i = 1; i < MESSAGE_COUNT; i++)
        if (strcmp(message->name, message_forms[i].name) == 0)
            message->kind = message_forms[i].kind;
    return read_arguments(rest, arena, message);
}

static const char *subject_name(const struct message *message)
{
    const struct message_form *form = &message_forms[message->kind];
    return form->has_subject ? form->fields[0].name : "subject";
}

const char *message_text(const struct message *message, const char *key)
{
    for (size_t i = 0; i < message->pair_count; i++)
        if (scan_equals(scan_of(key), message->pairs[i].key))
            return message->pairs[i].value;
    return scan_equals(scan_of(key), subject_name(message)) ? message->subject : NULL;
}

/* A NaN if the text is no number. */
static double number_of(const char *text)
{
    struct scan scan = scan_of(text);
    double value;
    return scan_number(&scan, &value) && scan_done(scan) ? value : NAN;
}

double message_number(const struct message *message, const char *key, double fallback)
{
    const char *text = message_text(message, key);
    if (!text)
        return fallback;
    double value = strcmp(text, "on") == 0 ? 1 : strcmp(text, "off") == 0 ? 0 : number_of(text);
    return isnan(value) ? fallback : value;
}

static enum rasterd_type key_type(const struct message *message, const char *key)
{
    const struct message_form *form = &message_forms[message->kind];
    for (size_t i = 0; i < form->field_count; i++)
        if (strcmp(form->fields[i].name, key) == 0)
            return form->fields[i].type;
    return RASTERD_TYPE_TEXT;
}

static void write_json_member(struct buffer *buffer, const char *key, const char *text,
                              enum rasterd_type type)
{
    buffer_append_text(buffer, ",");
    words_write_json(buffer, key);
    buffer_append_text(buffer, ":");
    if (type == RASTERD_TYPE_SWITCH)
        buffer_append_text(buffer, strcmp(text, "on") == 0 ? "true" : "false");
    else if ((type == RASTERD_TYPE_NUMBER || type == RASTERD_TYPE_INTEGER) && !isnan(number_of(text)))
        buffer_append_text(buffer, numeral_of_double(number_of(text)).text);
    else
        words_write_json(buffer, text);
}

int message_write_json(struct buffer *buffer, const struct message *message)
{
    size_t start = buffer->length;
    buffer_append_text(buffer, "{\"kind\":");
    words_write_json(buffer, message->name);
    if (message->subject)
        write_json_member(buffer, subject_name(message), message->subject, RASTERD_TYPE_TEXT);
    for (size_t i = 0; i < message->pair_count; i++) {
        const struct message_pair *pair = &message->pairs[i];
        write_json_member(buffer, pair->key, pair->value, key_type(message, pair->key));
    }
    buffer_append_text(buffer, "}\n");
    return buffer_settle(buffer, start);
}
