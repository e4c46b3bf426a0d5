#include "render/stack.h"

#include "model/fade.h"
#include "model/lift.h"
#include "pixel/bounds.h"
#include "render/items.h"
#include "render/load.h"
#include "render/ornaments.h"

/* Whole-pixel moves up to this far can be added to a layer's offset. */
#define MAX_MOVE (1 << 28)

/* Of an item's id, after the slots of the sheets. */
enum part { PART_OPACITY = LOOK_MAX_SHEETS, PART_PRESSED, PART_FADE, PART_COUNT = PART_FADE + FADE_SCOPES };

struct builder {
    struct items items;
    struct lift lift;
    const struct feedback *feedback;
    struct box focus; /* on the display */
};

/* A layer's spot, and what its items inherit. */
struct site {
    struct spot spot;
    struct stack_space *space;
    uint64_t placed;
    bool vanishes;
};

static uint64_t identity(const struct layer *layer)
{
    return layer->relic ? layer->placed : layer->now.age;
}

static struct stack_item item_at(const struct builder *builder, const struct site *site, enum item_kind kind,
                                 int part, uint32_t amount)
{
    return (struct stack_item){.kind = kind,
                               .amount = amount,
                               .owner = site->spot.layer->owner,
                               .id = {identity(site->spot.layer), builder->lift.pass * PART_COUNT + part},
                               .placed = site->placed};
}

static void add_sheets(struct builder *builder, const struct site *site)
{
    const struct spot *spot = &site->spot;
    struct look_sheet sheets[LOOK_MAX_SHEETS];
    int count = site->vanishes ? 0 : look_sheets(&spot->layer->now, spot->moment.looks, sheets);
    for (const struct look_sheet *sheet = sheets; sheet < sheets + count; sheet++) {
        struct stack_item item = item_at(builder, site, ITEM_SHEET, sheet->slot, 255);
        item.space = site->space;
        item.sheet = sheet->sheet;
        item.x = spot->x + sheet->x;
        item.y = spot->y + sheet->y;
        item.clip = box_move(spot_sheet_clip(spot->size, sheet), spot->x, spot->y);
        if (!item.space || !box_empty(spot->space.edges))
            item.clip = box_intersect(item.clip, item.space ? spot->space.edges : spot->limit);

        /* Measuring is worth its while where pixels are resampled, or slide past a window as a ticker's do.
         */
        bool slides = item.sheet->width > box_width(sheet->clip);
        struct box drawn = item.space || slides ? sheet_bounds(item.sheet) : sheet_rough_bounds(item.sheet);
        item.box = box_intersect(box_move(drawn, item.x, item.y), item.clip);
        if (!box_empty(space_reach(item.space, item.box)))
            items_add(&builder->items, item);
    }
}

static void add_layer(struct builder *builder, const struct site *parent, const struct layer *layer);
static void add_content(struct builder *builder, const struct site *site);

/* Adds the old picture. Returns the group to close after the new one, or -1 if nothing fades. */
static int open_fade(struct builder *builder, const struct site *site, enum fade_scope scope)
{
    const struct fade *fade = site->spot.layer->now.fades[scope];
    int64_t time = site->spot.moment.fades;
    if (!fade_runs(fade, time))
        return -1;
    struct items *items = &builder->items;
    uint32_t share = (uint32_t)lround(fade_progress(fade, time) * WHOLE_SHARE);
    int group = items_add(items, item_at(builder, site, ITEM_MIX, PART_FADE + (int)scope, share));
    if (fade->from) {
        struct site old = *site;
        old.spot.layer = fade->from;
        old.spot.moment = (struct moment){time, time_min(time, fade->start)};
        add_content(builder, &old);
    }
    if (!items->failed)
        items->all[group].split = items->count - group - 1;
    return group;
}

static void close_group(struct builder *builder, int group)
{
    if (group >= 0)
        items_close(&builder->items, group);
}

/* All that the layer's keys apply to. */
static void add_content(struct builder *builder, const struct site *site)
{
    const struct layer *layer = site->spot.layer;
    bool taken = lift_takes(&builder->lift, layer);
    int all = open_fade(builder, site, FADE_ALL);
    if (taken) {
        int own = open_fade(builder, site, FADE_OWN);
        add_sheets(builder, site);
        close_group(builder, own);
    }
    struct siblings siblings = siblings_in(layer, site->spot.moment.fades);
    for (const struct layer *child; (child = siblings_next(&siblings));)
        add_layer(builder, site, child);
    close_group(builder, all);
}

static bool is_whole_move(double distance)
{
    return distance == floor(distance) && fabs(distance) < MAX_MOVE;
}

static void enter_space(struct builder *builder, struct site *site)
{
    struct spot *spot = &site->spot;
    const struct matrix *m = &spot->space.to_display;
    site->space = NULL;
    site->vanishes = spot_vanishes(spot);
    if (matrix_only_moves(m) && is_whole_move(m->e) && is_whole_move(m->f)) {
        spot->x += (int)m->e;
        spot->y += (int)m->f;
        spot->space = (struct space){MATRIX_IDENTITY};
    } else if (!site->vanishes) {
        site->space = items_add_space(&builder->items, spot, identity(spot->layer));
    }
}

static bool looks_pressed(const struct feedback *feedback, const struct layer *layer)
{
    for (int i = 0; i < feedback->pressed_count; i++)
        if (feedback->pressed[i] == layer->now.age)
            return !layer->relic && !layer->now.scene;
    return false;
}

static void add_pressed(struct builder *builder, const struct site *site)
{
    struct items *items = &builder->items;
    int group = items_add(items, item_at(builder, site, ITEM_TINT, PART_PRESSED, 0));
    add_content(builder, site);
    if (!items->failed)
        ornament_press(&items->all[group], items->count - group - 1);
    items_close(items, group);
}

static void add_layer(struct builder *builder, const struct site *parent, const struct layer *layer)
{
    struct site site = {.space = parent->space,
                        .placed = layer->placed > parent->placed ? layer->placed : parent->placed,
                        .vanishes = parent->vanishes};
    if (!spot_of_child(&parent->spot, layer, &site.spot))
        return;
    if (site.spot.space.layer == layer)
        enter_space(builder, &site);
    if (!layer->relic && layer->now.age == builder->feedback->focus)
        builder->focus = spot_bounds(&site.spot);

    uint32_t opacity = (uint32_t)lround(site.spot.opacity * 255);
    int group = opacity < 255
                    ? items_add(&builder->items, item_at(builder, &site, ITEM_GROUP, PART_OPACITY, opacity))
                    : -1;
    if (looks_pressed(builder->feedback, layer))
        add_pressed(builder, &site);
    else
        add_content(builder, &site);
    close_group(builder, group);
}

static void add_ornaments(struct builder *builder, const struct tree *tree, struct box display,
                          struct box screen)
{
    const struct feedback *feedback = builder->feedback;
    struct box visible = box_intersect(screen, display);
    int side = min_int(box_width(screen), box_height(screen));
    if (!box_empty(builder->focus))
        items_add(&builder->items, ornament_ring(builder->focus, visible, side));
    if (!feedback->cursor)
        return;
    int x = screen.x0 + (int)floor((feedback->cursor_x + 0.5) * box_width(screen) / tree->width);
    int y = screen.y0 + (int)floor((feedback->cursor_y + 0.5) * box_height(screen) / tree->height);
    struct stack_item cursor = ornament_cursor(x, y, visible, side);
    if (!box_empty(cursor.box))
        items_add(&builder->items, cursor);
}

struct stack *stack_create(const struct tree *tree, struct size display, struct box screen, int64_t time)
{
    struct box whole = {0, 0, display.width, display.height};
    struct builder builder = {.feedback = &tree->feedback};
    for (lift_init(&builder.lift, tree, time); lift_next_pass(&builder.lift);) {
        struct siblings roots = siblings_on(tree, time);
        for (const struct layer *root; (root = siblings_next(&roots));)
            add_layer(&builder, &(struct site){spot_of_screen(root, whole, screen, time)}, root);
    }
    add_ornaments(&builder, tree, whole, screen);
    struct stack *stack = items_finish(&builder.items, whole, screen);
    if (stack && load_bound(stack) < 0) {
        stack_destroy(stack);
        return NULL;
    }
    return stack;
}

struct stack *stack_of_screen(const struct tree *tree)
{
    return stack_create(tree, (struct size){tree->width, tree->height},
                        (struct box){0, 0, tree->width, tree->height}, timeline_now(&tree->timeline));
}

static bool bears_on_others(const struct tree *tree, const struct layer *layer)
{
    return layer->now.keys.lifted || layer->now.age == tree->feedback.focus;
}

/* That of the layer's parent. */
static bool find_plain_site(const struct tree *tree, const struct layer *layer, const struct stack *like,
                            int64_t time, struct site *site)
{
    const struct layer *parent = layer->parent;
    struct site outer;
    if (!parent) {
        *site = (struct site){spot_of_screen(layer, like->display, like->screen, time)};
    } else if (!bears_on_others(tree, parent) && find_plain_site(tree, parent, like, time, &outer)) {
        *site = (struct site){.placed = parent->placed > outer.placed ? parent->placed : outer.placed};
        if (!spot_of_child(&outer.spot, parent, &site->spot))
            return false;
    } else {
        return false;
    }
    return !site->spot.space.layer && site->spot.opaque && site->spot.settled;
}

struct stack *stack_of_layer(const struct tree *tree, const struct layer *layer, const struct stack *like,
                             int64_t time)
{
    struct site site;
    if (!find_plain_site(tree, layer, like, time, &site))
        return NULL;
    for (const struct layer *inner = layer; inner; inner = layer_next_within(layer, inner))
        if (bears_on_others(tree, inner))
            return NULL;
    struct builder builder = {.feedback = &tree->feedback};
    lift_next_pass(&builder.lift);
    add_layer(&builder, &site, layer);
    return items_finish(&builder.items, like->display, like->screen);
}

struct stack *stack_of_relic(const struct layer *relic, struct size size, struct box area,
                             struct moment moment)
{
    struct box whole = {0, 0, box_width(area), box_height(area)};
    static const struct feedback none;
    struct builder builder = {.feedback = &none};
    struct spot spot = {relic, moment, size, -area.x0, -area.y0, {MATRIX_IDENTITY}, whole};
    lift_next_pass(&builder.lift);
    add_content(&builder, &(struct site){spot});
    return items_finish(&builder.items, whole, whole);
}
