#include <stdlib.h>

#include "clients/loader/emit.h"
#include "clients/loader/fail.h"
#include "clients/loader/height_file.h"
#include "clients/loader/subcommands.h"
#include "protocol/limits.h"

static struct window choose_every_sample(void *context, struct outline outline)
{
    const struct source *source = context;
    if (outline.width < 2 || outline.height < 2 || outline.width > LIMIT_IMAGE_SIDE ||
        outline.height > LIMIT_IMAGE_SIDE)
        fail(source->label, "a height map has from 2 to %d pixels on a side; this has %.0fx%.0f",
             LIMIT_IMAGE_SIDE, outline.width, outline.height);
    struct window window = window_whole(outline, outline.width, outline.height);
    window.nearest = window.opaque = true;
    return window;
}

static void keep_brightness(uint8_t *pixels, size_t count)
{
    for (size_t i = 0; i < count; i++)
        pixels[i] = (uint8_t)picture_brightness(pixels[4 * i], pixels[4 * i + 1], pixels[4 * i + 2]);
}

void terrain_main(int count, char **words)
{
    struct source source;
    source_open(&source, words[2]);
    const struct chooser chooser = {choose_every_sample, &source, .deep = true};
    struct picture picture = height_file_decode(&source, chooser);
    if (!picture.pixels)
        picture = picture_decode(&source, chooser);
    source_finish(&source);
    size_t size = (size_t)picture.columns * picture.rows * (picture.deep ? 2 : 1);
    if (!picture.deep)
        keep_brightness(picture.pixels, size);
    for (size_t start = 0; start < size; start += CHUNK_PIXEL_BYTES) {
        bool more = size - start > CHUNK_PIXEL_BYTES;
        emit(source.label, &(struct command){.verb = &verbs[VERB_TERRAIN],
                                             .terrain = {.name = words[1],
                                                         .pixels = {picture.pixels + start,
                                                                    more ? CHUNK_PIXEL_BYTES : size - start},
                                                         .bits = RASTERD_INTEGER(picture.deep ? 16 : 8),
                                                         .columns = RASTERD_INTEGER(picture.columns),
                                                         .more = more ? RASTERD_ON : 0}});
    }
    free(picture.pixels);
}
