#include "workload.h"

#include <math.h>
#include <stdlib.h>

#include "pixel/spans.h"
#include "shapes.h"

#define TEXT_ROOM 400

static bool on_whole_pixels(enum row row)
{
    return row != ROW_CIRCLE && row != ROW_HIDDEN && row != ROW_ROUNDED && row != ROW_LINE &&
           row != ROW_POLYGON && row != ROW_ROTATED;
}

static void choose_points(const struct workload *workload, struct item *item, double *points, uint32_t *seed)
{
    item->points = points;
    for (int i = 0; workload->row == ROW_POLYGON && i < 2 * POLYGON_CORNERS; i++)
        points[i] = (i % 2 ? item->y : item->x) + (double)workload->size * random_unit(seed);
    for (int i = 0; workload->row == ROW_LINE && i < 4; i++) {
        double reach = (i % 2 ? sin(item->angle) : cos(item->angle)) * (i < 2 ? -1 : 1);
        points[i] = (i % 2 ? item->y : item->x) + workload->size * (1 + reach) / 2;
    }
}

/* Words of five letters. Without an f there are no ligatures, so each letter is a glyph. */
static void choose_text(struct item *item, char *text, uint32_t *seed)
{
    static const char letters[] = "abcdeghijklmnopqrstuvwxyz";
    item->text = text;
    for (int i = 0; i < TEXT_GLYPHS; i++)
        text[i] = (char)(i % 6 == 5 ? ' ' : letters[(int)(random_unit(seed) * (sizeof letters - 1))]);
}

static void choose_item(struct workload *workload, size_t index, uint32_t *seed)
{
    enum row row = workload->row;
    struct item *item = &workload->items[index];
    item->x = (double)random_unit(seed) * (SCREEN_WIDTH - (row == ROW_TEXT ? TEXT_ROOM : workload->size));
    item->y =
        (double)random_unit(seed) * (SCREEN_HEIGHT - workload->size) + (row == ROW_TEXT ? workload->size : 0);
    if (on_whole_pixels(row)) {
        item->x = floor(item->x);
        item->y = floor(item->y);
    }
    item->angle = 2 * M_PI * random_unit(seed);
    bool opaque = row == ROW_OPAQUE || row == ROW_GRADIENT || row == ROW_TEXT;
    for (int i = 0; i < 2; i++) {
        for (int channel = 0; channel < 3; channel++)
            item->colors[i][channel] = floorf(random_unit(seed) * 256) / 255;
        item->colors[i][3] = opaque ? 1 : 128.0F / 255;
    }
    choose_points(workload, item, workload->points + index * 2 * POLYGON_CORNERS, seed);
    if (row == ROW_TEXT)
        choose_text(item, workload->texts + index * (TEXT_GLYPHS + 1), seed);
}

/* No pixel is opaque or clear, so none can be copied or skipped. */
static void paint_image(struct workload *workload)
{
    size_t side = (size_t)workload->image_side;
    workload->rgba = allocate(side * side, 4);
    workload->pixels = allocate(side * side, sizeof *workload->pixels);
    for (size_t i = 0; i < side * side; i++) {
        size_t x = i % side, y = i / side;
        uint8_t *rgba = workload->rgba + 4 * i;
        rgba[0] = (uint8_t)(255 * x / side);
        rgba[1] = (uint8_t)(255 * y / side);
        rgba[2] = (x / 4 + y / 4) % 2 ? 200 : 60;
        rgba[3] = (uint8_t)(64 + 80 * (x + y) / side);
        workload->pixels[i] = pixel_scale(0xff000000 | rgba[0] << 16 | rgba[1] << 8 | rgba[2], rgba[3]);
    }
}

struct workload workload_create(enum row row, int size, int count)
{
    struct workload workload = {row,
                                size,
                                count,
                                allocate((size_t)count, sizeof(struct item)),
                                .image_side = row == ROW_ENLARGED ? size * 3 / 4 : size,
                                .points = allocate((size_t)count * 2 * POLYGON_CORNERS, sizeof(double)),
                                .texts = allocate((size_t)count, TEXT_GLYPHS + 1)};
    uint32_t seed = 12345;
    for (size_t i = 0; i < (size_t)count; i++)
        choose_item(&workload, i, &seed);
    if (row == ROW_HIDDEN)
        workload.items[count - 1].colors[0][3] = 1;
    paint_image(&workload);
    return workload;
}

void workload_finish(struct workload *workload)
{
    arena_finish(&workload->arena);
    free(workload->items);
    free(workload->rgba);
    free(workload->pixels);
    free(workload->points);
    free(workload->texts);
}
