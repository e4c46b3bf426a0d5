#include "draw/batch.h"

#include <string.h>

#include "draw/band.h"

/* With less to do than this, waking another thread costs more than it saves. */
#define PARALLEL_EFFORT 100000

/* Shared by the threads of one batch_render. Each has a band of its own. */
struct render {
    const struct batch *batch;
    struct sheet *sheet;
    enum isa isa;
    struct box tiles;
    struct band *bands[POOL_MAX_WIDTH];
};

int batch_open(struct batch *batch, struct budget *budget, int height)
{
    size_t size = (size_t)((height + TILE_SIZE - 1) >> TILE_SHIFT) * sizeof *batch->bins;
    batch->bins = stash_take(&batch->stash, budget, size);
    if (!batch->bins)
        return -ENOMEM;
    memset(batch->bins, 0, size);
    return 0;
}

int batch_extend(struct batch *batch, struct budget *budget, struct bin *bin)
{
    struct chunk *chunk = stash_take(&batch->stash, budget, sizeof *chunk);
    if (!chunk)
        return -ENOMEM;
    chunk->next = NULL;
    *(bin->last ? &bin->last->next : &bin->first) = chunk;
    bin->last = chunk;
    bin->room = CHUNK_SLICES;
    return 0;
}

void batch_clear(struct batch *batch)
{
    stash_rewind(&batch->stash, (struct stash){0});
    *batch = (struct batch){.skips_hidden = batch->skips_hidden};
}

static int render_row(void *data, int index, int slot, struct work *work)
{
    struct render *render = data;
    int row = render->tiles.y0 + index;
    if (!render->batch->bins[row].first)
        return 0;
    struct band **band = &render->bands[slot];
    int error = *band ? 0 : band_create(render->batch, render->sheet, render->isa, work, band);
    return error ? error : band_render(*band, row, work);
}

int batch_render(const struct batch *batch, struct sheet *sheet, enum isa isa, struct work *work)
{
    struct render render = {batch, sheet, isa, tile_span(batch->bounds)};
    int row_count = box_height(render.tiles);
    int error = 0;

    if (row_count > 1 && batch->effort >= PARALLEL_EFFORT) {
        error = work_parallel(work, row_count, render_row, &render);
    } else {
        for (int index = 0; index < row_count && !error; index++)
            error = render_row(&render, index, 0, work);
    }

    for (int slot = 0; slot < POOL_MAX_WIDTH; slot++)
        band_destroy(render.bands[slot]);
    return error;
}
