/* `rasterd-png WIDTH HEIGHT` turns raw RGB on standard input into a PNG on standard output. */
#include <errno.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "clients/loader/fail.h"
#include "protocol/limits.h"

static const char subject[] = "screenshot";

static unsigned parse_side(const char *word)
{
    char *end;
    long side = strtol(word, &end, 10);
    if (*end || side < 1 || side > LIMIT_IMAGE_SIDE)
        fail(subject, "\"%s\" is not a size from 1 to %d", word, LIMIT_IMAGE_SIDE);
    return (unsigned)side;
}

static void on_error(png_struct *png, const char *message)
{
    fail(subject, "cannot write the PNG: %s", ferror(stdout) ? strerror(errno) : message);
}

static void write_png(unsigned width, unsigned height)
{
    png_struct *png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, NULL);
    png_info *info = png_create_info_struct(png);
    if (!info)
        fail(subject, "out of memory");

    png_init_io(png, stdout);
    png_set_compression_level(png, 1);
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
    png_set_IHDR(png, info, width, height, 8, PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
    png_write_info(png, info);

    png_byte *row = allocate(subject, width, 3);
    for (unsigned y = 0; y < height; y++) {
        if (fread(row, 3, width, stdin) != width)
            fail(subject, "the pixels end after %u of %u rows", y, height);
        png_write_row(png, row);
    }
    png_write_end(png, info);
    png_destroy_write_struct(&png, &info);
    free(row);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: rasterd-png WIDTH HEIGHT (rasterctl runs this)\n", stderr);
        return 2;
    }
    write_png(parse_side(argv[1]), parse_side(argv[2]));
    fail_unless_flushed();
    return 0;
}
