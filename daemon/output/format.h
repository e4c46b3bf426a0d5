/* How a display lays out a pixel in memory. Pixels are little-endian words, as in DRM. */
#pragma once

#include <stdint.h>

struct channel {
    int shift, bits; /* at most 8 bits */
};

struct format {
    const char *name; /* "RGB565" */
    uint32_t fourcc;  /* DRM's */
    int bytes;
    struct channel red, green, blue;
    uint32_t opaque; /* the alpha bits, which are always set */
};

/* C8 is indexed. Its palette is format_palette, which makes an index read like RGB332. */
#define FORMAT_PALETTE_SIZE 256

/* The formats that have a name, best first, starting with XRGB8888. NULL past the last. */
const struct format *format_at(int index);
/* In any letter case. NULL if there is none, as for "". */
const struct format *format_by_name(const char *name);
const struct format *format_by_fourcc(uint32_t fourcc);
/* "XRGB8888, XBGR8888, ...", for messages. */
const char *format_names(void);

/* Fills FORMAT_PALETTE_SIZE entries of each, as drmModeCrtcSetGamma and FBIOPUTCMAP take them. */
void format_palette(uint16_t *red, uint16_t *green, uint16_t *blue);
