#include "protocol/color.h"
#include "protocol/number.h"
#include "protocol/value.h"
#include "protocol/words.h"

static void write_number(struct buffer *buffer, double value, const char *suffix)
{
    buffer_append_text(buffer, numeral_of_double(value).text);
    buffer_append_text(buffer, suffix);
}

static void write_length(struct buffer *buffer, struct rasterd_length length, const char *suffix)
{
    write_number(buffer, length.value, length.unit == RASTERD_UNIT_PERCENT ? "%" : "");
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
    write_number(buffer, vector->x, ",");
    write_number(buffer, vector->y, ",");
    write_number(buffer, vector->z, "");
}

static void write_paint(struct buffer *buffer, const struct rasterd_paint *paint)
{
    if (paint->kind == RASTERD_PAINT_NONE)
        buffer_append_text(buffer, "none");
    else
        color_write(buffer, &paint->color);
}

static void write_clip(struct buffer *buffer, const struct rasterd_clip *clip)
{
    buffer_append_text(buffer, "rect(");
    write_length(buffer, clip->rect->x, ",");
    write_length(buffer, clip->rect->y, ",");
    write_length(buffer, clip->rect->w, ",");
    write_length(buffer, clip->rect->h, ")");
}

static void write_points(struct buffer *buffer, const struct rasterd_points *points)
{
    buffer_append_text(buffer, points->count ? "" : "\"\"");
    for (size_t i = 0; i < points->count; i++) {
        buffer_append_text(buffer, i ? "," : "");
        write_number(buffer, points->values[i], points->percent && points->percent[i] ? "%" : "");
    }
}

static void write_array(struct buffer *buffer, const struct field *field, const void *value)
{
    struct array array;
    memcpy(&array, value, sizeof(array));
    buffer_append_text(buffer, array.count ? "" : "\"\"");
    for (size_t i = 0; i < array.count; i++) {
        buffer_append_text(buffer, i ? "," : "");
        if (field->type == RASTERD_TYPE_FLOATS)
            buffer_append_text(buffer, numeral_of_float(((const float *)array.values)[i]).text);
        else
            write_number(buffer, ((const uint32_t *)array.values)[i], "");
    }
}

void value_write(struct buffer *buffer, const struct field *field, const void *value)
{
    switch (field->type) {
    case RASTERD_TYPE_LENGTH:
        write_length(buffer, *(const struct rasterd_length *)value, "");
        break;
    case RASTERD_TYPE_NUMBER:
        write_number(buffer, ((const struct rasterd_number *)value)->value, "");
        break;
    case RASTERD_TYPE_INTEGER:
        write_number(buffer, (double)((const struct rasterd_integer *)value)->value, "");
        break;
    case RASTERD_TYPE_DURATION:
        write_number(buffer, ((const struct rasterd_duration *)value)->seconds, "s");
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
        write_paint(buffer, value);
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
    case RASTERD_TYPE_BYTES:
    case RASTERD_TYPE_TRANSFORM:
        write_points(buffer, value);
        break;
    case RASTERD_TYPE_FLOATS:
    case RASTERD_TYPE_INDICES:
        write_array(buffer, field, value);
        break;
    }
}
