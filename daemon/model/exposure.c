#include "model/exposure.h"

/* Where a layer lies in the screen that it was made for, and how much of it shows through its parents. */
struct showing {
    struct box screen, place;
    double opacity;
};

static struct showing showing_of(const struct layer *layer)
{
    const struct layer_state *state = &layer->now;
    struct box screen = {0, 0, state->made_for.width, state->made_for.height};
    struct showing showing = layer->parent ? showing_of(layer->parent) : (struct showing){screen, screen, 1};
    showing.place = layer_keys_place_within(&state->keys, showing.place);
    showing.opacity *= state->exists && state->keys.visible ? state->keys.opacity : 0;
    return showing;
}

static bool sheet_covers(const struct sheet *sheet, struct box place, struct box box)
{
    struct box own = {box.x0 - place.x0, box.y0 - place.y0, box.x1 - place.x0, box.y1 - place.y0};
    if (!sheet || own.x1 > sheet->width || own.y1 > sheet->height)
        return false;
    struct box cells = tile_span(own);
    for (int row = cells.y0; row < cells.y1; row++) {
        for (int column = cells.x0; column < cells.x1; column++) {
            if (!cell_opaque(sheet_peek(sheet, column, row)))
                return false;
        }
    }
    return true;
}

bool scene_is_exposed(const struct tree *tree, const struct layer *layer)
{
    struct showing scene = showing_of(layer);
    struct box box = box_intersect(scene.place, scene.screen);
    if (scene.opacity == 0 || box_empty(box))
        return false;
    for (const struct layer *above = layer; above; above = tree_next(tree, above)) {
        struct showing cover = showing_of(above);
        if (cover.opacity < 1 || !box_equal(cover.screen, scene.screen) ||
            !box_equal(box_intersect(cover.place, box), box))
            continue;
        if (sheet_covers(above->now.pixels, cover.place, box) ||
            (above != layer && sheet_covers(above->now.scene_pixels, cover.place, box)))
            return false;
    }
    return true;
}
