#include "clients/loader/decoders.h"

#include <jpeglib.h>

#include <jerror.h>

#include "clients/loader/exif.h"
#include "clients/loader/fail.h"
#include "clients/loader/raster.h"

/* Webcams leave a few bytes after a scan. More mean that the decoder lost its way and ended early. */
enum { HARMLESS_PADDING = 16 };

struct feeder {
    struct jpeg_source_mgr manager;
    JOCTET buffer[65536];
};

static void on_error(struct jpeg_common_struct *jpeg)
{
    const struct source *source = jpeg->client_data;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    switch (jpeg->err->msg_code) {
    case JERR_OUT_OF_MEMORY:
        fail(source->label, "out of memory");
    case JERR_BAD_PRECISION:
    case JERR_CONVERSION_NOTIMPL:
    case JERR_IMAGE_TOO_BIG:
    case JERR_SOF_UNSUPPORTED:
        fail(source->label, "this kind of JPEG is not supported: %s", message);
    default:
        source_fail_damaged(source, message);
    }
}

/* libjpeg only warns of lost data, and fills in grey. */
static void on_message(struct jpeg_common_struct *jpeg, int level)
{
    int code = jpeg->err->msg_code;
    bool in_header = ((struct jpeg_decompress_struct *)jpeg)->input_scan_number == 0;
    bool padding = code == JWRN_EXTRANEOUS_DATA && jpeg->err->msg_parm.i[0] <= HARMLESS_PADDING;
    if (level < 0 && !in_header && !padding && code != JWRN_NOT_SEQUENTIAL && code != JWRN_ADOBE_XFORM)
        on_error(jpeg);
}

static boolean feed(struct jpeg_decompress_struct *jpeg)
{
    struct feeder *feeder = (struct feeder *)jpeg->src;
    jpeg->src->next_input_byte = feeder->buffer;
    jpeg->src->bytes_in_buffer = source_read_some(jpeg->client_data, feeder->buffer, sizeof(feeder->buffer));
    return TRUE;
}

static void skip(struct jpeg_decompress_struct *jpeg, long count)
{
    size_t size = count > 0 ? (size_t)count : 0;
    size_t buffered = size < jpeg->src->bytes_in_buffer ? size : jpeg->src->bytes_in_buffer;
    jpeg->src->next_input_byte += buffered;
    jpeg->src->bytes_in_buffer -= buffered;
    source_skip(jpeg->client_data, size - buffered);
}

static void do_nothing(struct jpeg_decompress_struct *jpeg)
{
}

static int find_orientation(const struct jpeg_decompress_struct *jpeg)
{
    int orientation = 0;
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker && !orientation; marker = marker->next)
        orientation = exif_orientation(marker->data, marker->data_length);
    return orientation;
}

/* Files hold inks inverted, as Photoshop writes them: 255 is bare paper. */
static void inks_to_light(uint8_t *pixel, size_t count)
{
    for (; count--; pixel += 4) {
        for (int channel = 0; channel < 3; channel++)
            pixel[channel] = (uint8_t)((pixel[channel] * pixel[3] + 127) / 255);
        pixel[3] = 255;
    }
}

static void read_rows(struct jpeg_decompress_struct *jpeg, struct raster *raster)
{
    bool inks = jpeg->out_color_space == JCS_CMYK;
    jpeg->out_color_space = inks ? JCS_CMYK : JCS_EXT_RGBA;
    while (jpeg->scale_denom < DCTSIZE && jpeg->scale_denom * 2 <= raster_spare(raster))
        jpeg->scale_denom *= 2;
    raster_reduce(raster, (double)jpeg->image_width / jpeg->scale_denom,
                  (double)jpeg->image_height / jpeg->scale_denom);

    jpeg_start_decompress(jpeg);
    while (jpeg->output_scanline < jpeg->output_height) {
        jpeg_read_scanlines(jpeg, &raster->row, 1);
        if (inks)
            inks_to_light(raster->row, jpeg->output_width);
        raster_add(raster, raster->row);
    }
    jpeg_finish_decompress(jpeg);
}

struct picture decode_jpeg(struct source *source, struct chooser chooser)
{
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct jpeg = {.err = jpeg_std_error(&errors), .client_data = source};
    errors.error_exit = on_error;
    errors.emit_message = on_message;
    jpeg_create_decompress(&jpeg);

    struct feeder feeder = {.manager = {.init_source = do_nothing,
                                        .fill_input_buffer = feed,
                                        .skip_input_data = skip,
                                        .resync_to_restart = jpeg_resync_to_restart,
                                        .term_source = do_nothing}};
    jpeg.src = &feeder.manager;
    jpeg_save_markers(&jpeg, JPEG_APP0 + 1, 0xffff);
    jpeg_read_header(&jpeg, TRUE);

    struct raster raster;
    raster_init(&raster, source, chooser, jpeg.image_width, jpeg.image_height, find_orientation(&jpeg));
    read_rows(&jpeg, &raster);
    jpeg_destroy_decompress(&jpeg);
    return raster_finish(&raster);
}
