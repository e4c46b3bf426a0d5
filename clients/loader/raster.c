#include "clients/loader/raster.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "clients/loader/fail.h"
#include "protocol/limits.h"

/* Decoders reduce by plain averaging, which aliases unless the scaler has this much left to do. */
#define OVERSAMPLING 1.3

/* To stand upright, the stored image is first mirrored along its own axes and then transposed. */
static const struct turn {
    bool mirror_x, mirror_y, transpose;
} turns[] = {
    [2] = {true, false, false}, [3] = {true, true, false}, [4] = {false, true, false},
    [5] = {false, false, true}, [6] = {false, true, true}, [7] = {true, true, true},
    [8] = {true, false, true},
};

static void check_size(const struct source *source, int64_t width, int64_t height)
{
    if (width < 1 || height < 1)
        source_fail_damaged(source, "its width or height is not positive");
    if (width > LIMIT_FILE_SIDE || height > LIMIT_FILE_SIDE || width * height > LIMIT_FILE_PIXELS)
        fail(source->label, "%" PRId64 "x%" PRId64 " pixels is past the limit of %d megapixels, or %d a side",
             width, height, LIMIT_FILE_PIXELS / 1000000, LIMIT_FILE_SIDE);
}

static void mirror(struct span *span, uint8_t **origin, ptrdiff_t *stride)
{
    span->start = span->available - span->start - span->length;
    *origin += (span->count - 1) * *stride;
    *stride = -*stride;
}

void raster_init(struct raster *raster, const struct source *source, struct chooser chooser, int64_t width,
                 int64_t height, int orientation)
{
    check_size(source, width, height);
    struct turn turn = turns[orientation];
    struct outline outline = {(double)(turn.transpose ? height : width),
                              (double)(turn.transpose ? width : height)};
    struct window window = chooser.choose(chooser.context, outline);
    struct span across = {window.x, window.width, (int)outline.width, window.columns};
    struct span down = {window.y, window.height, (int)outline.height, window.rows};

    ptrdiff_t stride = (ptrdiff_t)window.columns * 4;
    uint8_t *pixels = allocate(source->label, window.rows, stride);
    *raster = (struct raster){
        .label = source->label,
        .x = turn.transpose ? down : across,
        .y = turn.transpose ? across : down,
        .nearest = window.nearest,
        .opaque = window.opaque,
        .destination = {pixels, turn.transpose ? stride : 4, turn.transpose ? 4 : stride},
        .picture = {window.columns, window.rows, pixels},
        .row = allocate(source->label, width, 4),
    };
    if (turn.mirror_x)
        mirror(&raster->x, &raster->destination.origin, &raster->destination.across);
    if (turn.mirror_y)
        mirror(&raster->y, &raster->destination.origin, &raster->destination.down);
}

double raster_spare(const struct raster *raster)
{
    double ratio = fmin(raster->x.length / raster->x.count, raster->y.length / raster->y.count);
    return raster->nearest ? 1 : fmax(1, ratio / OVERSAMPLING);
}

static void reduce_span(struct span *span, double size)
{
    span->start = span->start * size / span->available;
    span->length = span->length * size / span->available;
    span->available = (int)ceil(size);
}

void raster_reduce(struct raster *raster, double width, double height)
{
    reduce_span(&raster->x, width);
    reduce_span(&raster->y, height);
}

void raster_add(struct raster *raster, const uint8_t *row)
{
    if (!raster->scaler)
        raster->scaler =
            scaler_create(raster->label, raster->x, raster->y, raster->nearest, raster->destination);
    if (raster->opaque) {
        for (size_t i = 0; i < 4 * (size_t)raster->x.available; i++)
            raster->row[i] = i % 4 == 3 ? UINT8_MAX : row[i];
        row = raster->row;
    }
    scaler_add(raster->scaler, row);
}

struct picture raster_finish(struct raster *raster)
{
    scaler_destroy(raster->scaler);
    free(raster->row);
    return raster->picture;
}
