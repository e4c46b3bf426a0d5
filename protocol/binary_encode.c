#include <errno.h>

#include "protocol/binary.h"
#include "protocol/limits.h"
#include "protocol/value.h"

/* The most that a key and its value take, not counting a string's or list's contents. */
enum { FIXED_SIZE = 48 };

#define PUT(at, type, value) mempcpy((at), &(type){(value)}, sizeof(type))

static char *put_length(char *at, const struct rasterd_length *length)
{
    at = PUT(at, uint8_t, length->unit);
    return PUT(at, double, length->value);
}

static char *put_vector(char *at, const struct rasterd_vector *vector)
{
    const double values[] = {vector->x, vector->y, vector->z};
    return mempcpy(at, values, sizeof(values));
}

static char *put_color(char *at, const struct rasterd_color *color)
{
    const float channels[] = {color->r, color->g, color->b, color->a};
    return mempcpy(at, channels, sizeof(channels));
}

static char *put_paint(char *at, const struct rasterd_paint *paint)
{
    at = PUT(at, uint8_t, paint->kind);
    return paint->kind == RASTERD_PAINT_COLOR ? put_color(at, &paint->color) : at;
}

static char *put_clip(char *at, const struct rasterd_clip *clip)
{
    at = PUT(at, uint8_t, clip->rect ? clip->kind : 0);
    if (!clip->rect || clip->kind != RASTERD_CLIP_RECT)
        return at;
    at = put_length(at, &clip->rect->x);
    at = put_length(at, &clip->rect->y);
    at = put_length(at, &clip->rect->w);
    return put_length(at, &clip->rect->h);
}

static char *put_points(char *at, const struct rasterd_points *points)
{
    at = PUT(at, uint32_t, points->count);
    at = PUT(at, uint8_t, points->percent != NULL);
    at = mempcpy(at, points->values, points->count * sizeof(double));
    return points->percent ? mempcpy(at, points->percent, points->count) : at;
}

/* `memfd_offset` is NULL if the contents go in the message. */
static char *put_array(char *at, struct array array, uint64_t *memfd_offset)
{
    at = PUT(at, uint32_t, array.count < UINT32_MAX ? array.count : UINT32_MAX);
    if (!memfd_offset)
        return mempcpy(at, array.values, array.count * ARRAY_ELEMENT);
    at = PUT(at, uint64_t, *memfd_offset);
    *memfd_offset += array.count * ARRAY_ELEMENT;
    return at;
}

/* The bytes of a string or list. For a count that can't fit in a message, it is just past the limit. */
static size_t contents_size(const struct command *command, const struct field *field, bool in_memfd)
{
    const void *value = command_value(command, field);
    size_t count = 0, each = 1;
    if (field->type == RASTERD_TYPE_POINTS) {
        const struct rasterd_points *points = value;
        count = points->count;
        each = sizeof(double) + (points->percent != NULL);
    } else if (field_is_array(field)) {
        count = in_memfd ? 0 : array_get(command, field).count;
        each = ARRAY_ELEMENT;
    } else if (field->type >= RASTERD_TYPE_TEXT) {
        count = strlen(*(const char *const *)value);
    }
    return count > LIMIT_MESSAGE_BYTES ? LIMIT_MESSAGE_BYTES + 1 : count * each;
}

static char *put_value(char *at, const struct command *command, const struct field *field, size_t contents,
                       uint64_t *memfd_offset)
{
    const void *value = command_value(command, field);
    switch (field->type) {
    case RASTERD_TYPE_LENGTH:
        return put_length(at, value);
    case RASTERD_TYPE_NUMBER:
        return PUT(at, double, ((const struct rasterd_number *)value)->value);
    case RASTERD_TYPE_INTEGER:
        return PUT(at, int64_t, ((const struct rasterd_integer *)value)->value);
    case RASTERD_TYPE_DURATION:
        return PUT(at, double, ((const struct rasterd_duration *)value)->seconds);
    case RASTERD_TYPE_SWITCH:
    case RASTERD_TYPE_CHOICE:
    case RASTERD_TYPE_SET:
        return mempcpy(at, value, sizeof(uint32_t));
    case RASTERD_TYPE_VECTOR:
        return put_vector(at, value);
    case RASTERD_TYPE_COLOR:
        return put_color(at, value);
    case RASTERD_TYPE_PAINT:
        return put_paint(at, value);
    case RASTERD_TYPE_CLIP:
        return put_clip(at, value);
    case RASTERD_TYPE_TEXT:
    case RASTERD_TYPE_NAME:
    case RASTERD_TYPE_LAYER:
    case RASTERD_TYPE_PATH:
        return mempcpy(PUT(at, uint32_t, contents), *(const char *const *)value, contents);
    case RASTERD_TYPE_POINTS:
    case RASTERD_TYPE_LENGTHS:
    case RASTERD_TYPE_BYTES:
    case RASTERD_TYPE_TRANSFORM:
        return put_points(at, value);
    case RASTERD_TYPE_FLOATS:
    case RASTERD_TYPE_INDICES:
        return put_array(at, array_get(command, field), memfd_offset);
    }
    return at;
}

/* Gives false if a value alone is past the limit. */
static bool append_fields(struct buffer *buffer, const struct command *command, bool in_memfd)
{
    uint64_t memfd_offset = 0;
    for (size_t i = 0; i < command->verb->field_count; i++) {
        const struct field *field = &command->verb->fields[i];
        if (!value_given(field->type, command_value(command, field)) || field->flags & FIELD_LOCAL)
            continue;
        size_t contents = contents_size(command, field, in_memfd);
        if (contents > LIMIT_MESSAGE_BYTES)
            return false;
        char *at = buffer_reserve(buffer, FIXED_SIZE + contents);
        if (!at)
            break;
        at = put_value(PUT(at, uint32_t, field->id), command, field, contents,
                       in_memfd ? &memfd_offset : NULL);
        buffer->length = (size_t)(at - buffer->data);
    }
    return true;
}

int binary_encode(struct buffer *buffer, const struct command *command, bool in_memfd)
{
    size_t start = buffer->length;
    if (buffer_reserve(buffer, BINARY_HEADER_SIZE))
        buffer->length += BINARY_HEADER_SIZE;
    bool fits = append_fields(buffer, command, in_memfd);
    if (buffer_settle(buffer, start) < 0)
        return -ENOMEM;
    if (!fits || buffer->length - start > LIMIT_MESSAGE_BYTES) {
        buffer->length = start;
        return -EMSGSIZE;
    }
    char *at = PUT(buffer->data + start, uint32_t, buffer->length - start);
    at = PUT(at, uint32_t, command->verb->id);
    *at = (char)((in_memfd ? BINARY_FLAG_MEMFD : 0) | (command_has_more(command) ? BINARY_FLAG_MORE : 0));
    return 0;
}
