/*
 * The values that commands are made of. In every type, all zeros means "not given", so an initializer names
 * only the keys it wants. Strings are UTF-8, and NULL when not given. The layouts here never change.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum rasterd_unit { RASTERD_UNIT_PIXELS = 1, RASTERD_UNIT_PERCENT };

struct rasterd_length {
    enum rasterd_unit unit;
    double value;
};
#define RASTERD_PX(pixels) ((struct rasterd_length){RASTERD_UNIT_PIXELS, (pixels)})
#define RASTERD_PERCENT(percent) ((struct rasterd_length){RASTERD_UNIT_PERCENT, (percent)})

struct rasterd_number {
    uint32_t given;
    double value;
};
#define RASTERD_NUMBER(number) ((struct rasterd_number){1, (number)})

struct rasterd_integer {
    uint32_t given;
    int64_t value;
};
#define RASTERD_INTEGER(integer) ((struct rasterd_integer){1, (integer)})

struct rasterd_duration {
    uint32_t given;
    double seconds;
};
#define RASTERD_SECONDS(seconds) ((struct rasterd_duration){1, (seconds)})

enum rasterd_switch { RASTERD_ON = 1, RASTERD_OFF };
#define RASTERD_SWITCH(condition) ((condition) ? RASTERD_ON : RASTERD_OFF)

struct rasterd_vector {
    uint32_t given;
    double x, y, z;
};
#define RASTERD_VECTOR(x, y, z) ((struct rasterd_vector){1, (x), (y), (z)})

/* sRGB values from 0 to 1, not premultiplied. `none` is transparent black. */
struct rasterd_color {
    uint32_t given;
    float r, g, b, a;
};
#define RASTERD_RGBA(r, g, b, a) ((struct rasterd_color){1, (r), (g), (b), (a)})
#define RASTERD_RGB(r, g, b) RASTERD_RGBA(r, g, b, 1)
#define RASTERD_HEX(rrggbb)                                                                                  \
    RASTERD_RGB((((rrggbb) >> 16) & 255) / 255.0F, (((rrggbb) >> 8) & 255) / 255.0F,                         \
                (255 & (rrggbb)) / 255.0F)

enum rasterd_paint_kind { RASTERD_PAINT_NONE = 1, RASTERD_PAINT_COLOR };

struct rasterd_paint {
    enum rasterd_paint_kind kind;
    struct rasterd_color color;
    const void *detail; /* reserved for paints that are more than a colour */
};
#define RASTERD_SOLID(color) ((struct rasterd_paint){RASTERD_PAINT_COLOR, (color), NULL})
#define RASTERD_NO_PAINT ((struct rasterd_paint){RASTERD_PAINT_NONE, {0, 0, 0, 0, 0}, NULL})

enum rasterd_clip_kind { RASTERD_CLIP_RECT = 1 };

struct rasterd_clip_rect {
    struct rasterd_length x, y, w, h;
};

struct rasterd_clip {
    enum rasterd_clip_kind kind;
    const struct rasterd_clip_rect *rect;
};
/* Takes four lengths, and lasts as long as the enclosing block. */
#define RASTERD_CLIP(x, y, w, h)                                                                             \
    ((struct rasterd_clip){RASTERD_CLIP_RECT, &(struct rasterd_clip_rect){(x), (y), (w), (h)}})

/* In these three, `count` counts numbers. A list is given if it has values, even with a count of 0. */
struct rasterd_points {
    const double *values; /* x, y, x, y... */
    size_t count;
    const uint8_t *percent; /* NULL, or for each number 1 if it is a percentage and else 0 */
};

struct rasterd_floats {
    const float *values;
    size_t count;
};

struct rasterd_indices {
    const uint32_t *values;
    size_t count;
};

/* Initializes one of the three from an array (not a pointer). */
#define RASTERD_ARRAY(array)                                                                                 \
    {                                                                                                        \
        .values = (array), .count = sizeof(array) / sizeof((array)[0])                                       \
    }

enum rasterd_type {
    RASTERD_TYPE_LENGTH,
    RASTERD_TYPE_NUMBER,
    RASTERD_TYPE_INTEGER,
    RASTERD_TYPE_DURATION,
    RASTERD_TYPE_SWITCH,
    RASTERD_TYPE_CHOICE, /* an enum that counts its words from 1 */
    RASTERD_TYPE_SET,    /* a uint32_t with a bit for each word */
    RASTERD_TYPE_VECTOR,
    RASTERD_TYPE_COLOR,
    RASTERD_TYPE_PAINT,
    RASTERD_TYPE_CLIP,
    RASTERD_TYPE_TEXT, /* this and the next three are strings */
    RASTERD_TYPE_NAME,
    RASTERD_TYPE_LAYER,
    RASTERD_TYPE_PATH,
    RASTERD_TYPE_POINTS,
    RASTERD_TYPE_FLOATS,
    RASTERD_TYPE_INDICES,
};

/* Where a key lies in a verb's struct, as the program that holds the struct was compiled. */
struct rasterd_member {
    uint32_t key;
    uint16_t offset;
    uint16_t type;
};
