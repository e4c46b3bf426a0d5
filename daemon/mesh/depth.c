#include "mesh/depth.h"

#include <assert.h>
#include <errno.h>

#include "mesh/raster.h"

/* Shared by the threads of one depth_render; each has its own canvas and writes only its bins' texels. */
struct sounding {
    const struct raster_kernels *kernels;
    struct bins bins;
    const struct depth_map *map;
    void *canvases[POOL_MAX_WIDTH];
};

static int draw_bin(void *data, int index, int slot, struct work *work)
{
    struct sounding *job = data;
    if (!job->canvases[slot])
        job->canvases[slot] = budget_alloc(job->bins.budget, job->kernels->canvas_size);
    if (!job->canvases[slot])
        return -ENOMEM;
    return job->kernels->draw_depths(job->canvases[slot], &job->bins, index, job->map, work);
}

int depth_render(const struct view *view, const struct depth_map *map, enum isa isa, struct budget *budget,
                 struct work *work)
{
    assert(view->samples == 1);
    struct frame frame;
    int error = frame_init(&frame, view, budget);
    if (error)
        return error;
    frame.depth_only = true;
    struct sounding job = {.kernels = ISA_SELECT(isa, raster_kernels), .map = map};
    error = bins_init(&job.bins, &frame, budget, work);
    if (!error)
        error = work_parallel(work, frame.bin_columns * frame.bin_rows, draw_bin, &job);
    for (int slot = 0; slot < POOL_MAX_WIDTH; slot++)
        budget_free(job.canvases[slot]);
    bins_finish(&job.bins);
    frame_finish(&frame);
    return error;
}
