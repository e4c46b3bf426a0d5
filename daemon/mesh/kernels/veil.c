/*
 * Sprites come from the nearest, and add up in floats, once for each pixel: its veil. When the next sprite
 * lies behind one of the pixel's surfaces, which are its samples and their translucent fragments, the veil is
 * laid just in front of that surface and a new one begins. So the order is exact for each sample, while a
 * sprite costs the same with one sample or four. A pixel is closed once all of its samples are passed.
 */
#include "mesh/kernels/veil.h"

#include <errno.h>
#include <float.h>

#include "mesh/kernels/layers.h"
#include "mesh/kernels/sprite_shapes.h"
#include "mesh/kernels/texture.h"

/* Nothing that lies behind so little could be seen. */
#define LEAST_CLEAR (1 / 1024.0F)
/* In place of the next depth. No sprite is that far. */
#define CLOSED (-FLT_MAX)
#define SPRITES_AHEAD 6

static const int block_rows = BLOCK_HEIGHT;

struct veil {
    struct triple color; /* premultiplied, where 255 is full */
    vf32 clear;          /* the share that gets through; 0 in a closed pixel */
    vf32 next;           /* the depth of the nearest surface that has not been passed, or NO_DEPTH */
};

/* One thread's own, numbered like the canvas's first plane of blocks. */
struct veils {
    struct veil blocks[BLOCK_LIMIT];
    vf32 glows[BLOCK_LIMIT]; /* alpha that takes nothing from the sprites behind it */
};

/* One bin's. */
struct veiling {
    struct canvas *canvas;
    struct veils *veils;
    float far;
    bool glows; /* whether those are in use */
};

/* The background is behind every sprite, even one past the far plane. */
SIMD_INLINE vf32 surface_depth(const struct veiling *job, const struct block *block)
{
    return vf32_select(block->depth > job->far, block->depth, vf32_splat(NO_DEPTH));
}

SIMD_INLINE vf32 nearest_behind(vf32 nearest, vf32 surface, float depth)
{
    return vf32_max(nearest, vf32_select(surface <= depth, surface, nearest));
}

/* Sets `next` for a sprite of this depth. Returns the lanes in which some sample is still behind it. */
SIMD_INLINE vi32 look_behind(const struct veiling *job, ptrdiff_t index, float depth, vf32 *next)
{
    const struct canvas *canvas = job->canvas;
    vi32 open = {0};
    *next = vf32_splat(NO_DEPTH);
    for (int sample = 0; sample < canvas->samples; sample++, index += canvas->plane_blocks) {
        const vf32 surface = surface_depth(job, &canvas->blocks[index]);
        open |= surface <= depth;
        *next = nearest_behind(*next, surface, depth);
        for (int i = canvas->layers ? canvas->layers->counts[index] : 0; i-- > 0;)
            *next = nearest_behind(*next, canvas->layers->blocks[i][index].depth, depth);
    }
    return open;
}

SIMD_INLINE vi32 to_byte(vf32 value)
{
    return vf32_round(vf32_min(value, vf32_splat(255)));
}

/*
 * Lays the veil in some lanes. It is `last` if no sprite will follow. Added light has no alpha, which only
 * holds over something opaque; elsewhere it covers as much as it is bright.
 */
SIMD_INLINE void lay(const struct veiling *job, ptrdiff_t index, vi32 lanes, bool last)
{
    struct canvas *canvas = job->canvas;
    const struct veil *veil = &job->veils->blocks[index];
    const vi32 red = to_byte(veil->color.x), green = to_byte(veil->color.y), blue = to_byte(veil->color.z);
    const vf32 cover = job->glows ? 1 - veil->clear + job->veils->glows[index] : 1 - veil->clear;
    const vi32 rgb = red << 16 | green << 8 | blue, alpha = to_byte(cover * 255);
    lanes &= (rgb | alpha) != 0;
    if (!vi32_signs(lanes))
        return;
    const vi32 colors = rgb | (vi32)((vu32)alpha << 24);
    const vi32 background = (vi32)vu32_splat(canvas->frame->view->background);
    canvas->drawn = true;
    for (int sample = 0; sample < canvas->samples; sample++, index += canvas->plane_blocks) {
        struct block *block = &canvas->blocks[index];
        const vf32 surface = surface_depth(job, block);
        const vi32 behind = vi32_select(block->word, block->word, background);
        const vi32 backed = (behind & OPAQUE) == OPAQUE;
        const bool alone = last && !(canvas->layers && canvas->layers->counts[index]);
        const vi32 covered = lanes & (surface <= veil->next);
        const vi32 direct = covered & backed & (alone ? covered : surface == veil->next);
        block->word = vi32_select(direct, layers_over(colors, behind), block->word);
        if (!vi32_signs(covered & ~direct))
            continue;
        const vi32 bright = vi32_max(vi32_max(red, green), vi32_max(blue, alpha));
        const vf32 finite = vf32_max(veil->next, vf32_splat(-1e38F));
        layers_add(canvas, block, covered & ~direct, finite + vf32_abs(finite) * 0x1p-23F,
                   vi32_select(backed, colors, rgb | (vi32)((vu32)bright << 24)));
    }
}

/* Begins a new veil where a sprite of this depth lies behind a surface. */
static __attribute__((noinline)) void pass_surface(const struct veiling *job, struct veil *veil, float depth)
{
    const ptrdiff_t index = veil - job->veils->blocks;
    const vi32 passed = veil->next > depth;
    lay(job, index, passed, false);
    vf32 next;
    const vi32 open = look_behind(job, index, depth, &next) & (veil->clear > LEAST_CLEAR);
    veil->color = triple_select(passed, (struct triple){0}, veil->color);
    veil->clear = vf32_select(passed, (vf32)((vi32)vf32_splat(1) & open), veil->clear);
    veil->next = vf32_select(passed, vf32_select(open, next, vf32_splat(CLOSED)), veil->next);
    if (job->glows)
        job->veils->glows[index] = (vf32)((vi32)job->veils->glows[index] & ~passed);
}

/* A sprite in the bin. */
struct dab {
    struct sprite sprite;
    struct triple color;
    float thickness; /* in units of depth */
};

/* A puff has a thickness, and thins out toward a surface instead of cutting into it along a line. */
SIMD_INLINE vf32 clearance(const struct veiling *job, const struct veil *veil, const struct dab *dab)
{
    if (!vi32_signs(veil->next > dab->sprite.depth - dab->thickness))
        return vf32_splat(1);
    const struct block *block = &job->canvas->blocks[veil - job->veils->blocks];
    vf32 furthest = surface_depth(job, block);
    for (int sample = 1; sample < job->canvas->samples; sample++)
        furthest = vf32_min(furthest, surface_depth(job, block += job->canvas->plane_blocks));
    return vf32_clamp((dab->sprite.depth - furthest) * (1 / dab->thickness), 0, 1);
}

SIMD_INLINE void add(const struct veiling *job, struct veil *veil, struct triple color, vf32 alpha,
                     enum sprite_blend blend)
{
    const vf32 weight = veil->clear * alpha;
    veil->color = triple_madd(color, weight, veil->color);
    /* Stopping short of 0 keeps denormal numbers out, which are slow. */
    if (blend == SPRITE_OVER)
        veil->clear = (vf32)((vi32)(veil->clear - weight) & (veil->clear > LEAST_CLEAR));
    if (blend == SPRITE_GLOW)
        job->veils->glows[veil - job->veils->blocks] += weight;
}

/* The blocks under a sprite, with the spots of the first and the steps to the next. */
struct reach {
    struct veil *first;
    int columns, rows;
    struct spot start, across, down;
};

SIMD_INLINE struct reach find_reach(const struct veiling *job, const struct sprite *sprite)
{
    const struct box bin = job->canvas->pixels;
    const unsigned column = (unsigned)max_int(sprite->x0 - bin.x0, 0) / BLOCK_WIDTH;
    const unsigned row = (unsigned)max_int(sprite->y0 - bin.y0, 0) / BLOCK_HEIGHT;
    const vf32 x = vf32_from_int(block_lane_x() + (bin.x0 + (int)column * BLOCK_WIDTH)) + (0.5F - sprite->x);
    const vf32 y = vf32_from_int(block_lane_y() + (bin.y0 + (int)row * BLOCK_HEIGHT)) + (0.5F - sprite->y);
    const float per_length = 1 / sprite->length, per_width = 1 / sprite->width;
    return (struct reach){
        &job->veils->blocks[row * job->canvas->row_blocks + column],
        (int)((unsigned)(min_int(sprite->x1, bin.x1) - 1 - bin.x0) / BLOCK_WIDTH + 1 - column),
        (int)((unsigned)(min_int(sprite->y1, bin.y1) - 1 - bin.y0) / BLOCK_HEIGHT + 1 - row),
        sprite_spot(sprite, x, y),
        {vf32_splat(sprite->cosine * per_length) * BLOCK_WIDTH,
         vf32_splat(sprite->sine * per_width) * -BLOCK_WIDTH},
        {vf32_splat(sprite->sine * per_length) * (float)block_rows,
         vf32_splat(sprite->cosine * per_width) * (float)block_rows}};
}

SIMD_INLINE struct spot spot_add(struct spot a, struct spot b)
{
    return (struct spot){a.u + b.u, a.v + b.v};
}

SIMD_INLINE void draw_shape(const struct veiling *job, const struct dab *dab, enum sprite_shape shape,
                            enum sprite_blend blend)
{
    struct reach reach = find_reach(job, &dab->sprite);
    const ptrdiff_t stride = job->canvas->row_blocks;
    for (int row = 0; row < reach.rows; row++, reach.first += stride) {
        struct spot at = reach.start;
        for (struct veil *veil = reach.first; veil < reach.first + reach.columns;
             veil++, at = spot_add(at, reach.across)) {
            if (__builtin_expect(vi32_signs(veil->next > dab->sprite.depth), 0))
                pass_surface(job, veil, dab->sprite.depth);
            if (shape == SPRITE_PUFF && !vi32_signs((at.u * at.u + at.v * at.v < 1) & (veil->clear > 0)))
                continue;
            vf32 alpha = sprite_cover(&dab->sprite, shape, at) * dab->sprite.alpha;
            add(job, veil, dab->color, shape == SPRITE_PUFF ? alpha * clearance(job, veil, dab) : alpha,
                blend);
        }
        reach.start = spot_add(reach.start, reach.down);
    }
    canvas_spend(job->canvas, 2 + (size_t)(reach.rows * reach.columns));
}

/* The blocks of a textured sprite that wait for their texels. */
struct run {
    int count;
    struct veil *veils[RUN_LENGTH];
    vf32 alphas[RUN_LENGTH];
    struct footprint footprints[RUN_LENGTH];
};

static void draw_run(const struct veiling *job, const struct dab *dab, const struct sprite_source *source,
                     struct run *run)
{
    struct lookups lookups;
    struct texel texels[RUN_LENGTH];
    lookups.map = NULL;
    texture_sample(&lookups, &source->instance->material->maps[MAP_COLOR], run->footprints, run->count,
                   texels);
    for (int i = 0; i < run->count; i++)
        add(job, run->veils[i], triple_mul(dab->color, texels[i].color), run->alphas[i] * texels[i].alpha,
            source->emission->emitter.blend);
    run->count = 0;
}

static void draw_textured(const struct veiling *job, const struct dab *dab,
                          const struct sprite_source *source)
{
    struct reach reach = find_reach(job, &dab->sprite);
    struct run run;
    run.count = 0;
    for (int row = 0; row < reach.rows; row++, reach.first += job->canvas->row_blocks) {
        struct spot at = reach.start;
        for (struct veil *veil = reach.first; veil < reach.first + reach.columns;
             veil++, at = spot_add(at, reach.across)) {
            if (vi32_signs(veil->next > dab->sprite.depth))
                pass_surface(job, veil, dab->sprite.depth);
            const vf32 alpha = sprite_cover(&dab->sprite, SPRITE_SQUARE, at) * dab->sprite.alpha;
            const vi32 wanted = alpha * veil->clear > 0;
            if (!vi32_signs(wanted))
                continue;
            run.veils[run.count] = veil;
            run.alphas[run.count] = alpha;
            run.footprints[run.count++] = (struct footprint){at.u * 0.5F + 0.5F,
                                                             at.v * 0.5F + 0.5F,
                                                             reach.across.u * (0.5F / BLOCK_WIDTH),
                                                             reach.across.v * (0.5F / BLOCK_WIDTH),
                                                             reach.down.u * (0.5F / (float)block_rows),
                                                             reach.down.v * (0.5F / (float)block_rows),
                                                             wanted};
            if (run.count == RUN_LENGTH)
                draw_run(job, dab, source, &run);
        }
        reach.start = spot_add(reach.start, reach.down);
    }
    if (run.count)
        draw_run(job, dab, source, &run);
    canvas_spend(job->canvas, 4 * (size_t)(reach.rows * reach.columns));
}

SIMD_INLINE void draw_blend(const struct veiling *job, const struct dab *dab, enum sprite_shape shape,
                            enum sprite_blend blend)
{
    if (blend == SPRITE_OVER)
        draw_shape(job, dab, shape, SPRITE_OVER);
    else
        draw_shape(job, dab, shape, blend);
}

SIMD_INLINE void draw_sprite(struct veiling *job, const struct sprite_source *source,
                             const struct sprite *sprite)
{
    const struct frame *frame = job->canvas->frame;
    const struct emitter *emitter = &source->emission->emitter;
    const vi32 color = vi32_splat((int32_t)sprite->color);
    const struct triple channels = {vf32_from_int(color >> 20), vf32_from_int(color >> 10 & 1023),
                                    vf32_from_int(color & 1023)};
    struct dab dab = {*sprite, triple_scale(channels, vf32_splat(255.0F / 1023))};
    if (emitter->blend == SPRITE_GLOW && !job->glows) {
        memset(job->veils->glows, 0, job->canvas->plane_blocks * sizeof(vf32));
        job->glows = true;
    }
    if (source->instance->material->maps[MAP_COLOR].image) {
        draw_textured(job, &(struct dab){dab.sprite, dab.color}, source);
    } else if (emitter->shape == SPRITE_DISC) {
        draw_blend(job, &dab, SPRITE_DISC, emitter->blend);
    } else if (emitter->shape == SPRITE_PUFF) {
        dab.thickness = sprite->width / (float)(2 * frame->focal) * (frame->perspective ? sprite->depth : 1);
        draw_blend(job, &dab, SPRITE_PUFF, emitter->blend);
    } else if (emitter->shape == SPRITE_SQUARE) {
        draw_blend(job, &dab, SPRITE_SQUARE, emitter->blend);
    } else {
        draw_blend(job, &dab, SPRITE_POINT, emitter->blend);
    }
}

static bool begin(struct veiling *job)
{
    struct canvas *canvas = job->canvas;
    if (!canvas->scratch->veils)
        canvas->scratch->veils = budget_alloc(canvas->budget, sizeof(struct veils));
    job->veils = canvas->scratch->veils;
    if (!job->veils) {
        canvas->error = -ENOMEM;
        return false;
    }
    for (int i = 0; i < canvas->plane_blocks; i++) {
        struct veil *veil = &job->veils->blocks[i];
        veil->color = (struct triple){0};
        veil->clear = vf32_splat(1);
        look_behind(job, i, INFINITY, &veil->next);
    }
    return true;
}

void veil_draw(struct canvas *canvas, const struct sprites *sprites, int bin)
{
    const uint32_t count = sprites_in_bin(sprites, bin);
    const struct sprite_entry *entries;
    struct veiling job = {canvas, .far = (float)frame_depth(canvas->frame, canvas->frame->far)};
    if (!count || canvas->error || (canvas->error = sprites_sort(sprites, bin, canvas->work, &entries)) ||
        !begin(&job))
        return;
    for (uint32_t i = 0; i < count && !canvas->error; i++) {
        const struct sprite *sprite = &sprites->items[entries[i].index];
        if (i + SPRITES_AHEAD < count) {
            __builtin_prefetch(&sprites->items[entries[i + SPRITES_AHEAD].index].x);
            __builtin_prefetch(&sprites->items[entries[i + SPRITES_AHEAD].index].tag);
        }
        draw_sprite(&job, &sprites->sources[sprite->tag >> TAG_BITS], sprite);
    }
    for (int i = 0; i < canvas->plane_blocks && !canvas->error; i++)
        lay(&job, i, job.veils->blocks[i].next != CLOSED, true);
}
