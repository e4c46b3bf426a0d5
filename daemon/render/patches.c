#include "render/patches.h"

#include "render/load.h"

/* With fewer items a whole snapshot is as quick. */
#define FEWEST_ITEMS 128

static const struct stack *present_of(const struct patch *patch)
{
    return patch->now ? patch->now : patch->then;
}

/* Patches are not weighed with the rest, so each has to be light. */
static struct stack *make(const struct tree *tree, const struct layer *layer, const struct stack *like,
                          int64_t time)
{
    struct stack *stack = stack_of_layer(tree, layer, like, time);
    if (stack && load_roughly(stack) > load_limit(stack) / MAX_PATCHES) {
        stack_destroy(stack);
        return NULL;
    }
    return stack;
}

static bool same_items(const struct stack_item *a, const struct stack_item *b, int count)
{
    for (int i = 0; i < count; i++)
        if (a[i].kind != b[i].kind || a[i].members != b[i].members || a[i].id.layer != b[i].id.layer ||
            a[i].id.part != b[i].id.part)
            return false;
    return true;
}

/* Outside of any group, or else -1. */
static int place_of(const struct stack *part, const struct stack *stack)
{
    for (int i = 0; part->count && i + part->count <= stack->count; i += 1 + stack->items[i].members)
        if (same_items(&stack->items[i], part->items, part->count))
            return i;
    return -1;
}

static bool moves_with_another(const struct movers *movers, const struct layer *layer)
{
    for (size_t i = 0; i < movers->count; i++)
        if (layer_lies_within(layer->parent, movers->layers[i]))
            return true;
    return false;
}

static void insert(struct patches *patches, struct patch patch)
{
    int i = patches->count++;
    for (; i > 0 && patches->all[i - 1].first > patch.first; i--)
        patches->all[i] = patches->all[i - 1];
    patches->all[i] = patch;
}

void patches_find(struct patches *patches, const struct stack *stack, const struct tree *tree,
                  const struct movers *movers, int64_t time)
{
    if (stack->count < FEWEST_ITEMS || stack->weighed || movers->count > MAX_PATCHES ||
        time < movers->fades_end)
        return;
    for (size_t i = 0; i < movers->count; i++) {
        const struct layer *layer = movers->layers[i];
        if (moves_with_another(movers, layer))
            continue;
        struct stack *then = make(tree, layer, stack, time);
        int first = then ? place_of(then, stack) : -1;
        if (first < 0) {
            stack_destroy(then);
            patches_drop(patches, NULL);
            return;
        }
        insert(patches, (struct patch){layer, first, then});
    }
}

bool patches_advance(struct patches *patches, const struct tree *tree, int64_t time, struct damage *damage)
{
    for (struct patch *patch = patches->all; patch < patches->all + patches->count; patch++) {
        struct stack *now = make(tree, patch->layer, patch->then, time);
        if (!now)
            return false;
        damage_add_difference(damage, present_of(patch), now);
        stack_destroy(patch->now);
        patch->now = now;
    }
    return patches->count > 0;
}

struct stack *patches_select(const struct patches *patches, const struct stack *stack,
                             const struct damage *damage)
{
    struct item_list lists[2 * MAX_PATCHES + 1];
    int count = 0, next = 0;
    for (const struct patch *patch = patches->all; patch < patches->all + patches->count; patch++) {
        lists[count++] = (struct item_list){stack->items + next, patch->first - next};
        lists[count++] = (struct item_list){present_of(patch)->items, present_of(patch)->count};
        next = patch->first + patch->then->count;
    }
    lists[count++] = (struct item_list){stack->items + next, stack->count - next};
    return damage_select_from(damage, stack, lists, count);
}

void patches_drop(struct patches *patches, struct damage *damage)
{
    for (struct patch *patch = patches->all; patch < patches->all + patches->count; patch++) {
        if (damage && patch->now)
            damage_add_difference(damage, patch->now, patch->then);
        stack_destroy(patch->then);
        stack_destroy(patch->now);
    }
    patches->count = 0;
}
