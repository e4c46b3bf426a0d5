/*
 * Compiled once for each instruction set. Rows are classified a lane each, and runs measured a pixel a lane.
 */
#include "draw/facet_kernels.h"

#include "pixel/simd_float.h"
#include "pixel/simd_pixel_coverage.h"

/* An upright piece is taken to be this wide, which keeps a divisor above zero. */
#define NARROWEST 0x1p-20F
/* A level that is halfway goes up, whatever the rounding errors. */
#define HALF_LEVEL 0.502F

/* An edge from the top down, in pixels from the tile's corner. */
struct side {
    float top, bottom;
    float top_x, slope;
    float sign;
    int first_word, end_word;
};

/* The pieces of one side in the rows of a word. */
struct pieces {
    float left[WORD_ROWS], width[WORD_ROWS];
    float weight[WORD_ROWS]; /* the signed height over the width, in levels */
};

/* For each row, bits for its runs. */
struct tally {
    vi32 crossed;      /* by a side */
    vi32 begun, ended; /* not wholly left of all sides, and wholly right of them all */
    vi32 ones, twos;   /* the winding of those that no side crosses */
    vi32 uneven;       /* all, if a side ends within the row */
};

SIMD_INLINE struct side side_of(struct edge edge, int column, int row)
{
    const float unit = 1.0F / FIXED_ONE;
    int top = min_int(edge.y0, edge.y1) - row * TILE_SIZE * FIXED_ONE;
    int bottom = max_int(edge.y0, edge.y1) - row * TILE_SIZE * FIXED_ONE;
    int down = -(edge.y0 < edge.y1);
    int top_x = (edge.x0 & down) + (edge.x1 & ~down) - column * TILE_SIZE * FIXED_ONE;
    const int word = WORD_ROWS * FIXED_ONE;
    return (struct side){(float)top * unit,
                         (float)bottom * unit,
                         (float)top_x * unit,
                         (float)(edge.x1 - edge.x0) / (float)(edge.y1 - edge.y0),
                         (float)(down | 1),
                         max_int(top, 0) / word,
                         max_int(bottom + word - 1, 0) / word};
}

/* The bits of the runs from the one that x lies in. */
SIMD_INLINE vi32 runs_from(vf32 x)
{
    vf32 run = vf32_clamp(x * (1.0F / RUN_LENGTH), 0, 8);
    vi32 power_of_two = (__builtin_convertvector(run, vi32) + 127) << 23;
    return -__builtin_convertvector((vf32)power_of_two, vi32);
}

SIMD_INLINE void cut_side(const struct side *side, vf32 y, struct pieces *pieces, int lane,
                          struct tally *tally)
{
    vf32 upper = vf32_clamp(y, side->top, side->bottom), lower = vf32_clamp(y + 1, side->top, side->bottom);
    vf32 height = lower - upper;
    vf32 from = side->top_x + (upper - side->top) * side->slope, across = height * side->slope;
    vf32 left = vf32_min(from, from + across), width = vf32_max(vf32_abs(across), vf32_splat(NARROWEST));
    vu32_store(pieces->left + lane, (vu32)left);
    vu32_store(pieces->width + lane, (vu32)width);
    vu32_store(pieces->weight + lane, (vu32)(height * (side->sign * 255) / width));

    vi32 present = height > 0;
    vi32 begun = runs_from(left) & present, ended = runs_from(left + width + RUN_LENGTH);
    tally->crossed |= begun & ~ended;
    tally->begun |= begun;
    tally->ended &= ended | ~present;
    tally->uneven |= present & (height < 1);
    tally->twos ^= begun & (tally->ones ^ (vi32)vf32_splat(side->sign) >> 31);
    tally->ones ^= begun;
}

/* The area right of a piece in the pixels whose right sides are at x. */
SIMD_INLINE vf32 area_right_of(const struct pieces *pieces, int row, vf32 x)
{
    vf32 reach = x - pieces->left[row];
    /* Along the piece's width, it enters the pixel at the first and leaves at the second. */
    vf32 enters = vf32_clamp(reach - 1, 0, pieces->width[row]),
         leaves = vf32_clamp(reach, 0, pieces->width[row]);
    return (enters + (leaves - enters) * (reach - (enters + leaves) * 0.5F)) * pieces->weight[row];
}

SIMD_INLINE void measure_runs(struct mask *mask, int word, const struct pieces *pieces, int count,
                              bool even_odd)
{
    for (uint64_t runs = mask->partial.words[word]; runs;) {
        int start = take_run(&runs, 0), row = start >> TILE_SHIFT;
#pragma GCC unroll 2
        for (int i = start; i < start + RUN_LENGTH; i += SIMD_LANES) {
            vf32 x = vf32_from_int(vi32_lane_numbers() + (i & (TILE_SIZE - 1)) + 1);
            vf32 area = area_right_of(pieces, row, x);
#pragma GCC unroll 2
            for (int side = 1; side < count; side++)
                area += area_right_of(pieces + side, row, x);
            if (even_odd)
                area -= vf32_from_int(vf32_round(area * (1.0F / 510))) * 510;
            coverage_store(mask->levels + word * WORD_PIXELS + i,
                           __builtin_convertvector(vf32_abs(area) + HALF_LEVEL, vi32));
        }
    }
}

static void cover(struct mask *mask, struct facet facet, int column, int row, int y0, int y1)
{
    struct side sides[FACET_EDGES];
    for (int i = 0; i < facet.count; i++)
        sides[i] = side_of(facet.edges[i], column, row);

    mask_begin(mask, y0, y1);
    for (int word = mask->first_word; word < mask->end_word; word++) {
        const struct side *present[FACET_EDGES + 1];
        int count = 0;
        for (int i = 0; i < facet.count; i++) {
            present[count] = &sides[i];
            count += (word >= sides[i].first_word) & (word < sides[i].end_word);
        }
        if (count == 0)
            continue;

        struct pieces pieces[FACET_EDGES];
        for (int lane = 0; lane < WORD_ROWS; lane += SIMD_LANES) {
            int y = word * WORD_ROWS + lane;
            struct tally tally = {.ended = vi32_splat(-1)};
            for (int i = 0; i < count; i++)
                cut_side(present[i], vf32_from_int(vi32_lane_numbers() + y), &pieces[i], lane, &tally);
            vi32 partial = tally.crossed | (tally.uneven & tally.begun & ~tally.ended);
            vi32 inside = facet.even_odd ? tally.ones : tally.ones | tally.twos;
            coverage_store(mask->partial.rows + y, partial & 0xff);
            coverage_store(mask->full.rows + y, inside & ~partial & ~tally.uneven & 0xff);
        }
        if (count == 2 && !facet.even_odd)
            measure_runs(mask, word, pieces, 2, false);
        else
            measure_runs(mask, word, pieces, count, facet.even_odd);
    }
}

const struct facet_kernels SIMD_NAME(facet_kernels) = {cover};
