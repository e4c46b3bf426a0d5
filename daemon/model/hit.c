#include "model/hit.h"

#include <stdlib.h>
#include <string.h>

#include "model/lift.h"
#include "pixel/bounds.h"

/* Of the steps that one question may take to prove targets hidden. After that they count as seen. */
#define MAX_EFFORT (1 << 19)
#define CELLS_PER_STEP 8
#define STEPS_PER_ROW 16
#define MAX_COVERS 16

/* One sheet on the screen. */
struct part {
    const struct layer *layer, *target;
    const struct sheet *sheet;
    struct matrix from_screen;
    struct box clip; /* in the sheet's pixels */
    struct box box;  /* on the screen */
    bool opaque;
};

/* The parts that no modal layer blocks, lowest first. */
struct sight {
    struct part *parts;
    int count, capacity;
    const struct layer *modal;
    const struct layer *sought; /* `found` says whether this one is shown and not blocked */
    bool found, failed;
    int64_t effort;
};

static bool orbits(const struct layer *layer)
{
    return scene_orbits(layer->now.scene);
}

static bool is_target(const struct layer *layer)
{
    return layer->now.keys.tap || orbits(layer);
}

static const struct layer *target_of(const struct layer *layer, const struct layer *modal)
{
    while (layer && !is_target(layer))
        layer = layer->parent;
    return layer && modal && layer_lies_within(modal->parent, layer) ? NULL : layer;
}

/* To the pixels of a sheet that lies at x, y in the layer. */
static bool from_screen(const struct spot *spot, int x, int y, struct matrix *matrix)
{
    if (spot_vanishes(spot) || !matrix_invert(&spot->space.to_display, matrix))
        return false;
    matrix->e -= spot->x + x;
    matrix->f -= spot->y + y;
    return true;
}

static void add_part(struct sight *sight, const struct spot *spot, const struct look_sheet *sheet)
{
    struct box drawn = spot_sheet_drawn(&spot->layer->now, spot->size, sheet);
    struct part part = {
        .layer = spot->layer,
        .target = target_of(spot->layer, sight->modal),
        .sheet = sheet->sheet,
        .clip = box_move(spot_sheet_clip(spot->size, sheet), -sheet->x, -sheet->y),
        .box = box_intersect(box_transform(&spot->space.to_display, box_move(drawn, spot->x, spot->y)),
                             spot->limit),
        .opaque = spot->opaque};
    if (box_empty(part.box) || !from_screen(spot, sheet->x, sheet->y, &part.from_screen))
        return;
    if (sight->count == sight->capacity) {
        int capacity = 2 * sight->capacity + 64;
        struct part *parts = reallocarray(sight->parts, (size_t)capacity, sizeof *parts);
        if (!parts) {
            sight->failed = true;
            return;
        }
        sight->parts = parts;
        sight->capacity = capacity;
    }
    sight->parts[sight->count++] = part;
}

static void add_layer(void *data, const struct spot *spot)
{
    struct sight *sight = data;
    if (spot->layer->now.keys.modal && !box_empty(spot_bounds(spot))) {
        sight->modal = spot->layer;
        sight->count = 0;
        sight->found = false;
    }
    sight->found |= spot->layer == sight->sought;
    struct look_sheet sheets[LOOK_MAX_SHEETS];
    int count = look_sheets(&spot->layer->now, spot->moment.looks, sheets);
    for (int i = 0; i < count; i++)
        add_part(sight, spot, &sheets[i]);
}

/* The caller frees its parts. */
static struct sight look(const struct tree *tree, int64_t time, const struct layer *sought)
{
    struct sight sight = {.sought = sought};
    lift_walk(tree, time, add_layer, &sight);
    if (sight.failed)
        sight.count = 0;
    return sight;
}

/* False if the screen pixel doesn't lie on the part. */
static bool locate(const struct part *part, int x, int y, struct point *own)
{
    *own = matrix_apply(&part->from_screen, (struct point){x + 0.5, y + 0.5});
    return box_has(part->box, x, y) && own->x >= part->clip.x0 && own->x < part->clip.x1 &&
           own->y >= part->clip.y0 && own->y < part->clip.y1;
}

static uint32_t pixel_at(const struct part *part, int x, int y)
{
    struct point own;
    return locate(part, x, y, &own) ? sheet_pixel(part->sheet, (int)own.x, (int)own.y) : 0;
}

/* Of the values that count. Alpha is a pixel's highest byte. */
static uint32_t least_pixel(bool only_opaque)
{
    return only_opaque ? 0xff000000 : 1;
}

/* A bit for each of 32 pixels that is at least `least`. */
static uint64_t pixel_bits(const uint32_t *pixels, uint32_t least)
{
    typedef uint32_t quad __attribute__((vector_size(16)));
    quad bits = {0}, weights = {1, 2, 4, 8}, four;
    for (int i = 0; i < 32; i += 4, weights <<= 4) {
        memcpy(&four, pixels + i, sizeof four);
        bits |= (quad)(four >= least) & weights;
    }
    return bits[0] | bits[1] | bits[2] | bits[3];
}

static uint64_t cell_row_bits(struct cell cell, int y, uint32_t least)
{
    _Static_assert(TILE_SIZE == 64, "a row of a tile is one word of bits");
    if (!cell.tile)
        return cell.color >= least ? UINT64_MAX : 0;
    const uint32_t *pixels = &cell.tile->pixels[y % TILE_SIZE * TILE_SIZE];
    return pixel_bits(pixels, least) | pixel_bits(pixels + 32, least) << 32;
}

/* As row_bits, for a part whose pixels lie on the screen's. */
static uint64_t aligned_row_bits(const struct part *part, struct box row, bool only_opaque)
{
    int dx = (int)part->from_screen.e, dy = (int)part->from_screen.f;
    struct box own = box_intersect(box_move(box_intersect(row, part->box), dx, dy), part->clip);
    uint64_t bits = 0;
    for (int x = own.x0, end; !box_empty(own) && x < own.x1; x = end) {
        end = min_int(own.x1, (x | (TILE_SIZE - 1)) + 1);
        struct cell cell = sheet_peek(part->sheet, x >> TILE_SHIFT, own.y0 >> TILE_SHIFT);
        uint64_t from_x = cell_row_bits(cell, own.y0, least_pixel(only_opaque)) >> x % TILE_SIZE;
        bits |= (from_x & UINT64_MAX >> (TILE_SIZE - (end - x))) << (x - dx - row.x0);
    }
    return bits;
}

/* Of the pixels in a row of a tile that have a bit in `asked`, those where the part is drawn or opaque. */
static uint64_t row_bits(struct sight *sight, const struct part *part, struct box row, uint64_t asked,
                         bool only_opaque)
{
    const struct matrix *m = &part->from_screen;
    if (matrix_only_moves(m) && m->e == floor(m->e) && m->f == floor(m->f)) {
        sight->effort += STEPS_PER_ROW;
        return asked & aligned_row_bits(part, row, only_opaque);
    }
    uint64_t bits = 0;
    for (int i = 0; i < box_width(row); i++)
        if (asked >> i & 1 && pixel_at(part, row.x0 + i, row.y0) >= least_pixel(only_opaque))
            bits |= UINT64_C(1) << i;
    sight->effort += __builtin_popcountll(asked);
    return bits;
}

static bool has_bare_pixel(struct sight *sight, const struct part *part, struct box box,
                           const struct part *const *covers, int count)
{
    for (int y = box.y0; y < box.y1; y++) {
        struct box row = {box.x0, y, box.x1, y + 1};
        uint64_t bare = row_bits(sight, part, row, UINT64_MAX, false);
        for (int i = 0; bare && i < count; i++)
            if (!box_empty(box_intersect(covers[i]->box, row)))
                bare &= ~row_bits(sight, covers[i], row, bare, true);
        if (bare)
            return true;
    }
    return false;
}

/* In the part's pixels, whose cells are about to be read. A reduced layer has any number in a small box. */
static struct box own_box(struct sight *sight, const struct part *part, struct box box)
{
    struct box own = box_transform(&part->from_screen, box);
    sight->effort += box_area(box_intersect(tile_span(own), part->sheet->extent)) / CELLS_PER_STEP;
    return own;
}

static bool shows_in(struct sight *sight, const struct part *part, struct box box)
{
    if (sheet_empty_in(part->sheet, own_box(sight, part, box)))
        return false;
    const struct part *covers[MAX_COVERS];
    int count = 0;
    for (const struct part *cover = &sight->parts[sight->count - 1]; cover > part; cover--) {
        if (sight->effort++ > MAX_EFFORT)
            return true;
        if (!cover->opaque || box_empty(box_intersect(cover->box, box)) ||
            layer_lies_within(cover->layer, part->target))
            continue;
        struct box own = own_box(sight, cover, box);
        if (box_holds(cover->box, box) && box_holds(cover->clip, own) && sheet_opaque_in(cover->sheet, own))
            return false;
        if (count < MAX_COVERS && !sheet_empty_in(cover->sheet, own))
            covers[count++] = cover;
    }
    return has_bare_pixel(sight, part, box, covers, count);
}

/* Whether any pixel of the part is free of the opaque pixels of layers outside its target. */
static bool part_shows(struct sight *sight, const struct part *part)
{
    struct box tiles = tile_span(part->box);
    for (int row = tiles.y0; row < tiles.y1; row++)
        for (int column = tiles.x0; column < tiles.x1; column++)
            if (sight->effort++ > MAX_EFFORT ||
                shows_in(sight, part, box_intersect(tile_box(column, row), part->box)))
                return true;
    return false;
}

/* The parts of a target and its descendants lie side by side. Given one of them, this finds the lowest. */
static int lowest_part(const struct sight *sight, int index)
{
    const struct layer *target = sight->parts[index].target;
    while (index > 0 && layer_lies_within(sight->parts[index - 1].layer, target))
        index--;
    return index;
}

/* Whether any part of the given one's target shows. */
static bool target_shows(struct sight *sight, int index)
{
    const struct layer *target = sight->parts[index].target;
    for (int i = lowest_part(sight, index);
         i < sight->count && layer_lies_within(sight->parts[i].layer, target); i++) {
        sight->effort++;
        if (sight->parts[i].target == target && part_shows(sight, &sight->parts[i]))
            return true;
    }
    return false;
}

static const struct layer *target_at(struct sight *sight, int x, int y)
{
    const struct layer *scene = NULL, *hidden = NULL;
    for (int i = sight->count - 1; i >= 0; i--) {
        const struct part *part = &sight->parts[i];
        struct point own;
        if (!part->target || part->target == hidden || !locate(part, x, y, &own))
            continue;
        bool drawn = pixel_at(part, x, y);
        bool backdrop = !scene && orbits(part->layer) && part->sheet == part->layer->now.scene_pixels;
        if (!drawn && !backdrop)
            continue;
        if (!target_shows(sight, i)) {
            hidden = part->target;
            continue;
        }
        if (drawn)
            return part->target;
        scene = part->target;
    }
    return scene;
}

struct hit hit_at(const struct tree *tree, int64_t time, double x, double y)
{
    struct sight sight = look(tree, time, NULL);
    struct hit hit = {.modal = (struct layer *)sight.modal};
    if (x >= 0 && x < tree->width && y >= 0 && y < tree->height) {
        hit.target = (struct layer *)target_at(&sight, (int)x, (int)y);
        for (int i = sight.count - 1; i >= 0 && !hit.top; i--)
            if (pixel_at(&sight.parts[i], (int)x, (int)y))
                hit.top = (struct layer *)sight.parts[i].layer;
    }
    free(sight.parts);
    return hit;
}

/* Around the parts of a target and its descendants, of which one is given. */
static struct box bounds_around(const struct sight *sight, int index)
{
    const struct layer *target = sight->parts[index].target;
    struct box bounds = {0};
    for (index = lowest_part(sight, index);
         index < sight->count && layer_lies_within(sight->parts[index].layer, target); index++)
        bounds = box_union(bounds, sight->parts[index].box);
    return bounds;
}

void hit_targets(const struct tree *tree, int64_t time,
                 void (*visit)(void *data, struct layer *target, struct box bounds), void *data)
{
    struct sight sight = look(tree, time, NULL);
    for (int i = 0; i < sight.count; i++) {
        const struct layer *target = sight.parts[i].target;
        if (!target || !part_shows(&sight, &sight.parts[i]))
            continue;
        visit(data, (struct layer *)target, bounds_around(&sight, i));
        for (int later = i + 1; later < sight.count && layer_lies_within(sight.parts[later].layer, target);
             later++)
            if (sight.parts[later].target == target)
                sight.parts[later].target = NULL;
    }
    free(sight.parts);
}

bool hit_reachable(const struct tree *tree, const struct layer *layer, int64_t time)
{
    struct sight sight = look(tree, time, layer);
    int first = 0;
    while (first < sight.count && sight.parts[first].target != layer)
        first++;
    bool reachable =
        sight.found && (!is_target(layer) || (first < sight.count && target_shows(&sight, first)));
    free(sight.parts);
    return reachable;
}

struct box hit_bounds(const struct tree *tree, const struct layer *layer, int64_t time)
{
    struct spot spot;
    return spot_of_layer(tree, layer, time, &spot) ? spot_bounds(&spot) : (struct box){0};
}

bool hit_to_layer(const struct tree *tree, const struct layer *layer, int64_t time, double *x, double *y)
{
    struct spot spot;
    struct matrix matrix;
    if (!spot_of_layer(tree, layer, time, &spot) || !from_screen(&spot, 0, 0, &matrix))
        return false;
    struct point own = matrix_apply(&matrix, (struct point){*x, *y});
    *x = own.x;
    *y = own.y;
    return true;
}

struct layer *hit_top_layer(const struct tree *tree)
{
    struct sight sight = look(tree, timeline_now(&tree->timeline), NULL);
    const struct layer *top = sight.count ? sight.parts[sight.count - 1].layer : NULL;
    free(sight.parts);
    return (struct layer *)top;
}
