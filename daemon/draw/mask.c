#include "draw/mask.h"

#include <string.h>

#include "pixel/spans.h"

/* How much of a pixel lies between two fixed-point coordinates. */
static int overlap(int pixel, int low, int high)
{
    return min_int(high, (pixel + 1) * FIXED_ONE) - max_int(low, pixel * FIXED_ONE);
}

static uint8_t level_of(int width, int height)
{
    return (uint8_t)((width * height * 255 + FIXED_ONE * FIXED_ONE / 2) >> (2 * FIXED_SHIFT));
}

static unsigned runs_between(int first, int end)
{
    return first < end ? (1U << end) - (1U << first) : 0;
}

/* The rows from y0 up to y1 must all be covered to the same height. */
static void set_rows(struct mask *mask, struct box fixed, int y0, int y1)
{
    const int run = RUN_LENGTH * FIXED_ONE;
    struct box pixels = fixed_box_pixels(fixed);
    int height = overlap(y0, fixed.y0, fixed.y1), last = pixels.x1 - 1;

    uint8_t levels[TILE_SIZE] = {0};
    memset(levels + pixels.x0, level_of(FIXED_ONE, height), (size_t)box_width(pixels));
    levels[pixels.x0] = level_of(overlap(pixels.x0, fixed.x0, fixed.x1), height);
    levels[last] = level_of(overlap(last, fixed.x0, fixed.x1), height);

    unsigned touched = runs_between(fixed.x0 / run, (fixed.x1 + run - 1) / run);
    unsigned full = height == FIXED_ONE ? runs_between((fixed.x0 + run - 1) / run, fixed.x1 / run) : 0;
    for (ptrdiff_t y = y0; y < y1; y++) {
        memcpy(mask->levels + y * TILE_SIZE, levels, sizeof levels);
        mask->full.rows[y] = (uint8_t)full;
        mask->partial.rows[y] = (uint8_t)(touched & ~full);
    }
}

void mask_from_box(struct mask *mask, struct box fixed)
{
    fixed = box_intersect(fixed, fixed_box_of_pixels(tile_box(0, 0)));
    struct box pixels = fixed_box_pixels(fixed);
    mask_begin(mask, pixels.y0, pixels.y1);
    set_rows(mask, fixed, pixels.y0, pixels.y0 + 1);
    if (box_height(pixels) > 2)
        set_rows(mask, fixed, pixels.y0 + 1, pixels.y1 - 1);
    if (box_height(pixels) > 1)
        set_rows(mask, fixed, pixels.y1 - 1, pixels.y1);
}

void mask_intersect(struct mask *mask, const struct mask *other)
{
    for (int word = mask->first_word; word < mask->end_word; word++) {
        uint64_t full = mask->full.words[word], partial = mask->partial.words[word];
        uint64_t other_full = other->full.words[word], other_partial = other->partial.words[word];

        for (uint64_t runs = full & other_partial; runs;) {
            int start = take_run(&runs, word);
            memcpy(mask->levels + start, other->levels + start, RUN_LENGTH);
        }
        for (uint64_t runs = partial & other_partial; runs;) {
            int start = take_run(&runs, word);
            for (int i = start; i < start + RUN_LENGTH; i++)
                mask->levels[i] = (uint8_t)pixel_scale(mask->levels[i], other->levels[i]);
        }
        mask->full.words[word] = full & other_full;
        mask->partial.words[word] = (partial & (other_full | other_partial)) | (full & other_partial);
    }
}

struct box mask_word_bounds(const struct mask *mask, int word)
{
    uint64_t runs = mask->full.words[word] | mask->partial.words[word];
    if (!runs)
        return (struct box){0};
    uint64_t folded = runs | runs >> 32;
    folded |= folded >> 16;
    unsigned columns = (folded | folded >> 8) & 0xff;
    return (struct box){__builtin_ctz(columns) * RUN_LENGTH, word * WORD_ROWS + __builtin_ctzll(runs) / 8,
                        (32 - __builtin_clz(columns)) * RUN_LENGTH,
                        (word + 1) * WORD_ROWS - __builtin_clzll(runs) / 8};
}

static bool partial_runs_equal(const struct mask *mask, uint64_t expected)
{
    for (int word = mask->first_word; word < mask->end_word; word++) {
        for (uint64_t runs = mask->partial.words[word]; runs;) {
            if (memcmp(mask->levels + take_run(&runs, word), &expected, RUN_LENGTH) != 0)
                return false;
        }
    }
    return true;
}

bool mask_is_clear(const struct mask *mask)
{
    for (int word = mask->first_word; word < mask->end_word; word++) {
        if (mask->full.words[word])
            return false;
    }
    return partial_runs_equal(mask, 0);
}

bool mask_is_full(const struct mask *mask)
{
    uint64_t everywhere = UINT64_MAX;
    for (int word = 0; word < MASK_WORDS; word++)
        everywhere &= mask->full.words[word] | mask->partial.words[word];
    return everywhere == UINT64_MAX && partial_runs_equal(mask, UINT64_MAX);
}
