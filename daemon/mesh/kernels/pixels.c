/* Shades each visible triangle once per pixel, at the pixel's centre. */
#include "mesh/kernels/pixels.h"
#include "mesh/kernels/facets.h"
#include "mesh/kernels/packing.h"
#include "mesh/kernels/stencil.h"

/* One facet to shade in each pixel of a block, or 0. A block takes as many rounds as a pixel has facets. */
struct round {
    uint32_t facets[SIMD_LANES] __attribute__((aligned(SIMD_BYTES)));
    struct block *block;
    float x, y; /* of the block's first pixel */
};

/*
 * Where a bin has several styles, the rounds of each wait until they fill a queue or another needs it. With 4
 * samples, those that lack pixels have queues of their own, since they will be packed.
 */
#define QUEUE_COUNT 16
#define QUEUE_LENGTH (2 * RUN_LENGTH)

#define LIST_ROOM ((QUEUE_LENGTH + 1) * SIMD_LANES)

struct queue {
    int style, count;
    struct round rounds[QUEUE_LENGTH];
};

/* Gives each colour to all the samples of its facet in its pixel. */
SIMD_INLINE void finish_round(const struct canvas *canvas, const struct round *round, vi32 colors)
{
    vi32 facets = (vi32)vu32_load(round->facets), waiting = facets > 0;
    if (canvas->samples == 1) {
        round->block->word = vi32_select(waiting, colors, round->block->word);
        return;
    }
    const ptrdiff_t plane = canvas->plane_blocks;
    struct block *block = round->block;
#pragma GCC unroll 4
    for (int sample = 0; sample < SAMPLE_LIMIT; sample++, block += plane)
        block->word = vi32_select(waiting & (block->word == facets), colors, block->word);
}

static void shade_sprays(struct canvas *canvas, int style, const struct spray *sprays, int count,
                         vi32 *colors)
{
    if (!style)
        plain_run(canvas, sprays, count, colors);
    for (int first = 0; style && first < count; first += RUN_LENGTH)
        shading_run(canvas, &canvas->styles[style], &sprays[first], min_int(count - first, RUN_LENGTH),
                    &colors[first]);
}

static void shade_in_place(struct canvas *canvas, int style, const struct round *rounds, int count)
{
    struct spray sprays[QUEUE_LENGTH];
    vi32 colors[QUEUE_LENGTH];
    const vf32 lane_x = vf32_from_int(block_lane_x()), lane_y = vf32_from_int(block_lane_y());
    for (int i = 0; i < count; i++) {
        sprays[i].facets = (vi32)vu32_load(rounds[i].facets);
        sprays[i].x = rounds[i].x + lane_x;
        sprays[i].y = rounds[i].y + lane_y;
    }
    if (count > 0)
        shade_sprays(canvas, style, sprays, count, colors);
    for (int i = 0; i < count; i++)
        finish_round(canvas, &rounds[i], colors[i]);
}

/* An entry in a list of pixels has the facet, y and x in 16, 8 and 8 bits. These are a block's last two. */
SIMD_INLINE vi32 list_places(int x, int y)
{
    return (block_lane_y() << 8 | block_lane_x()) + (y << 8 | x);
}

/* Replaces each entry with its colour. */
static void shade_list(struct canvas *canvas, int style, uint32_t pixels[LIST_ROOM], size_t total)
{
    struct spray sprays[QUEUE_LENGTH];
    int count = 0;
    vu32_store(&pixels[total], (vu32){0});
    for (size_t first = 0; first < total; first += SIMD_LANES) {
        const vi32 packed = (vi32)vu32_load(&pixels[first]);
        sprays[count++] =
            (struct spray){packed >> 16, vf32_from_int(packed & 255), vf32_from_int(packed >> 8 & 255)};
    }
    if (count)
        shade_sprays(canvas, style, sprays, count, (vi32 *)pixels);
}

/* Closes the gaps between the pixels first. */
static void shade_packed(struct canvas *canvas, int style, const struct round *rounds, int count)
{
    uint32_t pixels[LIST_ROOM] __attribute__((aligned(SIMD_BYTES)));
    size_t starts[QUEUE_LENGTH], total = 0;
    for (int i = 0; i < count; i++) {
        const vi32 facets = (vi32)vu32_load(rounds[i].facets);
        const vi32 places = list_places((int)rounds[i].x, (int)rounds[i].y);
        starts[i] = total;
        total += packing_store(&pixels[total], facets << 16 | places, vi32_signs(facets > 0));
    }
    shade_list(canvas, style, pixels, total);
    for (int i = 0; i < count; i++)
        finish_round(canvas, &rounds[i],
                     packing_load(&pixels[starts[i]], vi32_signs((vi32)vu32_load(rounds[i].facets) > 0)));
}

static bool are_sparse(const struct round *rounds, int count)
{
    vi32 filled = {0};
    for (int i = 0; i < count; i++)
        filled -= (vi32)vu32_load(rounds[i].facets) > 0;
    int total = 0;
    for (int lane = 0; lane < SIMD_LANES; lane++)
        total += filled[lane];
    return 4 * total < 3 * (count - 1) * SIMD_LANES;
}

/*
 * Shades rounds that are all of one style, or 0 for none. Along edges, with 4 samples, most have few pixels.
 */
static void shade_rounds(struct canvas *canvas, int style, const struct round *rounds, int count)
{
    if ((style || canvas->samples > 1) && are_sparse(rounds, count))
        shade_packed(canvas, style, rounds, count);
    else
        shade_in_place(canvas, style, rounds, count);
}

/* Each pixel's style number, or 0 if it needs none. */
SIMD_INLINE vi32 find_styles(const struct canvas *canvas, const struct round *round)
{
    vi32 numbers = {0};
#pragma GCC unroll 8
    for (int lane = 0; lane < SIMD_LANES; lane++)
        numbers[lane] = canvas->finish_numbers[round->facets[lane]];
    return (numbers - FACET_STYLED) & (numbers >= FACET_STYLED);
}

static void flush_queue(struct canvas *canvas, struct queue *queue)
{
    if (queue->count)
        shade_rounds(canvas, queue->style, queue->rounds, queue->count);
    queue->count = 0;
}

/* Splits a round among the queues of its styles. */
SIMD_INLINE void enqueue(struct canvas *canvas, struct queue *queues, const struct round *round, vi32 styles)
{
    const vi32 facets = (vi32)vu32_load(round->facets);
    for (unsigned lanes = vi32_signs(facets > 0); lanes;) {
        const int style = styles[__builtin_ctz(lanes)];
        const unsigned own = lanes & vi32_signs(styles == style);
        const bool partial = canvas->samples > 1 && own != (1U << SIMD_LANES) - 1;
        struct queue *queue = &queues[(2U * style + partial) % QUEUE_COUNT];
        if (queue->style != style || queue->count == QUEUE_LENGTH)
            flush_queue(canvas, queue);
        queue->style = style;
        struct round *part = &queue->rounds[queue->count++];
        *part = *round;
        vu32_store(part->facets, (vu32)(facets & (styles == style)));
        lanes &= ~own;
    }
}

static void shade_run(struct canvas *canvas, struct queue *queues, const struct round *rounds, int count)
{
    vi32 styles[RUN_LENGTH + SAMPLE_LIMIT];
    for (int i = 0; i < count; i++)
        styles[i] = find_styles(canvas, &rounds[i]);
    for (int i = 0; i < count; i++)
        enqueue(canvas, queues, &rounds[i], styles[i]);
}

/* Returns how many rounds the block needs. Their number is hard to predict, so it decides no branch. */
SIMD_INLINE int find_rounds(struct round *rounds, struct block *block, ptrdiff_t plane, int samples, float x,
                            float y)
{
    vi32 words[SAMPLE_LIMIT];
#pragma GCC unroll 4
    for (int sample = 0; sample < samples; sample++)
        words[sample] = block[sample * plane].word;
    int count = 0;
#pragma GCC unroll 4
    for (int i = 0; i < samples; i++) {
        vi32 facets = {0};
#pragma GCC unroll 4
        for (int sample = i; sample < samples; sample++)
            facets = sample == i ? words[i] : vi32_select(facets > 0, facets, words[sample]);
        vi32 waiting = facets > 0;
        if (i == 0 && !vi32_signs(waiting))
            return 0;
#pragma GCC unroll 4
        for (int sample = i + 1; sample < samples; sample++)
            words[sample] &= words[sample] != facets;
        vu32_store(rounds[i].facets, (vu32)(facets & waiting));
        rounds[i].block = block;
        rounds[i].x = x;
        rounds[i].y = y;
        count += vi32_signs(waiting) != 0;
    }
    return count;
}

/* For a bin of several styles. */
SIMD_INLINE void shade_bin(struct canvas *canvas, int samples)
{
    const struct box box = canvas->waiting;
    const int left = box.x0 & -BLOCK_WIDTH;
    const ptrdiff_t plane = canvas->plane_blocks;
    struct round rounds[RUN_LENGTH + SAMPLE_LIMIT];
    struct queue queues[QUEUE_COUNT];
    for (int i = 0; i < QUEUE_COUNT; i++)
        queues[i].style = queues[i].count = 0;
    int count = 0;
    for (int y = box.y0 & -BLOCK_HEIGHT; y < box.y1 && !canvas->error; y += BLOCK_HEIGHT) {
        struct block *block = &canvas->blocks[y / BLOCK_HEIGHT * canvas->row_blocks + left / BLOCK_WIDTH];
        for (int x = left; x < box.x1; x += BLOCK_WIDTH) {
            count += find_rounds(&rounds[count], block++, plane, samples, (float)x, (float)y);
            if (count >= RUN_LENGTH) {
                shade_run(canvas, queues, rounds, count);
                count = 0;
            }
        }
    }
    shade_run(canvas, queues, rounds, count);
    for (int i = 0; i < QUEUE_COUNT; i++)
        flush_queue(canvas, &queues[i]);
}

static void shade_blocks(struct canvas *canvas, int style, const struct spray *sprays,
                         struct block *const *blocks, int count)
{
    vi32 colors[RUN_LENGTH];
    if (count)
        shade_sprays(canvas, style, sprays, count, colors);
    for (int i = 0; i < count; i++)
        blocks[i]->word = vi32_select(-sprays[i].facets, colors[i], blocks[i]->word);
}

/* A bin of one style needs no rounds. With one sample, each block is a spray as it is. */
static void shade_one_sample(struct canvas *canvas, int style)
{
    const struct box box = canvas->waiting;
    const int left = box.x0 & -BLOCK_WIDTH;
    struct spray sprays[RUN_LENGTH];
    struct block *blocks[RUN_LENGTH];
    int count = 0;
    for (int y = box.y0 & -BLOCK_HEIGHT; y < box.y1 && !canvas->error; y += BLOCK_HEIGHT) {
        struct block *block = &canvas->blocks[y / BLOCK_HEIGHT * canvas->row_blocks + left / BLOCK_WIDTH];
        const vf32 ys = vf32_from_int(block_lane_y() + y);
        vi32 xs = block_lane_x() + left;
        for (int x = left; x < box.x1; x += BLOCK_WIDTH, xs += BLOCK_WIDTH, block++) {
            const vi32 waiting = block->word > 0;
            if (!vi32_signs(waiting))
                continue;
            sprays[count] = (struct spray){block->word & waiting, vf32_from_int(xs), ys};
            blocks[count++] = block;
            if (count == RUN_LENGTH) {
                shade_blocks(canvas, style, sprays, blocks, count);
                count = 0;
            }
        }
    }
    shade_blocks(canvas, style, sprays, blocks, count);
}

/* With 4 samples, a pixel enters a list at the first sample of each of its facets. */
struct listing {
    struct block *block;
    uint16_t starts[SAMPLE_LIMIT]; /* of each sample's entries */
    uint8_t lanes[SAMPLE_LIMIT];   /* that have one */
};

/* Returns the list's new length. */
SIMD_INLINE size_t list_block(struct listing *listing, const vi32 words[SAMPLE_LIMIT], vi32 places,
                              uint32_t *pixels, size_t total)
{
#pragma GCC unroll 4
    for (int sample = 0; sample < SAMPLE_LIMIT; sample++) {
        vi32 repeated = {0};
#pragma GCC unroll 4
        for (int earlier = 0; earlier < sample; earlier++)
            repeated |= words[sample] == words[earlier];
        const unsigned lanes = vi32_signs(words[sample] > 0) & ~vi32_signs(repeated);
        listing->starts[sample] = (uint16_t)total;
        listing->lanes[sample] = (uint8_t)lanes;
        total += packing_store(&pixels[total], (vi32)((vu32)words[sample] << 16) | places, lanes);
    }
    return total;
}

SIMD_INLINE void finish_listing(const struct listing *listing, ptrdiff_t plane, const uint32_t *list)
{
    struct block *block = listing->block;
    vi32 words[SAMPLE_LIMIT], colors[SAMPLE_LIMIT];
#pragma GCC unroll 4
    for (int sample = 0; sample < SAMPLE_LIMIT; sample++, block += plane) {
        words[sample] = block->word;
        vi32 color =
            vi32_select(words[sample] > 0,
                        packing_load(&list[listing->starts[sample]], listing->lanes[sample]), words[sample]);
#pragma GCC unroll 4
        for (int earlier = 0; earlier < sample; earlier++)
            color = vi32_select(words[sample] == words[earlier], colors[earlier], color);
        block->word = colors[sample] = color;
    }
}

static void shade_listings(struct canvas *canvas, int style, const struct listing *listings, int count,
                           uint32_t pixels[LIST_ROOM], size_t total)
{
    const ptrdiff_t plane = canvas->plane_blocks;
    shade_list(canvas, style, pixels, total);
    for (int i = 0; i < count; i++)
        finish_listing(&listings[i], plane, pixels);
}

static void shade_all_samples(struct canvas *canvas, int style)
{
    const struct box box = canvas->waiting;
    const int left = box.x0 & -BLOCK_WIDTH;
    const ptrdiff_t plane = canvas->plane_blocks;
    uint32_t pixels[LIST_ROOM] __attribute__((aligned(SIMD_BYTES)));
    struct listing listings[QUEUE_LENGTH];
    size_t total = 0;
    int count = 0;
    for (int y = box.y0 & -BLOCK_HEIGHT; y < box.y1 && !canvas->error; y += BLOCK_HEIGHT) {
        struct block *block = &canvas->blocks[y / BLOCK_HEIGHT * canvas->row_blocks + left / BLOCK_WIDTH];
        for (int x = left; x < box.x1; x += BLOCK_WIDTH, block++) {
            const vi32 words[SAMPLE_LIMIT] = {block->word, block[plane].word, block[2 * plane].word,
                                              block[3 * plane].word};
            if (!vi32_signs((words[0] > 0) | (words[1] > 0) | (words[2] > 0) | (words[3] > 0)))
                continue;
            listings[count].block = block;
            total = list_block(&listings[count++], words, list_places(x, y), pixels, total);
            if (count == QUEUE_LENGTH || total > (size_t)(QUEUE_LENGTH - SAMPLE_LIMIT) * SIMD_LANES) {
                shade_listings(canvas, style, listings, count, pixels, total);
                total = count = 0;
            }
        }
    }
    shade_listings(canvas, style, listings, count, pixels, total);
}

static void shade_waiting(struct canvas *canvas)
{
    const bool mixed = canvas->has_styled && canvas->finish_count > 2;
    if (!mixed)
        (canvas->samples == 1 ? shade_one_sample : shade_all_samples)(canvas, canvas->has_styled ? 1 : 0);
    else if (canvas->samples == 1)
        shade_bin(canvas, 1);
    else
        shade_bin(canvas, SAMPLE_LIMIT);
}

void pixels_shade(struct canvas *canvas)
{
    if (canvas->facet_count == 1)
        return;
    const int turns = canvas->frame->volumes && stencil_hold_back(canvas) ? SAMPLE_LIMIT : 1;
    for (int sample = 0; sample < turns; sample++) {
        if (sample)
            stencil_release(canvas, sample);
        shade_waiting(canvas);
    }
    facets_reset(canvas);
    canvas->drawn = true;
}
