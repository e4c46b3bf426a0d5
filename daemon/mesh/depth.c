#include "mesh/depth.h"

#include <assert.h>
#include <errno.h>

#include "base/regions.h"
#include "mesh/raster.h"

/* Rows in one allocation. A whole map is so large that it would be mapped and faulted in for every frame. */
#define BAND_ROWS 64
#define BAND_CELLS (BAND_ROWS / DEPTH_CELL)

/* One value of each of four cells. */
typedef float quad __attribute__((vector_size(16)));

/* Shared by the threads of one depth_map_init; each has its own canvas, and writes its own bins or bands. */
struct sounding {
    const struct raster_kernels *kernels;
    struct bins bins;
    struct depth_map *map;
    struct depth_map drawn; /* the same rows, with cells that bound only their own texels */
    void *canvases[POOL_MAX_WIDTH];
};

static int divide_up(int count, int size)
{
    return (count + size - 1) / size;
}

static int allocate_map(struct sounding *job, const struct view *view, struct budget *budget)
{
    struct depth_map *map = job->map;
    map->cell_columns = divide_up(view->width, DEPTH_CELL);
    map->cell_rows = divide_up(view->height, DEPTH_CELL);
    const size_t cell_count = (size_t)map->cell_columns * map->cell_rows;
    const int height = map->cell_rows * DEPTH_CELL;
    float **rows = map->rows = budget_zalloc(budget, height, sizeof *rows);
    job->drawn = *map;
    job->drawn.cells = budget_alloc_array(budget, cell_count, sizeof *map->cells);
    map->cells = budget_alloc_array(budget, cell_count, sizeof *map->cells);
    if (!rows || !map->cells || !job->drawn.cells)
        return -ENOMEM;
    /* An odd number of cache lines spreads a column over the whole cache. */
    const size_t stride = (size_t)(divide_up(map->cell_columns, 2) | 1) * 2 * DEPTH_CELL;
    for (int y = 0; y < height; y++) {
        size_t count = stride * min_int(BAND_ROWS, height - y);
        rows[y] = y % BAND_ROWS ? rows[y - 1] + stride : budget_alloc_array(budget, count, sizeof(float));
        if (!rows[y])
            return -ENOMEM;
    }
    return 0;
}

static void skip_bin(const struct depth_map *map, const struct frame *frame, int bin)
{
    const int side = frame->bin_size / DEPTH_CELL;
    const int left = bin % frame->bin_columns * side, top = bin / frame->bin_columns * side;
    for (int row = top; row < min_int(top + side, map->cell_rows); row++)
        for (int column = left; column < min_int(left + side, map->cell_columns); column++)
            *depth_map_cell(map, column, row) = DEPTH_CELL_EMPTY;
}

static int draw_bin(void *data, int index, int slot, struct work *work)
{
    struct sounding *job = data;
    if (!bins_touch(&job->bins, index)) {
        skip_bin(&job->drawn, job->bins.frame, index);
        return 0;
    }
    if (!job->canvases[slot])
        job->canvases[slot] = budget_alloc(job->bins.budget, job->kernels->canvas_size);
    if (!job->canvases[slot])
        return -ENOMEM;
    return job->kernels->draw_depths(job->canvases[slot], &job->bins, index, &job->drawn, work);
}

static bool is_drawn(const struct depth_cell *cell)
{
    return cell->high > -INFINITY;
}

static float greatest(quad values)
{
    const float first = values[0] > values[1] ? values[0] : values[1];
    const float second = values[2] > values[3] ? values[2] : values[3];
    return first > second ? first : second;
}

/* Of two cells and the two below them. The first one's plane is raised until it clears the others. */
static struct depth_cell join_cells(const struct depth_cell *a, const struct depth_cell *b,
                                    const struct depth_cell *c, const struct depth_cell *d)
{
    typedef uint32_t words __attribute__((vector_size(sizeof(quad))));
    const words slopes = {a->slopes, b->slopes, c->slopes, d->slopes};
    const quad per_x = (quad)(slopes << 16), per_y = (quad)(slopes & 0xffff0000);
    const quad bend =
        (quad)((words)(per_x - per_x[0]) & INT32_MAX) + (quad)((words)(per_y - per_y[0]) & INT32_MAX);
    const quad rise =
        per_x[0] * (quad){0, DEPTH_CELL, 0, DEPTH_CELL} + per_y[0] * (quad){0, 0, DEPTH_CELL, DEPTH_CELL};
    return (struct depth_cell){
        greatest((quad){a->high, b->high, c->high, d->high}),
        -greatest(-(quad){a->low, b->low, c->low, d->low}),
        greatest((quad){a->base, b->base, c->base, d->base} - rise + bend * DEPTH_CELL_HALF), a->slopes};
}

static void clear_texels(const struct depth_map *map, int column, int row)
{
    for (int y = 0; y < DEPTH_CELL; y++) {
        float *texels = map->rows[row * DEPTH_CELL + y] + (size_t)column * DEPTH_CELL;
        for (int x = 0; x < DEPTH_CELL; x++)
            texels[x] = -INFINITY;
    }
}

/* Joins each cell with three neighbours, and clears the empty ones that touch any surface. */
static void spread_row(const struct sounding *job, int row)
{
    const struct depth_map *drawn = &job->drawn;
    const struct depth_cell *own = depth_map_cell(drawn, 0, row);
    const struct depth_cell *above = depth_map_cell(drawn, 0, max_int(row - 1, 0));
    const struct depth_cell *below = depth_map_cell(drawn, 0, min_int(row + 1, drawn->cell_rows - 1));
    struct depth_cell *spread = depth_map_cell(job->map, 0, row);
    /* A bit for each of the last three columns that has a surface in these three rows. */
    unsigned near = is_drawn(above) || is_drawn(own) || is_drawn(below);
    for (int column = 0, last = drawn->cell_columns - 1; column <= last; column++) {
        const int next = min_int(column + 1, last);
        near = (near << 1 & 7) | (is_drawn(&own[next]) || is_drawn(&above[next]) || is_drawn(&below[next]));
        spread[column] =
            near ? join_cells(&own[column], &own[next], &below[column], &below[next]) : DEPTH_CELL_EMPTY;
        if (near && !is_drawn(&own[column]))
            clear_texels(drawn, column, row);
    }
}

static int spread_band(void *data, int index, int slot, struct work *work)
{
    const struct sounding *job = data;
    for (int row = index * BAND_CELLS; row < min_int((index + 1) * BAND_CELLS, job->map->cell_rows); row++)
        spread_row(job, row);
    return 0;
}

int depth_map_init(struct depth_map *map, const struct view *view, enum isa isa, struct budget *budget,
                   struct work *work)
{
    assert(view->samples == 1);
    *map = (struct depth_map){0};
    struct frame frame;
    int error = frame_init(&frame, view, budget);
    if (error)
        return error;
    frame.depth_only = true;
    struct sounding job = {.kernels = ISA_SELECT(isa, raster_kernels), .map = map};
    error = allocate_map(&job, view, budget);
    if (!error)
        error = bins_init(&job.bins, &frame, budget, work);
    if (!error)
        error = work_in_regions(work, frame.bin_columns * frame.bin_rows, draw_bin, &job);
    if (!error)
        error = work_parallel(work, divide_up(map->cell_rows, BAND_CELLS), spread_band, &job);
    for (int slot = 0; slot < POOL_MAX_WIDTH; slot++)
        budget_free(job.canvases[slot]);
    budget_free(job.drawn.cells);
    bins_finish(&job.bins);
    frame_finish(&frame);
    return error;
}

void depth_map_finish(struct depth_map *map)
{
    for (int y = 0; map->rows && y < map->cell_rows * DEPTH_CELL; y += BAND_ROWS)
        budget_free(map->rows[y]);
    budget_free(map->rows);
    budget_free(map->cells);
}
