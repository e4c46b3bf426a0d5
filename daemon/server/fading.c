#include "server/fading.h"

#include <errno.h>

#include "protocol/limits.h"
#include "render/compose.h"

int64_t fading_duration(const struct command *command)
{
    const struct rasterd_target *target = command_target(command);
    if (target)
        return llround(target->fade.seconds * NS_PER_S);
    return command->verb->kind == VERB_REMOVE ? llround(command->remove.fade.seconds * NS_PER_S) : 0;
}

/* Children are kept for a screen's length beyond the layer. Whole tiles, so that they stay aligned. */
static int margin(int layer, int screen)
{
    return min_int(screen + TILE_SIZE - 1, (LIMIT_IMAGE_SIDE - layer) / 2) & -TILE_SIZE;
}

static int blend_oldest(struct change *change, enum fade_scope scope, enum isa isa, struct work *work)
{
    const struct fade *crowded = fade_crowded(change, scope);
    if (!crowded)
        return 0;
    struct size size = change->size;
    int across = margin(size.width, change->screen.width), down = margin(size.height, change->screen.height);
    struct box area = {-across, -down, size.width + across, size.height + down};
    struct stack *stack = stack_of_relic(crowded->from, size, area,
                                         (struct moment){change->fades[scope]->start, crowded->start});
    struct sheet *sheet;
    int error = stack ? compose_sheet(stack, isa, &change->draft->owner->budget, work, &sheet) : -ENOMEM;
    stack_destroy(stack);
    return error ? error : fade_replace_oldest(change, scope, sheet, area);
}

int fading_paint(struct change *change, enum isa isa, struct work *work)
{
    int error = blend_oldest(change, FADE_OWN, isa, work);
    return error ? error : blend_oldest(change, FADE_ALL, isa, work);
}
