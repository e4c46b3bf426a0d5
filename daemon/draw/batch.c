#include "draw/batch.h"

#include <errno.h>

#include "draw/band.h"

/* With less to do than this, waking another thread costs more than it saves. */
#define PARALLEL_EFFORT 100000

/* Shared by the threads of one batch_render. Each has a band of its own. */
struct render {
    const struct batch *batch;
    struct sheet *sheet;
    enum isa isa;
    struct box tiles;

    /* The operations that touch the i-th row of tiles are listed, in order, from starts[i] to starts[i + 1].
     */
    size_t *starts;
    uint32_t *listed;

    struct band *bands[POOL_MAX_WIDTH];
};

static struct box rows_of(const struct render *render, size_t op)
{
    return box_move(tile_span(render->batch->ops[op].bounds), 0, -render->tiles.y0);
}

/* A counting sort that fills each list from its end, which leaves `starts` at the beginnings. */
static int list_ops(struct render *render, struct work *work)
{
    int row_count = box_height(render->tiles);
    size_t *starts = budget_zalloc(render->sheet->budget, (size_t)row_count + 1, sizeof *starts);
    render->starts = starts;
    if (!starts)
        return -ENOMEM;

    struct meter meter = {work};
    int error = 0;
    for (size_t op = 0; op < render->batch->count && !error; op++) {
        struct box rows = rows_of(render, op);
        for (int row = rows.y0; row < rows.y1; row++)
            starts[row]++;
        error = meter_add(&meter, 5 + box_height(rows));
    }
    if (error)
        return error;
    for (int row = 0; row < row_count; row++)
        starts[row + 1] += starts[row];

    render->listed = budget_alloc_array(render->sheet->budget, starts[row_count], sizeof *render->listed);
    if (!render->listed)
        return -ENOMEM;
    for (size_t op = render->batch->count; op-- > 0 && !error;) {
        struct box rows = rows_of(render, op);
        for (int row = rows.y0; row < rows.y1; row++)
            render->listed[--starts[row]] = (uint32_t)op;
        error = meter_add(&meter, 5 + 4 * box_height(rows));
    }
    return error;
}

static int render_row(void *data, int index, int slot, struct work *work)
{
    struct render *render = data;
    size_t start = render->starts[index], count = render->starts[index + 1] - start;
    if (count == 0)
        return 0;
    if (!render->bands[slot])
        render->bands[slot] = band_create(render->batch, render->sheet, render->isa);
    if (!render->bands[slot])
        return -ENOMEM;
    return band_render(render->bands[slot], render->tiles.y0 + index, render->listed + start, count, work);
}

int batch_render(const struct batch *batch, struct sheet *sheet, enum isa isa, struct work *work)
{
    struct render render = {batch, sheet, isa, tile_span(batch->bounds)};
    int row_count = box_height(render.tiles);
    int error = list_ops(&render, work);

    if (!error && row_count > 1 && batch->effort >= PARALLEL_EFFORT) {
        error = work_parallel(work, row_count, render_row, &render);
    } else {
        for (int index = 0; index < row_count && !error; index++)
            error = render_row(&render, index, 0, work);
    }

    for (int slot = 0; slot < POOL_MAX_WIDTH; slot++)
        band_destroy(render.bands[slot]);
    budget_free(render.listed);
    budget_free(render.starts);
    return error;
}
