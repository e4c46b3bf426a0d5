#include "render/compose.h"

#include "pixel/spans.h"

/* Scratch pixels for a box of the screen. */
struct target {
    const struct span_kernels *kernels;
    struct box box;
    uint32_t *pixels;
};

enum showing { SHOWS_NOTHING, SHOWS_SOMETHING, SHOWS_ALONE };

/* What an item does to a box: SHOWS_ALONE if it hides all that lies beneath. */
static enum showing item_showing(const struct stack_item *item, struct box box)
{
    struct box part = box_intersect(item->box, box);
    if (box_empty(part) || (item->grouped && scaling_active(item->scaling)))
        return SHOWS_NOTHING;
    if (!item->sheet)
        return SHOWS_SOMETHING;

    bool any = false, hides = item->opacity == 255 && !item->grouped && box_equal(part, box);
    struct box cells = tile_span(box_move(part, -item->x, -item->y));
    for (int row = cells.y0; row < cells.y1; row++) {
        for (int column = cells.x0; column < cells.x1; column++) {
            struct cell cell = sheet_peek(item->sheet, column, row);
            any |= cell.kind != CELL_EMPTY;
            hides &= cell_opaque(cell);
        }
    }
    return hides ? SHOWS_ALONE : any ? SHOWS_SOMETHING : SHOWS_NOTHING;
}

static const uint32_t *tile_at(const struct tile *tile, int x, int y)
{
    return &tile->pixels[(y & (TILE_SIZE - 1)) * TILE_SIZE + (x & (TILE_SIZE - 1))];
}

static uint32_t *target_at(const struct target *target, struct box part)
{
    return &target->pixels[(part.y0 - target->box.y0) * TILE_SIZE + part.x0 - target->box.x0];
}

static void paint_cell(const struct target *target, const struct stack_item *item, struct cell cell,
                       struct box part)
{
    const struct span_kernels *kernels = target->kernels;
    uint32_t *to = target_at(target, part);
    int width = box_width(part), height = box_height(part);
    bool replaces = item->opacity == 255 && cell_opaque(cell);

    if (cell.tile) {
        const uint32_t *from = tile_at(cell.tile, part.x0 - item->x, part.y0 - item->y);
        if (replaces)
            kernels->copy(to, TILE_SIZE, from, TILE_SIZE, width, height);
        else
            kernels->over(to, TILE_SIZE, from, TILE_SIZE, width, height, item->opacity);
    } else if (replaces) {
        kernels->fill(to, TILE_SIZE, width, height, cell.color);
    } else if (cell.color) {
        kernels->over_color(to, TILE_SIZE, width, height, pixel_scale(cell.color, item->opacity));
    }
}

static void paint_sheet(const struct target *target, const struct stack_item *item, struct box part)
{
    struct box cells = tile_span(box_move(part, -item->x, -item->y));
    for (int row = cells.y0; row < cells.y1; row++)
        for (int column = cells.x0; column < cells.x1; column++)
            paint_cell(target, item, sheet_peek(item->sheet, column, row),
                       box_intersect(part, box_move(tile_box(column, row), item->x, item->y)));
}

static void paint_items(const struct target *target, const struct stack_item *items, int count);

/* Not inlined, so that only groups pay for the stack space. They nest no deeper than layers. */
static __attribute__((noinline)) void paint_group(const struct target *target, const struct stack_item *group,
                                                  struct box part)
{
    _Alignas(64) uint32_t pixels[TILE_PIXELS];
    const struct span_kernels *kernels = target->kernels;
    kernels->fill(pixels, TILE_SIZE, box_width(part), box_height(part), 0);
    paint_items(&(struct target){kernels, part, pixels}, group + 1, group->members);
    kernels->over(target_at(target, part), TILE_SIZE, pixels, TILE_SIZE, box_width(part), box_height(part),
                  group->opacity);
}

static __attribute__((noinline)) void paint_scaled_piece(const struct target *target,
                                                         const struct stack_item *group, struct box part,
                                                         struct box source)
{
    _Alignas(64) uint32_t pixels[TILE_PIXELS], scaled[TILE_PIXELS];
    const struct span_kernels *kernels = target->kernels;
    kernels->fill(pixels, TILE_SIZE, box_width(source), box_height(source), 0);
    paint_items(&(struct target){kernels, source, pixels}, group + 1, group->members);
    scaling_resample(group->scaling, part, pixels, scaled);
    kernels->over(target_at(target, part), TILE_SIZE, scaled, TILE_SIZE, box_width(part), box_height(part),
                  255);
}

/* Halves the part until what it is made from fits in a tile. */
static void paint_scaled(const struct target *target, const struct stack_item *group, struct box part)
{
    struct box source = scaling_source(group->scaling, part), first = part, second = part;
    if (box_width(source) > TILE_SIZE) {
        first.x1 = second.x0 = part.x0 + box_width(part) / 2;
    } else if (box_height(source) > TILE_SIZE) {
        first.y1 = second.y0 = part.y0 + box_height(part) / 2;
    } else {
        paint_scaled_piece(target, group, part, source);
        return;
    }
    paint_scaled(target, group, first);
    paint_scaled(target, group, second);
}

static void paint_items(const struct target *target, const struct stack_item *items, int count)
{
    for (int i = 0; i < count; i += 1 + items[i].members) {
        struct box part = box_intersect(items[i].box, target->box);
        if (box_empty(part))
            continue;
        if (items[i].sheet)
            paint_sheet(target, &items[i], part);
        else if (!items[i].grouped && scaling_active(items[i].scaling))
            paint_scaled(target, &items[i], part);
        else
            paint_group(target, &items[i], part);
    }
}

/* Over black, premultiplied pixels keep their colours, so a lone tile is the result as it stands. */
static const uint32_t *borrow(const struct stack_item *item, struct box box)
{
    struct box own = box_move(box, -item->x, -item->y), cells = tile_span(own);
    if (item->opacity < 255 || !box_equal(box_intersect(item->box, box), box) || box_width(cells) > 1 ||
        box_height(cells) > 1)
        return NULL;
    const struct tile *tile = sheet_peek(item->sheet, cells.x0, cells.y0).tile;
    return tile ? tile_at(tile, own.x0, own.y0) : NULL;
}

const uint32_t *compose_box(const struct stack *stack, struct box box, enum isa isa,
                            uint32_t scratch[TILE_PIXELS])
{
    int lowest = 0, count = 0, highest = -1;
    enum showing showing = SHOWS_NOTHING;
    for (int i = stack->count - 1; i >= 0 && showing != SHOWS_ALONE; i--) {
        showing = item_showing(&stack->items[i], box);
        if (showing != SHOWS_NOTHING) {
            highest = max_int(highest, i);
            lowest = i;
            count++;
        }
    }
    const uint32_t *borrowed = count == 1 ? borrow(&stack->items[lowest], box) : NULL;
    if (borrowed)
        return borrowed;

    struct target target = {span_kernels_for(isa), box, scratch};
    if (showing != SHOWS_ALONE)
        target.kernels->fill(scratch, TILE_SIZE, box_width(box), box_height(box), 0);
    paint_items(&target, &stack->items[lowest], highest + 1 - lowest);
    return scratch;
}

struct picture {
    const struct stack *stack;
    enum isa isa;
    int columns;
    uint8_t *rgb;
};

static int compose_rgb_tile(void *data, int index, int slot, struct work *work)
{
    const struct picture *picture = data;
    struct box display = picture->stack->display;
    int columns = picture->columns;
    struct box box = box_intersect(tile_box(index % columns, index / columns), display);

    _Alignas(64) uint32_t scratch[TILE_PIXELS];
    const uint32_t *from = compose_box(picture->stack, box, picture->isa, scratch);
    for (int y = box.y0; y < box.y1; y++, from += TILE_SIZE) {
        uint8_t *to = picture->rgb + ((size_t)y * (size_t)display.x1 + (size_t)box.x0) * 3;
        for (int x = 0; x < box_width(box); x++) {
            *to++ = (uint8_t)(from[x] >> 16);
            *to++ = (uint8_t)(from[x] >> 8);
            *to++ = (uint8_t)from[x];
        }
    }
    return 0;
}

int compose_rgb(const struct stack *stack, enum isa isa, struct work *work, uint8_t *rgb)
{
    struct box tiles = tile_span(stack->display);
    return work_parallel(work, tiles.x1 * tiles.y1, compose_rgb_tile,
                         &(struct picture){stack, isa, tiles.x1, rgb});
}
