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

/* A macro whose value points to its arguments gives one that lasts as long as the enclosing block. */
#define RASTERD_COUNT(type, ...) (sizeof((const type[]){__VA_ARGS__}) / sizeof(type))

struct rasterd_stop {
    struct rasterd_color color;
    struct rasterd_number offset; /* from 0 to 1; stops without one are spread evenly, as in CSS */
};
#define RASTERD_STOP(color) ((struct rasterd_stop){(color), {0, 0}})
#define RASTERD_STOP_AT(color, offset) ((struct rasterd_stop){(color), {1, (offset)}})

struct rasterd_gradient {
    struct rasterd_length x, y;         /* the start of a linear one, else the centre */
    struct rasterd_length end_x, end_y; /* linear */
    struct rasterd_length radius;       /* radial */
    double angle;                       /* conic: where it starts, in degrees clockwise from the x axis */
    const struct rasterd_stop *stops;
    size_t count;
};

enum rasterd_paint_kind {
    RASTERD_PAINT_NONE = 1,
    RASTERD_PAINT_COLOR,
    RASTERD_PAINT_LINEAR,
    RASTERD_PAINT_RADIAL,
    RASTERD_PAINT_CONIC,
    RASTERD_PAINT_PATTERN,
};

struct rasterd_paint {
    enum rasterd_paint_kind kind;
    struct rasterd_color color;
    __extension__ union {
        const struct rasterd_gradient *gradient;
        const char *asset; /* of a pattern */
    };
};
#define RASTERD_SOLID(solid) ((struct rasterd_paint){.kind = RASTERD_PAINT_COLOR, .color = (solid)})
#define RASTERD_NO_PAINT ((struct rasterd_paint){.kind = RASTERD_PAINT_NONE})
#define RASTERD_PATTERN(name) ((struct rasterd_paint){.kind = RASTERD_PAINT_PATTERN, .asset = (name)})

#define RASTERD_STOPS(...)                                                                                   \
    .stops = (const struct rasterd_stop[]){__VA_ARGS__},                                                     \
    .count = RASTERD_COUNT(struct rasterd_stop, __VA_ARGS__)
#define RASTERD_GRADIENT(shape, ...)                                                                         \
    ((struct rasterd_paint){.kind = (shape), .gradient = &(const struct rasterd_gradient){__VA_ARGS__}})
/* These take lengths, a conic one also its angle, and then stops. */
#define RASTERD_LINEAR(x0, y0, x1, y1, ...)                                                                  \
    RASTERD_GRADIENT(RASTERD_PAINT_LINEAR, .x = (x0), .y = (y0), .end_x = (x1), .end_y = (y1),               \
                     RASTERD_STOPS(__VA_ARGS__))
#define RASTERD_RADIAL(cx, cy, r, ...)                                                                       \
    RASTERD_GRADIENT(RASTERD_PAINT_RADIAL, .x = (cx), .y = (cy), .radius = (r), RASTERD_STOPS(__VA_ARGS__))
#define RASTERD_CONIC(cx, cy, degrees, ...)                                                                  \
    RASTERD_GRADIENT(RASTERD_PAINT_CONIC, .x = (cx), .y = (cy), .angle = (degrees),                          \
                     RASTERD_STOPS(__VA_ARGS__))

enum rasterd_clip_kind { RASTERD_CLIP_RECT = 1, RASTERD_CLIP_PATH };

struct rasterd_clip_rect {
    struct rasterd_length x, y, w, h;
};

struct rasterd_clip {
    enum rasterd_clip_kind kind;
    __extension__ union {
        const struct rasterd_clip_rect *rect;
        const char *path; /* SVG path data */
    };
};
/* Takes four lengths. */
#define RASTERD_CLIP(x, y, w, h)                                                                             \
    ((struct rasterd_clip){.kind = RASTERD_CLIP_RECT,                                                        \
                           .rect = &(struct rasterd_clip_rect){(x), (y), (w), (h)}})
#define RASTERD_CLIP_TO(data) ((struct rasterd_clip){.kind = RASTERD_CLIP_PATH, .path = (data)})

enum rasterd_step_kind {
    RASTERD_STEP_MATRIX = 1,
    RASTERD_STEP_TRANSLATE,
    RASTERD_STEP_SCALE,
    RASTERD_STEP_ROTATE,
    RASTERD_STEP_SKEW_X,
    RASTERD_STEP_SKEW_Y,
};

/* One function of a transform, with all the arguments that it can have in SVG. */
struct rasterd_step {
    enum rasterd_step_kind kind;
    uint32_t percent; /* bit n: values[n] is a percentage, which only a position can be */
    double values[6];
};
#define RASTERD_STEP(kind, percent, ...) ((struct rasterd_step){(kind), (percent), {__VA_ARGS__}})
#define RASTERD_MATRIX(a, b, c, d, e, f) RASTERD_STEP(RASTERD_STEP_MATRIX, 0, a, b, c, d, e, f)
#define RASTERD_TRANSLATE(x, y) RASTERD_STEP(RASTERD_STEP_TRANSLATE, 0, x, y)
#define RASTERD_TRANSLATE_PERCENT(x, y) RASTERD_STEP(RASTERD_STEP_TRANSLATE, 3, x, y)
#define RASTERD_SCALE(x, y) RASTERD_STEP(RASTERD_STEP_SCALE, 0, x, y)
#define RASTERD_ROTATE(degrees) RASTERD_STEP(RASTERD_STEP_ROTATE, 0, degrees)
#define RASTERD_ROTATE_ABOUT(degrees, x, y) RASTERD_STEP(RASTERD_STEP_ROTATE, 0, degrees, x, y)
#define RASTERD_SKEW_X(degrees) RASTERD_STEP(RASTERD_STEP_SKEW_X, 0, degrees)
#define RASTERD_SKEW_Y(degrees) RASTERD_STEP(RASTERD_STEP_SKEW_Y, 0, degrees)

/* As in SVG, the last step acts on the shape first. */
struct rasterd_transform {
    const struct rasterd_step *steps;
    size_t count;
};
#define RASTERD_TRANSFORM(...)                                                                               \
    ((struct rasterd_transform){(const struct rasterd_step[]){__VA_ARGS__},                                  \
                                RASTERD_COUNT(struct rasterd_step, __VA_ARGS__)})

/* In these three, `count` counts numbers. A list is given if it has values, even with a count of 0. */
struct rasterd_points {
    const double *values; /* x, y, x, y..., or the lengths of a dash pattern */
    size_t count;
    const uint8_t *percent; /* NULL, or for each number 1 if it is a percentage and else 0 */
};

/* Takes numbers of pixels. */
#define RASTERD_LIST(...)                                                                                    \
    ((struct rasterd_points){(const double[]){__VA_ARGS__}, RASTERD_COUNT(double, __VA_ARGS__), NULL})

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

struct rasterd_bytes {
    const uint8_t *values;
    size_t count;
};
#define RASTERD_BYTES(data, size) ((struct rasterd_bytes){(const uint8_t *)(data), (size)})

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
    RASTERD_TYPE_BYTES,
    RASTERD_TYPE_LENGTHS, /* a struct rasterd_points */
    RASTERD_TYPE_TRANSFORM,
};

/* Where a key lies in a verb's struct, as the program that holds the struct was compiled. */
struct rasterd_member {
    uint32_t key;
    uint16_t offset;
    uint16_t type;
};
