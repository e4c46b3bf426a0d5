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

/* `outer` is the parent's place on the screen. With no point, anywhere will do. */
static struct layer *highest(const struct list *siblings, struct box outer, const struct point *point)
{
    for (struct list *link = siblings->prev; link != siblings; link = link->prev) {
        struct layer *layer = list_item(link, layer, link);
        const struct layer_state *state = &layer->now;
        if (!state->exists || !state->keys.visible || state->keys.opacity == 0)
            continue;
        struct box place = layer_keys_place_within(&state->keys, outer);
        struct layer *child = highest(&layer->children, place, point);
        if (child)
            return child;
        if (shows(state->pixels, point, place) || shows(state->scene_pixels, point, place))
            return layer;
    }
    return NULL;
}

struct layer *hit_layer_at(const struct tree *tree, int x, int y)
{
    return highest(&tree->roots, (struct box){0, 0, tree->width, tree->height}, &(struct point){x, y});
}

struct layer *hit_top_layer(const struct tree *tree)
{
    return highest(&tree->roots, (struct box){0, 0, tree->width, tree->height}, NULL);
}
