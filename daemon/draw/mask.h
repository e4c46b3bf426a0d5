/*
 * How much of each pixel of one tile a shape covers. Coverage sources write masks, clips narrow them and
 * blenders read them.
 *
 * A tile is 512 runs of 8 pixels, in memory order. Each run is clear, full or partial, and only partial runs
 * have their levels set, so the cost of a mask follows the shape's outline and not its area.
 */
#pragma once

#include "draw/geometry.h"
#include "pixel/sheet.h"

#define RUN_LENGTH 8
#define WORD_ROWS 8
#define WORD_PIXELS (WORD_ROWS * TILE_SIZE)
#define MASK_WORDS (TILE_SIZE / WORD_ROWS)

_Static_assert(TILE_SIZE == 8 * RUN_LENGTH && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "a row of runs is one byte, and the lowest byte of a word is its first row");

/* A bit for each run. */
union run_bits {
    uint8_t rows[TILE_SIZE];
    uint64_t words[MASK_WORDS];
};

/* Scratch memory of one thread. */
struct mask {
    _Alignas(64) uint8_t levels[TILE_PIXELS]; /* 0 to 255 */
    union run_bits full, partial;             /* no run is in both */
    int first_word, end_word;                 /* no bit is set outside these */
};

/* Makes every run clear, ready for the rows from y0 up to y1 to be set. */
static inline void mask_begin(struct mask *mask, int y0, int y1)
{
    mask->full = mask->partial = (union run_bits){0};
    mask->first_word = y0 / WORD_ROWS;
    mask->end_word = (y1 + WORD_ROWS - 1) / WORD_ROWS;
}

/* Removes the lowest bit, and gives the index of its run's first pixel. */
static inline int take_run(uint64_t *bits, int word)
{
    int run = __builtin_ctzll(*bits);
    *bits &= *bits - 1;
    return word * WORD_PIXELS + run * RUN_LENGTH;
}

/* `fixed` is relative to the tile, and overlaps it. */
void mask_from_box(struct mask *mask, struct box fixed);
void mask_intersect(struct mask *mask, const struct mask *other);

/* The pixels around the runs of one word, or a box of zeros. */
struct box mask_word_bounds(const struct mask *mask, int word);

/* These are exact: they look at the levels of partial runs where they have to. */
bool mask_is_clear(const struct mask *mask);
bool mask_is_full(const struct mask *mask);
