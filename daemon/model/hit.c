#include "model/hit.h"

struct point {
    int x, y;
};

static bool shows(const struct sheet *sheet, const struct point *point, struct box place)
{
    if (!sheet || !point)
        return sheet;
    int x = point->x - place.x0, y = point->y - place.y0;
    return box_has(place, point->x, point->y) && x < sheet->width && y < sheet->height &&
           sheet_pixel(sheet, x, y) != 0;
}

/* `outer` is the parent's place. With no point, anywhere will do. */
static struct layer *highest(struct layer *layer, struct box outer, const struct point *point)
{
    const struct layer_state *state = &layer->now;
    if (!state->exists || !state->keys.visible || state->keys.opacity == 0)
        return NULL;
    struct box place = layer_keys_place_within(&state->keys, outer);
    for (struct list *link = layer->children.prev; link != &layer->children; link = link->prev) {
        struct layer *found = highest(list_item(link, layer, link), place, point);
        if (found)
            return found;
    }
    return shows(state->pixels, point, place) || shows(state->scene_pixels, point, place) ? layer : NULL;
}

static struct layer *highest_on_screen(const struct tree *tree, const struct point *point)
{
    for (struct list *link = tree->roots.prev; link != &tree->roots; link = link->prev) {
        struct layer *root = list_item(link, root, link);
        struct size size = root->now.made_for;
        struct box shown = size_fit(size, (struct box){0, 0, tree->width, tree->height});
        struct point own = {0};
        if (point && !box_has(shown, point->x, point->y))
            continue;
        if (point)
            own = (struct point){(2 * (point->x - shown.x0) + 1) * size.width / (2 * box_width(shown)),
                                 (2 * (point->y - shown.y0) + 1) * size.height / (2 * box_height(shown))};
        struct layer *found = highest(root, (struct box){0, 0, size.width, size.height}, point ? &own : NULL);
        if (found)
            return found;
    }
    return NULL;
}

struct layer *hit_layer_at(const struct tree *tree, int x, int y)
{
    return highest_on_screen(tree, &(struct point){x, y});
}

struct layer *hit_top_layer(const struct tree *tree)
{
    return highest_on_screen(tree, NULL);
}
