/*
 * A block is turned in scratch memory, and then dimmed, packed and stored row by row.
 *
 * Write-combined memory is fastest when each cache line is filled in one go, in rising order. So a row is
 * stored as a ragged head, whole aligned lines and a ragged tail. On x86 the whole lines are streamed, which
 * also spares a cached buffer the read that would precede each write.
 */
#include "output/scanout_kernels.h"

#include <drm_fourcc.h>

#include "base/util.h"
#include "pixel/simd.h"

enum { LINE_BYTES = 64, LINE_PIXELS = LINE_BYTES / 4, BLOCK = SCANOUT_MAX_BLOCK, DITHER = 8 };

typedef uint32_t quad __attribute__((vector_size(16)));
typedef uint16_t narrow16 __attribute__((vector_size(SIMD_LANES * 2)));
typedef uint8_t narrow8 __attribute__((vector_size(SIMD_LANES)));

/* Bayer's matrix, scaled to 256. Each row is there twice, so that a vector can start at any column. */
#define TWICE(...)                                                                                           \
    {                                                                                                        \
        __VA_ARGS__, __VA_ARGS__                                                                             \
    }
static const uint32_t thresholds[DITHER][2 * DITHER] = {
    TWICE(2, 130, 34, 162, 10, 138, 42, 170),  TWICE(194, 66, 226, 98, 202, 74, 234, 106),
    TWICE(50, 178, 18, 146, 58, 186, 26, 154), TWICE(242, 114, 210, 82, 250, 122, 218, 90),
    TWICE(14, 142, 46, 174, 6, 134, 38, 166),  TWICE(206, 78, 238, 110, 198, 70, 230, 102),
    TWICE(62, 190, 30, 158, 54, 182, 22, 150), TWICE(254, 126, 222, 94, 246, 118, 214, 86),
};

SIMD_INLINE void stream(void *to, vu32 value)
{
#if defined(SIMD_AVX2)
    _mm256_stream_si256(to, (__m256i)value);
#elif defined(SIMD_SSE2)
    _mm_stream_si128(to, (__m128i)value);
#else
    vu32_store(to, value);
#endif
}

/* Streamed stores are not ordered by the lock that hands the frame to the loop's thread. */
SIMD_INLINE void finish_streaming(void)
{
#if defined(SIMD_AVX2) || defined(SIMD_SSE2)
    _mm_sfence();
#endif
}

SIMD_INLINE void copy_ragged(uint32_t *to, const uint32_t *from, int count)
{
    int x = 0;
    for (; x + SIMD_LANES <= count; x += SIMD_LANES)
        vu32_store(to + x, vu32_load(from + x));
    for (; x < count; x++)
        to[x] = from[x];
}

SIMD_INLINE void copy_row(uint32_t *to, const uint32_t *from, int width)
{
    int x = min_int((int)(-(uintptr_t)to % LINE_BYTES / 4), width);
    copy_ragged(to, from, x);
    for (; x + LINE_PIXELS <= width; x += LINE_PIXELS) {
#pragma GCC unroll 4
        for (int i = 0; i < LINE_PIXELS; i += SIMD_LANES)
            stream(to + x + i, vu32_load(from + x + i));
    }
    copy_ragged(to + x, from + x, width - x);
}

SIMD_INLINE quad quad_load(const uint32_t *from)
{
    quad value;
    memcpy(&value, from, sizeof value);
    return value;
}

SIMD_INLINE void quad_store(uint32_t *to, quad value)
{
    memcpy(to, &value, sizeof value);
}

SIMD_INLINE void transpose_4x4(uint32_t *to, ptrdiff_t to_stride, const uint32_t *from, ptrdiff_t stride)
{
    quad a = quad_load(from), b = quad_load(from + stride);
    quad c = quad_load(from + 2 * stride), d = quad_load(from + 3 * stride);
    quad ab_low = __builtin_shufflevector(a, b, 0, 4, 1, 5),
         ab_high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
    quad cd_low = __builtin_shufflevector(c, d, 0, 4, 1, 5),
         cd_high = __builtin_shufflevector(c, d, 2, 6, 3, 7);
    quad_store(to, __builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5));
    quad_store(to + to_stride, __builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7));
    quad_store(to + 2 * to_stride, __builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5));
    quad_store(to + 3 * to_stride, __builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7));
}

/* The size is that of `to`. With one of the strides negative, this is a quarter turn. */
static void transpose(uint32_t *to, ptrdiff_t to_stride, const uint32_t *from, ptrdiff_t stride, int width,
                      int height)
{
    int whole_width = width & ~3, whole_height = height & ~3;
    for (int y = 0; y < whole_height; y += 4)
        for (int x = 0; x < whole_width; x += 4)
            transpose_4x4(to + y * to_stride + x, to_stride, from + x * stride + y, stride);
    for (int y = 0; y < height; y++)
        for (int x = y < whole_height ? whole_width : 0; x < width; x++)
            to[y * to_stride + x] = from[x * stride + y];
}

static void half_turn(uint32_t *to, const uint32_t *from, ptrdiff_t stride, int width, int height)
{
    for (int y = 0; y < height; y++, to += BLOCK) {
        const uint32_t *end = from + (height - 1 - y) * stride + width;
        int x = 0;
        for (; x + 4 <= width; x += 4) {
            quad value = quad_load(end - x - 4);
            quad_store(to + x, __builtin_shufflevector(value, value, 3, 2, 1, 0));
        }
        for (; x < width; x++)
            to[x] = end[-1 - x];
    }
}

static void turn(uint32_t *to, const uint32_t *from, ptrdiff_t stride, int width, int height, int rotation)
{
    if (rotation == 90)
        transpose(to, BLOCK, from + (width - 1) * stride, -stride, width, height);
    else if (rotation == 270)
        transpose(to + (ptrdiff_t)(height - 1) * BLOCK, -BLOCK, from, stride, width, height);
    else
        half_turn(to, from, stride, width, height);
}

/* Each byte becomes (byte * gain + 128) / 256. */
SIMD_INLINE vu32 dim(vu32 pixels, uint16_t gain)
{
    vu16 even = ((vu16)pixels & 0xff) * gain + 128, odd = ((vu16)pixels >> 8) * gain + 128;
    return (vu32)((even >> 8) | (odd & 0xff00));
}

/*
 * A display widens a level by repeating its bits. Subtracting `value >> bits` undoes exactly that, so a
 * colour that the format has leaves no remainder for the threshold to round up, and white can't overflow.
 */
SIMD_INLINE vu32 quantize(vu32 value, struct channel channel, vu32 threshold, bool dithers)
{
    value &= 0xff;
    if (dithers)
        value = (value - (value >> channel.bits) + (threshold >> channel.bits)) >> (8 - channel.bits);
    return value << channel.shift;
}

/* Stores a vector's worth of packed pixels, and at 3 bytes each, one byte more. */
SIMD_INLINE void store_packed(uint8_t *to, vu32 packed, size_t bytes)
{
    if (bytes == 4) {
        vu32_store(to, packed);
    } else if (bytes == 3) {
        uint32_t lanes[SIMD_LANES];
        vu32_store(lanes, packed);
#pragma GCC unroll 8
        for (size_t i = 0; i < SIMD_LANES; i++)
            memcpy(to + 3 * i, &lanes[i], 4);
    } else if (bytes == 2) {
        narrow16 narrow = __builtin_convertvector(packed, narrow16);
        memcpy(to, &narrow, sizeof narrow);
    } else {
        narrow8 narrow = __builtin_convertvector(__builtin_convertvector(packed, narrow16), narrow8);
        memcpy(to, &narrow, sizeof narrow);
    }
}

/* `bytes` and `dithers` are constants in each copy of this. */
SIMD_INLINE void convert(const struct scanout *scanout, struct box box, const uint32_t *from,
                         ptrdiff_t stride, size_t bytes, bool dithers)
{
    const struct format format = *scanout->format;
    const uint16_t gain = SCANOUT_BLACK - scanout->dimming;
    const int width = box_width(box);
    _Alignas(LINE_BYTES) uint32_t row[BLOCK] = {0}, padded[BLOCK] = {0};
    for (int y = box.y0; y < box.y1; y++) {
        const uint32_t *source = from + (y - box.y0) * stride;
        if (width % SIMD_LANES)
            source = memcpy(padded, source, width * sizeof *source);
        for (int x = 0; x < width; x += SIMD_LANES) {
            vu32 pixels = vu32_load(source + x);
            if (gain != SCANOUT_BLACK)
                pixels = dim(pixels, gain);
            vu32 threshold = vu32_load(&thresholds[(unsigned)y % DITHER][(unsigned)(box.x0 + x) % DITHER]);
            vu32 packed = quantize(pixels >> 16, format.red, threshold, dithers) |
                          quantize(pixels >> 8, format.green, threshold, dithers) |
                          quantize(pixels, format.blue, threshold, dithers) | format.opaque;
            store_packed((uint8_t *)row + x * bytes, packed, bytes);
        }
        uint8_t *to = scanout->memory + (size_t)y * scanout->pitch + box.x0 * bytes;
        if (bytes == 4)
            copy_row((uint32_t *)to, row, width);
        else
            memcpy(to, row, width * bytes);
    }
}

static void copy(const struct scanout *scanout, struct box box, const uint32_t *from, ptrdiff_t stride)
{
    uint8_t *memory = scanout->memory;
    size_t pitch = scanout->pitch;
    for (int y = box.y0; y < box.y1; y++)
        copy_row((uint32_t *)(memory + y * pitch) + box.x0, from + (y - box.y0) * stride, box_width(box));
}

static void write_block(const struct scanout *scanout, struct box box, const uint32_t *pixels,
                        ptrdiff_t stride)
{
    _Alignas(LINE_BYTES) uint32_t turned[BLOCK * BLOCK];
    if (scanout->rotation) {
        turn(turned, pixels, stride, box_width(box), box_height(box), scanout->rotation);
        pixels = turned;
        stride = BLOCK;
    }

    const struct format *format = scanout->format;
    bool dithers = format->red.bits < 8 || format->green.bits < 8 || format->blue.bits < 8;
    if (format->fourcc == DRM_FORMAT_XRGB8888 && !scanout->dimming)
        copy(scanout, box, pixels, stride);
    else if (format->bytes == 4 && !dithers)
        convert(scanout, box, pixels, stride, 4, false);
    else if (format->bytes == 4)
        convert(scanout, box, pixels, stride, 4, true);
    else if (format->bytes == 3 && !dithers)
        convert(scanout, box, pixels, stride, 3, false);
    else if (format->bytes == 3)
        convert(scanout, box, pixels, stride, 3, true);
    else if (format->bytes == 2)
        convert(scanout, box, pixels, stride, 2, true);
    else
        convert(scanout, box, pixels, stride, 1, true);
    finish_streaming();
}

const struct scanout_kernels SIMD_NAME(scanout_kernels) = {.write = write_block};
