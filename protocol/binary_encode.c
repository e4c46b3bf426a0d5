#include <errno.h>

#include "protocol/binary.h"
#include "protocol/limits.h"
#include "protocol/paint.h"
#include "protocol/transform.h"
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

static char *put_string(char *at, const char *text, size_t length)
{
    return mempcpy(PUT(at, uint32_t, length), text, length);
}

static char *put_gradient(char *at, enum rasterd_paint_kind kind, struct rasterd_gradient gradient)
{
    struct rasterd_length *lengths[4];
    for (size_t i = 0, count = gradient_lengths(kind, &gradient, lengths); i < count; i++)
        at = put_length(at, lengths[i]);
    if (kind == RASTERD_PAINT_CONIC)
        at = PUT(at, double, gradient.angle);
    size_t count = gradient.stops ? gradient.count : 0;
    at = PUT(at, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        const struct rasterd_stop *stop = &gradient.stops[i];
        at = PUT(put_color(at, &stop->color), uint8_t, stop->offset.given != 0);
        if (stop->offset.given)
            at = PUT(at, double, stop->offset.value);
    }
    return at;
}

/* A paint or clip that lacks what its kind points to goes as kind 0, for the daemon to refuse. */
static char *put_paint(char *at, const struct rasterd_paint *paint, size_t contents)
{
    if (paint->kind == RASTERD_PAINT_COLOR)
        return put_color(PUT(at, uint8_t, paint->kind), &paint->color);
    if (paint->kind == RASTERD_PAINT_PATTERN && paint->asset)
        return put_string(PUT(at, uint8_t, paint->kind), paint->asset, contents);
    if (paint_is_gradient(paint) && paint->gradient)
        return put_gradient(PUT(at, uint8_t, paint->kind), paint->kind, *paint->gradient);
    bool lacking = paint_is_gradient(paint) || paint->kind == RASTERD_PAINT_PATTERN;
    return PUT(at, uint8_t, lacking ? 0 : paint->kind);
}

static char *put_transform(char *at, const struct rasterd_transform *transform)
{
    at = PUT(at, uint32_t, transform->count);
    for (size_t i = 0; i < transform->count; i++) {
        const struct rasterd_step *step = &transform->steps[i];
        size_t size = transform_step_size(step->kind);
        at = PUT(at, uint8_t, size ? step->kind : 0);
        at = mempcpy(PUT(at, uint8_t, step->percent), step->values, size * sizeof(double));
    }
    return at;
}

static char *put_clip(char *at, const struct rasterd_clip *clip, size_t contents)
{
    if (clip->kind == RASTERD_CLIP_PATH && clip->path)
        return put_string(PUT(at, uint8_t, clip->kind), clip->path, contents);
    if (clip->kind != RASTERD_CLIP_RECT || !clip->rect)
        return PUT(at, uint8_t, 0);
    at = PUT(at, uint8_t, clip->kind);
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
static char *put_array(char *at, struct array array, size_t each, uint64_t *memfd_offset)
{
    at = PUT(at, uint32_t, array.count < UINT32_MAX ? array.count : UINT32_MAX);
    if (!memfd_offset)
        return mempcpy(at, array.values, array.count * each);
    at = PUT(at, uint64_t, *memfd_offset);
    *memfd_offset += array.count * each;
    return at;
}

/* For a count that can't fit in a message, it is just past the limit. */
static size_t list_size(size_t count, size_t each)
{
    return count > LIMIT_MESSAGE_BYTES ? LIMIT_MESSAGE_BYTES + 1 : count * each;
}

static size_t paint_size(const struct rasterd_paint *paint)
{
    if (paint_is_gradient(paint) && paint->gradient)
        return list_size(paint->gradient->count, sizeof(struct rasterd_stop));
    return paint->kind == RASTERD_PAINT_PATTERN && paint->asset ? strlen(paint->asset) : 0;
}

/* The bytes of a value's string, or at least those of its list. */
static size_t contents_size(const struct command *command, const struct field *field, bool in_memfd)
{
    const void *value = command_value(command, field);
    const struct rasterd_points *points = value;
    const struct rasterd_clip *clip = value;
    switch (field->type) {
    case RASTERD_TYPE_PAINT:
        return paint_size(value);
    case RASTERD_TYPE_CLIP:
        return clip->kind == RASTERD_CLIP_PATH && clip->path ? strlen(clip->path) : 0;
    case RASTERD_TYPE_TRANSFORM:
        return list_size(((const struct rasterd_transform *)value)->count, sizeof(struct rasterd_step));
    case RASTERD_TYPE_POINTS:
    case RASTERD_TYPE_LENGTHS:
        return list_size(points->count, sizeof(double) + (points->percent != NULL));
    default:
        if (field_is_array(field))
            return in_memfd ? 0 : list_size(array_get(command, field).count, array_element(field));
        return field->type >= RASTERD_TYPE_TEXT ? strlen(*(const char *const *)value) : 0;
    }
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
        return put_paint(at, value, contents);
    case RASTERD_TYPE_CLIP:
        return put_clip(at, value, contents);
    case RASTERD_TYPE_TEXT:
    case RASTERD_TYPE_NAME:
    case RASTERD_TYPE_LAYER:
    case RASTERD_TYPE_PATH:
        return put_string(at, *(const char *const *)value, contents);
    case RASTERD_TYPE_POINTS:
    case RASTERD_TYPE_LENGTHS:
        return put_points(at, value);
    case RASTERD_TYPE_TRANSFORM:
        return put_transform(at, value);
    case RASTERD_TYPE_BYTES:
    case RASTERD_TYPE_FLOATS:
    case RASTERD_TYPE_INDICES:
        return put_array(at, array_get(command, field), array_element(field), memfd_offset);
    }
    return at;
}

/* Gives false if a value alone is past the limit. */
static bool append_fields(struct buffer *buffer, const struct command *command, uint64_t given, bool in_memfd)
{
    uint64_t memfd_offset = 0;
    for (; given && !buffer->failed; given &= given - 1) {
        const struct field *field = &command->verb->fields[__builtin_ctzll(given)];
        size_t contents = field->type < RASTERD_TYPE_PAINT ? 0 : contents_size(command, field, in_memfd);
        if (contents > LIMIT_MESSAGE_BYTES)
            return false;
        if (buffer->capacity - buffer->length < FIXED_SIZE + contents &&
            !buffer_reserve(buffer, FIXED_SIZE + contents))
            break;
        char *at = PUT(buffer->data + buffer->length, uint32_t, field->id);
        at = put_value(at, command, field, contents, in_memfd ? &memfd_offset : NULL);
        buffer->length = (size_t)(at - buffer->data);
    }
    return true;
}

int binary_encode(struct buffer *buffer, const struct command *command, bool in_memfd)
{
    return binary_encode_given(buffer, command, command_given_fields(command), in_memfd);
}

int binary_encode_given(struct buffer *buffer, const struct command *command, uint64_t given, bool in_memfd)
{
    size_t start = buffer->length;
    if (buffer_reserve(buffer, BINARY_HEADER_SIZE))
        buffer->length += BINARY_HEADER_SIZE;
    bool fits = append_fields(buffer, command, given & ~command->verb->local, in_memfd);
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
