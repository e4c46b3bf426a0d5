#include "model/lift.h"

static bool shows_something(const struct tree *tree, const struct layer *layer, int64_t time)
{
    struct spot spot;
    return spot_of_layer(tree, layer, time, &spot) && !rect_empty(spot_drawn(layer, spot.size, spot.moment));
}

static const struct layer *lowest_modal(const struct tree *tree, const struct layer *layer, int64_t time)
{
    if (layer->now.keys.lifted)
        return shows_something(tree, layer, time) ? layer : NULL;
    const struct layer *found = NULL;
    struct siblings siblings = siblings_in(layer, time);
    for (const struct layer *child; !found && (child = siblings_next(&siblings));)
        found = lowest_modal(tree, child, time);
    return found;
}

static int index_of(const struct lift *lift, const struct owner *owner)
{
    int i = 0;
    while (i < lift->count && lift->modals[i]->owner != owner)
        i++;
    return i;
}

void lift_init(struct lift *lift, const struct tree *tree, int64_t time)
{
    *lift = (struct lift){0};
    /* With one user there is nobody to lift a layer over, and every frame is spared the search. */
    if (tree->owners.next == tree->owners.prev)
        return;
    bool overlaid = false;
    struct siblings roots = siblings_on(tree, time);
    for (const struct layer *root; (root = siblings_next(&roots));) {
        overlaid |= lift->count && root->owner != lift->modals[0]->owner;
        if (lift->count == LIFT_MAX_OWNERS || index_of(lift, root->owner) < lift->count)
            continue;
        const struct layer *modal = lowest_modal(tree, root, time);
        if (modal)
            lift->modals[lift->count++] = modal;
    }
    /* Lifting a child parts it from its parent's picture, so it isn't done without need. */
    if (!overlaid)
        lift->count = 0;
}

bool lift_next_pass(struct lift *lift)
{
    for (int i = 0; i < lift->count; i++)
        lift->passed[i] = false;
    lift->in_old_picture = false;
    return ++lift->pass <= (lift->count ? 2 : 1);
}

bool lift_takes(struct lift *lift, const struct layer *layer)
{
    int i = index_of(lift, layer->owner);
    if (i < lift->count && lift->modals[i] == layer)
        lift->passed[i] = true;
    if (!layer->relic)
        lift->in_old_picture = false;
    else if (layer->now.keys.lifted && layer->parent && layer->parent->relic)
        lift->in_old_picture = true;
    return (i < lift->count && (lift->passed[i] || lift->in_old_picture)) == (lift->pass == 2);
}

struct walk {
    struct lift lift;
    void (*visit)(void *data, const struct spot *spot);
    void *data;
};

/* Ghosts are gone through too, since one may be what lifts the layers above it. */
static void walk_layer(struct walk *walk, const struct spot *parent, const struct layer *layer)
{
    struct spot spot;
    if ((layer->relic && !walk->lift.count) || !spot_of_child(parent, layer, &spot))
        return;
    if (lift_takes(&walk->lift, layer) && !layer->relic)
        walk->visit(walk->data, &spot);
    struct siblings siblings = siblings_in(layer, spot.moment.fades);
    for (const struct layer *child; (child = siblings_next(&siblings));)
        walk_layer(walk, &spot, child);
}

void lift_walk(const struct tree *tree, int64_t time, void (*visit)(void *data, const struct spot *spot),
               void *data)
{
    struct box screen = {0, 0, tree->width, tree->height};
    struct walk walk = {.visit = visit, .data = data};
    for (lift_init(&walk.lift, tree, time); lift_next_pass(&walk.lift);) {
        struct siblings roots = siblings_on(tree, time);
        for (const struct layer *root; (root = siblings_next(&roots));) {
            struct spot parent = spot_of_screen(root, screen, screen, time);
            walk_layer(&walk, &parent, root);
        }
    }
}
