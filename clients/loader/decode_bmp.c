#include <stdlib.h>
#include <string.h>

#include "clients/loader/decoders.h"
#include "clients/loader/exif.h"
#include "clients/loader/fail.h"
#include "clients/loader/raster.h"

enum { FILE_HEADER = 14, CORE_HEADER = 12, INFO_HEADER = 40, OS2_HEADER = 64, LARGEST_HEADER = 124 };
enum compression { PLAIN, RLE8, RLE4, MASKS, MASKS_WITH_ALPHA = 6 };
enum escape { END_OF_ROW, END_OF_IMAGE, JUMP };

struct bmp {
    struct source *source;
    size_t position, pixels_offset; /* in the file, while the headers are read */
    int64_t width, height;          /* the height is negative if the top row comes first */
    uint32_t depth, compression;
    uint32_t masks[4];
    uint8_t palette[256][4];
    int64_t run_x, run_y; /* where run-length data goes on */
};

static uint32_t little_endian(const uint8_t *bytes, size_t size)
{
    uint32_t number = 0;
    while (size--)
        number = number << 8 | bytes[size];
    return number;
}

static void read_header_bytes(struct bmp *bmp, uint8_t *bytes, size_t size)
{
    source_read(bmp->source, bytes, size);
    bmp->position += size;
}

static void read_palette(struct bmp *bmp, size_t entry_size)
{
    for (size_t i = 0; i < 256; i++) {
        uint8_t entry[4] = {0};
        if (i >> bmp->depth == 0 && bmp->position + entry_size <= bmp->pixels_offset)
            read_header_bytes(bmp, entry, entry_size);
        memcpy(bmp->palette[i], (uint8_t[]){entry[2], entry[1], entry[0], 255}, 4);
    }
}

/* The masks are at the same place whether they are part of the header or follow it. */
static void read_masks(struct bmp *bmp, uint8_t *header, size_t size)
{
    static const uint32_t plain[2][4] = {{0x7c00, 0x3e0, 0x1f}, {0xff0000, 0xff00, 0xff}};
    if (bmp->compression == PLAIN) {
        memcpy(bmp->masks, plain[bmp->depth > 16], sizeof(bmp->masks));
        return;
    }
    if (size == INFO_HEADER)
        read_header_bytes(bmp, header + size, bmp->compression == MASKS ? 12 : 16);
    for (size_t i = 0; i < 4; i++)
        bmp->masks[i] = little_endian(header + INFO_HEADER + 4 * i, 4);
}

static bool is_supported(const struct bmp *bmp, size_t header_size)
{
    uint32_t depth = bmp->depth;
    switch (bmp->compression) {
    case PLAIN:
        return depth == 24 || (depth && 32 % depth == 0);
    case RLE8:
        return depth == 8;
    case RLE4:
        return depth == 4;
    case MASKS:
    case MASKS_WITH_ALPHA:
        return (depth == 16 || depth == 32) && header_size != OS2_HEADER;
    default:
        return false;
    }
}

static void read_headers(struct bmp *bmp)
{
    uint8_t start[FILE_HEADER], header[LARGEST_HEADER] = {0};
    read_header_bytes(bmp, start, sizeof(start));
    read_header_bytes(bmp, header, 4);
    size_t size = little_endian(header, 4);
    if (size < CORE_HEADER || size > LARGEST_HEADER)
        source_fail_damaged(bmp->source, "its header has an unknown size");
    read_header_bytes(bmp, header + 4, size - 4);

    bool core = size == CORE_HEADER;
    bmp->pixels_offset = little_endian(start + 10, 4);
    bmp->width = (int32_t)little_endian(header + 4, core ? 2 : 4);
    bmp->height = (int32_t)(core ? little_endian(header + 6, 2) : little_endian(header + 8, 4));
    bmp->depth = little_endian(header + (core ? 10 : 14), 2);
    bmp->compression = little_endian(header + 16, 4);
    if (!is_supported(bmp, size))
        fail(bmp->source->label, "this kind of BMP is not supported: %u bits a pixel with compression %u",
             bmp->depth, bmp->compression);

    if (bmp->depth <= 8)
        read_palette(bmp, core ? 3 : 4);
    else
        read_masks(bmp, header, size);
    if (bmp->pixels_offset < bmp->position)
        source_fail_damaged(bmp->source, "its pixels start inside its header");
    source_skip(bmp->source, bmp->pixels_offset - bmp->position);
}

/* The first pixel of a byte is in its highest bits. */
static const uint8_t *color_at(const struct bmp *bmp, const uint8_t *indices, size_t x)
{
    size_t bit = x * bmp->depth;
    return bmp->palette[indices[bit / 8] >> (8 - bmp->depth - bit % 8) & ((1U << bmp->depth) - 1)];
}

static void unpack_indices(const struct bmp *bmp, const uint8_t *packed, uint8_t *row)
{
    for (int64_t x = 0; x < bmp->width; x++)
        memcpy(row + x * 4, color_at(bmp, packed, x), 4);
}

static void unpack_channels(const struct bmp *bmp, const uint8_t *packed, uint8_t *row)
{
    size_t bytes = bmp->depth / 8;
    for (int channel = 0; channel < 4; channel++) {
        uint32_t mask = bmp->masks[channel];
        double scale = mask ? 255.0 / mask : 0, bias = !mask && channel == 3 ? 255 : 0.5;
        for (int64_t x = 0; x < bmp->width; x++)
            row[x * 4 + channel] =
                (uint8_t)((little_endian(packed + x * bytes, bytes) & mask) * scale + bias);
    }
}

/* Encoders pad a row with pixels past its end. */
static void put_run(struct bmp *bmp, uint8_t *row, const uint8_t *indices, size_t count, size_t period)
{
    for (size_t i = 0; i < count && bmp->run_x < bmp->width; i++)
        memcpy(row + bmp->run_x++ * 4, color_at(bmp, indices, i % period), 4);
}

/* Pixels that the runs pass over are clear. */
static void read_runs(struct bmp *bmp, int64_t y, uint8_t *row)
{
    memset(row, 0, bmp->width * 4);
    while (bmp->run_y == y) {
        uint8_t code[2], data[256];
        source_read(bmp->source, code, 2);
        if (code[0]) {
            put_run(bmp, row, code + 1, code[0], 8 / bmp->depth);
        } else if (code[1] == END_OF_ROW) {
            bmp->run_x = 0;
            bmp->run_y++;
        } else if (code[1] == END_OF_IMAGE) {
            bmp->run_y = -1;
        } else if (code[1] == JUMP) {
            source_read(bmp->source, data, 2);
            bmp->run_x += data[0];
            bmp->run_y += data[1];
        } else {
            source_read(bmp->source, data, ((size_t)code[1] * bmp->depth + 15) / 16 * 2);
            put_run(bmp, row, data, code[1], code[1]);
        }
    }
}

struct picture decode_bmp(struct source *source, struct chooser chooser)
{
    struct bmp bmp = {.source = source};
    read_headers(&bmp);
    struct raster raster;
    raster_init(&raster, source, chooser, bmp.width, llabs(bmp.height),
                bmp.height > 0 ? ORIENTATION_BOTTOM_UP : ORIENTATION_UPRIGHT);

    size_t stride = (bmp.width * bmp.depth + 31) / 32 * 4;
    uint8_t *packed = allocate(source->label, stride, 1);
    for (int y = 0; y < raster.y.available; y++) {
        if (bmp.compression == RLE4 || bmp.compression == RLE8) {
            read_runs(&bmp, y, raster.row);
        } else {
            source_read(source, packed, stride);
            (bmp.depth <= 8 ? unpack_indices : unpack_channels)(&bmp, packed, raster.row);
        }
        raster_add(&raster, raster.row);
    }
    free(packed);
    return raster_finish(&raster);
}
