#include "protocol/base64.h"
#include "protocol/color.h"
#include "protocol/number.h"
#include "protocol/paint.h"
#include "protocol/transform.h"
#include "protocol/value.h"
#include "protocol/words.h"

void number_write(struct buffer *buffer, double value, const char *suffix)
{
    buffer_append_text(buffer, numeral_of_double(value).text);
    buffer_append_text(buffer, suffix);
}

void length_write(struct buffer *buffer, struct rasterd_length length, const char *suffix)
{
    number_write(buffer, length.value, length.unit == RASTERD_UNIT_PERCENT ? "%" : "");
    buffer_append_text(buffer, suffix);
}

static void write_set(struct buffer *buffer, const struct field *field, uint32_t set)
{
    for (size_t i = 0; i < field->word_count; i++) {
        if (set >> i & 1) {
            buffer_append_text(buffer, field->words[i]);
            buffer_append_text(buffer, set >> i > 1 ? "," : "");
        }
    }
}

static void write_vector(struct buffer *buffer, const struct rasterd_vector *vector)
{
    number_write(buffer, vector->x, ",");
    number_write(buffer, vector->y, ",");
    number_write(buffer, vector->z, "");
}

static void write_clip(struct buffer *buffer, const struct rasterd_clip *clip)
{
    if (clip->kind == RASTERD_CLIP_PATH) {
        words_write(buffer, clip->path, false);
        return;
    }
    buffer_append_text(buffer, "rect(");
    length_write(buffer, clip->rect->x, ",");
    length_write(buffer, clip->rect->y, ",");
    length_write(buffer, clip->rect->w, ",");
    length_write(buffer, clip->rect->h, ")");
}

static void write_points(struct buffer *buffer, const struct rasterd_points *points)
{
    buffer_append_text(buffer, points->count ? "" : "\"\"");
    for (size_t i = 0; i < points->count; i++) {
        buffer_append_text(buffer, i ? "," : "");
        number_write(buffer, points->values[i], points->percent && points->percent[i] ? "%" : "");
    }
}

static void write_array(struct buffer *buffer, const struct field *field, const void *value)
{
    struct array array;
    memcpy(&array, value, sizeof(array));
    buffer_append_text(buffer, array.count ? "" : "\"\"");
    if (field->type == RASTERD_TYPE_BYTES) {
        base64_write(buffer, array.values, array.count);
        return;
    }
    for (size_t i = 0; i < array.count; i++) {
        buffer_append_text(buffer, i ? "," : "");
        if (field->type == RASTERD_TYPE_FLOATS)
            buffer_append_text(buffer, numeral_of_float(((const float *)array.values)[i]).text);
        else
            number_write(buffer, ((const uint32_t *)array.values)[i], "");
    }
}

static void write_integer(struct buffer *buffer, const struct field *field, int64_t value)
{
    const char *word = field_integer_word(field, value);
    if (word)
        buffer_append_text(buffer, word);
    else
        number_write(buffer, (double)value, "");
}

void value_write(struct buffer *buffer, const struct field *field, const void *value)
{
    switch (field->type) {
    case RASTERD_TYPE_LENGTH:
        length_write(buffer, *(const struct rasterd_length *)value, "");
        break;
    case RASTERD_TYPE_NUMBER:
        number_write(buffer, ((const struct rasterd_number *)value)->value, "");
        break;
    case RASTERD_TYPE_INTEGER:
        write_integer(buffer, field, ((const struct rasterd_integer *)value)->value);
        break;
    case RASTERD_TYPE_DURATION:
        number_write(buffer, ((const struct rasterd_duration *)value)->seconds, "s");
        break;
    case RASTERD_TYPE_SWITCH:
        buffer_append_text(buffer, *(const enum rasterd_switch *)value == RASTERD_ON ? "on" : "off");
        break;
    case RASTERD_TYPE_CHOICE:
        buffer_append_text(buffer, field->words[*(const uint32_t *)value - 1]);
        break;
    case RASTERD_TYPE_SET:
        write_set(buffer, field, *(const uint32_t *)value);
        break;
    case RASTERD_TYPE_VECTOR:
        write_vector(buffer, value);
        break;
    case RASTERD_TYPE_COLOR:
        color_write(buffer, value);
        break;
    case RASTERD_TYPE_PAINT:
        paint_write(buffer, value);
        break;
    case RASTERD_TYPE_CLIP:
        write_clip(buffer, value);
        break;
    case RASTERD_TYPE_TEXT:
    case RASTERD_TYPE_NAME:
    case RASTERD_TYPE_LAYER:
    case RASTERD_TYPE_PATH:
        words_write(buffer, *(const char *const *)value, field->flags & FIELD_QUOTED);
        break;
    case RASTERD_TYPE_POINTS:
    case RASTERD_TYPE_LENGTHS:
        write_points(buffer, value);
        break;
    case RASTERD_TYPE_TRANSFORM:
        transform_write(buffer, value);
        break;
    case RASTERD_TYPE_BYTES:
    case RASTERD_TYPE_FLOATS:
    case RASTERD_TYPE_INDICES:
        write_array(buffer, field, value);
        break;
    }
}
