#include "render/movers.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "model/fade.h"
#include "model/lift.h"
#include "model/schedule.h"
#include "model/tracks.h"
#include "pixel/bounds.h"

#define MAX_COVERS 8
/* Cells that a search may read to prove movers hidden. */
#define MOST_EFFORT (1 << 19)
#define SLIDING (1U << TRACKED_X | 1U << TRACKED_Y)
#define TURNING (1U << TRACKED_SCALE | 1U << TRACKED_ROTATE)
/* Of the way from an animation's first value to its target. */
#define MOST_OVERSHOOT 0.125

/* What is true of a layer for as long as the tree stays as it is. In doubt, it can be seen. */
struct standing {
    struct box screen, place; /* in the screen that it was made for */
    bool roams;               /* it may show anywhere, not only at that place */
    bool solid;               /* it stands still and has no opacity, so its pixels hide what is beneath */
    bool moves;               /* it or a layer above it in the tree */
    const struct owner *owner;
};

struct cover {
    const struct sheet *sheet;
    struct standing standing;
    int64_t area;
};

/* A walk from the top of the screen to the bottom. */
struct search {
    struct movers *movers;
    int64_t time;
    int64_t effort;
    bool lifts;                      /* so different owners may not be seen in the order of the tree */
    struct cover covers[MAX_COVERS]; /* the largest so far */
};

static bool moves(const struct layer *layer, int64_t time)
{
    return schedule_next_change(&layer->now, time) != NEVER;
}

static void offer_cover(struct search *search, const struct sheet *sheet, const struct standing *standing)
{
    if (!sheet || box_empty(sheet->extent))
        return;
    struct box cells = sheet->extent;
    int64_t area = (int64_t)box_width(cells) * box_height(cells);
    struct cover *least = search->covers;
    for (int i = 1; i < MAX_COVERS; i++)
        if (search->covers[i].area < least->area)
            least = &search->covers[i];
    if (area > least->area &&
        cell_opaque(sheet_peek(sheet, (cells.x0 + cells.x1) / 2, (cells.y0 + cells.y1) / 2)))
        *least = (struct cover){sheet, *standing, area};
}

static bool hides(struct search *search, const struct cover *cover, const struct standing *standing,
                  struct box box)
{
    if (!cover->sheet || (search->lifts && standing->owner != cover->standing.owner) ||
        !box_equal(standing->screen, cover->standing.screen))
        return false;
    struct box place = cover->standing.place, own = box_move(box, -place.x0, -place.y0);
    if (!box_holds(place, box) || search->effort > MOST_EFFORT)
        return false;
    search->effort += box_area(tile_span(own));
    return sheet_opaque_in(cover->sheet, own);
}

static bool covered(struct search *search, const struct standing *standing, struct box box)
{
    for (int i = 0; i < MAX_COVERS; i++)
        if (hides(search, &search->covers[i], standing, box))
            return true;
    return false;
}

static bool turns(const struct layer_state *state)
{
    return state->tracks.active & TURNING || state->keys.scale != 1 || state->keys.rotate != 0;
}

/* All that a box can reach by being scaled and turned about the centre of what is drawn in it. */
static struct box swept(const struct layer_state *state, struct box box)
{
    const struct key_track *track = &state->tracks.of[TRACKED_SCALE];
    double scale = state->tracks.active >> TRACKED_SCALE & 1
                       ? fmax(track->from.value, track->to.value) * (1 + MOST_OVERSHOOT)
                       : state->keys.scale;
    int radius = (int)ceil((hypot(box_width(box), box_height(box)) / 2 + 1) * scale) + 1;
    return (struct box){box.x0 - radius, box.y0 - radius, box.x1 + radius, box.y1 + radius};
}

/* Around the layer's own content, in its pixels. */
static struct box content_box(const struct layer *layer, struct box place, int64_t time)
{
    const struct layer_state *state = &layer->now;
    struct box whole = {0, 0, box_width(place), box_height(place)}, box = {0};
    struct look_sheet sheets[LOOK_MAX_SHEETS];
    for (int i = look_sheets(state, time, sheets); i-- > 0;)
        box = box_union(box, sheets[i].sheet == state->pixels ? sheet_rough_bounds(state->pixels)
                                                              : sheets[i].clip);
    return box_intersect(box, whole);
}

/* For a box in the layer's pixels. If the layer turns, it must hold all that is drawn. */
static bool box_shows(struct search *search, const struct layer *layer, const struct standing *standing,
                      struct box box)
{
    if (box_empty(box))
        return false;
    box =
        box_move(turns(&layer->now) ? swept(&layer->now, box) : box, standing->place.x0, standing->place.y0);
    box = standing->roams ? standing->screen : box_intersect(box, standing->screen);
    if (box_empty(box))
        return false;
    return !covered(search, standing, box);
}

static bool content_shows(struct search *search, const struct layer *layer, const struct standing *standing)
{
    return box_shows(search, layer, standing, content_box(layer, standing->place, search->time));
}

static bool reels_show(struct search *search, const struct layer *layer, const struct standing *standing)
{
    const struct reels *reels = layer->now.reels;
    for (int i = 0; reels && i < reels->count; i++) {
        const struct reel *reel = reels->levels[i].reel;
        if (reel_next_change(reel, search->time) != NEVER &&
            (turns(&layer->now) ? content_shows(search, layer, standing)
                                : box_shows(search, layer, standing, reel->reach)))
            return true;
    }
    return false;
}

/* An old picture may lie anywhere. */
static void add_fades(struct search *search, const struct standing *standing, int64_t end)
{
    if (end > search->movers->fades_end && !covered(search, standing, standing->screen))
        search->movers->fades_end = end;
}

static bool hidden(const struct layer_state *state)
{
    unsigned tracks = state->tracks.active;
    return !state->exists || !state->keys.visible ||
           (state->keys.opacity == 0 && !(tracks >> TRACKED_OPACITY & 1)) ||
           (state->keys.scale == 0 && !(tracks >> TRACKED_SCALE & 1));
}

/* `standing` is its parent's. Returns whether anything that moves with the layer may show. */
static bool visit(struct search *search, const struct layer *layer, struct standing standing)
{
    const struct layer_state *state = &layer->now;
    if (hidden(state))
        return false;
    bool mover = tracks_next_change(&state->tracks, search->time) != NEVER, shows = false;
    standing.place = layer_keys_place_within(&state->keys, standing.place);
    standing.roams |= state->tracks.active & SLIDING || (turns(state) && !list_empty(&layer->children));
    standing.solid &= !mover && !state->tracks.active && !turns(state) && state->keys.opacity == 1;
    standing.moves |= mover;
    standing.solid &= !fades_run(state, search->time);
    add_fades(search, &standing, fades_last_end(state, &layer->ghosts));

    for (const struct list *link = layer->children.prev; link != &layer->children; link = link->prev)
        shows |= visit(search, container_of(link, struct layer, link), standing);
    shows = shows || (standing.moves && content_shows(search, layer, &standing));
    if ((mover && shows) || reels_show(search, layer, &standing))
        search->movers->layers[search->movers->count++] = layer;
    if (standing.solid) {
        offer_cover(search, state->pixels, &standing);
        offer_cover(search, state->scene_pixels, &standing);
        for (int i = 0; state->reels && i < state->reels->count; i++)
            offer_cover(search, state->reels->levels[i].below, &standing);
    }
    return shows;
}

int movers_find(struct movers *movers, const struct tree *tree)
{
    struct search search = {movers, timeline_now(&tree->timeline)};
    size_t most = 0;
    bool fading = false;
    for (const struct layer *layer = NULL; (layer = tree_next(tree, layer));) {
        most += moves(layer, search.time);
        fading |= fades_last_end(&layer->now, &layer->ghosts) > search.time;
    }
    movers->count = 0;
    if (most > movers->capacity) {
        const struct layer **layers = reallocarray(movers->layers, most, sizeof(struct layer *));
        if (!layers)
            return -ENOMEM;
        *movers = (struct movers){layers, .capacity = most};
    }
    movers->fades_end = fades_last_end(NULL, &tree->ghosts);
    if (!most && !fading)
        return 0;
    struct lift lift;
    lift_init(&lift, tree, search.time);
    search.lifts = lift.count;
    for (const struct list *link = tree->roots.prev; link != &tree->roots; link = link->prev) {
        const struct layer *root = container_of(link, struct layer, link);
        struct box screen = {0, 0, root->now.made_for.width, root->now.made_for.height};
        visit(&search, root, (struct standing){screen, screen, .solid = true, .owner = root->owner});
    }
    return 0;
}

void movers_finish(struct movers *movers)
{
    free(movers->layers);
}

int64_t movers_next_change(const struct movers *movers, int64_t time)
{
    int64_t next = time < movers->fades_end ? time : NEVER;
    for (size_t i = 0; i < movers->count && next > time; i++)
        next = time_min(next, schedule_next_change(&movers->layers[i]->now, time));
    return next;
}
