/* TGA has no signature, so it is known only by its name, and only among a model's textures. */
#include "clients/loader/decoders.h"
#include "clients/loader/fail.h"
#include "clients/loader/raster.h"

enum { ID_SIZE, HAS_PALETTE, TYPE, WIDTH = 12, HEIGHT = 14, DEPTH = 16, FLAGS, HEADER_SIZE };
enum { TYPE_COLOR = 2, TYPE_GREY = 3, TYPE_HAS_RUNS = 8 };
enum { FLAG_ALPHA_BITS = 15, FLAG_FROM_RIGHT = 16, FLAG_FROM_TOP = 32, PACKET_REPEATS = 128 };

struct tga {
    struct source *source;
    int pixel_size;
    bool has_runs, has_alpha;
    uint8_t pixel[4]; /* grey; or B, G, R and perhaps A */
    int left;         /* in the packet, which may span rows */
    bool repeats;
};

static void read_pixel(struct tga *tga, uint8_t *to)
{
    bool starts = tga->has_runs && tga->left == 0;
    if (starts) {
        uint8_t packet = 0;
        source_read(tga->source, &packet, 1);
        tga->repeats = packet & PACKET_REPEATS;
        tga->left = packet % PACKET_REPEATS + 1;
    }
    if (starts || !tga->repeats)
        source_read(tga->source, tga->pixel, tga->pixel_size);
    tga->left -= tga->has_runs;
    for (int i = 0; i < 3; i++)
        to[i] = tga->pixel[tga->pixel_size == 1 ? 0 : 2 - i];
    to[3] = tga->has_alpha ? tga->pixel[3] : UINT8_MAX;
}

struct picture decode_tga(struct source *source, struct chooser chooser)
{
    source->format = "TGA";
    source_load(source);
    uint8_t header[HEADER_SIZE];
    source_read(source, header, sizeof(header));
    source_skip(source, header[ID_SIZE]);
    int type = header[TYPE] & ~TYPE_HAS_RUNS, depth = header[DEPTH];
    bool readable = type == TYPE_GREY ? depth == 8 : type == TYPE_COLOR && (depth == 24 || depth == 32);
    if (!readable || header[HAS_PALETTE])
        fail(source->label, "it is not TGA of 24 or 32 bits, or of 8 bits of grey");
    struct tga tga = {
        .source = source,
        .pixel_size = depth / 8,
        .has_runs = header[TYPE] & TYPE_HAS_RUNS,
        .has_alpha = depth == 32 && header[FLAGS] & FLAG_ALPHA_BITS,
    };

    static const int orientations[] = {
        [0] = 4, [FLAG_FROM_RIGHT] = 3, [FLAG_FROM_TOP] = 0, [FLAG_FROM_RIGHT | FLAG_FROM_TOP] = 2};
    int width = header[WIDTH] | header[WIDTH + 1] << 8, height = header[HEIGHT] | header[HEIGHT + 1] << 8;
    struct raster raster;
    raster_init(&raster, source, chooser, width, height,
                orientations[header[FLAGS] & (FLAG_FROM_RIGHT | FLAG_FROM_TOP)]);
    for (int y = 0; y < height; y++) {
        for (size_t x = 0; x < (size_t)width; x++)
            read_pixel(&tga, &raster.row[4 * x]);
        raster_add(&raster, raster.row);
    }
    return raster_finish(&raster);
}
