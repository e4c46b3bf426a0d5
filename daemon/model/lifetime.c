#include "model/lifetime.h"

#include "model/fade.h"

static void renew(struct tree *tree, struct layer_state *state, int64_t time)
{
    state->expires = state->keys.ttl ? time + state->keys.ttl : 0;
    if (state->expires)
        tree->next_end = time_min(tree->next_end, state->expires);
}

void lifetime_commit(struct change *change, int64_t time)
{
    struct tree *tree = change->draft->tree;
    if (change->drawn || change->ttl_given)
        renew(tree, &change->state, time);
    for (struct layer *above = change->layer->parent; change->drawn && above; above = above->parent) {
        renew(tree, &above->now, time);
        if (above->change)
            renew(tree, &above->change->state, time);
    }
}

/* Workers touch only the changes that have something to render. */
static bool being_drawn(const struct layer *top)
{
    for (const struct layer *layer = top; layer; layer = layer_next_within(top, layer)) {
        const struct change *change = layer->change;
        if (change && (change->drawn || change->mark_count || change->scene_changed))
            return true;
    }
    return false;
}

static void drop_content(struct layer *layer)
{
    struct change *change = layer->change;
    /* A draft that has dropped the scene counts its nodes out when it is committed. */
    if (change && change->state.scene != layer->now.scene)
        change->draft->nodes_before -= scene_node_count(layer->now.scene);
    layer->owner->node_count -= scene_node_count(layer->now.scene);
    layer_state_drop_content(&layer->now);
    if (change)
        layer_state_drop_content(&change->state);
}

static void empty(struct layer *layer)
{
    drop_content(layer);
    ghosts_drop(&layer->ghosts, NULL);
    struct layer *child;
    list_each_safe (child, &layer->children, link) {
        empty(child);
        if (child->change || child->pins || !list_empty(&child->children))
            continue;
        layer_detach(child);
        child->now.exists = false;
        layer_prune(child);
    }
}

bool lifetime_expire(struct tree *tree, struct layer *layer)
{
    if (being_drawn(layer))
        return false;
    empty(layer);
    layer->now.expires = 0;
    if (layer->change)
        layer->change->state.expires = 0;
    tree->commits++;
    return true;
}
