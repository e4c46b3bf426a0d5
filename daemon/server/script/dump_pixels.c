/* A layer's pixels as rectangles and bitmaps that don't overlap, and the reels that lie between them. */
#include <errno.h>

#include "server/lengths.h"
#include "server/reel_recipe.h"
#include "server/script/dump_parts.h"

enum { TILES_PER_BITMAP = 16 };

static void write_rect(struct script *script, struct box box, uint32_t pixel)
{
    uint8_t rgba[4];
    script_straighten(pixel, rgba);
    const struct rasterd_color color =
        RASTERD_RGBA((float)rgba[0] / 255, (float)rgba[1] / 255, (float)rgba[2] / 255, (float)rgba[3] / 255);
    SCRIPT_SAY(script, VERB_RECT,
               .rect = {RASTERD_PX(box.x0), RASTERD_PX(box.y0), RASTERD_PX(box_width(box)),
                        RASTERD_PX(box_height(box)), .fill = RASTERD_SOLID(color)});
}

static struct box drawn_within(const struct sheet *sheet, struct box box)
{
    struct box drawn = {box.x1, box.y1, box.x0, box.y0};
    for (int y = box.y0; y < box.y1; y++)
        for (int x = box.x0; x < box.x1; x++)
            if (sheet_pixel(sheet, x, y))
                drawn =
                    (struct box){min_int(drawn.x0, x), min_int(drawn.y0, y), max_int(drawn.x1, x + 1), y + 1};
    return drawn;
}

static void write_bitmap(struct script *script, const struct sheet *sheet, struct box box)
{
    box = drawn_within(sheet, box);
    if (box_empty(box))
        return;
    uint32_t *pixels =
        budget_alloc_array(script->spool->budget, (size_t)box_width(box) * box_height(box), sizeof *pixels);
    if (!pixels) {
        script->error = -ENOMEM;
        return;
    }
    uint32_t all = UINT32_MAX, *next = pixels;
    for (int y = box.y0; y < box.y1; y++)
        for (int x = box.x0; x < box.x1; x++)
            all &= *next++ = sheet_pixel(sheet, x, y);
    const struct rasterd_bitmap keys = {RASTERD_INTEGER(box_width(box)), RASTERD_INTEGER(box_height(box)),
                                        .x = RASTERD_PX(box.x0), .y = RASTERD_PX(box.y0),
                                        .fit = RASTERD_FIT_NONE};
    script_picture(script, &(struct command){&verbs[VERB_BITMAP], .bitmap = keys}, pixels, all >> 24 == 255);
    budget_free(pixels);
}

/* Where the cells end that can go in one command with the first. */
static int end_of_run(const struct sheet *sheet, int first, int row)
{
    const struct cell start = sheet_peek(sheet, first, row);
    int column = first + 1;
    for (; column < sheet->extent.x1; column++) {
        const struct cell cell = sheet_peek(sheet, column, row);
        if (start.tile ? !cell.tile || column - first == TILES_PER_BITMAP
                       : cell.tile || cell.color != start.color)
            break;
    }
    return column;
}

void dump_sheet(struct script *script, const struct sheet *sheet)
{
    if (!sheet)
        return;
    for (int row = sheet->extent.y0; row < sheet->extent.y1; row++) {
        for (int column = sheet->extent.x0, end; column < sheet->extent.x1 && !script->error; column = end) {
            end = end_of_run(sheet, column, row);
            const struct cell cell = sheet_peek(sheet, column, row);
            const struct box box = {column * TILE_SIZE, row * TILE_SIZE,
                                    min_int(end * TILE_SIZE, sheet->width),
                                    min_int((row + 1) * TILE_SIZE, sheet->height)};
            if (cell.tile)
                write_bitmap(script, sheet, box);
            else if (cell.color)
                write_rect(script, box, cell.color);
        }
    }
}

/* The assets that a reel was drawn with may have been replaced or removed since. */
struct patterns {
    const char *fill, *stroke;
};

static struct command with_patterns(const struct command *command, struct patterns patterns)
{
    struct command draft = script_draft(command);
    struct rasterd_style *style = (struct rasterd_style *)command_style(&draft);
    if (patterns.fill && style->fill.kind == RASTERD_PAINT_PATTERN)
        style->fill.asset = patterns.fill;
    if (patterns.stroke && style->stroke.kind == RASTERD_PAINT_PATTERN)
        style->stroke.asset = patterns.stroke;
    return draft;
}

/* Gives how many were written. */
static int write_pushes(struct script *script, const struct pushed *pushed, struct patterns patterns)
{
    if (!pushed)
        return 0;
    const int outer = write_pushes(script, pushed->outer, patterns);
    const struct command push = with_patterns(pushed->command, patterns);
    return outer + script_command(script, &push);
}

static void write_reel(const struct dumping *dumping, const struct reel_recipe *recipe)
{
    struct script *script = dumping->script;
    const struct shape *shape = &recipe->shape;
    dump_images_make_room(dumping->images);
    struct patterns patterns = {0};
    if (shape->fill)
        patterns.fill = dump_images_name(dumping->images, shape->fill);
    if (shape->stroke)
        patterns.stroke = dump_images_name(dumping->images, shape->stroke);
    if (recipe->reel.kind != REEL_CLOCK)
        script_comment(script, "not kept: how far this has played");

    int pushes = write_pushes(script, shape->pushed, patterns);
    struct command command = with_patterns(shape->command, patterns);
    *(struct rasterd_target *)command_target(&command) = (struct rasterd_target){0};
    if (recipe->reel.kind == REEL_FILM)
        script_picture(script, &command, shape->image->pixels, shape->image->opaque);
    else
        script_command(script, &command);
    while (pushes--)
        SCRIPT_SAY(script, VERB_POP);
}

static void write_size(const struct dumping *dumping, struct rasterd_length w, struct rasterd_length h)
{
    SCRIPT_SAY(dumping->script, VERB_LAYER, .layer = {dumping->path, .w = w, .h = h});
}

void dump_reels(const struct dumping *dumping)
{
    const struct reels *reels = dumping->state->reels;
    const struct layer_keys *keys = &dumping->state->keys;
    const struct box place = layer_keys_place(keys, dumping->parent);
    for (int i = 0; reels && i < reels->count; i++) {
        const struct reel_recipe *recipe = reel_recipe_of(reels->levels[i].reel);
        /* Its percentages are of the size that the layer had then. */
        const bool resized =
            recipe->size.width != box_width(place) || recipe->size.height != box_height(place);
        if (resized)
            write_size(dumping, RASTERD_PX(recipe->size.width), RASTERD_PX(recipe->size.height));
        dump_sheet(dumping->script, reels->levels[i].below);
        write_reel(dumping, recipe);
        if (resized)
            write_size(dumping, length_of(keys->w), length_of(keys->h));
    }
}
