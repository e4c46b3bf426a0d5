#include "mesh/kernels/sheer.h"

#include "mesh/kernels/layers.h"
#include "mesh/kernels/shading.h"
#include "mesh/kernels/stencil.h"

/* Fragments wait here to be shaded together, once for each pixel. */
struct hits {
    struct fragment items[RUN_LENGTH];
    struct site sites[RUN_LENGTH];
    int count, facet;
};

/* For the edge of a shadow volume. */
static void blend_each_sample(struct canvas *canvas, const struct hits *hits)
{
    for (int sample = 0; sample < SAMPLE_LIMIT; sample++) {
        vi32 colors[RUN_LENGTH];
        canvas->stencil->sample = sample;
        shading_colors(canvas, hits->facet, hits->sites, hits->count, colors);
        for (int i = 0; i < hits->count; i++) {
            const struct fragment *hit = &hits->items[i];
            layers_add(canvas, &hit->block[(ptrdiff_t)sample * canvas->plane_blocks], hit->wins[sample],
                       hit->depths[sample], colors[i]);
        }
    }
    canvas->stencil->sample = ALL_SAMPLES;
}

static void blend(struct canvas *canvas, const struct hits *hits)
{
    const ptrdiff_t plane = canvas->plane_blocks;
    vi32 colors[RUN_LENGTH];
    canvas->fragments = hits->items;
    if (canvas->frame->volumes && stencil_divides(canvas, hits->items, hits->count)) {
        blend_each_sample(canvas, hits);
        return;
    }
    shading_colors(canvas, hits->facet, hits->sites, hits->count, colors);
    for (int i = 0; i < hits->count; i++) {
        const struct fragment *hit = &hits->items[i];
        for (int sample = 0; sample < canvas->samples; sample++)
            layers_add(canvas, &hit->block[sample * plane], hit->wins[sample], hit->depths[sample],
                       colors[i]);
    }
}

static void mask(struct canvas *canvas, const struct hits *hits)
{
    const float cutoff = material_cutoff(canvas->subject.instance->material);
    const ptrdiff_t plane = canvas->plane_blocks;
    for (int i = 0; i < hits->count; i++) {
        const struct fragment *hit = &hits->items[i];
        vi32 solid = shading_alpha(canvas, hits->facet, hits->sites[i]) >= cutoff;
        if (canvas->frame->depth_only) {
            block_sound(hit->block, hit->wins[0] & solid, hit->depths[0]);
            continue;
        }
        for (int sample = 0; sample < canvas->samples; sample++) {
            struct block *block = &hit->block[sample * plane];
            block->depth = vf32_select(hit->wins[sample] & solid, hit->depths[sample], block->depth);
            block->word = vi32_select(hit->wins[sample] & solid, vi32_splat(hits->facet), block->word);
        }
    }
}

static void peel(struct canvas *canvas, const struct hits *hits)
{
    if (canvas->subject.style.shading != SHADING_UNLIT)
        stencil_peel(canvas, hits->items, hits->count);
}

static void flush(struct canvas *canvas, struct hits *hits)
{
    if (hits->count && !canvas->error)
        (canvas->pass != PASS_BLENDED ? mask : canvas->scouting ? peel : blend)(canvas, hits);
    canvas_spend(canvas, (size_t)hits->count * canvas->samples);
    hits->count = 0;
}

SIMD_INLINE bool find_hit(struct canvas *canvas, struct fragment *hit, struct block *block,
                          const struct scan *walkers, const struct scan *offsets, int samples)
{
    vi32 any = {0}, tied = {0};
    hit->block = block;
#pragma GCC unroll 4
    for (int sample = 0; sample < samples; sample++, block += canvas->plane_blocks) {
        struct scan at = scan_sample(walkers[sample], offsets, samples, sample);
        vf32 to_beat = canvas->frame->depth_only ? (vf32)block->word : block->depth;
        hit->wins[sample] = scan_inside(at) & (at.depth > to_beat);
        hit->depths[sample] = at.depth;
        tied |= scan_inside(at) & (at.depth == to_beat);
        any |= hit->wins[sample];
    }
    canvas->tied |= vi32_signs(tied) != 0;
    return vi32_signs(any);
}

SIMD_INLINE void sweep_blocks(struct canvas *canvas, const struct sweep *sweep, const struct scan *starts,
                              struct hits *hits, int samples)
{
    const int first = (int)(sweep->first - canvas->blocks);
    const int left = first % canvas->row_blocks, top = first / canvas->row_blocks;
    struct scan tops[SAMPLE_LIMIT], walkers[SAMPLE_LIMIT];
    memcpy(tops, starts, samples * sizeof *starts);
    for (int column = left; column < left + sweep->columns; column++) {
        for (int sample = 0; sample < samples; sample++) {
            walkers[sample] = tops[sample];
            tops[sample] = scan_add(tops[sample], sweep->across);
        }
        for (int row = top; row < top + sweep->rows; row++) {
            struct block *block = &canvas->blocks[row * canvas->row_blocks + column];
            hits->sites[hits->count] = (struct site){column * BLOCK_WIDTH, row * BLOCK_HEIGHT};
            hits->count +=
                find_hit(canvas, &hits->items[hits->count], block, walkers, sweep->samples, samples);
            if (hits->count == RUN_LENGTH)
                flush(canvas, hits);
            for (int sample = 0; sample < samples; sample++)
                walkers[sample] = scan_add(walkers[sample], sweep->down);
        }
    }
}

void sheer_scan(struct canvas *canvas, const struct sweep *sweep, const struct scan *starts, int facet)
{
    struct hits hits;
    hits.count = 0;
    hits.facet = facet;
    if (canvas->samples == 1)
        sweep_blocks(canvas, sweep, starts, &hits, 1);
    else
        sweep_blocks(canvas, sweep, starts, &hits, SAMPLE_LIMIT);
    flush(canvas, &hits);
}
