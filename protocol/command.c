#include "protocol/command.h"

#include "protocol/paint.h"
#include "protocol/value.h"

size_t value_size(enum rasterd_type type)
{
    static const uint8_t sizes[] = {
        [RASTERD_TYPE_LENGTH] = sizeof(struct rasterd_length),
        [RASTERD_TYPE_NUMBER] = sizeof(struct rasterd_number),
        [RASTERD_TYPE_INTEGER] = sizeof(struct rasterd_integer),
        [RASTERD_TYPE_DURATION] = sizeof(struct rasterd_duration),
        [RASTERD_TYPE_SWITCH] = sizeof(uint32_t),
        [RASTERD_TYPE_CHOICE] = sizeof(uint32_t),
        [RASTERD_TYPE_SET] = sizeof(uint32_t),
        [RASTERD_TYPE_VECTOR] = sizeof(struct rasterd_vector),
        [RASTERD_TYPE_COLOR] = sizeof(struct rasterd_color),
        [RASTERD_TYPE_PAINT] = sizeof(struct rasterd_paint),
        [RASTERD_TYPE_CLIP] = sizeof(struct rasterd_clip),
        [RASTERD_TYPE_TEXT] = sizeof(const char *),
        [RASTERD_TYPE_NAME] = sizeof(const char *),
        [RASTERD_TYPE_LAYER] = sizeof(const char *),
        [RASTERD_TYPE_PATH] = sizeof(const char *),
        [RASTERD_TYPE_POINTS] = sizeof(struct rasterd_points),
        [RASTERD_TYPE_FLOATS] = sizeof(struct rasterd_floats),
        [RASTERD_TYPE_INDICES] = sizeof(struct rasterd_indices),
        [RASTERD_TYPE_BYTES] = sizeof(struct rasterd_bytes),
        [RASTERD_TYPE_LENGTHS] = sizeof(struct rasterd_points),
        [RASTERD_TYPE_TRANSFORM] = sizeof(struct rasterd_transform),
    };
    return sizes[type];
}

static size_t command_size(const struct verb *verb)
{
    return offsetof(struct command, arguments) + verb->size;
}

struct command *command_create(const struct verb *verb, struct arena *arena)
{
    struct command *command = arena_alloc(arena, command_size(verb));
    if (command) {
        memset(command, 0, command_size(verb));
        command->verb = verb;
    }
    return command;
}

static bool copy_points(struct rasterd_points *points, struct arena *arena)
{
    points->values = arena_copy(arena, points->values, points->count * sizeof(double));
    if (!points->percent)
        return points->values;
    points->percent = arena_copy(arena, points->percent, points->count);
    return points->values && points->percent;
}

static bool copy_string(const char **text, struct arena *arena)
{
    *text = arena_string(arena, *text, strlen(*text));
    return *text;
}

static bool copy_paint(struct rasterd_paint *paint, struct arena *arena)
{
    if (!paint_is_gradient(paint))
        return paint->kind != RASTERD_PAINT_PATTERN || copy_string(&paint->asset, arena);
    struct rasterd_gradient gradient = *paint->gradient;
    gradient.stops = arena_copy(arena, gradient.stops, gradient.count * sizeof(*gradient.stops));
    paint->gradient = arena_copy(arena, &gradient, sizeof(gradient));
    return gradient.stops && paint->gradient;
}

/* Replaces what a given value points to with a copy. */
static bool copy_contents(struct command *command, const struct field *field, struct arena *arena)
{
    void *value = command_slot(command, field);
    switch (field->type) {
    case RASTERD_TYPE_PAINT:
        return copy_paint(value, arena);
    case RASTERD_TYPE_TRANSFORM: {
        struct rasterd_transform *transform = value;
        transform->steps = arena_copy(arena, transform->steps, transform->count * sizeof(*transform->steps));
        return transform->steps;
    }
    case RASTERD_TYPE_CLIP: {
        struct rasterd_clip *clip = value;
        if (clip->kind == RASTERD_CLIP_PATH)
            return copy_string(&clip->path, arena);
        clip->rect = arena_copy(arena, clip->rect, sizeof(*clip->rect));
        return clip->rect;
    }
    case RASTERD_TYPE_TEXT:
    case RASTERD_TYPE_NAME:
    case RASTERD_TYPE_LAYER:
    case RASTERD_TYPE_PATH:
        return copy_string(value, arena);
    case RASTERD_TYPE_POINTS:
    case RASTERD_TYPE_LENGTHS:
        return copy_points(value, arena);
    case RASTERD_TYPE_BYTES:
    case RASTERD_TYPE_FLOATS:
    case RASTERD_TYPE_INDICES: {
        struct array array = array_get(command, field);
        array.values = arena_copy(arena, array.values, array.count * array_element(field));
        array_set(command, field, array);
        return array.values;
    }
    default:
        return true;
    }
}

struct command *command_copy(const struct command *command, struct arena *arena)
{
    const struct verb *verb = command->verb;
    struct command *copy = arena_copy(arena, command, command_size(verb));
    if (!copy)
        return NULL;
    for (size_t i = 0; i < verb->field_count; i++) {
        const struct field *field = &verb->fields[i];
        if (field->type >= RASTERD_TYPE_PAINT && value_given(field->type, command_value(copy, field)) &&
            !copy_contents(copy, field, arena))
            return NULL;
    }
    for (struct deferred **link = &copy->deferred; *link; link = &(*link)->next) {
        *link = arena_copy(arena, *link, sizeof(**link));
        if (!*link)
            return NULL;
    }
    return copy;
}

void command_share_keys(struct command *to, const struct command *from)
{
    for (size_t i = from->verb->positional_count; i < from->verb->field_count; i++) {
        const struct field *source = &from->verb->fields[i], *target = field_by_id(to->verb, source->id);
        if (target && target >= to->verb->fields + to->verb->positional_count &&
            target->type == source->type && command_given(from, source))
            memcpy(command_slot(to, target), command_value(from, source), value_size(source->type));
    }
}

bool command_given(const struct command *command, const struct field *field)
{
    for (const struct deferred *deferred = command->deferred; deferred; deferred = deferred->next)
        if (deferred->field == field)
            return true;
    return value_given(field->type, command_value(command, field));
}

uint64_t command_given_fields(const struct command *command)
{
    uint64_t given = 0;
    for (size_t i = 0; i < command->verb->field_count && i < VERB_MASK_FIELDS; i++)
        given |= (uint64_t)command_given(command, &command->verb->fields[i]) << i;
    return given;
}

bool command_has_more(const struct command *command)
{
    if (!(command->verb->flags & VERB_FLAG_CHUNKED))
        return false;
    const enum rasterd_switch *more = command_value(command, field_by_name(command->verb, "more", 4));
    return *more == RASTERD_ON;
}
