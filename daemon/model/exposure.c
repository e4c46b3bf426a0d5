#include "model/exposure.h"

#include "model/lift.h"
#include "model/reel.h"
#include "pixel/bounds.h"

#define MAX_COVERS 32
/* Cells that each walk may read. After that, what is left hides nothing. */
#define MOST_EFFORT (1 << 18)
/* In a layer's `exposed`, above the bits of its reels. */
#define SCENE_BIT (1U << LIMIT_LAYER_REELS)
#define ALL_BITS (2 * SCENE_BIT - 1)

/* A sheet that stays where it is, and hides what has a lower rank wherever it is opaque. */
struct cover {
    const struct sheet *sheet;
    struct spot spot;
    struct box box; /* on the screen */
    int64_t area;
    int rank;
};

/* Two walks from the bottom of the screen to the top: one finds the covers, and one what they hide. */
struct survey {
    int rank; /* of the layer's scene; the rest of its content has the next */
    int64_t effort;
    bool any_below;                  /* a scene or reel has been passed */
    struct cover covers[MAX_COVERS]; /* the largest so far */
    const struct layer *turned;      /* the last outermost layer that was found scaled or turned */
    bool pivots_move;                /* in that one */
};

static bool animated(const struct layer *layer)
{
    while (layer && !layer->now.tracks.active)
        layer = layer->parent;
    return layer;
}

/* An animation in any descendant may move the pivot. */
static bool holds_still(struct survey *survey, const struct layer *layer)
{
    const struct layer *top = NULL;
    for (const struct layer *above = layer; above; above = above->parent)
        if (above->now.keys.scale != 1 || above->now.keys.rotate != 0)
            top = above;
    if (top != survey->turned) {
        survey->turned = top;
        survey->pivots_move = false;
        for (const struct layer *inner = top; inner; inner = layer_next_within(top, inner))
            survey->pivots_move |= inner->now.tracks.active != 0;
    }
    return !survey->pivots_move && !animated(layer);
}

/* For a box of the layer's pixels. */
static struct box on_screen(const struct spot *spot, struct box box)
{
    box = box_intersect(box, (struct box){0, 0, spot->size.width, spot->size.height});
    return box_intersect(box_transform(&spot->space.to_display, box_move(box, spot->x, spot->y)),
                         spot->limit);
}

static struct box opaque_bounds(const struct sheet *sheet)
{
    struct box bounds = {0};
    for (int row = sheet->extent.y0; row < sheet->extent.y1; row++)
        for (int column = sheet->extent.x0; column < sheet->extent.x1; column++)
            if (cell_opaque(sheet_peek(sheet, column, row)))
                bounds = box_union(bounds, tile_box(column, row));
    return bounds;
}

/* Of two that are equally large, the higher may hide more. */
static void offer_cover(struct survey *survey, const struct spot *spot, const struct sheet *sheet, int rank)
{
    if (!sheet || survey->effort > MOST_EFFORT)
        return;
    survey->effort += box_area(sheet->extent);
    struct box box = on_screen(spot, opaque_bounds(sheet));
    if (box_empty(box))
        return;
    struct cover *least = survey->covers;
    for (struct cover *cover = least + 1; cover < survey->covers + MAX_COVERS; cover++)
        if (cover->area < least->area || (cover->area == least->area && cover->rank < least->rank))
            least = cover;
    int64_t area = box_area(box);
    if (area >= least->area && holds_still(survey, spot->layer))
        *least = (struct cover){sheet, *spot, box, area, rank};
}

static void find_covers(void *data, const struct spot *spot)
{
    struct survey *survey = data;
    const struct layer_state *state = &spot->layer->now;
    survey->rank += 2;
    survey->any_below |= state->scene || state->reels;
    if (!survey->any_below || !spot->opaque || !spot->settled)
        return;
    offer_cover(survey, spot, state->scene_pixels, survey->rank);
    for (int i = 0; state->reels && i < state->reels->count; i++)
        offer_cover(survey, spot, state->reels->levels[i].below, survey->rank + 1);
    offer_cover(survey, spot, state->pixels, survey->rank + 1);
}

static bool hides(struct survey *survey, const struct cover *cover, struct box box)
{
    const struct spot *spot = &cover->spot;
    struct matrix inverse;
    if (survey->effort > MOST_EFFORT || !box_holds(cover->box, box) ||
        !matrix_invert(&spot->space.to_display, &inverse))
        return false;
    /*
     * Resampling blends each pixel with its neighbours, except at the edges of a picture that is only fitted.
     */
    struct box own = box_transform(&inverse, spot->space.layer ? box_grow(box, 2) : box);
    if (spot->space.layer)
        own = box_grow(own, 1);
    if (!box_empty(spot->space.edges))
        own = box_intersect(own, spot->space.edges);
    own = box_move(own, -spot->x, -spot->y);
    survey->effort += box_area(box_intersect(tile_span(own), cover->sheet->extent));
    return box_holds((struct box){0, 0, spot->size.width, spot->size.height}, own) &&
           sheet_opaque_in(cover->sheet, own);
}

static bool part_shows(struct survey *survey, const struct spot *spot, struct box part, int rank)
{
    struct box box = holds_still(survey, spot->layer) ? on_screen(spot, part) : spot->limit;
    if (box_empty(box))
        return false;
    for (const struct cover *cover = survey->covers; cover < survey->covers + MAX_COVERS; cover++)
        if (cover->rank > rank && hides(survey, cover, box))
            return false;
    return true;
}

static void mark_exposed(void *data, const struct spot *spot)
{
    struct survey *survey = data;
    struct layer *layer = (struct layer *)spot->layer;
    const struct reels *reels = layer->now.reels;
    survey->rank += 2;
    layer->exposed = 0;
    if (layer->now.scene &&
        part_shows(survey, spot, (struct box){0, 0, spot->size.width, spot->size.height}, survey->rank))
        layer->exposed = SCENE_BIT;
    for (int i = 0; reels && i < reels->count; i++)
        if (part_shows(survey, spot, reels->levels[i].reel->reach, survey->rank + 1))
            layer->exposed |= 1U << i;
}

/* For one that isn't shown at this moment: an animation of its opacity or scale may bring it up. */
static bool may_appear(const struct layer *layer)
{
    const struct layer *hidden = layer;
    while (hidden && hidden->now.exists && hidden->now.keys.visible)
        hidden = hidden->parent;
    return !hidden && animated(layer);
}

static void survey_tree(struct tree *tree)
{
    for (struct layer *layer = NULL; (layer = tree_next(tree, layer));)
        if (layer->now.scene || layer->now.reels)
            layer->exposed = may_appear(layer) ? ALL_BITS : 0;
    int64_t time = timeline_now(&tree->timeline);
    struct survey survey = {0};
    lift_walk(tree, time, find_covers, &survey);
    survey.rank = 0;
    survey.effort = 0;
    lift_walk(tree, time, mark_exposed, &survey);
}

static bool is_exposed(struct exposure *exposure, const struct layer *layer, uint32_t bit)
{
    if (!exposure->surveyed)
        survey_tree(exposure->tree);
    exposure->surveyed = true;
    return layer->exposed & bit;
}

bool scene_is_exposed(struct exposure *exposure, const struct layer *layer)
{
    return is_exposed(exposure, layer, SCENE_BIT);
}

bool reel_is_exposed(struct exposure *exposure, const struct layer *layer, int level)
{
    return is_exposed(exposure, layer, 1U << level);
}
