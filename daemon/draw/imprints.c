#include "draw/imprints.h"

#include <string.h>

#include "draw/kernels.h"
#include "draw/meter.h"

#define IMPRINT_EFFORT 50

typedef uint8_t chunk __attribute__((vector_size(IMPRINT_CHUNK)));

/* A tile's levels, with a chunk's margin on each side so that chunks need no clipping. */
struct plate {
    _Alignas(IMPRINT_CHUNK) uint8_t rows[TILE_SIZE][IMPRINT_CHUNK + TILE_SIZE + IMPRINT_CHUNK];
    int y0, y1; /* the other rows are undefined */
};

static void clear_rows(struct plate *plate, int y0, int y1)
{
    if (y0 < y1)
        memset(plate->rows[y0], 0, (size_t)(y1 - y0) * sizeof plate->rows[0]);
}

static void extend(struct plate *plate, int y0, int y1)
{
    if (plate->y0 == plate->y1)
        plate->y0 = plate->y1 = y0;
    clear_rows(plate, y0, plate->y0);
    clear_rows(plate, plate->y1, y1);
    plate->y0 = min_int(plate->y0, y0);
    plate->y1 = max_int(plate->y1, y1);
}

/* `box` is the imprint's, relative to the tile, and `part` is what lies within the tile. */
static void press(struct plate *plate, const struct imprint *imprint, struct box box, struct box part)
{
    extend(plate, part.y0, part.y1);
    ptrdiff_t stride = imprint->stride;
    for (int x = box.x0 + ((part.x0 - box.x0) & -IMPRINT_CHUNK); x < part.x1; x += IMPRINT_CHUNK) {
        const uint8_t *from = imprint->levels + (part.y0 - box.y0) * stride + (x - box.x0);
        for (int y = part.y0; y < part.y1; y++, from += stride) {
            uint8_t *to = &plate->rows[y][IMPRINT_CHUNK + x];
            chunk added, sum;
            memcpy(&added, from, sizeof added);
            memcpy(&sum, to, sizeof sum);
            sum += added;
            sum |= (chunk)(sum < added);
            memcpy(to, &sum, sizeof sum);
        }
    }
}

static void cover(const struct stencil *stencil, int column, int row, struct mask *mask)
{
    const struct imprints *imprints = container_of(stencil, struct imprints, stencil);
    struct box tile = tile_box(column, row);
    struct plate plate;
    plate.y0 = plate.y1 = 0;
    for (size_t first = 0; first < imprints->count; first += IMPRINT_GROUP) {
        if (box_empty(box_intersect(imprints->groups[first / IMPRINT_GROUP], tile)))
            continue;
        for (size_t i = first; i < first + IMPRINT_GROUP && i < imprints->count; i++) {
            const struct imprint *imprint = &imprints->items[i];
            if (imprint->box.x0 >= tile.x1 || imprint->box.x1 <= tile.x0)
                continue;
            struct box box = box_move(imprint->box, -tile.x0, -tile.y0),
                       part = box_intersect(box, tile_box(0, 0));
            if (!box_empty(part))
                press(&plate, imprint, box, part);
        }
    }
    imprints->kernels->from_levels(mask, (const uint8_t *)plate.rows + IMPRINT_CHUNK, sizeof plate.rows[0],
                                   plate.y0, plate.y1);
}

void imprints_init(struct imprints *imprints, const struct imprint *items, size_t count, struct box *groups,
                   enum isa isa)
{
    *imprints = (struct imprints){{.cover = cover}, items, count, groups, draw_kernels_for(isa)};
    for (size_t first = 0; first < count; first += IMPRINT_GROUP) {
        struct box bounds = {0};
        for (size_t i = first; i < first + IMPRINT_GROUP && i < count; i++)
            bounds = box_union(bounds, items[i].box);
        groups[first / IMPRINT_GROUP] = bounds;
        imprints->stencil.bounds = box_union(imprints->stencil.bounds, bounds);
    }
    imprints->stencil.effort =
        count < METER_INTERVAL / IMPRINT_EFFORT ? (int)count * IMPRINT_EFFORT : METER_INTERVAL;
}
