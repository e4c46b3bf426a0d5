#include "pixel/isa.h"

const char *isa_name(enum isa isa)
{
    static const char *const names[ISA_COUNT] = {"none", "sse2", "avx2", "neon"};
    return names[isa];
}

bool isa_supported(enum isa isa)
{
#if defined(__x86_64__) || defined(__i386__)
    if (isa == ISA_SSE2)
        return __builtin_cpu_supports("sse2");
    if (isa == ISA_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
               __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
#elif defined(__aarch64__)
    if (isa == ISA_NEON)
        return true;
#endif
    return isa == ISA_NONE;
}

enum isa isa_best(void)
{
    enum isa isa = ISA_COUNT - 1;
    while (!isa_supported(isa))
        isa--;
    return isa;
}
