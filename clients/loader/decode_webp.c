#include <math.h>
#include <webp/demux.h>

#include "clients/loader/decoders.h"
#include "clients/loader/exif.h"
#include "clients/loader/fail.h"
#include "clients/loader/film.h"
#include "clients/loader/raster.h"

static const char bad_pixels[] = "its pixels can't be decoded";

static int find_orientation(const WebPDemuxer *chunks)
{
    WebPChunkIterator exif;
    if (!WebPDemuxGetChunk(chunks, "EXIF", 1, &exif))
        return 0;
    int orientation = exif_orientation(exif.chunk.bytes, exif.chunk.size);
    WebPDemuxReleaseChunkIterator(&exif);
    return orientation;
}

static void add_rows(struct raster *raster, const uint8_t *pixels, size_t stride)
{
    for (int y = 0; y < raster->y.available; y++)
        raster_add(raster, pixels + y * stride);
}

static void read_first_frame(struct source *source, const WebPData *file, struct raster *raster)
{
    WebPAnimDecoder *animation = WebPAnimDecoderNew(file, NULL);
    uint8_t *pixels;
    int time;
    if (!animation || !WebPAnimDecoderGetNext(animation, &pixels, &time))
        source_fail_damaged(source, bad_pixels);
    add_rows(raster, pixels, (size_t)raster->x.available * 4);
    WebPAnimDecoderDelete(animation);
}

static void read_still(struct source *source, const WebPData *file, struct raster *raster)
{
    WebPDecoderConfig config;
    if (!WebPInitDecoderConfig(&config))
        fail(source->label, "libwebp is not the version that this was built for");
    config.output.colorspace = MODE_RGBA;
    double spare = floor(raster_spare(raster));
    if (spare > 1) {
        config.options.use_scaling = 1;
        config.options.scaled_width = (int)ceil(raster->x.available / spare);
        config.options.scaled_height = (int)ceil(raster->y.available / spare);
        raster_reduce(raster, config.options.scaled_width, config.options.scaled_height);
    }

    VP8StatusCode status = WebPDecode(file->bytes, file->size, &config);
    if (status == VP8_STATUS_OUT_OF_MEMORY)
        fail(source->label, "out of memory");
    if (status != VP8_STATUS_OK)
        source_fail_damaged(source, bad_pixels);
    add_rows(raster, config.output.u.RGBA.rgba, config.output.u.RGBA.stride);
    WebPFreeDecBuffer(&config.output);
}

static struct picture read_film(struct source *source, struct chooser chooser, const WebPData *file,
                                const WebPDemuxer *chunks)
{
    uint32_t frames = WebPDemuxGetI(chunks, WEBP_FF_FRAME_COUNT);
    struct filming filming;
    filming_init(&filming, source, chooser, WebPDemuxGetI(chunks, WEBP_FF_CANVAS_WIDTH),
                 WebPDemuxGetI(chunks, WEBP_FF_CANVAS_HEIGHT), find_orientation(chunks), frames);
    WebPAnimDecoder *animation = WebPAnimDecoderNew(file, NULL);
    for (int number = 1; number <= (int)frames; number++) {
        uint8_t *pixels;
        int end;
        WebPIterator frame;
        if (!animation || !WebPAnimDecoderGetNext(animation, &pixels, &end) ||
            !WebPDemuxGetFrame(chunks, number, &frame))
            source_fail_damaged(source, bad_pixels);
        filming_add(&filming, pixels, frame.duration);
        WebPDemuxReleaseIterator(&frame);
    }
    WebPAnimDecoderDelete(animation);
    return filming_finish(&filming, (int)WebPDemuxGetI(chunks, WEBP_FF_LOOP_COUNT));
}

struct picture decode_webp(struct source *source, struct chooser chooser)
{
    source_load(source);
    WebPData file = {source->ahead, source->ahead_size};
    uint64_t announced =
        8 + (file.bytes[4] | file.bytes[5] << 8 | file.bytes[6] << 16 | (uint64_t)file.bytes[7] << 24);
    if (file.size < announced)
        source_fail_cut_off(source);
    WebPDemuxer *chunks = WebPDemux(&file);
    if (!chunks)
        source_fail_damaged(source, "its chunks are not valid");

    if (chooser.animate && WebPDemuxGetI(chunks, WEBP_FF_FRAME_COUNT) > 1) {
        struct picture picture = read_film(source, chooser, &file, chunks);
        WebPDemuxDelete(chunks);
        return picture;
    }

    struct raster raster;
    raster_init(&raster, source, chooser, WebPDemuxGetI(chunks, WEBP_FF_CANVAS_WIDTH),
                WebPDemuxGetI(chunks, WEBP_FF_CANVAS_HEIGHT), find_orientation(chunks));
    if (WebPDemuxGetI(chunks, WEBP_FF_FORMAT_FLAGS) & ANIMATION_FLAG)
        read_first_frame(source, &file, &raster);
    else
        read_still(source, &file, &raster);
    WebPDemuxDelete(chunks);
    return raster_finish(&raster);
}
