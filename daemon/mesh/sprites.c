#include "mesh/sprites.h"

#include <errno.h>
#include <string.h>

#include "base/excess.h"
#include "base/zeroing.h"
#include "mesh/slices.h"
#include "mesh/sprite_sources.h"

/* The sprites' boxes may hold this many pixels for each of the view's, or else the least. */
#define OVERDRAW 24
#define LEAST_PIXELS 16e6
/* Of the sprites that thinning keeps, this share is on its way out. */
#define FADING 0.25F
#define AREA_CLASSES 32
#define PART_LOTS 16
#define FEW_ENTRIES 24

_Static_assert(LIMIT_PARTICLES <= 1 << (32 - TAG_BITS), "a tag must hold any source's index");

/* A run of lots, for one thread. Its sprites are counted by the logarithm of their boxes' areas. */
struct sprite_part {
    size_t first, end;
    uint64_t pixels[AREA_CLASSES];
    uint32_t counts[AREA_CLASSES];
};

static uint32_t area_of(const struct sprite *sprite)
{
    return (uint32_t)(sprite->x1 - sprite->x0) * (uint32_t)(sprite->y1 - sprite->y0);
}

static uint32_t key_of(float depth)
{
    uint32_t bits;
    memcpy(&bits, &depth, sizeof bits);
    return bits >> 31 ? bits : bits ^ INT32_MAX;
}

/* One pass of a counting sort: it counts until there are entries to place. */
static void distribute(const struct sprites *sprites, const struct lot *lot, int part)
{
    const int shift = __builtin_ctz(sprites->frame->bin_size), columns = sprites->frame->bin_columns;
    uint32_t *cursors = &sprites->cursors[(size_t)part * sprites->bin_count];
    struct sprite_entry *entries = sprites->entries;
    for (uint32_t i = lot->first, end = i + lot->shown; i < end; i++) {
        const struct sprite *sprite = &sprites->items[i];
        const struct sprite_entry entry = {key_of(sprite->depth), i};
        const int right = (sprite->x1 - 1) >> shift, bottom = (sprite->y1 - 1) >> shift;
        for (int row = sprite->y0 >> shift; row <= bottom; row++)
            for (int column = sprite->x0 >> shift; column <= right; column++) {
                const uint32_t at = cursors[row * columns + column]++;
                if (entries)
                    entries[at] = entry;
            }
    }
}

/* Counting bins stops where the part alone is past the allowance, since thinning then counts them again. */
static int emit_part(void *data, int index, int slot, struct work *work)
{
    struct sprites *sprites = data;
    struct sprite_part *part = &sprites->parts[index];
    uint64_t pixels = 0;
    int error = 0;
    for (struct lot *lot = &sprites->lots[part->first]; lot < &sprites->lots[part->end] && !error; lot++) {
        struct sprite *items = &sprites->items[lot->first];
        lot->shown = sprites->kernels->emit(sprites->frame, &sprites->sources[lot->source], lot, items);
        for (uint32_t i = 0; i < lot->shown; i++) {
            const uint32_t area = area_of(&items[i]), class = 31 - __builtin_clz(area);
            part->pixels[class] += area;
            part->counts[class]++;
            pixels += area;
        }
        if ((double)pixels <= sprites->allowance)
            distribute(sprites, lot, index);
        error = work_yield(work);
    }
    return error;
}

/* The most that a sprite may cost on average, for all to fit the allowance; or 0 if they do. */
static float find_largest(const struct sprites *sprites)
{
    uint64_t pixels[AREA_CLASSES] = {0}, counts[AREA_CLASSES] = {0}, larger = 0;
    for (int i = 0; i < sprites->part_count; i++)
        for (int class = 0; class < AREA_CLASSES; class ++) {
            pixels[class] += sprites->parts[i].pixels[class];
            counts[class] += sprites->parts[i].counts[class];
            larger += sprites->parts[i].counts[class];
        }
    double left = sprites->allowance;
    for (int class = 0; larger; class ++) {
        if (counts[class] && (double)pixels[class] / (double)counts[class] * (double)larger > left)
            return (float)(left / (double)larger);
        left -= (double)pixels[class];
        larger -= counts[class];
    }
    return 0;
}

/*
 * A sprite keeps its random rank for life, so the same ones stay from frame to frame, and one that goes fades
 * first. Those that stay are made denser.
 */
static bool survives(struct sprite *sprite, float largest)
{
    const float share = largest / (float)area_of(sprite);
    if (share >= 1)
        return true;
    const float rank = (float)sprite->tag * 0x1p-32F;
    if (rank >= share)
        return false;
    const float fade = fminf((share - rank) / (FADING * share * (1 - share)), 1);
    sprite->alpha = fade * fminf(sprite->alpha / share, 1);
    return true;
}

static int thin_part(void *data, int index, int slot, struct work *work)
{
    struct sprites *sprites = data;
    const struct sprite_part *part = &sprites->parts[index];
    memset(&sprites->cursors[(size_t)index * sprites->bin_count], 0, sprites->bin_count * sizeof(uint32_t));
    int error = 0;
    for (struct lot *lot = &sprites->lots[part->first]; lot < &sprites->lots[part->end] && !error; lot++) {
        struct sprite *items = &sprites->items[lot->first];
        uint32_t kept = 0;
        for (uint32_t i = 0; i < lot->shown; i++)
            if (survives(&items[i], sprites->largest))
                items[kept++] = items[i];
        lot->shown = kept;
        distribute(sprites, lot, index);
        error = work_yield(work);
    }
    return error;
}

static int list_part(void *data, int index, int slot, struct work *work)
{
    const struct sprites *sprites = data;
    int error = 0;
    for (size_t i = sprites->parts[index].first; i < sprites->parts[index].end && !error; i++) {
        const struct lot *lot = &sprites->lots[i];
        struct sprite *items = &sprites->items[lot->first];
        for (uint32_t k = 0; k < lot->shown; k++)
            items[k].tag = items[k].tag % (1 << TAG_BITS) | lot->source << TAG_BITS;
        distribute(sprites, lot, index);
        error = work_yield(work);
    }
    return error;
}

static int list_entries(struct sprites *sprites, struct work *work)
{
    sprites->starts = budget_alloc_array(sprites->budget, (size_t)sprites->bin_count + 1, sizeof(uint32_t));
    if (!sprites->starts)
        return -ENOMEM;
    uint32_t total = 0;
    int error = 0;
    for (int bin = 0; bin < sprites->bin_count && !error; bin++) {
        sprites->starts[bin] = total;
        for (int part = 0; part < sprites->part_count; part++) {
            uint32_t *cursor = &sprites->cursors[(size_t)part * sprites->bin_count + bin];
            total += *cursor;
            *cursor = total - *cursor;
        }
        error = slice_yield(work, bin);
    }
    sprites->starts[sprites->bin_count] = total;
    if (error || !total)
        return error;
    sprites->entries =
        work_alloc_scattered(work, sprites->budget, total, 2 * sizeof *sprites->entries, &error);
    return sprites->entries ? work_parallel(work, sprites->part_count, list_part, sprites) : error;
}

/*
 * The limit is on what the emitters can ever have alive, so neither time nor the camera takes them past it.
 */
static int add_sources(struct sprites *sprites, struct work *work)
{
    const struct view *view = sprites->frame->view;
    uint64_t capacity = 0;
    int error = 0;
    for (size_t i = 0; i < view->instance_count && !error; i++) {
        const struct emission *emission = emission_of(&view->instances[i]);
        if (emission) {
            capacity += emission->capacity;
            error = capacity > LIMIT_PARTICLES ? -EXCESS_PARTICLES
                                               : sprites_add_source(sprites, &view->instances[i]);
        }
        if (!error)
            error = emission ? work_yield(work) : slice_yield(work, i);
    }
    return error;
}

int sprites_init(struct sprites *sprites, const struct frame *frame, enum isa isa, struct budget *budget,
                 struct work *work)
{
    *sprites = (struct sprites){
        .frame = frame,
        .kernels = ISA_SELECT(isa, sprite_kernels),
        .budget = budget,
        .bin_count = frame->bin_columns * frame->bin_rows,
        .allowance = fmax((double)OVERDRAW * frame->view->width * frame->view->height, LEAST_PIXELS)};
    int error = add_sources(sprites, work);
    if (error || !sprites->count || !sprites->bin_count)
        return error;
    const int parts = min_int(4 * work_width(work), (int)(sprites->lot_count / PART_LOTS) + 1);
    sprites->items = budget_alloc_array(budget, sprites->count, sizeof *sprites->items);
    sprites->parts = budget_zalloc(budget, parts, sizeof *sprites->parts);
    if (!sprites->items || !sprites->parts)
        return -ENOMEM;
    sprites->cursors =
        work_zalloc(work, budget, (size_t)parts * sprites->bin_count, sizeof(uint32_t), &error);
    if (!sprites->cursors)
        return error;
    sprites->part_count = parts;
    for (int i = 0; i < parts; i++) {
        sprites->parts[i].first = sprites->lot_count * i / parts;
        sprites->parts[i].end = sprites->lot_count * (i + 1) / parts;
    }
    error = work_parallel(work, parts, emit_part, sprites);
    if (!error && (sprites->largest = find_largest(sprites)) > 0)
        error = work_parallel(work, parts, thin_part, sprites);
    return error ? error : list_entries(sprites, work);
}

void sprites_finish(struct sprites *sprites)
{
    for (size_t i = 0; i < sprites->source_count; i++)
        budget_free(sprites->sources[i].knots);
    budget_free(sprites->sources);
    budget_free(sprites->lots);
    budget_free(sprites->items);
    budget_free(sprites->parts);
    budget_free(sprites->cursors);
    budget_free(sprites->starts);
    budget_free(sprites->entries);
}

static void sort_few(struct sprite_entry *entries, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const struct sprite_entry entry = entries[i];
        size_t at = i;
        for (; at && entries[at - 1].key > entry.key; at--)
            entries[at] = entries[at - 1];
        entries[at] = entry;
    }
}

/* One pass of a radix sort. `counts` are of each value of the byte. */
static int sort_by_byte(const struct sprite_entry *from, struct sprite_entry *to, size_t count, int shift,
                        uint32_t counts[256], struct work *work)
{
    for (uint32_t value = 0, total = 0; value < 256; value++) {
        total += counts[value];
        counts[value] = total - counts[value];
    }
    int error = 0;
    for (size_t i = 0; i < count && !error; i++) {
        to[counts[from[i].key >> shift & 255]++] = from[i];
        error = slice_yield(work, i);
    }
    return error;
}

int sprites_sort(const struct sprites *sprites, int bin, struct work *work,
                 const struct sprite_entry **sorted)
{
    const size_t count = sprites_in_bin(sprites, bin);
    struct sprite_entry *from = &sprites->entries[sprites->starts[bin]];
    struct sprite_entry *to = from + sprites->starts[sprites->bin_count];
    *sorted = from;
    if (count <= FEW_ENTRIES) {
        sort_few(from, count);
        return 0;
    }
    uint32_t counts[4][256] = {0};
    int error = 0;
    for (size_t i = 0; i < count && !error; i++) {
#pragma GCC unroll 4
        for (int byte = 0; byte < 4; byte++)
            counts[byte][from[i].key >> 8 * byte & 255]++;
        error = slice_yield(work, i);
    }
    for (int byte = 0; byte < 4 && !error; byte++) {
        if (counts[byte][from->key >> 8 * byte & 255] == count)
            continue;
        error = sort_by_byte(from, to, count, 8 * byte, counts[byte], work);
        struct sprite_entry *spare = from;
        *sorted = from = to;
        to = spare;
    }
    return error;
}
