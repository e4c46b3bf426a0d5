#include <png.h>
#include <stdlib.h>

#include "clients/loader/decoders.h"
#include "clients/loader/exif.h"
#include "clients/loader/fail.h"
#include "clients/loader/raster.h"

static void on_error(png_struct *png, const char *message)
{
    source_fail_damaged(png_get_error_ptr(png), message);
}

/* Warnings are about chunks that don't hold pixels. */
static void on_warning(png_struct *png, const char *message)
{
}

static void on_read(png_struct *png, png_byte *data, size_t size)
{
    source_read(png_get_io_ptr(png), data, size);
}

/* The last pass has the odd rows whole and in order, so only the even ones need to be kept. */
static void read_interlaced(png_struct *png, struct raster *raster, size_t width, size_t height)
{
    uint8_t *even_rows = allocate(raster->label, (height + 1) / 2, width * 4);
    for (int pass = 1; pass <= PNG_INTERLACE_ADAM7_PASSES; pass++) {
        for (size_t y = 0; y < height; y++) {
            uint8_t *row = y % 2 ? raster->row : even_rows + y / 2 * width * 4;
            png_read_row(png, row, NULL);
            if (pass == PNG_INTERLACE_ADAM7_PASSES)
                raster_add(raster, row);
        }
    }
    free(even_rows);
}

static struct picture read_deep(png_struct *png, png_info *info, const struct source *source)
{
    png_set_strip_alpha(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    size_t width = png_get_image_width(png, info), height = png_get_image_height(png, info);
    size_t stride = png_get_rowbytes(png, info), step = stride / width, next = step > 2 ? 2 : 0;
    uint8_t *pixels = allocate(source->label, height, stride);
    for (size_t y = 0; y < passes * height; y++)
        png_read_row(png, pixels + y % height * stride, NULL);
    for (size_t i = 0; i < width * height; i++) {
        const uint8_t *red = pixels + i * step, *green = red + next, *blue = green + next;
        unsigned grey =
            picture_brightness(red[0] << 8 | red[1], green[0] << 8 | green[1], blue[0] << 8 | blue[1]);
        pixels[2 * i] = (uint8_t)grey;
        pixels[2 * i + 1] = (uint8_t)(grey >> 8);
    }
    png_read_end(png, NULL);
    png_destroy_read_struct(&png, &info, NULL);
    return (struct picture){(int)width, (int)height, pixels, .deep = true};
}

struct picture decode_png(struct source *source, struct chooser chooser)
{
    png_struct *png = png_create_read_struct(PNG_LIBPNG_VER_STRING, source, on_error, on_warning);
    png_info *info = png_create_info_struct(png);
    if (!info)
        fail(source->label, "out of memory");
    png_set_read_fn(png, source, on_read);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* ours come with a better message */
    png_read_info(png, info);

    png_uint_32 width = png_get_image_width(png, info), height = png_get_image_height(png, info);
    if (chooser.deep && png_get_bit_depth(png, info) == 16) {
        chooser.choose(chooser.context, (struct outline){width, height}); /* it may refuse the size */
        return read_deep(png, info, source);
    }
    png_uint_32 exif_size = 0;
    png_byte *exif = NULL;
    png_get_eXIf_1(png, info, &exif_size, &exif);
    struct raster raster;
    raster_init(&raster, source, chooser, width, height, exif_orientation(exif, exif_size));

    png_set_expand(png);
    png_set_scale_16(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, 0xff, PNG_FILLER_AFTER);
    bool interlaced = png_set_interlace_handling(png) > 1;
    png_read_update_info(png, info);
    if (interlaced)
        read_interlaced(png, &raster, width, height);
    for (png_uint_32 y = 0; y < height && !interlaced; y++) {
        png_read_row(png, raster.row, NULL);
        raster_add(&raster, raster.row);
    }
    png_read_end(png, NULL);
    png_destroy_read_struct(&png, &info, NULL);
    return raster_finish(&raster);
}
