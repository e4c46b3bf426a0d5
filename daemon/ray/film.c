#include "ray/film.h"

#include "base/zeroing.h"
#include "mesh/bins.h"
#include "mesh/pass.h"
#include "pixel/spans.h"

#define TILE_PATCHES (TILE_SIZE / PATCH_SIDE)
#define PATCH_PIXELS (PATCH_SIDE * PATCH_SIDE)
#define ZERO_STEPS (-SAMPLE_FLOOR * 255 * FILM_STEPS)
#define VISIBLE_STEPS (2 * FILM_STEPS)
#define BOXES_PER_YIELD 64

/* The pixels whose rays may meet a box. They round otherwise than the rasterizer's samples. */
static struct box project_bounds(const struct frame *frame, const struct placement *placement,
                                 const struct bounds *bounds)
{
    struct visit at;
    if (!bins_locate(frame, placement, bounds, &at))
        return (struct box){0};
    return box_intersect(box_grow((struct box){at.x0, at.y0, at.x1, at.y1}, 1),
                         (struct box){0, 0, frame->view->width, frame->view->height});
}

/* Whether any patch among the pixels was not live. With `wake` they all are afterwards. */
static bool visit_patches(struct film *film, struct box pixels, bool wake)
{
    bool slept = false;
    for (int row = pixels.y0 / PATCH_SIDE; !box_empty(pixels) && row * PATCH_SIDE < pixels.y1; row++)
        for (int column = pixels.x0 / PATCH_SIDE; column * PATCH_SIDE < pixels.x1; column++) {
            struct patch *patch = &film->patches[row * film->columns + column];
            slept |= !patch->live;
            if (wake)
                patch->live = UINT16_MAX;
        }
    return slept;
}

static int wake_patches(struct film *film, const struct frame *frame, struct work *work)
{
    int error = 0;
    size_t effort = 0;
    for (size_t i = 0; i < film->view->instance_count && !error; i++) {
        const struct instance *instance = &film->view->instances[i];
        const struct mesh *mesh = instance->mesh;
        enum pass pass = material_pass(instance->material, false);
        struct placement placement;
        frame_place(frame, instance, &placement);
        struct box whole = project_bounds(frame, &placement, &mesh->bounds);
        bool wanted = pass != PASS_NONE && pass != PASS_HIDING && visit_patches(film, whole, false);
        /* Box 0 is the whole, which has been looked at. */
        for (size_t box = 0; box <= (wanted ? mesh->cluster_count : 0) && !error; box++) {
            struct box pixels =
                box ? project_bounds(frame, &placement, &mesh->clusters[box - 1].bounds) : whole;
            if (box)
                visit_patches(film, pixels, true);
            effort += 1 + (size_t)box_area(pixels) / (64 * TILE_PIXELS);
            if (effort >= BOXES_PER_YIELD) {
                effort = 0;
                error = work_yield(work);
            }
        }
    }
    return error;
}

int film_init(struct film *film, const struct frame *frame, struct budget *budget, struct work *work)
{
    const struct view *view = frame->view;
    *film = (struct film){.view = view,
                          .budget = budget,
                          .columns = (view->width + PATCH_SIDE - 1) / PATCH_SIDE,
                          .rows = (view->height + PATCH_SIDE - 1) / PATCH_SIDE};
    for (int k = 0; k < 4; k++)
        film->background.channels[k] = (view->background >> 8 * k & 255) * FILM_STEPS + ZERO_STEPS;
    int error;
    film->patches =
        work_zalloc(work, budget, (size_t)film->columns * film->rows, sizeof *film->patches, &error);
    return error ? error : wake_patches(film, frame, work);
}

void film_finish(struct film *film)
{
    for (int i = 0; film->patches && i < film->columns * film->rows; i++) {
        budget_free(film->patches[i].grains);
        budget_free(film->patches[i].glows);
    }
    budget_free(film->patches);
}

static struct grain grain_of(const struct sample *sample)
{
    const double channels[4] = {sample->color.z, sample->color.y, sample->color.x, sample->alpha};
    const double rounded_zero = ZERO_STEPS + 0.5;
    struct grain grain;
    for (int k = 0; k < 4; k++)
        grain.channels[k] = (uint16_t)(channels[k] * (255 * FILM_STEPS) + rounded_zero);
    return grain;
}

static int expose_glow(const struct film *film, struct patch *patch, int index, int pass, struct glow glow)
{
    if (!patch->glows)
        patch->glows = budget_zalloc(film->budget, PATCH_PIXELS, sizeof *patch->glows);
    if (!patch->glows)
        return -ENOMEM;
    const double channels[4] = {glow.light.x, glow.light.y, glow.light.z, glow.cover};
    float *mean = patch->glows[index];
    for (int k = 0; k < 4; k++)
        mean[k] += (float)((channels[k] - mean[k]) / (pass + 1));
    return 0;
}

int film_expose(const struct film *film, struct patch *patch, int x, int y, int pass,
                const struct sample *sample)
{
    const struct grain grain = sample ? grain_of(sample) : film->background;
    const struct glow glow = sample ? sample->glow : (struct glow){0};
    const int index = y % PATCH_SIDE * PATCH_SIDE + x % PATCH_SIDE;
    if (!patch->grains) {
        if (glow.cover == 0 && memcmp(&grain, &film->background, sizeof grain) == 0)
            return 0;
        patch->grains = budget_alloc_array(film->budget, PATCH_PIXELS, sizeof grain);
        if (!patch->grains)
            return -ENOMEM;
        for (int i = 0; i < PATCH_PIXELS; i++)
            patch->grains[i] = film->background;
    }
    if ((glow.cover > 0 || patch->glows) && expose_glow(film, patch, index, pass, glow) < 0)
        return -ENOMEM;
    struct grain *mean = &patch->grains[index];
    /* Rounding at random lets 16 bits follow any number of passes. */
    const int64_t chance = (int64_t)(dice_for((uint32_t)pass, (uint32_t)(y << 16 | x)).state >> 32);
    const int64_t share = (INT64_C(1) << 32) / (pass + 1);
    bool differs = false;
    for (int k = 0; k < 4; k++) {
        int change = grain.channels[k] - mean->channels[k];
        differs |= change > VISIBLE_STEPS || change < -VISIBLE_STEPS;
        mean->channels[k] = (uint16_t)(mean->channels[k] + ((change * share + chance) >> 32));
    }
    return pass > 0 && differs;
}

static uint32_t develop_pixel(const struct film *film, const struct patch *patch, int index)
{
    int steps[4];
    for (int k = 0; k < 4; k++)
        steps[k] = patch->grains[index].channels[k] - ZERO_STEPS;
    const float *glow = patch->glows ? patch->glows[index] : NULL;
    if (glow && glow[3] > 0) {
        struct vector light = {fmaxf(glow[0], 0), fmaxf(glow[1], 0), fmaxf(glow[2], 0)};
        struct vector color = tone_to_picture(film->view, vector_scale(light, 1.0 / glow[3]));
        const double channels[3] = {color.z, color.y, color.x};
        for (int k = 0; k < 3; k++)
            steps[k] += (int)(fmin(fmax(channels[k] * glow[3], 0), 1) * (255 * FILM_STEPS));
    }
    uint32_t pixel = 0;
    int alpha = 0;
    for (int k = 0; k < 4; k++) {
        int level = clamp_int((steps[k] + FILM_STEPS / 2) / FILM_STEPS, 0, 255);
        /* A highlight on glass adds light, which a premultiplied pixel can do only by covering as much. */
        alpha = max_int(alpha, level);
        pixel |= (uint32_t)(k < 3 ? level : alpha) << 8 * k;
    }
    return pixel;
}

/* One of a tile's patches, or NULL if it shows only the background. */
static const struct patch *patch_of(const struct film *film, struct box tile, int number)
{
    int column = tile.x0 / PATCH_SIDE + number % TILE_PATCHES,
        row = tile.y0 / PATCH_SIDE + number / TILE_PATCHES;
    if (column >= film->columns || row >= film->rows)
        return NULL;
    const struct patch *patch = &film->patches[row * film->columns + column];
    return patch->grains ? patch : NULL;
}

/* Shared by the threads of one film_develop. */
struct print {
    const struct film *film;
    const struct sheet *overlay;
    struct sheet *sheet;
};

static int develop_tile(const struct print *print, int column, int row)
{
    const struct film *film = print->film;
    const struct box tile = tile_box(column, row);
    const struct tile *over = sheet_peek(print->overlay, column, row).tile;
    struct cell *cell = sheet_cell(print->sheet, column, row);
    cell_fill(cell, film->view->background);
    bool shows = over;
    for (int number = 0; number < TILE_PATCHES * TILE_PATCHES; number++)
        shows |= patch_of(film, tile, number) != NULL;
    if (!shows)
        return 0;
    uint32_t *pixels = cell_edit(cell, film->budget);
    if (!pixels)
        return -ENOMEM;
    for (int number = 0; number < TILE_PATCHES * TILE_PATCHES; number++) {
        const struct patch *patch = patch_of(film, tile, number);
        uint32_t *to = &pixels[(number / TILE_PATCHES * TILE_SIZE + number % TILE_PATCHES) * PATCH_SIDE];
        for (int i = 0; patch && i < PATCH_PIXELS; i++)
            to[i / PATCH_SIDE * TILE_SIZE + i % PATCH_SIDE] = develop_pixel(film, patch, i);
    }
    for (int i = 0; over && i < TILE_PIXELS; i++)
        pixels[i] = pixel_over(over->pixels[i], pixels[i]);

    uint32_t all = UINT32_MAX;
    for (int y = 0; y < min_int(TILE_SIZE, film->view->height - tile.y0); y++)
        for (int x = 0; x < min_int(TILE_SIZE, film->view->width - tile.x0); x++)
            all &= pixels[y * TILE_SIZE + x];
    if (all >> 24 == 255)
        cell->kind = CELL_OPAQUE;
    return 0;
}

static int develop_row(void *data, int row, int slot, struct work *work)
{
    const struct print *print = data;
    int error = 0;
    for (int column = 0; column < print->sheet->extent.x1 && !error; column++) {
        error = develop_tile(print, column, row);
        if (!error && column % 2)
            error = work_yield(work);
    }
    return error;
}

int film_develop(const struct film *film, const struct sheet *overlay, struct work *work,
                 struct sheet **sheet)
{
    const struct box all = {0, 0, film->view->width, film->view->height};
    struct print print = {film, overlay, sheet_create(film->budget, all.x1, all.y1, NULL, all)};
    if (!print.sheet)
        return -ENOMEM;
    int error = work_parallel(work, print.sheet->extent.y1, develop_row, &print);
    if (error)
        sheet_unref(print.sheet);
    else
        *sheet = print.sheet;
    return error;
}
