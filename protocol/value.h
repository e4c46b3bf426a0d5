/* One value of any type, behind a pointer. For the codecs. */
#pragma once

#include "protocol/command.h"
#include "protocol/scan.h"

_Static_assert(sizeof(enum rasterd_switch) == sizeof(uint32_t), "enums are read as 32-bit words");

/* Every type starts with a pointer or a 32-bit word that is zero only if the value is not given. */
static inline bool value_given(enum rasterd_type type, const void *value)
{
    if (type >= RASTERD_TYPE_TEXT) {
        const void *pointer;
        memcpy(&pointer, value, sizeof(pointer));
        return pointer;
    }
    uint32_t word;
    memcpy(&word, value, sizeof(word));
    return word;
}

size_t value_size(enum rasterd_type type);

/* Shallow. Most values are lengths, which are spared a call. */
static inline void value_copy(enum rasterd_type type, void *to, const void *from)
{
    if (type == RASTERD_TYPE_LENGTH)
        memcpy(to, from, sizeof(struct rasterd_length));
    else
        memcpy(to, from, value_size(type));
}

/* The bytes of a mesh's float or index. Most code treats those and pixels alike, as arrays. */
enum { ARRAY_ELEMENT = 4 };

struct array {
    const void *values;
    size_t count;
};

static inline bool field_is_array(const struct field *field)
{
    return field->type == RASTERD_TYPE_FLOATS || field->type == RASTERD_TYPE_INDICES ||
           field->type == RASTERD_TYPE_BYTES;
}

static inline size_t array_element(const struct field *field)
{
    return field->type == RASTERD_TYPE_BYTES ? 1 : ARRAY_ELEMENT;
}

static inline struct array array_get(const struct command *command, const struct field *field)
{
    struct array array;
    memcpy(&array, command_value(command, field), sizeof(array));
    return array;
}

static inline void array_set(struct command *command, const struct field *field, struct array array)
{
    memcpy(command_slot(command, field), &array, sizeof(array));
}

static inline uint64_t field_bit(const struct verb *verb, const struct field *field)
{
    size_t index = (size_t)(field - verb->fields);
    return index < VERB_MASK_FIELDS ? (uint64_t)1 << index : 0;
}

/* Reads the form of a value; field_validate checks its range. The refusal does not yet name the field. */
int value_parse(const struct field *field, struct scan text, struct arena *arena, void *value,
                struct refusal *refusal);

/* Reads a number, and `%` or `px` after it. */
bool scan_measure(struct scan *text, struct rasterd_length *length);

/* Copies a string into the arena, refusing one with a NUL in it. */
int value_set_string(struct scan text, struct arena *arena, const char **value, struct refusal *refusal);

/* Says what the field allows and what it got instead. Gives -EINVAL. */
int refuse_value(struct refusal *refusal, const struct field *field, struct scan text);

/* Appends a given, valid value as one word. */
void value_write(struct buffer *buffer, const struct field *field, const void *value);
void number_write(struct buffer *buffer, double value, const char *suffix);
void length_write(struct buffer *buffer, struct rasterd_length length, const char *suffix);
