#include <errno.h>

#include "protocol/binary.h"
#include "protocol/paint.h"
#include "protocol/transform.h"
#include "protocol/validate.h"
#include "protocol/value.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "numbers are copied to and from the wire as they are");

struct decoder {
    struct scan rest;
    bool cut_off; /* once set, numbers read as 0 */
    bool in_memfd;
    struct arena *arena;
    struct refusal *refusal;
    struct command *command;
};

/* `count` elements of the message, or NULL if it doesn't have them. */
static const char *take(struct decoder *decoder, size_t count, size_t size)
{
    if ((uint64_t)count * size > scan_length(decoder->rest)) {
        decoder->cut_off = true;
        decoder->rest.at = decoder->rest.end;
        return NULL;
    }
    const char *bytes = decoder->rest.at;
    decoder->rest.at += count * size;
    return bytes;
}

static inline void *get(struct decoder *decoder, void *value, size_t size)
{
    const char *bytes = take(decoder, 1, size);
    return bytes ? memcpy(value, bytes, size) : value;
}

#define GET(decoder, type) (*(type *)get((decoder), &(type){0}, sizeof(type)))

static void get_length(struct decoder *decoder, struct rasterd_length *length)
{
    length->unit = GET(decoder, uint8_t);
    length->value = GET(decoder, double);
}

static void get_vector(struct decoder *decoder, struct rasterd_vector *vector)
{
    double values[3] = {0};
    get(decoder, values, sizeof(values));
    *vector = RASTERD_VECTOR(values[0], values[1], values[2]);
}

static void get_color(struct decoder *decoder, struct rasterd_color *color)
{
    float channels[4] = {0};
    get(decoder, channels, sizeof(channels));
    /* Adding 0 turns -0, which the text form of a colour can't say, into 0. */
    *color = RASTERD_RGBA(channels[0] + 0, channels[1] + 0, channels[2] + 0, channels[3] + 0);
}

static int get_string(struct decoder *decoder, const char **value)
{
    uint32_t length = GET(decoder, uint32_t);
    const char *text = take(decoder, length, 1);
    if (!text)
        return 0;
    return value_set_string((struct scan){text, text + length}, decoder->arena, value, decoder->refusal);
}

/* Room for `count` elements. NULL also if the message can't have them, at `least` bytes each. */
static void *make_elements(struct decoder *decoder, size_t count, size_t least, size_t size)
{
    decoder->cut_off |= count > scan_length(decoder->rest) / least;
    void *elements = decoder->cut_off ? NULL : arena_alloc(decoder->arena, count * size);
    return elements ? memset(elements, 0, count * size) : NULL;
}

static int get_gradient(struct decoder *decoder, struct rasterd_paint *paint)
{
    struct rasterd_gradient gradient = {0};
    struct rasterd_length *lengths[4];
    for (size_t i = 0, count = gradient_lengths(paint->kind, &gradient, lengths); i < count; i++)
        get_length(decoder, lengths[i]);
    if (paint->kind == RASTERD_PAINT_CONIC)
        gradient.angle = GET(decoder, double);
    gradient.count = GET(decoder, uint32_t);
    struct rasterd_stop *stops = make_elements(decoder, gradient.count, 4 * sizeof(float), sizeof(*stops));
    for (size_t i = 0; stops && i < gradient.count; i++) {
        get_color(decoder, &stops[i].color);
        if (GET(decoder, uint8_t))
            stops[i].offset = RASTERD_NUMBER(GET(decoder, double));
    }
    gradient.stops = stops;
    paint->gradient = arena_copy(decoder->arena, &gradient, sizeof(gradient));
    return stops && paint->gradient ? 0 : refuse_memory(decoder->refusal);
}

static int get_paint(struct decoder *decoder, struct rasterd_paint *paint)
{
    paint->kind = GET(decoder, uint8_t);
    if (paint->kind == RASTERD_PAINT_COLOR)
        get_color(decoder, &paint->color);
    else if (paint->kind == RASTERD_PAINT_PATTERN)
        return get_string(decoder, &paint->asset);
    return paint_is_gradient(paint) ? get_gradient(decoder, paint) : 0;
}

static int get_transform(struct decoder *decoder, struct rasterd_transform *transform)
{
    size_t count = GET(decoder, uint32_t);
    struct rasterd_step *steps = make_elements(decoder, count, 2, sizeof(*steps));
    for (size_t i = 0; steps && i < count; i++) {
        steps[i].kind = GET(decoder, uint8_t);
        steps[i].percent = GET(decoder, uint8_t);
        get(decoder, steps[i].values, transform_step_size(steps[i].kind) * sizeof(double));
    }
    *transform = (struct rasterd_transform){steps, count};
    return steps ? 0 : refuse_memory(decoder->refusal);
}

static int get_clip(struct decoder *decoder, struct rasterd_clip *clip)
{
    clip->kind = GET(decoder, uint8_t);
    if (clip->kind == RASTERD_CLIP_PATH)
        return get_string(decoder, &clip->path);
    if (clip->kind != RASTERD_CLIP_RECT)
        return 0;
    struct rasterd_clip_rect *rect = arena_alloc(decoder->arena, sizeof(*rect));
    if (!rect)
        return refuse_memory(decoder->refusal);
    get_length(decoder, &rect->x);
    get_length(decoder, &rect->y);
    get_length(decoder, &rect->w);
    get_length(decoder, &rect->h);
    clip->rect = rect;
    return 0;
}

static int get_points(struct decoder *decoder, struct rasterd_points *points)
{
    size_t count = GET(decoder, uint32_t);
    bool has_percent = GET(decoder, uint8_t);
    size_t each = sizeof(double) + has_percent;
    const char *bytes = take(decoder, count, each);
    if (!bytes)
        return 0;
    const double *values = arena_copy(decoder->arena, bytes, count * each);
    if (!values)
        return refuse_memory(decoder->refusal);
    const uint8_t *percent = has_percent ? (const uint8_t *)(values + count) : NULL;
    for (size_t i = 0; percent && i < count; i++)
        if (percent[i] > 1)
            return refuse(decoder->refusal, "a percentage is marked by 1 or 0, not %d", percent[i]);
    *points = (struct rasterd_points){values, count, percent && memchr(percent, 1, count) ? percent : NULL};
    return 0;
}

static int get_array(struct decoder *decoder, const struct field *field)
{
    struct command *command = decoder->command;
    struct array array = {.count = GET(decoder, uint32_t)};
    if (decoder->in_memfd) {
        struct deferred deferred = {field, GET(decoder, uint64_t), command->deferred};
        command->deferred = arena_copy(decoder->arena, &deferred, sizeof(deferred));
    } else {
        const char *bytes = take(decoder, array.count, array_element(field));
        if (!bytes)
            return 0;
        array.values = arena_copy(decoder->arena, bytes, array.count * array_element(field));
    }
    array_set(command, field, array);
    return array.values || command->deferred ? 0 : refuse_memory(decoder->refusal);
}

static int get_value(struct decoder *decoder, const struct field *field)
{
    void *value = command_slot(decoder->command, field);
    switch (field->type) {
    case RASTERD_TYPE_LENGTH:
        get_length(decoder, value);
        break;
    case RASTERD_TYPE_NUMBER:
        *(struct rasterd_number *)value = RASTERD_NUMBER(GET(decoder, double));
        break;
    case RASTERD_TYPE_INTEGER:
        *(struct rasterd_integer *)value = RASTERD_INTEGER(GET(decoder, int64_t));
        break;
    case RASTERD_TYPE_DURATION:
        *(struct rasterd_duration *)value = RASTERD_SECONDS(GET(decoder, double));
        break;
    case RASTERD_TYPE_SWITCH:
    case RASTERD_TYPE_CHOICE:
    case RASTERD_TYPE_SET:
        get(decoder, value, sizeof(uint32_t));
        break;
    case RASTERD_TYPE_VECTOR:
        get_vector(decoder, value);
        break;
    case RASTERD_TYPE_COLOR:
        get_color(decoder, value);
        break;
    case RASTERD_TYPE_PAINT:
        return get_paint(decoder, value);
    case RASTERD_TYPE_CLIP:
        return get_clip(decoder, value);
    case RASTERD_TYPE_TEXT:
    case RASTERD_TYPE_NAME:
    case RASTERD_TYPE_LAYER:
    case RASTERD_TYPE_PATH:
        return get_string(decoder, value);
    case RASTERD_TYPE_POINTS:
    case RASTERD_TYPE_LENGTHS:
        return get_points(decoder, value);
    case RASTERD_TYPE_TRANSFORM:
        return get_transform(decoder, value);
    case RASTERD_TYPE_BYTES:
    case RASTERD_TYPE_FLOATS:
    case RASTERD_TYPE_INDICES:
        return get_array(decoder, field);
    }
    return 0;
}

static int decode_field(struct decoder *decoder, uint64_t *given)
{
    const struct verb *verb = decoder->command->verb;
    uint32_t id = GET(decoder, uint32_t);
    if (decoder->cut_off)
        return refuse(decoder->refusal, "%s: the message is cut off inside a key", verb->name);
    const struct field *field = field_by_id(verb, id);
    if (!field)
        return refuse(decoder->refusal, "%s: unknown key id 0x%08x; the client may be newer than the daemon",
                      verb->name, id);
    if (*given & field_bit(verb, field))
        return refuse(decoder->refusal, "%s: %s is given twice", verb->name, field->label);
    *given |= field_bit(verb, field);

    int result = get_value(decoder, field);
    if (decoder->cut_off)
        result = refuse(decoder->refusal, "the message is cut off inside this value");
    if (result == -EINVAL)
        return refuse_in_field(decoder->refusal, verb, field);
    return result < 0 ? result : field_validate(decoder->command, field, decoder->refusal);
}

/*
 * Most commands are a few lengths and a colour. This takes such a key in one step, if it is whole, new and
 * strictly within its range. It leaves anything else to decode_field, which has the words for it.
 */
static inline bool decode_plain(struct scan *rest, struct command *command, uint64_t *given)
{
    enum { KEY = sizeof(uint32_t), LENGTH = KEY + 1 + sizeof(double), COLOR = KEY + 1 + 4 * sizeof(float) };
    if (scan_length(*rest) < LENGTH)
        return false;
    uint32_t id;
    memcpy(&id, rest->at, KEY);
    const struct field *field = field_by_id(command->verb, id);
    if (!field || *given & field_bit(command->verb, field))
        return false;
    uint8_t code = (uint8_t)rest->at[KEY];
    if (field->type == RASTERD_TYPE_LENGTH && (code == RASTERD_UNIT_PIXELS || code == RASTERD_UNIT_PERCENT)) {
        double value;
        memcpy(&value, rest->at + KEY + 1, sizeof(value));
        if (!(value > field->min && value < field->max))
            return false;
        *(struct rasterd_length *)command_slot(command, field) = (struct rasterd_length){code, value};
        rest->at += LENGTH;
    } else if (field->type == RASTERD_TYPE_PAINT && code == RASTERD_PAINT_COLOR &&
               scan_length(*rest) >= COLOR) {
        /* As whole numbers, the floats from 0 to 1 are those up to the bits of 1. */
        const uint32_t one = 0x3f800000;
        union {
            uint32_t bits[4];
            float values[4];
        } c;
        memcpy(&c, rest->at + KEY + 1, sizeof(c));
        if (c.bits[0] > one || c.bits[1] > one || c.bits[2] > one || c.bits[3] > one)
            return false;
        struct rasterd_paint *paint = command_slot(command, field);
        paint->kind = RASTERD_PAINT_COLOR;
        paint->color = RASTERD_RGBA(c.values[0], c.values[1], c.values[2], c.values[3]);
        rest->at += COLOR;
    } else {
        return false;
    }
    *given |= field_bit(command->verb, field);
    return true;
}

static int decode(struct decoder *decoder, struct binary_header header)
{
    const struct verb *verb = verb_by_id(header.verb);
    if (!verb)
        return refuse(decoder->refusal, "unknown verb id 0x%08x; the client may be newer than the daemon",
                      header.verb);
    if (header.flags & ~(verb->flags & VERB_FLAG_CHUNKED ? BINARY_FLAG_MEMFD | BINARY_FLAG_MORE : 0))
        return refuse(decoder->refusal, "%s: the header's flags 0x%02x are not for this verb", verb->name,
                      header.flags);
    decoder->in_memfd = header.flags & BINARY_FLAG_MEMFD;
    decoder->command = command_create(verb, decoder->arena);
    if (!decoder->command)
        return refuse_memory(decoder->refusal);

    uint64_t given = 0;
    while (!scan_done(decoder->rest)) {
        int result =
            decode_plain(&decoder->rest, decoder->command, &given) ? 0 : decode_field(decoder, &given);
        if (result < 0)
            return result;
    }
    return command_validate_whole(decoder->command, given, decoder->refusal);
}

int binary_decode(const char *message, size_t size, struct arena *arena, struct command **command,
                  struct refusal *refusal)
{
    *command = NULL;
    if (size < BINARY_HEADER_SIZE)
        return refuse(refusal, "the message is cut off inside its header");
    struct arena_mark mark = arena_mark(arena);
    struct decoder decoder = {
        .rest = {message + BINARY_HEADER_SIZE, message + size}, .arena = arena, .refusal = refusal};
    int result = decode(&decoder, binary_header_read(message));
    if (result < 0)
        arena_rewind(arena, mark);
    else
        *command = decoder.command;
    return result;
}

const char *binary_peek_name(const char *message, size_t size, struct arena *arena)
{
    struct refusal ignored;
    struct decoder decoder = {.rest = {message, message + size}, .arena = arena, .refusal = &ignored};
    const char *name = NULL;
    take(&decoder, 1, BINARY_HEADER_SIZE);
    if (GET(&decoder, uint32_t) == schema_id("name", 4))
        get_string(&decoder, &name);
    return name;
}
