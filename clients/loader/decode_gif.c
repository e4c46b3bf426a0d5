#include <gif_lib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "clients/loader/decoders.h"
#include "clients/loader/fail.h"
#include "clients/loader/raster.h"

static int on_read(GifFileType *gif, GifByteType *data, int size)
{
    source_read(gif->UserData, data, size);
    return size;
}

static _Noreturn void fail_with(const struct source *source, int error)
{
    const char *cause = GifErrorString(error);
    source_fail_damaged(source, cause ? cause : "a block is not valid");
}

static void check(GifFileType *gif, int result)
{
    if (result == GIF_ERROR)
        fail_with(gif->UserData, gif->Error);
}

/* Reads up to the pixels of the next frame, and gives its clear colour's index. False at the end. */
static bool next_frame(GifFileType *gif, int *clear)
{
    GraphicsControlBlock control = {.TransparentColor = NO_TRANSPARENT_COLOR};
    for (;;) {
        GifRecordType type;
        check(gif, DGifGetRecordType(gif, &type));
        if (type == TERMINATE_RECORD_TYPE)
            return false;
        if (type == IMAGE_DESC_RECORD_TYPE)
            break;

        int code;
        GifByteType *block;
        check(gif, DGifGetExtension(gif, &code, &block));
        if (block && code == GRAPHICS_EXT_FUNC_CODE)
            DGifExtensionToGCB(block[0], block + 1, &control);
        while (block)
            check(gif, DGifGetExtensionNext(gif, &block));
    }
    check(gif, DGifGetImageDesc(gif));
    *clear = control.TransparentColor;
    return true;
}

/* Only their end can tell whether the file is whole. */
static void skip_frames(GifFileType *gif)
{
    for (int clear; next_frame(gif, &clear);) {
        int code_size;
        GifByteType *block;
        check(gif, DGifGetCode(gif, &code_size, &block));
        while (block)
            check(gif, DGifGetCodeNext(gif, &block));
    }
}

static void read_interlaced(GifFileType *gif, uint8_t *indices)
{
    static const int starts[] = {0, 4, 2, 1}, steps[] = {8, 8, 4, 2};
    for (int pass = 0; pass < 4; pass++)
        for (int y = starts[pass]; y < gif->Image.Height; y += steps[pass])
            check(gif, DGifGetLine(gif, indices + (size_t)y * gif->Image.Width, gif->Image.Width));
}

static void read_palette(GifFileType *gif, int clear, uint8_t palette[256][4])
{
    const ColorMapObject *map = gif->Image.ColorMap ? gif->Image.ColorMap : gif->SColorMap;
    if (!map)
        source_fail_damaged(gif->UserData, "it has no palette");
    for (int i = 0; i < 256; i++) {
        GifColorType color = i < map->ColorCount ? map->Colors[i] : (GifColorType){0};
        memcpy(palette[i], (uint8_t[]){color.Red, color.Green, color.Blue, i == clear ? 0 : 255}, 4);
    }
}

/* As in browsers, the canvas around the frame is clear. */
static void read_frame(GifFileType *gif, int clear, struct raster *raster)
{
    const GifImageDesc *frame = &gif->Image;
    uint8_t palette[256][4];
    read_palette(gif, clear, palette);
    uint8_t *indices = allocate(raster->label, frame->Interlace ? frame->Height : 1, frame->Width);
    if (frame->Interlace)
        read_interlaced(gif, indices);

    for (int y = -frame->Top; y < raster->y.available - frame->Top; y++) {
        memset(raster->row, 0, (size_t)raster->x.available * 4);
        if (y >= 0 && y < frame->Height) {
            const uint8_t *line = frame->Interlace ? indices + (size_t)y * frame->Width : indices;
            if (!frame->Interlace)
                check(gif, DGifGetLine(gif, indices, frame->Width));
            for (int x = 0; x < frame->Width; x++)
                memcpy(raster->row + (size_t)(frame->Left + x) * 4, palette[line[x]], 4);
        }
        raster_add(raster, raster->row);
    }
    free(indices);
}

struct picture decode_gif(struct source *source, struct chooser chooser)
{
    int error, clear;
    GifFileType *gif = DGifOpen(source, on_read, &error);
    if (!gif)
        fail_with(source, error);
    const GifImageDesc *frame = &gif->Image;
    if (!next_frame(gif, &clear) || frame->Width < 1 || frame->Height < 1)
        source_fail_damaged(source, "it has no picture");

    struct raster raster;
    raster_init(&raster, source, chooser, MAX(gif->SWidth, frame->Left + frame->Width),
                MAX(gif->SHeight, frame->Top + frame->Height), 0);
    read_frame(gif, clear, &raster);
    skip_frames(gif);
    DGifCloseFile(gif, &error);
    return raster_finish(&raster);
}
