/*
 * A row of a cell is one word, with a bit for each pixel. A pixel is reached once, together with its whole
 * run in that word, and is then fresh until its neighbours have been tried.
 */
#include "draw/flood.h"

#include <errno.h>

#define PLOT_EFFORT 4000
#define ROW_EFFORT 50

struct plot_bits {
    uint64_t open[TILE_SIZE]; /* of the right colour, and not yet reached */
    uint64_t reached[TILE_SIZE];
    uint64_t fresh[TILE_SIZE];
    uint64_t fresh_rows;
};

/* What is known of one cell. */
struct plot {
    struct plot_bits *bits; /* for PLOT_MIXED */
    int next;               /* in the stack of plots with fresh pixels, or -1 */
    enum { PLOT_UNSEEN, PLOT_BARRED, PLOT_WHOLE, PLOT_MIXED } kind : 8;
    bool stacked;
};

/* Constant once the search has ended. */
struct area {
    struct stencil stencil;
    struct box cells;
    struct box seen; /* the cells whose plots are not PLOT_UNSEEN */
    struct plot plots[];
};

/* Belongs to the canvas's thread. */
struct search {
    struct area *area;
    const struct sheet *sheet;
    const struct draw_kernels *kernels;
    struct budget *budget;
    struct meter meter;
    uint32_t color;
    uint8_t tolerance;
    int top; /* of the stack, or -1 */
    size_t bytes;
    int error;
};

static int index_of(const struct area *area, int column, int row)
{
    return row * area->cells.x1 + column;
}

static bool matches(const struct search *search, uint32_t color)
{
    for (int shift = 0; shift < 32; shift += 8) {
        int difference = (int)(color >> shift & 255) - (int)(search->color >> shift & 255);
        if (max_int(difference, -difference) > search->tolerance)
            return false;
    }
    return true;
}

static void push(struct search *search, struct plot *plot)
{
    if (plot->stacked)
        return;
    plot->stacked = true;
    plot->next = search->top;
    search->top = (int)(plot - search->area->plots);
}

/* A solid cell of the right colour is reached whole as soon as it is seen. */
static void survey(struct search *search, struct plot *plot, int column, int row)
{
    struct cell cell = sheet_peek(search->sheet, column, row);
    struct area *area = search->area;
    area->seen = box_union(area->seen, (struct box){column, row, column + 1, row + 1});
    plot->kind = PLOT_BARRED;
    if (!cell.tile) {
        if (matches(search, cell.color)) {
            plot->kind = PLOT_WHOLE;
            push(search, plot);
        }
        return;
    }

    plot->bits = budget_zalloc(search->budget, 1, sizeof *plot->bits);
    if (!search->error)
        search->error = plot->bits ? meter_add(&search->meter, PLOT_EFFORT) : -ENOMEM;
    if (!plot->bits)
        return;
    plot->kind = PLOT_MIXED;
    search->bytes += sizeof *plot->bits;
    int width = min_int(search->sheet->width - column * TILE_SIZE, TILE_SIZE);
    int height = min_int(search->sheet->height - row * TILE_SIZE, TILE_SIZE);
    search->kernels->match(plot->bits->open, cell.tile->pixels, height, search->color, search->tolerance);
    for (int y = 0; y < height; y++)
        plot->bits->open[y] &= UINT64_MAX >> (TILE_SIZE - width);
}

/* The runs of `open` that hold any of `seeds`. Each step doubles how far they have spread. */
static uint64_t runs_around(uint64_t seeds, uint64_t open)
{
    uint64_t rightward = open, leftward = open;
    for (int step = 1; step < TILE_SIZE; step *= 2) {
        seeds |= (seeds << step & rightward) | (seeds >> step & leftward);
        rightward &= rightward << step;
        leftward &= leftward >> step;
    }
    return seeds;
}

/* Tries pixels in row `y` of a cell. False if the cell's other rows need no trying. */
static bool reach(struct search *search, int column, int row, int y, uint64_t seeds)
{
    if (!box_has(search->area->cells, column, row))
        return false;
    struct plot *plot = &search->area->plots[index_of(search->area, column, row)];
    if (plot->kind == PLOT_UNSEEN)
        survey(search, plot, column, row);
    struct plot_bits *bits = plot->bits;
    if (bits && seeds & bits->open[y]) {
        uint64_t runs = runs_around(seeds & bits->open[y], bits->open[y]);
        bits->open[y] &= ~runs;
        bits->reached[y] |= runs;
        bits->fresh[y] |= runs;
        bits->fresh_rows |= UINT64_C(1) << y;
        push(search, plot);
    }
    return bits != NULL;
}

#define LEFTMOST UINT64_C(1)
#define RIGHTMOST (UINT64_C(1) << (TILE_SIZE - 1))

static void spread_whole(struct search *search, int column, int row)
{
    reach(search, column, row - 1, TILE_SIZE - 1, UINT64_MAX);
    reach(search, column, row + 1, 0, UINT64_MAX);
    for (int y = 0; y < TILE_SIZE && reach(search, column - 1, row, y, RIGHTMOST);)
        y++;
    for (int y = 0; y < TILE_SIZE && reach(search, column + 1, row, y, LEFTMOST);)
        y++;
}

/* Returns the effort. */
static int spread_rows(struct search *search, struct plot_bits *bits, int column, int row)
{
    int effort = 0;
    for (; bits->fresh_rows; effort += ROW_EFFORT) {
        int y = __builtin_ctzll(bits->fresh_rows);
        uint64_t fresh = bits->fresh[y];
        bits->fresh[y] = 0;
        bits->fresh_rows &= bits->fresh_rows - 1;
        reach(search, column, row - (y == 0), (y + TILE_SIZE - 1) % TILE_SIZE, fresh);
        reach(search, column, row + (y == TILE_SIZE - 1), (y + 1) % TILE_SIZE, fresh);
        if (fresh & LEFTMOST)
            reach(search, column - 1, row, y, RIGHTMOST);
        if (fresh & RIGHTMOST)
            reach(search, column + 1, row, y, LEFTMOST);
    }
    return effort;
}

static void spread(struct search *search)
{
    struct area *area = search->area;
    while (search->top >= 0 && !search->error) {
        struct plot *plot = &area->plots[search->top];
        int column = search->top % area->cells.x1, row = search->top / area->cells.x1, effort = 200;
        search->top = plot->next;
        if (plot->kind == PLOT_WHOLE)
            spread_whole(search, column, row);
        else
            effort += spread_rows(search, plot->bits, column, row);
        plot->stacked = false;
        area->stencil.bounds = box_union(area->stencil.bounds, tile_box(column, row));
        if (!search->error)
            search->error = meter_add(&search->meter, effort);
    }
}

static void cover_row(struct mask *mask, int y, uint64_t reached)
{
    for (int run = 0; reached; run++, reached >>= RUN_LENGTH) {
        if ((uint8_t)reached == 0xff) {
            mask->full.rows[y] |= (uint8_t)(1 << run);
        } else if ((uint8_t)reached) {
            mask->partial.rows[y] |= (uint8_t)(1 << run);
            for (int i = 0; i < RUN_LENGTH; i++)
                mask->levels[y * TILE_SIZE + run * RUN_LENGTH + i] = reached >> i & 1 ? 255 : 0;
        }
    }
}

static void cover(const struct stencil *stencil, int column, int row, struct mask *mask)
{
    const struct area *area = container_of(stencil, struct area, stencil);
    const struct plot *plot = &area->plots[index_of(area, column, row)];
    mask_begin(mask, 0, TILE_SIZE);
    for (int word = 0; plot->kind == PLOT_WHOLE && word < MASK_WORDS; word++)
        mask->full.words[word] = UINT64_MAX;
    for (int y = 0; plot->kind == PLOT_MIXED && y < TILE_SIZE; y++)
        cover_row(mask, y, plot->bits->reached[y]);
}

static void area_destroy(struct area *area)
{
    for (int row = area->seen.y0; row < area->seen.y1; row++) {
        for (int column = area->seen.x0; column < area->seen.x1; column++)
            budget_free(area->plots[index_of(area, column, row)].bits);
    }
    budget_free(area);
}

static void release(void *memory)
{
    area_destroy(*(struct area **)memory);
}

int flood_fill(struct canvas *canvas, int x, int y, uint8_t tolerance, const struct style *style)
{
    struct box pixels = {0, 0, canvas->width, canvas->height}, cells = tile_span(pixels);
    if (!box_has(pixels, x, y))
        return canvas->outline.error;
    struct search search = {.kernels = draw_kernels_for(canvas->isa),
                            .budget = canvas->outline.budget,
                            .meter = canvas->outline.meter,
                            .tolerance = tolerance,
                            .top = -1};
    search.error = canvas_picture(canvas, &search.sheet);
    if (search.error)
        return search.error;
    search.color = sheet_pixel(search.sheet, x, y);
    search.bytes = sizeof(struct area) + (size_t)cells.x1 * (size_t)cells.y1 * sizeof(struct plot);
    search.area = budget_zalloc(search.budget, 1, search.bytes);
    if (!search.area)
        return canvas->outline.error = -ENOMEM;
    search.area->stencil.cover = cover;
    search.area->cells = cells;

    reach(&search, x / TILE_SIZE, y / TILE_SIZE, y % TILE_SIZE, LEFTMOST << x % TILE_SIZE);
    spread(&search);
    canvas->outline.meter = search.meter;
    canvas->outline.error = search.error;
    struct area **kept = search.error ? NULL : canvas_keep(canvas, sizeof(void *), release, search.bytes);
    if (!kept) {
        area_destroy(search.area);
        return canvas->outline.error;
    }
    *kept = search.area;
    return canvas_stencil(canvas, &search.area->stencil, style);
}
