/*
 * Vector types at native width, for kernel sources only. The build compiles each such source once per
 * instruction set, with one of SIMD_AVX2, SIMD_SSE2, SIMD_NEON and SIMD_NONE defined. Operations that GCC's
 * vector operators lack or do badly are in simd_pixel.h (8 and 16 bits) and simd_float.h (32 bits).
 */
#pragma once

#include <stdint.h>
#include <string.h>

#if defined(SIMD_AVX2)
#include <immintrin.h>
#define SIMD_LANES 8
#define SIMD_NAME(name) name##_avx2
#elif defined(SIMD_SSE2)
#include <emmintrin.h>
#define SIMD_LANES 4
#define SIMD_NAME(name) name##_sse2
#elif defined(SIMD_NEON)
#include <arm_neon.h>
#define SIMD_LANES 4
#define SIMD_NAME(name) name##_neon
#elif defined(SIMD_NONE)
#define SIMD_LANES 4
#define SIMD_NAME(name) name##_none
#else
#error "only kernel sources may include simd.h"
#endif

#define SIMD_BYTES (SIMD_LANES * 4)
#define SIMD_INLINE static inline __attribute__((always_inline))

typedef float vf32 __attribute__((vector_size(SIMD_BYTES)));
typedef int32_t vi32 __attribute__((vector_size(SIMD_BYTES)));
typedef uint32_t vu32 __attribute__((vector_size(SIMD_BYTES)));
typedef int16_t vi16 __attribute__((vector_size(SIMD_BYTES)));
typedef uint16_t vu16 __attribute__((vector_size(SIMD_BYTES)));
typedef uint8_t vu8 __attribute__((vector_size(SIMD_BYTES)));

/* Loads and stores need no alignment. */
SIMD_INLINE vu32 vu32_load(const void *from)
{
    vu32 value;
    memcpy(&value, from, sizeof value);
    return value;
}

SIMD_INLINE void vu32_store(void *to, vu32 value)
{
    memcpy(to, &value, sizeof value);
}

SIMD_INLINE vu32 vu32_splat(uint32_t value)
{
    return (vu32){0} + value;
}
