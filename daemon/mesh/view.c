#include "mesh/view.h"

#include <errno.h>

#include "base/regions.h"
#include "base/shelf.h"
#include "mesh/cull.h"
#include "mesh/lines.h"
#include "mesh/raster.h"
#include "mesh/shadows.h"
#include "mesh/slices.h"
#include "mesh/sprites.h"
#include "mesh/toll.h"
#include "mesh/volumes.h"

/* Shared by the threads of one view_render; each has its own canvas and writes only its bins' cells. */
struct rendering {
    const struct raster_kernels *kernels;
    struct bins bins;
    struct lines lines;
    struct sprites sprites;
    struct sheet *sheet;
    int *busy; /* the bins that have visits */
    struct scratch scratches[POOL_MAX_WIDTH];
};

static int draw_bin(void *data, int index, int slot, struct work *work)
{
    struct rendering *job = data;
    struct scratch *scratch = &job->scratches[slot];
    if (!scratch->canvas)
        scratch->canvas = budget_alloc(job->bins.budget, job->kernels->canvas_size);
    if (!scratch->canvas)
        return -ENOMEM;
    return job->kernels->draw_bin(scratch, &job->bins, job->busy[index], job->sheet, work);
}

static bool has_visits(const struct bins *bins, int bin)
{
    return bins_touch(bins, bin) || sprites_in_bin(bins->sprites, bin) || lines_touch(bins->lines, bin);
}

static int draw_bins(struct rendering *job, const struct frame *frame, struct budget *budget,
                     struct work *work)
{
    const struct view *view = frame->view;
    struct box all = {0, 0, view->width, view->height}, cells = tile_span(all);
    int bin_count = frame->bin_columns * frame->bin_rows, busy_count = 0;
    job->sheet = sheet_create(budget, view->width, view->height, NULL, all);
    job->busy = budget_alloc_array(budget, bin_count, sizeof *job->busy);
    if (!job->sheet || !job->busy)
        return -ENOMEM;
    for (int row = 0; row < cells.y1; row++)
        for (int column = 0; column < cells.x1; column++)
            cell_fill(sheet_cell(job->sheet, column, row), view->background);
    int error = 0;
    for (int bin = 0; bin < bin_count && !error; bin++) {
        if (has_visits(&job->bins, bin))
            job->busy[busy_count++] = bin;
        error = slice_yield(work, bin);
    }
    return error ? error : work_in_regions(work, busy_count, draw_bin, job);
}

static int pay_toll(struct frame *frame, uint64_t *triangles, struct budget *budget, struct work *work)
{
    const struct view *view = frame->shadowed ? frame->whole : frame->view;
    if (!toll_is_due(view, 1 + (frame->shadowed ? view->light_count * CASCADE_LIMIT : 0)))
        return 0;
    int error = toll_triangles(frame, triangles, work);
    return error ? error : shadows_toll(frame, triangles, budget, work);
}

static int render(const struct view *view, enum isa isa, struct budget *budget, struct work *work,
                  struct sheet **sheet)
{
    struct frame frame;
    int error = frame_init(&frame, view, budget);
    if (error)
        return error;
    struct rendering job = {.kernels = ISA_SELECT(isa, raster_kernels)};
    uint64_t triangles = 0;
    struct selection seen = {0};
    error = selection_cull(&seen, &frame, isa, budget, work);
    frame.view = &seen.view;
    if (!error)
        error = frame_make_mips(frame.view, work);
    if (!error)
        error = pay_toll(&frame, &triangles, budget, work);
    if (!error)
        error = volumes_init(&frame, triangles, budget, work);
    if (!error)
        error = shadows_init(&frame, isa, budget, work);
    if (!error)
        error = bins_init(&job.bins, &frame, budget, work);
    job.bins.lines = &job.lines;
    if (!error)
        error = lines_init(&job.lines, &frame, budget, work);
    job.bins.sprites = &job.sprites;
    if (!error)
        error = sprites_init(&job.sprites, &frame, isa, budget, work);
    if (!error)
        error = draw_bins(&job, &frame, budget, work);
    for (int slot = 0; slot < POOL_MAX_WIDTH; slot++) {
        budget_free(job.scratches[slot].canvas);
        budget_free(job.scratches[slot].layers);
        budget_free(job.scratches[slot].stencil);
        budget_free(job.scratches[slot].veils);
    }
    budget_free(job.busy);
    sprites_finish(&job.sprites);
    lines_finish(&job.lines, work);
    bins_finish(&job.bins);
    shadows_finish(&frame);
    volumes_finish(&frame);
    frame_finish(&frame);
    selection_finish(&seen);
    if (error)
        sheet_unref(job.sheet);
    else
        *sheet = job.sheet;
    return error;
}

int view_render(const struct view *view, enum isa isa, struct budget *budget, struct work *work,
                struct sheet **sheet)
{
    /* Mips are given up when memory is short, but not while a frame may read them. */
    struct loan loan;
    shelf_begin_loan(budget_shelf(budget), &loan);
    int error = render(view, isa, budget, work, sheet);
    shelf_end_loan(budget_shelf(budget), &loan);
    return error;
}
