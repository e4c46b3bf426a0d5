#include "server/widgets/widgets.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#include "model/tracks.h"
#include "protocol/number.h"
#include "protocol/transform.h"
#include "server/widgets/parts.h"

static uint32_t hash_transform(const struct command *command, uint32_t hash)
{
    const struct rasterd_transform *transform = &command_style(command)->transform;
    if (!transform->count)
        return hash;
    /* Any size will do for the percentages, but 100 would confuse them with pixels. */
    double matrix[6];
    transform_resolve(transform, 1009, 1013, matrix);
    return XXH32(matrix, sizeof matrix, hash);
}

/* Under different transforms, the same X and Y are different places. 0 if there are none. */
static uint32_t hash_transforms(const struct command *command, const struct pushed *pushed)
{
    uint32_t hash = hash_transform(command, 0);
    for (; pushed; pushed = pushed->outer)
        hash = hash_transform(pushed->command, hash);
    return hash;
}

static const char *unit_of(const struct rasterd_length *length)
{
    return length->unit == RASTERD_UNIT_PERCENT ? "%" : "";
}

static const char *name_by_place(const struct command *command, const struct pushed *pushed,
                                 struct arena *arena)
{
    const struct verb *verb = command->verb;
    const struct rasterd_length *x = command_value(command, &verb->fields[0]);
    const struct rasterd_length *y = command_value(command, &verb->fields[1]);
    char name[128], suffix[16] = "";
    uint32_t hash = hash_transforms(command, pushed);
    if (hash)
        (void)snprintf(suffix, sizeof suffix, "@%08" PRIx32, hash);
    (void)snprintf(name, sizeof name, "%s@%s%s,%s%s%s", verb->name, numeral_of_double(x->value).text,
                   unit_of(x), numeral_of_double(y->value).text, unit_of(y), suffix);
    return arena_string(arena, name, strlen(name));
}

int widgets_complete(struct command *command, const struct pushed *pushed, struct arena *arena)
{
    if (!(command->verb->flags & VERB_FLAG_WIDGET))
        return 0;
    struct rasterd_target *target = (struct rasterd_target *)command_target(command);
    if (command->verb->kind == VERB_BUTTON && !target->tap)
        target->tap = RASTERD_ON;
    if (!target->id)
        target->id = name_by_place(command, pushed, arena);
    return target->id ? 0 : -ENOMEM;
}

void widgets_replace(struct change *change, const struct command *command)
{
    if (command->verb->kind == VERB_SPINNER)
        tracks_spin(change, NS_PER_S);
    else
        tracks_unspin(change);
}

static int draw_parts(struct pad *pad, const struct command *command, const struct chosen *chosen)
{
    switch (command->verb->kind) {
    case VERB_PROGRESS:
        return progress_draw(pad, &command->progress, chosen);
    case VERB_SPINNER:
        return spinner_draw(pad, &command->spinner, chosen);
    case VERB_BUTTON:
        return button_draw(pad, command, chosen);
    default:
        return qr_draw(pad, command, chosen);
    }
}

int widgets_draw(struct pad *pad, const struct command *command, const struct chosen *chosen)
{
    /* The child is empty, so another blend could only set a widget's parts against each other. */
    struct chosen plain = *chosen;
    plain.style.blend = BLEND_OVER;
    canvas_pin(&pad->canvas, true);
    int error = draw_parts(pad, command, &plain);
    canvas_pin(&pad->canvas, false);
    return error;
}
