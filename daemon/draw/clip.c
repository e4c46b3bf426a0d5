#include "draw/clip.h"

#include <errno.h>
#include <string.h>

#include "draw/drawing.h"

/* Only the tiles that the outline crosses hold a mask. */
struct clip_tile {
    struct mask *mask;
    bool full;
};

/* Written by the recording thread before it is used. It includes the stencil that it was made within. */
struct clip {
    struct stencil stencil;
    struct box span; /* of its tiles */
    size_t bytes;
    struct clip_tile tiles[];
};

static size_t tile_index(const struct clip *clip, int column, int row)
{
    return (size_t)((row - clip->span.y0) * box_width(clip->span) + column - clip->span.x0);
}

static void cover(const struct stencil *stencil, int column, int row, struct mask *mask)
{
    const struct clip *clip = (const struct clip *)stencil;
    struct clip_tile tile = {0};
    if (column >= clip->span.x0 && column < clip->span.x1 && row >= clip->span.y0 && row < clip->span.y1)
        tile = clip->tiles[tile_index(clip, column, row)];
    if (tile.mask) {
        *mask = *tile.mask;
        return;
    }
    mask_begin(mask, 0, tile.full ? TILE_SIZE : 0);
    if (tile.full)
        memset(&mask->full, UINT8_MAX, sizeof mask->full);
}

static void destroy(struct clip *clip)
{
    for (int i = 0; i < box_width(clip->span) * box_height(clip->span); i++)
        budget_free(clip->tiles[i].mask);
    budget_free(clip);
}

static int store(struct clip *clip, struct budget *budget, int column, int row, const struct mask *mask)
{
    struct clip_tile *tile = &clip->tiles[tile_index(clip, column, row)];
    tile->full = mask_is_full(mask);
    if (tile->full || mask_is_clear(mask))
        return 0;
    tile->mask = budget_alloc(budget, sizeof *mask);
    if (!tile->mask)
        return -ENOMEM;
    *tile->mask = *mask;
    clip->bytes += sizeof *mask;
    return 0;
}

/* `pixels` are those that the outline's present shape spans. */
static int render_row(struct clip *clip, struct canvas *canvas, struct scanner *scan, struct box pixels,
                      int row, const struct stencil *outer)
{
    struct outline *outline = &canvas->outline;
    struct box area = {pixels.x0, max_int(pixels.y0, row * TILE_SIZE), pixels.x1,
                       min_int(pixels.y1, (row + 1) * TILE_SIZE)};
    int error = scan_edges(scan, outline->edges + outline->first, outline->count - outline->first, NULL, area,
                           &outline->meter);

    struct mask mask, outer_mask;
    for (int x = scan->x0 & -TILE_SIZE; x < scan->x1 && !error; x += TILE_SIZE) {
        int column = (area.x0 >> TILE_SHIFT) + (x >> TILE_SHIFT);
        draw_kernels_for(canvas->isa)->sweep(&mask, scan, x);
        if (column < clip->span.x0 || column >= clip->span.x1)
            continue;
        if (outer) {
            outer->cover(outer, column, row, &outer_mask);
            mask_intersect(&mask, &outer_mask);
        }
        error = store(clip, outline->budget, column, row, &mask);
        if (!error)
            error = meter_add(&outline->meter, TILE_PIXELS);
    }
    return error;
}

/* Rasterizes the outline's present shape within `bounds`. */
static struct clip *render(struct canvas *canvas, struct box bounds, bool even_odd, const struct style *style)
{
    struct outline *outline = &canvas->outline;
    struct box span = tile_span(bounds), pixels = fixed_box_pixels(outline_extent(outline));
    size_t size =
        sizeof(struct clip) + (size_t)(box_width(span) * box_height(span)) * sizeof(struct clip_tile);
    struct clip *clip = budget_zalloc(outline->budget, 1, size);
    struct scanner scan;
    outline->error =
        clip ? scan_init(&scan, outline->budget, box_width(pixels), canvas->isa, outline->meter.work)
             : -ENOMEM;
    if (outline->error) {
        budget_free(clip);
        return NULL;
    }
    *clip = (struct clip){{bounds, cover}, span, size};
    scan.even_odd = even_odd;
    scan.aliased = style->aliased;
    for (int row = span.y0; row < span.y1 && !outline->error; row++)
        outline->error = render_row(clip, canvas, &scan, pixels, row, style->clip_stencil);
    scan_finish(&scan);
    return clip;
}

struct clip *clip_to_path(struct canvas *canvas, struct path path, bool even_odd, struct style *style)
{
    struct outline *outline = &canvas->outline;
    outline_begin(outline, &style->transform, style->aliased);
    if (transform_shows(&style->transform))
        path_fill(path, outline);

    struct box visible = box_intersect(outline_extent(outline), fixed_box_from(style->clip, outline->view));
    if (style->clip_stencil)
        visible = box_intersect(visible, fixed_box_of_pixels(style->clip_stencil->bounds));
    struct clip *clip = box_empty(visible) || outline->error
                            ? NULL
                            : render(canvas, fixed_box_pixels(visible), even_odd, style);
    outline->count = outline->first;
    if (clip)
        style->clip_stencil = &clip->stencil;
    else
        style->clip = (struct rect){0};
    return clip;
}

static void trace_rect(const void *data, struct pen *pen)
{
    const struct rect *rect = data;
    pen_move(pen, (struct point){rect->x0, rect->y0});
    pen_line(pen, (struct point){rect->x1, rect->y0});
    pen_line(pen, (struct point){rect->x1, rect->y1});
    pen_line(pen, (struct point){rect->x0, rect->y1});
}

struct clip *clip_to_rect(struct canvas *canvas, struct rect rect, struct style *style)
{
    if (rect_empty(rect) || !transform_shows(&style->transform)) {
        style->clip = (struct rect){0};
        return NULL;
    }
    if (!matrix_keeps_axes(&style->transform))
        return clip_to_path(canvas, (struct path){trace_rect, &rect}, false, style);
    rect = matrix_apply_rect(&style->transform, rect);
    style->clip = rect_intersect(style->clip, style->aliased ? rect_snap(rect) : rect);
    return NULL;
}

static void destroy_kept(void *memory)
{
    destroy(*(struct clip **)memory);
}

void clip_release(struct canvas *canvas, struct clip *clip)
{
    if (!clip)
        return;
    struct clip **kept = canvas_keep(canvas, sizeof(struct clip *), destroy_kept, clip->bytes);
    /* A canvas that has failed renders nothing more. */
    if (kept)
        *kept = clip;
    else
        destroy(clip);
}
