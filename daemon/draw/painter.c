#include "draw/painter.h"

#define OPEN_EFFORT 8000
#define SHADE_EFFORT 8 /* for each pixel */

void painter_init(struct painter *painter, const struct sheet *sheet, enum isa isa)
{
    painter->sheet = sheet;
    painter->meter = (struct meter){0};
    painter->spans = span_kernels_for(isa);
    painter->kernels = draw_kernels_for(isa);
    painter->blenders = blend_kernels_for(isa);
}

static struct box sheet_part(const struct painter *painter, int column)
{
    return (struct box){0, 0, min_int(painter->sheet->width - column * TILE_SIZE, TILE_SIZE),
                        min_int(painter->sheet->height - painter->row * TILE_SIZE, TILE_SIZE)};
}

static inline bool is_whole(const struct painter *painter, int column, struct box part)
{
    return (part.x0 | part.y0) == 0 && box_equal(part, sheet_part(painter, column));
}

static struct box on_sheet(const struct painter *painter, int column, struct box part)
{
    return box_move(part, column * TILE_SIZE, painter->row * TILE_SIZE);
}

static ptrdiff_t first_pixel(struct box part)
{
    return (ptrdiff_t)part.y0 * TILE_SIZE + part.x0;
}

/* Faded to nothing, a shader is the colour 0. */
static bool is_shaded(struct paint paint)
{
    return paint.shader && paint.color;
}

static bool replaces(const struct dab *dab)
{
    return paint_replaces(dab->paint, dab->blend);
}

static inline int open_target(struct painter *painter, const struct dab *dab)
{
    struct target *target = dab->target;
    int error = 0;
    if (target->state != TARGET_DRAWN) {
        error = target_open(target, painter->sheet->budget, painter->spans);
        if (!error)
            error = meter_add(&painter->meter, OPEN_EFFORT);
    }
    if (dab->blend == BLEND_ERASE || (dab->blend == BLEND_SOURCE && !paint_opaque(dab->paint)))
        target->opaque = false;
    return error;
}

static int shade(struct painter *painter, const struct dab *dab, struct box part, uint32_t *tile)
{
    dab->paint.shader->shade(dab->paint.shader, on_sheet(painter, dab->column, part), tile);
    return meter_add(&painter->meter, SHADE_EFFORT * box_width(part) * box_height(part));
}

/* The target is open. `colors` is as in struct coat. */
static void blend_box(struct painter *painter, const struct dab *dab, struct box part, const uint32_t *colors)
{
    struct mask *mask = &painter->box_mask;
    mask_from_box(mask, fixed_box_of_pixels(part));
    struct coat coat = {colors, dab->paint.color, dab->blend, mask->first_word, mask->end_word};
    painter->blenders->apply(dab->target->pixels, mask, &coat);
}

static int color_box(struct painter *painter, const struct dab *dab, struct box part)
{
    uint32_t color = dab->paint.color;
    if (is_whole(painter, dab->column, part) &&
        (dab->blend == BLEND_OVER ? target_cover(dab->target, color)
                                  : target_blend(dab->target, color, dab->blend)))
        return 0;
    int error = open_target(painter, dab);
    if (error)
        return error;
    uint32_t *to = dab->target->pixels + first_pixel(part);
    if (replaces(dab))
        painter->spans->fill(to, TILE_SIZE, box_width(part), box_height(part), color);
    else if (dab->blend == BLEND_OVER)
        painter->spans->over_color(to, TILE_SIZE, box_width(part), box_height(part), color);
    else
        blend_box(painter, dab, part, NULL);
    return 0;
}

static bool copies(const struct dab *dab)
{
    return replaces(dab) && dab->paint.color >> 24 == 255;
}

/* The target is open, and the dab copies or blends over. */
static void put_rows(struct painter *painter, const struct dab *dab, struct box part, const uint32_t *from,
                     int stride)
{
    uint32_t *to = dab->target->pixels + first_pixel(part);
    if (copies(dab))
        painter->spans->copy(to, TILE_SIZE, from, stride, box_width(part), box_height(part));
    else
        painter->spans->over(to, TILE_SIZE, from, stride, box_width(part), box_height(part),
                             dab->paint.color >> 24);
}

static int shade_box(struct painter *painter, const struct dab *dab, struct box part)
{
    const struct shader *shader = dab->paint.shader;
    struct target *target = dab->target;
    bool afresh = copies(dab) && is_whole(painter, dab->column, part);
    int error = afresh ? target_replace(target, painter->sheet->budget) : open_target(painter, dab);
    if (error)
        return error;
    if (afresh)
        target->opaque = shader->opaque;

    bool in_rows = copies(dab) || dab->blend == BLEND_OVER;
    int stride;
    const uint32_t *lent =
        in_rows && shader->lend ? shader->lend(shader, on_sheet(painter, dab->column, part), &stride) : NULL;
    if (lent) {
        put_rows(painter, dab, part, lent, stride);
        return 0;
    }
    if (afresh)
        return shade(painter, dab, part, target->pixels);

    error = shade(painter, dab, part, painter->colors);
    if (in_rows)
        put_rows(painter, dab, part, painter->colors + first_pixel(part), TILE_SIZE);
    else
        blend_box(painter, dab, part, painter->colors);
    return error;
}

int painter_box(struct painter *painter, const struct dab *dab, struct box part)
{
    return is_shaded(dab->paint) ? shade_box(painter, dab, part) : color_box(painter, dab, part);
}

int painter_rows(struct painter *painter, struct target *target, int column, struct box part,
                 const uint32_t *from, int stride, bool opaque)
{
    int error = 0;
    if (opaque && is_whole(painter, column, part)) {
        error = target_replace(target, painter->sheet->budget);
        target->opaque = true;
    } else if (target->state != TARGET_DRAWN) {
        error = open_target(painter, &(struct dab){target, column, .blend = BLEND_OVER});
    }
    if (error)
        return error;
    uint32_t *to = target->pixels + first_pixel(part);
    if (opaque)
        painter->spans->copy(to, TILE_SIZE, from, stride, box_width(part), box_height(part));
    else
        painter->spans->over(to, TILE_SIZE, from, stride, box_width(part), box_height(part), 255);
    return 0;
}

int painter_tile(struct painter *painter, const struct dab *dab, struct box part, const uint32_t *colors)
{
    int error = open_target(painter, dab);
    if (error)
        return error;
    if (dab->blend == BLEND_OVER)
        painter->spans->over(dab->target->pixels + first_pixel(part), TILE_SIZE, colors + first_pixel(part),
                             TILE_SIZE, box_width(part), box_height(part), dab->paint.color >> 24);
    else
        blend_box(painter, dab, part, colors);
    return 0;
}

/* Shades only around the runs of each few rows, since a slanted shape leaves much of its bounds clear. */
static int shade_mask(struct painter *painter, const struct dab *dab, const struct mask *mask)
{
    /* For an opaque paint the two modes agree, and this one reads less. */
    struct coat coat = {painter->colors, dab->paint.color, replaces(dab) ? BLEND_SOURCE : dab->blend};
    int error = 0;
    for (int word = mask->first_word; word < mask->end_word && !error; word = coat.end_word) {
        struct box part = mask_word_bounds(mask, word);
        coat.first_word = word;
        for (coat.end_word = word + 1; coat.end_word < mask->end_word; coat.end_word++) {
            struct box next = mask_word_bounds(mask, coat.end_word);
            if (next.x0 != part.x0 || next.x1 != part.x1)
                break;
            part.y1 = next.y1;
        }
        part = box_intersect(part, sheet_part(painter, dab->column));
        if (!box_empty(part)) {
            error = shade(painter, dab, part, painter->colors);
            painter->blenders->apply(dab->target->pixels, mask, &coat);
        }
    }
    return error;
}

int painter_mask(struct painter *painter, const struct dab *dab, const struct mask *mask)
{
    if (mask_is_full(mask))
        return painter_box(painter, dab, sheet_part(painter, dab->column));
    if (dab->target->state != TARGET_DRAWN && mask_is_clear(mask))
        return 0;
    int error = open_target(painter, dab);
    if (error)
        return error;
    if (is_shaded(dab->paint))
        return shade_mask(painter, dab, mask);
    if (dab->blend == BLEND_OVER) {
        painter->kernels->over_color(dab->target->pixels, mask, dab->paint.color);
    } else {
        struct coat coat = {NULL, dab->paint.color, dab->blend, mask->first_word, mask->end_word};
        painter->blenders->apply(dab->target->pixels, mask, &coat);
    }
    return 0;
}
