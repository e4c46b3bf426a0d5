#include "model/exposure.h"

#include <limits.h>

#include "model/lift.h"
#include "pixel/bounds.h"

struct search {
    const struct layer *layer;
    struct box own, box; /* in the layer and on the screen */
    bool scene, exposed;
};

static bool animated(const struct layer *layer)
{
    while (layer && !layer->now.tracks.active)
        layer = layer->parent;
    return layer;
}

/* An animation in any descendant may move the pivot. */
static bool holds_still(const struct spot *spot)
{
    const struct layer *top = NULL;
    for (const struct layer *layer = spot->layer; layer; layer = layer->parent)
        if (layer->now.keys.scale != 1 || layer->now.keys.rotate != 0)
            top = layer;
    for (const struct layer *layer = top; layer; layer = layer_next_within(top, layer))
        if (layer->now.tracks.active)
            return false;
    return !animated(spot->layer);
}

static bool hides(const struct spot *spot, const struct sheet *sheet, struct box box)
{
    struct matrix inverse;
    if (!sheet || !box_holds(spot->limit, box) || !matrix_invert(&spot->space.to_display, &inverse))
        return false;
    /* Resampling blends each pixel with its neighbours, except at the edges of a picture that is only fitted.
     */
    struct box own = box_transform(&inverse, spot->space.layer ? box_grow(box, 2) : box);
    if (spot->space.layer)
        own = box_grow(own, 1);
    if (!box_empty(spot->space.edges))
        own = box_intersect(own, spot->space.edges);
    own = box_move(own, -spot->x, -spot->y);
    return box_holds((struct box){0, 0, spot->size.width, spot->size.height}, own) &&
           sheet_opaque_in(sheet, own) && holds_still(spot);
}

static bool hides_below_reels(const struct spot *spot, struct box box)
{
    const struct reels *reels = spot->layer->now.reels;
    for (int i = 0; reels && i < reels->count; i++)
        if (hides(spot, reels->levels[i].below, box))
            return true;
    return false;
}

static void visit(void *data, const struct spot *spot)
{
    struct search *search = data;
    const struct layer_state *state = &spot->layer->now;
    bool itself = spot->layer == search->layer;
    if (itself) {
        struct box place =
            box_move(box_intersect(search->own, (struct box){0, 0, spot->size.width, spot->size.height}),
                     spot->x, spot->y);
        search->box = holds_still(spot)
                          ? box_intersect(box_transform(&spot->space.to_display, place), spot->limit)
                          : spot->limit;
        search->exposed = !box_empty(search->box);
    }
    if (search->exposed && (search->scene || !itself) && spot->opaque && spot->settled)
        search->exposed = !hides(spot, state->pixels, search->box) &&
                          (itself || !hides(spot, state->scene_pixels, search->box)) &&
                          !hides_below_reels(spot, search->box);
}

/* It isn't shown at this moment, but an animation of its opacity or scale may bring it up. */
static bool may_appear(const struct tree *tree, const struct layer *layer, int64_t time)
{
    struct spot spot;
    if (!animated(layer) || spot_of_layer(tree, layer, time, &spot))
        return false;
    while (layer && layer->now.exists && layer->now.keys.visible)
        layer = layer->parent;
    return !layer;
}

static bool exposed(const struct tree *tree, struct search search)
{
    int64_t time = timeline_now(&tree->timeline);
    lift_walk(tree, time, visit, &search);
    return search.exposed || may_appear(tree, search.layer, time);
}

bool part_is_exposed(const struct tree *tree, const struct layer *layer, struct box part)
{
    return exposed(tree, (struct search){layer, part});
}

bool scene_is_exposed(const struct tree *tree, const struct layer *layer)
{
    return exposed(tree, (struct search){layer, {0, 0, INT_MAX, INT_MAX}, .scene = true});
}
