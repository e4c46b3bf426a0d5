#include "protocol/assembler.h"

#include "protocol/validate.h"
#include "protocol/value.h"

struct chunk {
    struct command *command;
    struct chunk *next;
};

void assembler_init(struct assembler *assembler, struct allocator allocator)
{
    *assembler = (struct assembler){0};
    arena_init(&assembler->arena, allocator);
}

void assembler_finish(struct assembler *assembler)
{
    arena_finish(&assembler->arena);
    assembler_init(assembler, assembler->arena.allocator);
}

const char *assembler_name(const struct command *chunk)
{
    return assembler_names(chunk->verb) ? *(const char *const *)command_value(chunk, &chunk->verb->fields[0])
                                        : NULL;
}

/* Until the end, the arrays of `whole` have the total counts but only one chunk's values. */
static int merge_field(struct command *whole, const struct command *chunk, const struct field *field,
                       struct refusal *refusal)
{
    if (!field_is_array(field)) {
        memcpy(command_slot(whole, field), command_value(chunk, field), value_size(field->type));
        return 0;
    }
    struct array array = array_get(chunk, field);
    array.count += array_get(whole, field).count;
    array_set(whole, field, array);
    return field_validate(whole, field, refusal);
}

int assembler_add(struct assembler *assembler, const struct command *chunk, struct refusal *refusal)
{
    const struct verb *verb = chunk->verb;
    if (!assembler->whole)
        assembler->whole = command_create(verb, &assembler->arena);
    struct command *copy = command_copy(chunk, &assembler->arena);
    struct chunk *kept = arena_copy(&assembler->arena, &(struct chunk){copy}, sizeof(*kept));
    if (!assembler->whole || !copy || !kept)
        return refuse_memory(refusal);
    *(assembler->last ? &assembler->last->next : &assembler->first) = kept;
    assembler->last = kept;

    for (size_t i = 0; i < verb->field_count; i++) {
        const struct field *field = &verb->fields[i];
        bool is_more = strcmp(field->name, "more") == 0;
        int result =
            command_given(copy, field) && !is_more ? merge_field(assembler->whole, copy, field, refusal) : 0;
        if (result < 0)
            return result;
    }
    return 0;
}

static bool join_array(const struct assembler *assembler, const struct field *field, struct command *command,
                       struct arena *arena)
{
    size_t count = array_get(assembler->whole, field).count;
    char *values = arena_alloc(arena, count * array_element(field)), *at = values;
    if (!values)
        return false;
    for (const struct chunk *chunk = assembler->first; chunk; chunk = chunk->next) {
        struct array piece = array_get(chunk->command, field);
        if (piece.count)
            at = mempcpy(at, piece.values, piece.count * array_element(field));
    }
    array_set(command, field, (struct array){values, count});
    return true;
}

static struct command *join(struct assembler *assembler, struct arena *arena)
{
    const struct command *whole = assembler->whole;
    const struct verb *verb = whole->verb;
    struct command keys = {.verb = verb};
    for (size_t i = 0; i < verb->field_count; i++)
        if (!field_is_array(&verb->fields[i]))
            merge_field(&keys, whole, &verb->fields[i], NULL);
    struct command *command = command_copy(&keys, arena);
    for (size_t i = 0; command && i < verb->field_count; i++) {
        const struct field *field = &verb->fields[i];
        if (field_is_array(field) && command_given(whole, field) &&
            !join_array(assembler, field, command, arena))
            return NULL;
    }
    return command;
}

struct command *assembler_take(struct assembler *assembler, struct arena *arena)
{
    struct command *command = join(assembler, arena);
    assembler_finish(assembler);
    return command;
}
