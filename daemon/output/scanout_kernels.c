/*
 * Write-combined memory is fastest when each cache line is filled in one go, in rising order. So a row is
 * stored as a ragged head, whole aligned lines and a ragged tail. On x86 the whole lines are streamed, which
 * also spares a cached buffer the read that would precede each write.
 */
#include "output/scanout_kernels.h"

#include "base/util.h"
#include "pixel/simd.h"

enum { LINE_BYTES = 64, LINE_PIXELS = LINE_BYTES / 4 };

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

static void xrgb8888(uint8_t *to, size_t pitch, const uint32_t *from, ptrdiff_t stride, int width, int height)
{
    for (int y = 0; y < height; y++)
        copy_row((uint32_t *)(to + y * pitch), from + y * stride, width);
    finish_streaming();
}

const struct scanout_kernels SIMD_NAME(scanout_kernels) = {.xrgb8888 = xrgb8888};
