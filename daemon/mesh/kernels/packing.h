/* Closes the gaps between the lanes of a vector that are in use, and opens them again. */
#pragma once

#include "pixel/simd_float.h"

#if defined(SIMD_AVX2)

/* Tables with an entry for each set of lanes, which has a byte for each lane: where its value comes from. */
#define PACKED_PLACE(set, lane) __builtin_popcount((set) & ((1 << (lane)) - 1))
#define PACKING_BYTE(set, lane) ((uint64_t)((set) >> (lane)&1) * (lane) << 8 * PACKED_PLACE(set, lane))
#define UNPACKING_BYTE(set, lane) ((uint64_t)PACKED_PLACE(set, lane) << 8 * (lane))
#define ORDER(byte, set)                                                                                     \
    (byte(set, 1) | byte(set, 2) | byte(set, 3) | byte(set, 4) | byte(set, 5) | byte(set, 6) | byte(set, 7))
#define ORDERS_4(byte, set)                                                                                  \
    ORDER(byte, set), ORDER(byte, (set) + 1), ORDER(byte, (set) + 2), ORDER(byte, (set) + 3)
#define ORDERS_16(byte, set)                                                                                 \
    ORDERS_4(byte, set), ORDERS_4(byte, (set) + 4), ORDERS_4(byte, (set) + 8), ORDERS_4(byte, (set) + 12)
#define ORDERS_64(byte, set)                                                                                 \
    ORDERS_16(byte, set), ORDERS_16(byte, (set) + 16), ORDERS_16(byte, (set) + 32),                          \
        ORDERS_16(byte, (set) + 48)
#define ORDERS(byte) ORDERS_64(byte, 0), ORDERS_64(byte, 64), ORDERS_64(byte, 128), ORDERS_64(byte, 192)

static const uint64_t packing_orders[] = {ORDERS(PACKING_BYTE)},
                      unpacking_orders[] = {ORDERS(UNPACKING_BYTE)};

SIMD_INLINE vu32 packing_shuffle(vu32 values, const uint64_t *order)
{
    return (vu32)_mm256_permutevar8x32_epi32((__m256i)values,
                                             _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)order)));
}

#else

/* SSE2 has no instruction that counts bits. */
SIMD_INLINE size_t packing_count(unsigned lanes)
{
    static const uint8_t counts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    return counts[lanes];
}

#endif

/* Stores the lanes that have a bit, and returns how many. A whole vector's room may be overwritten. */
SIMD_INLINE size_t packing_store(uint32_t *to, vi32 values, unsigned lanes)
{
#if defined(SIMD_AVX2)
    vu32_store(to, packing_shuffle((vu32)values, &packing_orders[lanes]));
    return (size_t)__builtin_popcountll(lanes);
#else
    to[0] = (uint32_t)values[0];
    to[lanes & 1] = (uint32_t)values[1];
    to[packing_count(lanes & 3)] = (uint32_t)values[2];
    to[packing_count(lanes & 7)] = (uint32_t)values[3];
    return packing_count(lanes);
#endif
}

/* The reverse. A whole vector's room may be read, and the other lanes get any of its values. */
SIMD_INLINE vi32 packing_load(const uint32_t *from, unsigned lanes)
{
#if defined(SIMD_AVX2)
    return (vi32)packing_shuffle(vu32_load(from), &unpacking_orders[lanes]);
#else
    return (vi32)(vu32){from[0], from[lanes & 1], from[packing_count(lanes & 3)],
                        from[packing_count(lanes & 7)]};
#endif
}
