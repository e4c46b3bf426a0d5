/*
 * A command is a verb and that verb's struct: `command->verb->kind == VERB_RECT` means `command->rect`.
 * Keys that were not given are zero; defaults are the business of whoever acts on it.
 *
 * One in an arena is only as large as its verb needs, so never copy it by assignment. One made by hand is
 * `struct command command = {.verb = &verbs[VERB_SYNC], .sync.shown = RASTERD_ON}`.
 * Any thread may read a command that nobody changes.
 */
#pragma once

#include "protocol/memory.h"
#include "protocol/refusal.h"
#include "protocol/schema.h"

/* An array that is still in a memfd: it has its count, but no values yet. */
struct deferred {
    const struct field *field;
    uint64_t offset;
    struct deferred *next;
};

struct command {
    const struct verb *verb;
    struct deferred *deferred; /* NULL unless upload_load has work to do */
    union {
        char arguments[1];
        COMMAND_MEMBERS
    };
};

/* These give NULL if memory is refused. A copy shares nothing with the original. */
struct command *command_create(const struct verb *verb, struct arena *arena);
struct command *command_copy(const struct command *command, struct arena *arena);

/* Gives `to` each key (not positional argument) that `from` has been given and both verbs have. Shallow. */
void command_share_keys(struct command *to, const struct command *from);

bool command_given(const struct command *command, const struct field *field);
/* A bit for each field that is given, by index. */
uint64_t command_given_fields(const struct command *command);
/* Whether it is a chunk with `more=on`. */
bool command_has_more(const struct command *command);

static inline const void *command_value(const struct command *command, const struct field *field)
{
    return (const char *)command + offsetof(struct command, arguments) + field->offset;
}

static inline void *command_slot(struct command *command, const struct field *field)
{
    return (char *)command + offsetof(struct command, arguments) + field->offset;
}

/* The shared groups of keys, or NULL if the verb has none. `clear` has a target and its own fill, no style.
 */
static inline const void *command_group(const struct command *command, enum group group)
{
    int offset = command->verb->groups[group];
    return offset < 0 ? NULL : (const char *)command + offsetof(struct command, arguments) + offset;
}

static inline const struct rasterd_target *command_target(const struct command *command)
{
    return command_group(command, GROUP_TARGET);
}

static inline const struct rasterd_layer_keys *command_layer_keys(const struct command *command)
{
    return command_group(command, GROUP_LAYER_KEYS);
}

static inline const struct rasterd_style *command_style(const struct command *command)
{
    return command_group(command, GROUP_STYLE);
}

static inline const struct rasterd_layout *command_layout(const struct command *command)
{
    return command_group(command, GROUP_LAYOUT);
}

static inline const struct rasterd_placement *command_placement(const struct command *command)
{
    return command_group(command, GROUP_PLACEMENT);
}

static inline const struct rasterd_scope *command_scope(const struct command *command)
{
    return command_group(command, GROUP_SCOPE);
}

/* In pixels, where 100% is `whole`. A length that was not given is 0. */
static inline double length_resolve(struct rasterd_length length, double whole)
{
    return length.unit == RASTERD_UNIT_PERCENT ? length.value * whole / 100 : length.value;
}

/* The number at `index` of a 2D list, in pixels: even ones are x and odd ones y. */
static inline double points_resolve(const struct rasterd_points *points, size_t index, double width,
                                    double height)
{
    double value = points->values[index];
    return points->percent && points->percent[index] ? value * (index % 2 ? height : width) / 100 : value;
}

/* The length at `index` of a list such as `dash=`, in pixels, where 100% is `whole`. */
static inline double lengths_resolve(const struct rasterd_points *lengths, size_t index, double whole)
{
    return points_resolve(lengths, index, whole, whole);
}
