#include <gif_lib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "clients/loader/decoders.h"
#include "clients/loader/fail.h"
#include "clients/loader/film.h"
#include "clients/loader/raster.h"

struct controls {
    GraphicsControlBlock frame;
    int repeats; /* 0 is for ever, and it stays as it is if the file doesn't say */
};

struct survey {
    int width, height; /* of the canvas, which the first frame may enlarge */
    int64_t frames;
    int loops;
};

static const int pass_starts[] = {0, 4, 2, 1}, pass_steps[] = {8, 8, 4, 2};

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

static GifFileType *open_gif(struct source *source)
{
    int error;
    GifFileType *gif = DGifOpen(source, on_read, &error);
    if (!gif)
        fail_with(source, error);
    return gif;
}

/* A block starts with its length. */
static bool announces_loops(int code, const GifByteType *block)
{
    return block && code == APPLICATION_EXT_FUNC_CODE && block[0] == 11 &&
           (memcmp(block + 1, "NETSCAPE2.0", 11) == 0 || memcmp(block + 1, "ANIMEXTS1.0", 11) == 0);
}

static void read_extension(GifFileType *gif, struct controls *controls)
{
    int code;
    GifByteType *block;
    check(gif, DGifGetExtension(gif, &code, &block));
    if (block && code == GRAPHICS_EXT_FUNC_CODE)
        DGifExtensionToGCB(block[0], block + 1, &controls->frame);
    for (bool has_loops = announces_loops(code, block); block;) {
        check(gif, DGifGetExtensionNext(gif, &block));
        if (has_loops && block && block[0] >= 3 && block[1] == 1)
            controls->repeats = block[2] | block[3] << 8;
    }
}

/* Reads up to the pixels of the next frame. False at the end. */
static bool next_frame(GifFileType *gif, struct controls *controls)
{
    controls->frame = (GraphicsControlBlock){.TransparentColor = NO_TRANSPARENT_COLOR};
    for (;;) {
        GifRecordType type;
        check(gif, DGifGetRecordType(gif, &type));
        if (type == TERMINATE_RECORD_TYPE)
            return false;
        if (type == IMAGE_DESC_RECORD_TYPE)
            break;
        read_extension(gif, controls);
    }
    check(gif, DGifGetImageHeader(gif));
    return true;
}

static void skip_pixels(GifFileType *gif)
{
    int code_size;
    GifByteType *block;
    check(gif, DGifGetCode(gif, &code_size, &block));
    while (block)
        check(gif, DGifGetCodeNext(gif, &block));
}

/* Only their end can tell whether the file is whole. Past the limit, no more than the first is shown. */
static struct survey survey_frames(const struct source *whole)
{
    struct source source;
    source_init(&source, whole->label, whole->ahead, whole->ahead_size);
    source.format = whole->format;
    GifFileType *gif = open_gif(&source);
    const GifImageDesc *frame = &gif->Image;
    struct survey survey = {0};
    struct controls controls = {.repeats = -1};
    for (; survey.frames <= LIMIT_FILM_FRAMES && next_frame(gif, &controls); survey.frames++) {
        if (survey.frames == 0 && frame->Width > 0 && frame->Height > 0) {
            survey.width = MAX(gif->SWidth, frame->Left + frame->Width);
            survey.height = MAX(gif->SHeight, frame->Top + frame->Height);
        }
        skip_pixels(gif);
    }
    DGifCloseFile(gif, &(int){0});
    /* Browsers play a file once, and then as many times more as it asks for. */
    survey.loops = controls.repeats < 0 ? 1 : controls.repeats ? controls.repeats + 1 : 0;
    return survey;
}

static void read_interlaced(GifFileType *gif, uint8_t *indices)
{
    for (int pass = 0; pass < 4; pass++)
        for (int y = pass_starts[pass]; y < gif->Image.Height; y += pass_steps[pass])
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

static struct picture read_still(GifFileType *gif, struct chooser chooser, struct survey survey)
{
    struct controls controls;
    next_frame(gif, &controls);
    struct raster raster;
    raster_init(&raster, gif->UserData, chooser, survey.width, survey.height, 0);
    read_frame(gif, controls.frame.TransparentColor, &raster);
    return raster_finish(&raster);
}

/* Draws the frame over the canvas, which crops it. Rows come in four passes if it is interlaced. */
static void draw_frame(GifFileType *gif, int clear, struct survey survey, uint8_t *canvas)
{
    const GifImageDesc *frame = &gif->Image;
    if (frame->Width < 1 || frame->Height < 1) {
        skip_pixels(gif);
        return;
    }
    uint8_t palette[256][4], line[UINT16_MAX];
    read_palette(gif, clear, palette);
    int width = MIN(frame->Width, survey.width - frame->Left);
    for (int pass = 0; pass < (frame->Interlace ? 4 : 1); pass++) {
        for (int y = pass_starts[pass]; y < frame->Height; y += frame->Interlace ? pass_steps[pass] : 1) {
            check(gif, DGifGetLine(gif, line, frame->Width));
            size_t start = (size_t)(frame->Top + y) * survey.width + frame->Left;
            for (int x = 0; x < width && frame->Top + y < survey.height; x++)
                if (line[x] != clear)
                    memcpy(canvas + (start + x) * 4, palette[line[x]], 4);
        }
    }
}

/* As in browsers, the background is clear whatever colour the file gives it. */
static void erase_frame(const GifImageDesc *frame, struct survey survey, uint8_t *canvas)
{
    int width = MIN(frame->Width, survey.width - frame->Left);
    for (int y = frame->Top; width > 0 && y < MIN(frame->Top + frame->Height, survey.height); y++)
        memset(canvas + ((size_t)y * survey.width + frame->Left) * 4, 0, (size_t)width * 4);
}

static struct picture read_film(GifFileType *gif, struct chooser chooser, struct survey survey)
{
    const struct source *source = gif->UserData;
    struct filming filming;
    filming_init(&filming, source, chooser, survey.width, survey.height, 0, survey.frames);
    size_t size = (size_t)survey.width * survey.height * 4;
    uint8_t *canvas = allocate(source->label, size, 1), *before = allocate(source->label, size, 1);
    for (struct controls controls; next_frame(gif, &controls);) {
        int disposal = controls.frame.DisposalMode;
        /* Browsers take 4 for 3, as some early encoders did. */
        bool restores = disposal == DISPOSE_PREVIOUS || disposal == 4;
        if (restores)
            memcpy(before, canvas, size);
        draw_frame(gif, controls.frame.TransparentColor, survey, canvas);
        filming_add(&filming, canvas, controls.frame.DelayTime * 10);
        if (restores)
            memcpy(canvas, before, size);
        else if (disposal == DISPOSE_BACKGROUND)
            erase_frame(&gif->Image, survey, canvas);
    }
    free(canvas);
    free(before);
    return filming_finish(&filming, survey.loops);
}

struct picture decode_gif(struct source *source, struct chooser chooser)
{
    source_load(source);
    struct survey survey = survey_frames(source);
    if (!survey.width)
        source_fail_damaged(source, "it has no picture");
    GifFileType *gif = open_gif(source);
    struct picture picture = chooser.animate && survey.frames > 1 ? read_film(gif, chooser, survey)
                                                                  : read_still(gif, chooser, survey);
    DGifCloseFile(gif, &(int){0});
    return picture;
}
