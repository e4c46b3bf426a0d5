/* The instruction sets that kernels are compiled for, and the choice among them at run time. */
#pragma once

#include <stdbool.h>

enum isa { ISA_NONE, ISA_SSE2, ISA_AVX2, ISA_NEON, ISA_COUNT };

const char *isa_name(enum isa isa);
/* Whether this build has the set and this processor runs it. */
bool isa_supported(enum isa isa);
enum isa isa_best(void);

/*
 * A kernel source defines its table as SIMD_NAME(name). ISA_DECLARE(type, name) declares every variant, and
 * ISA_SELECT(isa, name) gives the address of one.
 */
#define ISA_DECLARE(type, name) extern const type name##_none, name##_sse2, name##_avx2, name##_neon

#if defined(__x86_64__) || defined(__i386__)
#define ISA_SELECT(isa, name)                                                                                \
    ((isa) == ISA_AVX2 ? &name##_avx2 : (isa) == ISA_SSE2 ? &name##_sse2 : &name##_none)
#elif defined(__aarch64__)
#define ISA_SELECT(isa, name) ((isa) == ISA_NEON ? &name##_neon : &name##_none)
#else
#define ISA_SELECT(isa, name) ((void)(isa), &name##_none)
#endif
