#include "draw/target.h"

#include <errno.h>
#include <string.h>

void target_init(struct target *target, struct cell *cell)
{
    *target = (struct target){cell, cell->tile ? TARGET_INHERITED : TARGET_FLAT, cell->kind == CELL_OPAQUE,
                              cell->color};
}

int target_open(struct target *target, struct budget *budget, const struct span_kernels *spans)
{
    bool flat = target->state == TARGET_FLAT;
    if (!target->pixels)
        target->pixels = flat ? cell_replace(target->cell, budget) : cell_edit(target->cell, budget);
    if (!target->pixels)
        return -ENOMEM;
    if (flat) {
        spans->fill(target->pixels, TILE_PIXELS, TILE_PIXELS, 1, target->color);
        target->opaque = target->color >> 24 == 255;
    }
    target->state = TARGET_DRAWN;
    return 0;
}

void target_open_fetching(struct target *target, const struct span_kernels *spans, const uint32_t *next,
                          int lines)
{
    const int pieces = 8, length = TILE_PIXELS / pieces;
    for (int piece = 0; piece < pieces; piece++) {
        for (int line = lines * piece / pieces; line < lines * (piece + 1) / pieces; line++)
            tile_fetch_line(next, line);
        spans->fill(target->pixels + (ptrdiff_t)piece * length, length, length, 1, target->color);
    }
    target->opaque = target->color >> 24 == 255;
    target->state = TARGET_DRAWN;
}

int target_replace(struct target *target, struct budget *budget)
{
    if (!target->pixels)
        target->pixels = cell_replace(target->cell, budget);
    if (!target->pixels)
        return -ENOMEM;
    target->state = TARGET_DRAWN;
    target->opaque = false;
    return 0;
}

const uint32_t *target_foresee(struct target *target, struct budget *budget)
{
    if (target->state == TARGET_INHERITED)
        return target->cell->tile->pixels;
    if (!target->pixels)
        target->pixels = cell_replace(target->cell, budget);
    return target->pixels;
}

bool target_blend(struct target *target, uint32_t color, enum blend blend)
{
    bool hides =
        blend == BLEND_SOURCE || (color >> 24 == 255 && (blend == BLEND_OVER || blend == BLEND_ERASE));
    if (target->state != TARGET_FLAT && !hides)
        return false;
    target->color = pixel_blend(blend, color, 255, target->color);
    target->state = TARGET_FLAT;
    return true;
}

static bool is_uniform(const uint32_t *pixels, int width, int height)
{
    size_t size = (size_t)width * sizeof *pixels;
    for (ptrdiff_t y = 1; y < height; y++) {
        if (memcmp(pixels, pixels + y * TILE_SIZE, size) != 0)
            return false;
    }
    return memcmp(pixels, pixels + 1, size - sizeof *pixels) == 0;
}

static bool is_opaque(const uint32_t *pixels, int width, int height)
{
    for (int y = 0; y < height; y++, pixels += TILE_SIZE) {
        /* A fixed count lets the compiler use vectors. */
        uint32_t missing = 0;
        for (int x = 0; x < TILE_SIZE; x++)
            missing |= ~pixels[x] & -(uint32_t)(x < width);
        if (missing >> 24)
            return false;
    }
    return true;
}

void target_finish(struct target *target, int width, int height)
{
    if (target->state == TARGET_INHERITED)
        return;
    if (target->state == TARGET_FLAT)
        cell_fill(target->cell, target->color);
    else if (is_uniform(target->pixels, width, height))
        cell_fill(target->cell, target->pixels[0]);
    else if (target->opaque || is_opaque(target->pixels, width, height))
        target->cell->kind = CELL_OPAQUE;
}
