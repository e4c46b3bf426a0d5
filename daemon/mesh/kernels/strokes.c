/*
 * A stroke covers the samples within half its width of its line. Each sample is judged alone, in the view's
 * coordinates, so nothing changes where one bin meets the next.
 */
#include "mesh/kernels/strokes.h"

#include "mesh/kernels/discs.h"
#include "mesh/kernels/layers.h"
#include "mesh/kernels/scan.h"

/* A smaller point is square, which covers as many samples wherever it lies. */
#define ROUND_RADIUS 1.25F
/* How far snapping may have moved a face's corners, in pixels. */
#define SNAP_ERROR 0.02F
/* Of two samples exactly half a width either side of a line, this takes one. */
#define TIE_BREAK 0x1p-10F

/* What the strokes of one instance share. */
struct pen {
    const struct instance *instance;
    float radius, hidden_radius; /* the latter is 0 unless hidden edges are dashed */
    bool square, faced;
};

/* One stroke, set up. Its first tip is at x, y from the centre of the bin's first pixel. */
struct track {
    const struct stroke *stroke;
    float x, y, along_x, along_y, length, per_length;
    float depth, depth_change;
};

SIMD_INLINE vi32 mix_channel(uint32_t from, uint32_t to, int shift, vf32 share)
{
    float first = (float)(from >> shift & 255), last = (float)(to >> shift & 255);
    return (vi32)((vu32)vf32_round(first + (last - first) * share) << shift);
}

/* `share` is along the screen. */
SIMD_INLINE vi32 track_colors(const struct canvas *canvas, const struct track *track, vf32 share)
{
    const struct tip *tips = track->stroke->tips;
    if (tips[0].color == tips[1].color)
        return (vi32)vu32_splat(tips[0].color);
    if (canvas->frame->perspective) {
        vf32 weight = share * tips[1].depth;
        share = weight / (weight + (1 - share) * tips[0].depth);
    }
    vi32 colors = {0};
    for (int shift = 0; shift < 32; shift += 8)
        colors |= mix_channel(tips[0].color, tips[1].color, shift, share);
    return colors;
}

static void put_colors(struct canvas *canvas, const struct track *track, struct block *block, vi32 covered,
                       vf32 depth, vf32 share)
{
    const struct tip *tips = track->stroke->tips;
    vi32 colors = track_colors(canvas, track, share);
    canvas->drawn = true;
    if ((tips[0].color & tips[1].color) >> 24 == 255) {
        block->word = vi32_select(covered, colors, block->word);
        block->depth = vf32_select(covered, depth, block->depth);
        return;
    }
    vu32 alpha = (vu32)colors >> 24;
    vu32 even = layers_scale((vu32)colors & 0xff00ff, alpha),
         green = layers_scale((vu32)colors >> 8 & 255, alpha);
    layers_add(canvas, block, covered, depth, (vi32)(alpha << 24 | green << 8 | even));
}

/* The lanes that lie in a dash, and not in a gap. */
SIMD_INLINE vi32 in_dash(const struct track *track, vf32 along)
{
    const float *dash = track->stroke->dash;
    vf32 from_middle = dash[0] + (dash[1] - dash[0]) * track->per_length * along - DASH_DUTY / 2;
    return vf32_abs(from_middle - vf32_from_int(vf32_round(from_middle))) <= DASH_DUTY / 2;
}

/* x and y are the samples' distances from the first tip. */
SIMD_INLINE void draw_block(struct canvas *canvas, const struct pen *pen, const struct track *track,
                            struct block *block, vf32 x, vf32 y)
{
    vf32 along = x * track->along_x + y * track->along_y, across = y * track->along_x - x * track->along_y;
    vf32 on_line = vf32_clamp(along, 0, track->length), beyond = along - on_line;
    vf32 square =
        pen->square ? vf32_max(across * across, beyond * beyond) : across * across + beyond * beyond;
    vi32 covered = square < pen->radius * pen->radius;
    if (!vi32_signs(covered))
        return;
    const struct stroke *stroke = track->stroke;
    vf32 share = vf32_min(on_line * track->per_length, vf32_splat(1));
    vf32 depth = track->depth + track->depth_change * share;
    if (pen->faced) {
        vf32 to_top = track->depth + (track->depth_change > 0 ? track->depth_change : 0) - depth;
        vf32 left = vf32_min((SNAP_ERROR - across) * stroke->slope[0], to_top + stroke->rise[0]);
        vf32 right = vf32_min((SNAP_ERROR + across) * stroke->slope[1], to_top + stroke->rise[1]);
        depth += vf32_max(vf32_max(left, right), vf32_splat(0));
    }
    covered &= depth > block->depth;
    if (pen->hidden_radius > 0)
        covered |= (square < pen->hidden_radius * pen->hidden_radius) & in_dash(track, along);
    if (vi32_signs(covered))
        put_colors(canvas, track, block, covered, vf32_max(depth, block->depth), share);
}

static struct track lay_track(const struct canvas *canvas, const struct pen *pen, const struct stroke *stroke)
{
    const struct tip *tips = stroke->tips;
    float x = tips[1].x - tips[0].x, y = tips[1].y - tips[0].y, length = sqrtf(x * x + y * y);
    struct track track = {.stroke = stroke,
                          .x = tips[0].x - (float)canvas->pixels.x0 - 0.5F - TIE_BREAK,
                          .y = tips[0].y - (float)canvas->pixels.y0 - 0.5F - TIE_BREAK,
                          .along_x = 1};
    float depths[2];
    for (int k = 0; k < 2; k++)
        depths[k] = tips[k].depth + stroke_bias(canvas->frame, pen->instance, tips[k].depth);
    if (length < 1e-4F) {
        track.depth = depths[0] > depths[1] ? depths[0] : depths[1];
        return track;
    }
    track.length = length;
    track.per_length = 1 / length;
    track.along_x = x / length;
    track.along_y = y / length;
    track.depth_change = depths[1] - depths[0];
    track.depth = depths[0] + fabsf(track.depth_change) * SNAP_ERROR / (length + SNAP_ERROR);
    return track;
}

/* Along one axis, the bin's pixels from `first` to `last` have samples within `reach` of an interval. */
struct pixel_span {
    int first, last;
};

static struct pixel_span find_pixels(float low, float high, float reach, int size)
{
    return (struct pixel_span){max_int((int)(low - reach + 1), 0),
                               high + reach < 0 ? -1 : min_int((int)(high + reach), size - 1)};
}

static void draw_stroke(struct canvas *canvas, const struct pen *pen, const struct stroke *stroke)
{
    const struct track track = lay_track(canvas, pen, stroke);
    const int samples = canvas->samples;
    const float reach = pen->radius + (samples == 1 ? 0 : (float)SAMPLE_REACH / SUBPIXELS) + TIE_BREAK;
    const struct tip tips[2] = {
        {.x = track.x, .y = track.y},
        {.x = track.x + track.along_x * track.length, .y = track.y + track.along_y * track.length}};
    const int upper = tips[1].y < tips[0].y;
    struct pixel_span rows = find_pixels(tips[upper].y, tips[!upper].y, reach, box_height(canvas->pixels));
    size_t effort = 1;
    for (int y = rows.first & -BLOCK_HEIGHT; y <= rows.last; y += BLOCK_HEIGHT) {
        float ends[2];
        int last = y + BLOCK_HEIGHT - 1;
        stroke_cross_band(tips, (float)y - reach, (float)last + reach, ends);
        struct pixel_span columns = find_pixels(ends[0], ends[1], reach, box_width(canvas->pixels));
        for (int x = columns.first & -BLOCK_WIDTH; x <= columns.last; x += BLOCK_WIDTH, effort += samples) {
            struct block *block = &canvas->blocks[y / BLOCK_HEIGHT * canvas->row_blocks + x / BLOCK_WIDTH];
            vf32 across = vf32_from_int(block_lane_x() + x) - track.x;
            vf32 down = vf32_from_int(block_lane_y() + y) - track.y;
            for (int sample = 0; sample < samples; sample++, block += canvas->plane_blocks)
                draw_block(canvas, pen, &track, block, across + (float)sample_x(samples, sample) / SUBPIXELS,
                           down + (float)sample_y(samples, sample) / SUBPIXELS);
        }
    }
    canvas_spend(canvas, effort);
}

/* An opaque square point has too few samples to fill a vector. */
static void draw_speck(struct canvas *canvas, const struct pen *pen, const struct tip *tip)
{
    const int samples = canvas->samples;
    const float depth = tip->depth + stroke_bias(canvas->frame, pen->instance, tip->depth);
    for (int sample = 0; sample < samples; sample++) {
        float x = tip->x - (float)canvas->pixels.x0 - 0.5F - (float)sample_x(samples, sample) / SUBPIXELS;
        float y = tip->y - (float)canvas->pixels.y0 - 0.5F - (float)sample_y(samples, sample) / SUBPIXELS;
        struct pixel_span columns = find_pixels(x, x, pen->radius, box_width(canvas->pixels));
        struct pixel_span rows = find_pixels(y, y, pen->radius, box_height(canvas->pixels));
        struct block *plane = &canvas->blocks[(ptrdiff_t)sample * canvas->plane_blocks];
        for (int row = rows.first; row <= rows.last; row++)
            for (int column = columns.first; column <= columns.last; column++) {
                struct block *block = &plane[row / BLOCK_HEIGHT * canvas->row_blocks + column / BLOCK_WIDTH];
                int lane = row % BLOCK_HEIGHT * BLOCK_WIDTH + column % BLOCK_WIDTH;
                if (depth > block->depth[lane]) {
                    block->depth[lane] = depth;
                    block->word[lane] = (int32_t)tip->color;
                }
            }
    }
    canvas->drawn = true;
    canvas_spend(canvas, 2);
}

/* Returns the heading after this one. */
static const union line_unit *draw_run(struct canvas *canvas, const union line_unit *unit)
{
    const struct instance *instance = &canvas->frame->view->instances[unit->heading.instance];
    const size_t size = line_unit_count(instance);
    const float radius = stroke_width(canvas->frame, instance) / 2;
    /* As on paper, hidden lines are half as wide as visible ones. */
    const struct pen pen = {
        .instance = instance,
        .radius = radius,
        .hidden_radius = stroke_is_dashed(instance) ? fmaxf(radius / 2, fminf(radius, 0.5F)) : 0,
        .square = size == 1 && radius < ROUND_RADIUS,
        .faced = stroke_is_edge(instance) && instance->material->wireframe != WIREFRAME_ALL};
    struct stroke stroke = {0};
    for (uint32_t left = unit++->heading.count; left && !canvas->error; left--, unit += size) {
        if (pen.square && unit->tip.color >> 24 == 255) {
            draw_speck(canvas, &pen, &unit->tip);
            continue;
        }
        if (size > 2) {
            memcpy(&stroke, unit, sizeof stroke);
        } else {
            stroke.tips[0] = unit[0].tip;
            stroke.tips[1] = unit[size - 1].tip;
        }
        draw_stroke(canvas, &pen, &stroke);
    }
    return unit;
}

void strokes_draw(struct canvas *canvas, const struct lines *lines, int bin)
{
    discs_draw(canvas, &lines->clouds);
    for (int part = 0; part < lines->part_count; part++) {
        const struct line_list *list = lines_list(lines, part, bin);
        for (size_t at = 0; at < list->count && !canvas->error;)
            at = draw_run(canvas, &list->units[at]) - list->units;
    }
}
