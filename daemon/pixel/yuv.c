#include "pixel/yuv.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "pixel/yuv_kernels.h"

/* How one axis of the sheet maps to one of a plane, where sample i lies at i. */
struct mapping {
    int count;
    double origin, step; /* where the centre of pixel 0 lies, and how far apart pixels are */
    double radius;       /* of the triangle that weighs the samples; 0 for the nearest alone */
    int first, last;     /* the pixels shown */
    int one;
};

static struct mapping mapping_of(struct yuv_axis axis, int pixels, double start, double length, bool nearest)
{
    double spread = 1 << axis.shift, scale = pixels / length;
    double centre_of_first = axis.cosited && !nearest ? 0.5 : spread / 2;
    return (struct mapping){.count = axis.count,
                            .origin = ((0.5 - start) * scale - centre_of_first) / spread,
                            .step = scale / spread,
                            .radius = nearest ? 0 : fmax(1, scale / spread)};
}

static int pairs_needed(const struct mapping *mapping)
{
    return ((int)fmin(fmax(ceil(2 * mapping->radius), 1), mapping->count) + 1) / 2;
}

static double triangle(double distance, double radius)
{
    return fabs(distance) < radius ? radius - fabs(distance) : 0;
}

/* Running sums are rounded, so that the weights add up exactly. */
static void weigh(struct yuv_taps *taps, int output, const struct mapping *mapping, int pixel)
{
    double centre = mapping->origin + mapping->step * clamp_int(pixel, mapping->first, mapping->last);
    centre = centre < 0 ? 0 : centre > mapping->count - 1 ? mapping->count - 1 : centre;
    if (mapping->radius == 0) {
        taps->start[output] = (int)lround(centre);
        taps->weights[0][output][0] = (int16_t)mapping->one;
        return;
    }
    int start = centre < mapping->radius ? 0 : (int)(centre - mapping->radius) + 1;
    start = min_int(start, mapping->count - 1);
    int count = min_int(2 * taps->pairs, mapping->count - start), given = 0;
    double total = 0, sum = 0;
    for (int tap = 0; tap < count; tap++)
        total += triangle(start + tap - centre, mapping->radius);
    for (int tap = 0; tap < count; tap++) {
        sum += triangle(start + tap - centre, mapping->radius);
        int due = (int)lround(sum / total * mapping->one);
        taps->weights[tap / 2][output][tap % 2] = (int16_t)(due - given);
        given = due;
    }
    taps->start[output] = start;
}

/* Whether each output is like the one `period` before it, a sample further on. */
static bool repeats(const struct yuv_taps *taps, int period)
{
    for (int i = period; i < TILE_SIZE; i++)
        if (taps->start[i] != taps->start[i - period] + 1 ||
            taps->weights[0][i][0] != taps->weights[0][i - period][0])
            return false;
    return taps->pairs == 1;
}

/* One for each tile from `first` to before `end`, in one allocation. NULL if memory is refused. */
static struct yuv_taps *taps_create(struct budget *budget, const struct mapping *mapping, int first, int end)
{
    int pairs = pairs_needed(mapping), count = end - first;
    struct yuv_taps *all = budget_zalloc(budget, (size_t)count, sizeof *all + pairs * sizeof *all->weights);
    for (int i = 0; all && i < count; i++) {
        struct yuv_taps *taps = &all[i];
        taps->pairs = pairs;
        taps->first = max_int(mapping->first - (first + i) * TILE_SIZE, 0);
        taps->end = min_int(mapping->last + 1 - (first + i) * TILE_SIZE, TILE_SIZE);
        taps->weights = (void *)(all + count);
        taps->weights += i * pairs;
        for (int output = 0; output < TILE_SIZE; output++)
            weigh(taps, output, mapping, (first + i) * TILE_SIZE + output);
        taps->pattern = repeats(taps, 1) && taps->weights[0][0][0] == mapping->one ? YUV_SAME
                        : repeats(taps, 2)                                         ? YUV_DOUBLED
                                                                                   : YUV_ANY;
    }
    return all;
}

static int16_t factor(double value)
{
    return (int16_t)lround(value * YUV_FACTOR_ONE);
}

static struct yuv_factors factors_of(const struct yuv_frame *frame)
{
    double red = frame->red_share, blue = frame->blue_share, green = 1 - red - blue;
    double chroma = frame->full_range ? 2 : 2 * 255.0 / 224;
    return (struct yuv_factors){.black = frame->full_range ? 0 : 16 << YUV_LEVEL_SHIFT,
                                .luma = factor(frame->full_range ? 1 : 255.0 / 219),
                                .red_cr = factor(chroma * (1 - red)),
                                .green_cb = factor(-chroma * (1 - blue) * blue / green),
                                .green_cr = factor(-chroma * (1 - red) * red / green),
                                .blue_cb = factor(chroma * (1 - blue))};
}

struct scratch {
    _Alignas(64) int16_t blocks[3][TILE_PIXELS];
    int16_t lines[];
};

/* Workers share it. Each has rows of cells of its own, and the scratch of its slot. */
struct rendering {
    const struct yuv_frame *frame;
    const struct yuv_kernels *kernels;
    struct yuv_factors factors;
    struct sheet *sheet;
    struct box shown, cells;
    int plane_count;
    struct yuv_taps *across[2], *down[2]; /* for the luma and the chroma */
    struct scratch *scratch[POOL_MAX_WIDTH];
};

static struct scratch *scratch_create(const struct rendering *rendering)
{
    size_t levels = (YUV_LINES + 1) * ((size_t)rendering->frame->planes[0].x.count + YUV_LINE_SLACK);
    struct scratch *scratch =
        budget_zalloc(rendering->sheet->budget, 1, sizeof *scratch + levels * sizeof *scratch->lines);
    for (int plane = rendering->plane_count; scratch && plane < 3; plane++)
        for (int i = 0; i < TILE_PIXELS; i++)
            scratch->blocks[plane][i] = 128 << YUV_LEVEL_SHIFT;
    return scratch;
}

static void clear_outside(uint32_t *pixels, struct box kept)
{
    for (int y = 0; y < TILE_SIZE; y++, pixels += TILE_SIZE) {
        int left = y >= kept.y0 && y < kept.y1 ? kept.x0 : TILE_SIZE;
        memset(pixels, 0, (size_t)left * sizeof *pixels);
        memset(pixels + kept.x1, 0, (size_t)(TILE_SIZE - kept.x1) * sizeof *pixels);
    }
}

static int render_cell(const struct rendering *rendering, struct scratch *scratch, int column, int row)
{
    struct sheet *sheet = rendering->sheet;
    struct cell *cell = sheet_cell(sheet, column, row);
    uint32_t *pixels = cell_replace(cell, sheet->budget);
    if (!pixels)
        return -ENOMEM;
    for (int plane = 0; plane < rendering->plane_count; plane++)
        rendering->kernels->resample(scratch->blocks[plane], &rendering->frame->planes[plane],
                                     &rendering->across[plane > 0][column - rendering->cells.x0],
                                     &rendering->down[plane > 0][row - rendering->cells.y0], scratch->lines);
    rendering->kernels->convert(pixels, scratch->blocks[0], scratch->blocks[1], scratch->blocks[2],
                                &rendering->factors);

    struct box box = tile_box(column, row), shown = box_intersect(box, rendering->shown);
    if (box_equal(shown, box_intersect(box, (struct box){0, 0, sheet->width, sheet->height})))
        cell->kind = CELL_OPAQUE;
    else
        clear_outside(pixels, box_move(shown, -box.x0, -box.y0));
    return 0;
}

static int render_row(void *data, int index, int slot, struct work *work)
{
    struct rendering *rendering = data;
    if (!rendering->scratch[slot] && !(rendering->scratch[slot] = scratch_create(rendering)))
        return -ENOMEM;
    int error = 0;
    for (int column = rendering->cells.x0; column < rendering->cells.x1 && !error; column++) {
        error = render_cell(rendering, rendering->scratch[slot], column, rendering->cells.y0 + index);
        error = error ? error : work_yield(work);
    }
    return error;
}

static int make_taps(struct rendering *rendering, const struct yuv_place *place, int index)
{
    const struct yuv_plane *luma = &rendering->frame->planes[0], *plane = &rendering->frame->planes[index];
    struct mapping across = mapping_of(plane->x, luma->x.count, place->x, place->width, place->nearest);
    struct mapping down = mapping_of(plane->y, luma->y.count, place->y, place->height, place->nearest);
    across.first = place->shown.x0;
    across.last = place->shown.x1 - 1;
    across.one = YUV_COLUMN_ONE;
    down.first = place->shown.y0;
    down.last = place->shown.y1 - 1;
    down.one = YUV_ROW_ONE;

    struct budget *budget = rendering->sheet->budget;
    rendering->across[index] = taps_create(budget, &across, rendering->cells.x0, rendering->cells.x1);
    rendering->down[index] = taps_create(budget, &down, rendering->cells.y0, rendering->cells.y1);
    return rendering->across[index] && rendering->down[index] ? 0 : -ENOMEM;
}

int yuv_render(const struct yuv_frame *frame, const struct yuv_place *place, enum isa isa, struct work *work,
               struct sheet *sheet)
{
    if (box_empty(place->shown))
        return 0;
    struct rendering rendering = {.frame = frame,
                                  .kernels = ISA_SELECT(isa, yuv_kernels),
                                  .factors = factors_of(frame),
                                  .sheet = sheet,
                                  .shown = place->shown,
                                  .cells = tile_span(place->shown),
                                  .plane_count = frame->planes[1].samples ? 3 : 1};
    int error = make_taps(&rendering, place, 0);
    if (!error && rendering.plane_count > 1)
        error = make_taps(&rendering, place, 1);
    if (!error)
        error = work_parallel(work, box_height(rendering.cells), render_row, &rendering);

    for (int i = 0; i < 2; i++) {
        budget_free(rendering.across[i]);
        budget_free(rendering.down[i]);
    }
    for (int slot = 0; slot < POOL_MAX_WIDTH; slot++)
        budget_free(rendering.scratch[slot]);
    return error;
}
