#include "mesh/kernels/stencil.h"

#include <errno.h>

#include "mesh/kernels/hidden.h"

/*
 * A receiver is moved toward the eye by this share of a pixel, and by the rounding of its depth. That clears
 * its own triangle, which closes a volume, and walls in its plane, which snapping has moved.
 */
#define LIFT 0.02

/* Makes the receivers of a level those that are counted for. False if it has none. */
static bool lay_out(struct canvas *canvas, int level)
{
    struct stencil *stencil = canvas->stencil;
    const struct frame *frame = canvas->frame;
    const float lift = (float)fmin(LIFT / frame->focal, 1e30);
    const float share = 2 * DEPTH_SLACK + (frame->perspective ? lift : 0),
                fixed = frame->perspective ? 0 : lift;
    const int rows = frame->bin_size / BLOCK_HEIGHT;
    const vf32 none = vf32_splat(NO_DEPTH);
    vf32 nearest = none;
    struct box box = {0};
    for (int row = 0, i = 0; row < canvas->samples * rows; row++) {
        uint64_t columns = 0;
        for (int column = 0; column < canvas->row_blocks; column++, i++) {
            vf32 depth = level < stencil->levels[i] ? stencil->depths[level][i] : none;
            const vi32 receives = depth > none;
            depth = vf32_select(receives, depth + (vf32_abs(depth) * share + fixed), none);
            stencil->blocks[i] = (struct block){depth};
            nearest = vf32_max(depth, nearest);
            columns |= (uint64_t)(vi32_signs(receives) != 0) << column;
        }
        const int y = row % rows * BLOCK_HEIGHT;
        if (columns)
            box =
                box_union(box, (struct box){__builtin_ctzll(columns) * BLOCK_WIDTH, y,
                                            (64 - __builtin_clzll(columns)) * BLOCK_WIDTH, y + BLOCK_HEIGHT});
    }
    stencil->box = box;
    stencil->nearest = NO_DEPTH;
    for (int lane = 0; lane < SIMD_LANES; lane++)
        stencil->nearest = fmaxf(stencil->nearest, nearest[lane]);
    return !box_empty(box);
}

/* In the view's coordinates. */
static struct box receivers_box(const struct canvas *canvas)
{
    const struct box box = canvas->stencil->box, bin = canvas->pixels;
    return (struct box){box.x0 + bin.x0, box.y0 + bin.y0, box.x1 + bin.x0, box.y1 + bin.y0};
}

/* The casters' triangles take the same way as when they were drawn, and so get the same depths. */
static void count_caps(struct canvas *canvas, const struct volume *volume, const struct stretch *stretch,
                       int bin)
{
    const struct box box = receivers_box(canvas);
    canvas->pass = PASS_COUNTED;
    canvas->two_sided = true;
    for (size_t i = 0, count = stretch_visit_count(stretch, bin); i < count && !canvas->error; i++) {
        const struct visit *visit = &stretch->visits[stretch->starts[bin] + i];
        const struct instance *caster = &canvas->frame->volumes->casters[visit->instance];
        canvas_spend(canvas, 1);
        canvas->stencil->facings = volume_facings(volume, visit->instance, visit->cluster);
        if (!canvas->stencil->facings ||
            box_empty(box_intersect(box, (struct box){visit->x0, visit->y0, visit->x1, visit->y1})))
            continue;
        if (caster != canvas->subject.instance)
            vertices_place(canvas, caster);
        canvas->upcoming = &caster->mesh->clusters[visit->cluster];
        vertices_project(canvas, canvas->upcoming);
        triangles_draw(canvas);
    }
}

static void count_walls(struct canvas *canvas, const struct walls *walls, int row)
{
    if (!walls->panels)
        return;
    const struct box box = receivers_box(canvas);
    for (size_t i = walls->starts[row]; i < walls->starts[row + 1] && !canvas->error; i++) {
        const struct panel *panel = &walls->panels[i];
        if (panel->x0 < box.x1 && panel->x1 > box.x0 && panel->furthest <= canvas->stencil->nearest)
            stencil_wall(canvas, &walls->items[panel->wall], canvas->centre_x, canvas->centre_y);
        canvas_spend(canvas, i % 16 == 0);
    }
}

/* Also clears the counts for the next lamp. Only receivers have any. */
static void note_darkness(struct canvas *canvas, struct darkness *darkness, int level)
{
    const int samples = canvas->samples, plane = canvas->plane_blocks;
    struct block *block = canvas->stencil->blocks;
    unsigned any = 0;
    for (int sample = 0; sample < samples; sample++)
        for (int i = 0; i < plane; i++, block++) {
            const unsigned lanes = vi32_signs(block->word > 0);
            darkness->lanes[level][i * samples + sample] = (uint8_t)lanes;
            block->word = (vi32){0};
            any |= lanes;
        }
    darkness->any |= any != 0;
    canvas_spend(canvas, (size_t)samples * plane / 8);
}

static void count_levels(struct canvas *canvas, int bin, int level_count)
{
    const struct volumes *volumes = canvas->frame->volumes;
    struct darkness *darknesses = canvas->stencil->darknesses;
    for (size_t i = 0; i < volumes->count; i++)
        darknesses[i].any = false;
    for (int level = 0; level < level_count && !canvas->error && lay_out(canvas, level); level++)
        for (size_t i = 0; i < volumes->count && !canvas->error; i++) {
            const struct volume *volume = &volumes->items[i];
            for (int k = 0; k < volumes->caps.stretch_count; k++)
                count_caps(canvas, volume, &volumes->caps.stretches[k], bin);
            for (int k = 0; k < volume->part_count; k++)
                count_walls(canvas, &volume->parts[k], bin / canvas->frame->bin_columns);
            note_darkness(canvas, &darknesses[i], level);
        }
}

void stencil_count_opaque(struct canvas *canvas, int bin)
{
    struct scratch *scratch = canvas->scratch;
    const size_t size = sizeof(struct stencil) + canvas->frame->volumes->count * sizeof(struct darkness);
    if (!scratch->stencil && !canvas->error)
        scratch->stencil = budget_alloc(canvas->budget, size);
    if (!scratch->stencil && !canvas->error)
        canvas->error = -ENOMEM;
    if (canvas->error)
        return;
    struct stencil *stencil = canvas->stencil = scratch->stencil;
    if (canvas->facet_count == 1 && !canvas->crowded)
        return;
    for (int i = 0, count = canvas->samples * canvas->plane_blocks; i < count; i++)
        stencil->depths[0][i] =
            vf32_select(canvas->blocks[i].word > 0, canvas->blocks[i].depth, vf32_splat(NO_DEPTH));
    memset(stencil->levels, 1, sizeof stencil->levels);
    count_levels(canvas, bin, 1);
}

void stencil_clear(struct canvas *canvas)
{
    memset(canvas->stencil->levels, 0, sizeof canvas->stencil->levels);
}

void stencil_peel(struct canvas *canvas, const struct fragment *fragments, int count)
{
    struct stencil *stencil = canvas->stencil;
    const vf32 none = vf32_splat(NO_DEPTH);
    for (const struct fragment *fragment = fragments; fragment < fragments + count; fragment++)
        for (int sample = 0; sample < canvas->samples; sample++) {
            const ptrdiff_t i = fragment->block - canvas->blocks + (ptrdiff_t)sample * canvas->plane_blocks;
            vf32 carried = vf32_select(fragment->wins[sample], fragment->depths[sample], none);
            for (int level = 0; level < stencil->levels[i]; level++) {
                const vf32 old = stencil->depths[level][i];
                stencil->depths[level][i] = vf32_max(carried, old);
                carried = vf32_min(carried, old);
            }
            if (stencil->levels[i] < LAYER_LIMIT && vi32_signs(carried > none))
                stencil->depths[stencil->levels[i]++][i] = carried;
        }
}

void stencil_count_peeled(struct canvas *canvas, int bin)
{
    count_levels(canvas, bin, LAYER_LIMIT);
    canvas->stencil->sample = ALL_SAMPLES;
}
