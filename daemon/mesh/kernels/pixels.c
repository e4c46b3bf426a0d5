/* Shades each visible triangle once per pixel, at the pixel's centre. */
#include "mesh/kernels/pixels.h"
#include "mesh/kernels/facets.h"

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

struct queue {
    int style, count;
    struct round rounds[QUEUE_LENGTH];
};

/* Evaluates each pixel's own plane before transposing, so that there is one transposition and not three. */
SIMD_INLINE void interpolate(vf32 fields[4], const struct plane *first, const uint32_t *numbers,
                             const struct round *round)
{
    vf32 x = vf32_splat(round->x), y = round->y + vf32_from_int(block_lane_y());
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        vf32 row =
            vf32_madd(load_column(&first->per_y, numbers, i), y, load_column(&first->origin, numbers, i));
        fields[i] = vf32_madd(load_column(&first->per_x, numbers, i), i ? x + (float)i : x, row);
    }
    vf32_transpose(fields);
}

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

/* The facets' main planes: three weighted values and the depth. */
static void interpolate_main(const struct canvas *canvas, const struct round *rounds, int count,
                             vf32 (*main)[4])
{
    for (int i = 0; i < count; i++) {
        vf32 fields[4];
        interpolate(fields, canvas->mains, rounds[i].facets, &rounds[i]);
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++)
            main[i][k] = fields[k];
    }
}

/* The same for one facet's plane. */
static void spread_main(const struct plane plane, const struct round *rounds, int count, vf32 (*main)[4])
{
    for (int i = 0; i < count; i++) {
        const vf32 x = rounds[i].x + vf32_from_int(block_lane_x()),
                   y = rounds[i].y + vf32_from_int(block_lane_y());
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++)
            main[i][k] = vf32_madd(vf32_splat(plane.per_x[k]), x,
                                   vf32_madd(vf32_splat(plane.per_y[k]), y, vf32_splat(plane.origin[k])));
    }
}

static void shade_colors(struct canvas *canvas, const struct round *rounds, int count, vf32 (*main)[4])
{
    const bool perspective = canvas->frame->perspective;
    for (int i = 0; i < count; i++)
        finish_round(canvas, &rounds[i],
                     pack_color(triple_of(main[i]), perspective ? 255 / main[i][3] : vf32_splat(255)));
}

static void place_surfaces(const struct canvas *canvas, const struct round *rounds, int count,
                           vf32 (*main)[4], struct surface *surfaces)
{
    const struct frame *frame = canvas->frame;
    const bool perspective = frame->perspective, positioned = frame->has_point_lamp || frame->shadowed;
    const vf32 per_pixel = vf32_splat((float)(1 / frame->focal));
    const vf32 left = (vf32_from_int(block_lane_x()) - (float)canvas->centre_x / SUBPIXELS) * per_pixel;
    const vf32 top = (vf32_from_int(block_lane_y()) - (float)canvas->centre_y / SUBPIXELS) * per_pixel;
    for (int i = 0; i < count; i++) {
        struct triple ray = {vf32_madd(vf32_splat(rounds[i].x), per_pixel, left),
                             vf32_madd(vf32_splat(rounds[i].y), per_pixel, top), vf32_splat(1)};
        place_pixel(&surfaces[i], ray, main[i], perspective, positioned);
    }
}

static void shade_one_finish(struct canvas *canvas, const struct finish finish, const struct round *rounds,
                             int count, vf32 (*main)[4])
{
    struct surface surfaces[2 * RUN_LENGTH];
    const struct triple color = {vf32_splat(finish.color[0]), vf32_splat(finish.color[1]),
                                 vf32_splat(finish.color[2])};
    place_surfaces(canvas, rounds, count, main, surfaces);
    for (int i = 0; i < count; i++) {
        surfaces[i].specular = vf32_splat(finish.specular);
        surfaces[i].shininess = vf32_splat(finish.shininess);
    }
    lighting_run(canvas, surfaces, count, true);
    for (int i = 0; i < count; i++)
        finish_round(canvas, &rounds[i], pack_color(lighting_apply(&surfaces[i], color), vf32_splat(255)));
}

/* The first or second quad of each pixel's finish. */
SIMD_INLINE void gather_finish(vf32 fields[4], const struct canvas *canvas, const struct round *round,
                               int half)
{
    uint16_t quads[SIMD_LANES];
#pragma GCC unroll 8
    for (int lane = 0; lane < SIMD_LANES; lane++)
        quads[lane] = (uint16_t)(2 * canvas->finish_numbers[round->facets[lane]] + half);
    vf32_gather_quads(fields, &canvas->finishes[0].color, quads);
}

SIMD_INLINE struct triple tint_color(const struct canvas *canvas, const struct round *round, vi32 tinted,
                                     vf32 depth, struct triple color)
{
    uint32_t facets[SIMD_LANES];
    vu32_store(facets, vu32_load(round->facets) & (vu32)tinted);
    vf32 tint[4], unweight = canvas->frame->perspective ? 1 / depth : vf32_splat(1);
    interpolate(tint, canvas->tints, facets, round);
    return triple_select(
        tinted,
        triple_scale((struct triple){color.x * tint[0], color.y * tint[1], color.z * tint[2]}, unweight),
        color);
}

/* Gives the same bits as the two above, so that a hidden triangle changes no pixel by choosing this one. */
static void shade_any(struct canvas *canvas, const struct round *rounds, int count, vf32 (*main)[4])
{
    struct surface surfaces[2 * RUN_LENGTH];
    vi32 lit[2 * RUN_LENGTH], tinted[2 * RUN_LENGTH];
    place_surfaces(canvas, rounds, count, main, surfaces);
    for (int i = 0; i < count; i++) {
        vf32 finish[4];
        gather_finish(finish, canvas, &rounds[i], 1);
        lit[i] = (vi32)finish[2];
        tinted[i] = (vi32)finish[3];
        surfaces[i].specular = (vf32)((vi32)finish[0] & lit[i]);
        surfaces[i].shininess = finish[1];
    }
    lighting_run(canvas, surfaces, count, true);
    for (int i = 0; i < count; i++) {
        vf32 base[4], scale = vf32_splat(255);
        gather_finish(base, canvas, &rounds[i], 0);
        struct triple color = triple_of(base);
        if (vi32_signs(tinted[i]))
            color = tint_color(canvas, &rounds[i], tinted[i], main[i][3], color);
        color = triple_select(lit[i], lighting_apply(&surfaces[i], color), triple_of(main[i]));
        if (canvas->frame->perspective)
            scale = vf32_select(lit[i], scale, 255 / main[i][3]);
        finish_round(canvas, &rounds[i], pack_color(color, scale));
    }
}

/* The facet that all the rounds show, or 0 if there are several. */
static int find_only_facet(const struct round *rounds, int count)
{
    const int facet = (int)rounds[0].facets[0];
    if (facet != (int)rounds[count - 1].facets[0])
        return 0;
    vi32 others = {0};
    for (int i = 0; i < count; i++) {
        const vi32 facets = (vi32)vu32_load(rounds[i].facets);
        others |= (facets != facet) & (facets > 0);
    }
    return vi32_signs(others) ? 0 : facet;
}

static void shade_plain(struct canvas *canvas, const struct round *rounds, int count)
{
    if (count < 1)
        return;
    vf32 main[2 * RUN_LENGTH][4];
    const int only = find_only_facet(rounds, count);
    if (only)
        spread_main(canvas->mains[only], rounds, count, main);
    else
        interpolate_main(canvas, rounds, count, main);
    const int any = (int)rounds[0].facets[__builtin_ctz(vi32_signs((vi32)vu32_load(rounds[0].facets) > 0))];
    const struct finish *finish = &canvas->finishes[canvas->finish_numbers[any]];
    if (!canvas->lit || (only && !finish->lit))
        shade_colors(canvas, rounds, count, main);
    else if (!canvas->varied || (only && !finish->tinted))
        shade_one_finish(canvas, *finish, rounds, count, main);
    else
        shade_any(canvas, rounds, count, main);
    canvas_spend(canvas, count);
}

static void shade_in_place(struct canvas *canvas, const struct style *style, const struct round *rounds,
                           int count)
{
    struct spray sprays[RUN_LENGTH];
    vi32 colors[RUN_LENGTH];
    const vf32 lane_x = vf32_from_int(block_lane_x()), lane_y = vf32_from_int(block_lane_y());
    for (int i = 0; i < count; i++) {
        sprays[i].facets = (vi32)vu32_load(rounds[i].facets);
        sprays[i].x = rounds[i].x + lane_x;
        sprays[i].y = rounds[i].y + lane_y;
    }
    if (count > 0)
        shading_run(canvas, style, sprays, count, colors);
    for (int i = 0; i < count; i++)
        finish_round(canvas, &rounds[i], colors[i]);
}

/* Closes the gaps between the pixels first. */
static void shade_packed(struct canvas *canvas, const struct style *style, const struct round *rounds,
                         int count)
{
    uint32_t pixels[(QUEUE_LENGTH + 1) * SIMD_LANES]; /* the facet, y and x in 16, 8 and 8 bits */
    int32_t places[QUEUE_LENGTH][SIMD_LANES];
    int total = 0;
    for (int i = 0; i < count; i++) {
        const uint32_t corner = (uint32_t)rounds[i].y << 8 | (uint32_t)rounds[i].x;
#pragma GCC unroll 8
        for (int lane = 0; lane < SIMD_LANES; lane++) {
            const uint32_t facet = rounds[i].facets[lane];
            pixels[total] = facet << 16 | (corner + (lane / BLOCK_WIDTH << 8) + lane % BLOCK_WIDTH);
            places[i][lane] = facet ? total : 0;
            total += facet != 0;
        }
    }
    if (total < 1)
        return;
    vu32_store(&pixels[total], (vu32){0});

    struct spray sprays[QUEUE_LENGTH];
    vi32 colors[QUEUE_LENGTH];
    int spray_count = 0;
    for (int first = 0; first < total; first += SIMD_LANES) {
        vi32 packed = (vi32)vu32_load(&pixels[first]);
        sprays[spray_count++] =
            (struct spray){packed >> 16, vf32_from_int(packed & 255), vf32_from_int(packed >> 8 & 255)};
    }
    for (int first = 0; first < spray_count; first += RUN_LENGTH)
        shading_run(canvas, style, &sprays[first], min_int(spray_count - first, RUN_LENGTH), &colors[first]);
    memcpy(pixels, colors, spray_count * sizeof *colors);
    for (int i = 0; i < count; i++)
        finish_round(canvas, &rounds[i], (vi32)vu32_gather(pixels, (vi32)vu32_load(places[i])));
}

/* Shades rounds that are all of one style. Along edges, with 4 samples, most have few pixels. */
static void shade_styled(struct canvas *canvas, int number, const struct round *rounds, int count)
{
    const struct style *style = &canvas->styles[number];
    vi32 filled = {0};
    for (int i = 0; i < count; i++)
        filled -= (vi32)vu32_load(rounds[i].facets) > 0;
    int total = 0;
    for (int lane = 0; lane < SIMD_LANES; lane++)
        total += filled[lane];
    if (4 * total < 3 * (count - 1) * SIMD_LANES) {
        shade_packed(canvas, style, rounds, count);
        return;
    }
    for (int first = 0; first < count; first += RUN_LENGTH)
        shade_in_place(canvas, style, &rounds[first], min_int(count - first, RUN_LENGTH));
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
    if (queue->count && queue->style)
        shade_styled(canvas, queue->style, queue->rounds, queue->count);
    else if (queue->count)
        shade_plain(canvas, queue->rounds, queue->count);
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
    if (!canvas->has_styled) {
        shade_plain(canvas, rounds, count);
    } else if (canvas->finish_count == 2 && canvas->samples == 1) {
        shade_styled(canvas, 1, rounds, count);
    } else {
        vi32 styles[RUN_LENGTH + SAMPLE_LIMIT];
        for (int i = 0; i < count; i++)
            styles[i] = canvas->finish_count == 2 ? vi32_splat(1) : find_styles(canvas, &rounds[i]);
        for (int i = 0; i < count; i++)
            enqueue(canvas, queues, &rounds[i], styles[i]);
    }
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

void pixels_shade(struct canvas *canvas)
{
    if (canvas->facet_count == 1)
        return;
    if (canvas->samples == 1)
        shade_bin(canvas, 1);
    else
        shade_bin(canvas, SAMPLE_LIMIT);
    facets_reset(canvas);
    canvas->drawn = true;
}
