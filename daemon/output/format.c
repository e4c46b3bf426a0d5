#include "output/format.h"

#include <drm_fourcc.h>
#include <strings.h>

#include "base/util.h"

/* Name, bytes, shift and bits of red, green and blue, and alpha mask. */
#define EACH_FORMAT(FORMAT)                                                                                  \
    FORMAT(XRGB8888, 4, {16, 8}, {8, 8}, {0, 8}, 0)                                                          \
    FORMAT(XBGR8888, 4, {0, 8}, {8, 8}, {16, 8}, 0)                                                          \
    FORMAT(ARGB8888, 4, {16, 8}, {8, 8}, {0, 8}, 0xff000000)                                                 \
    FORMAT(ABGR8888, 4, {0, 8}, {8, 8}, {16, 8}, 0xff000000)                                                 \
    FORMAT(RGBX8888, 4, {24, 8}, {16, 8}, {8, 8}, 0)                                                         \
    FORMAT(BGRX8888, 4, {8, 8}, {16, 8}, {24, 8}, 0)                                                         \
    FORMAT(RGB888, 3, {16, 8}, {8, 8}, {0, 8}, 0)                                                            \
    FORMAT(BGR888, 3, {0, 8}, {8, 8}, {16, 8}, 0)                                                            \
    FORMAT(RGB565, 2, {11, 5}, {5, 6}, {0, 5}, 0)                                                            \
    FORMAT(BGR565, 2, {0, 5}, {5, 6}, {11, 5}, 0)                                                            \
    FORMAT(XRGB1555, 2, {10, 5}, {5, 5}, {0, 5}, 0)                                                          \
    FORMAT(XBGR1555, 2, {0, 5}, {5, 5}, {10, 5}, 0)                                                          \
    FORMAT(C8, 1, {5, 3}, {2, 3}, {0, 2}, 0)

#define AS_ENTRY(name, ...) {#name, DRM_FORMAT_##name, __VA_ARGS__},
#define AS_TEXT(name, ...) ", " #name

static const struct format formats[] = {EACH_FORMAT(AS_ENTRY)};

const struct format *format_at(int index)
{
    return (size_t)index < ARRAY_LENGTH(formats) ? &formats[index] : NULL;
}

const struct format *format_by_name(const char *name)
{
    if (strcasecmp(name, "RGB555") == 0)
        return format_by_fourcc(DRM_FORMAT_XRGB1555);
    if (strcasecmp(name, "BGR555") == 0)
        return format_by_fourcc(DRM_FORMAT_XBGR1555);
    for (size_t i = 0; i < ARRAY_LENGTH(formats); i++)
        if (strcasecmp(name, formats[i].name) == 0)
            return &formats[i];
    return NULL;
}

const struct format *format_by_fourcc(uint32_t fourcc)
{
    for (size_t i = 0; i < ARRAY_LENGTH(formats); i++)
        if (formats[i].fourcc == fourcc)
            return &formats[i];
    return NULL;
}

const char *format_names(void)
{
    static const char names[] = EACH_FORMAT(AS_TEXT);
    return &names[2];
}

/* Repeats the channel's bits until they fill 16. */
static uint16_t widen(unsigned pixel, struct channel channel)
{
    unsigned wide = (pixel >> channel.shift << (16 - channel.bits)) & 0xffff;
    for (int filled = channel.bits; filled < 16; filled *= 2)
        wide |= wide >> filled;
    return (uint16_t)wide;
}

void format_palette(uint16_t *red, uint16_t *green, uint16_t *blue)
{
    const struct format *indexed = format_by_fourcc(DRM_FORMAT_C8);
    for (unsigned i = 0; i < FORMAT_PALETTE_SIZE; i++) {
        red[i] = widen(i, indexed->red);
        green[i] = widen(i, indexed->green);
        blue[i] = widen(i, indexed->blue);
    }
}
