/* What the decoders of pixels share: from rows as the file stores them to the upright, chosen window. */
#pragma once

#include "clients/loader/picture.h"
#include "clients/loader/scaler.h"

struct raster {
    const char *label;
    struct span x, y; /* along the file's own axes */
    bool nearest, opaque;
    struct destination destination;
    struct scaler *scaler;
    struct picture picture;
    uint8_t *row; /* room for one, which the decoder may use */
};

/* Refuses a size past the limits. `orientation` is EXIF's, or 0. */
void raster_init(struct raster *raster, const struct source *source, struct chooser chooser, int64_t width,
                 int64_t height, int orientation);

/* By how much the decoder itself may reduce the image without visible loss. */
double raster_spare(const struct raster *raster);
/* Says that it will. A last column or row may be a partial one. */
void raster_reduce(struct raster *raster, double width, double height);

/* Takes every row in turn, as R, G, B, A bytes. */
void raster_add(struct raster *raster, const uint8_t *row);
struct picture raster_finish(struct raster *raster);
