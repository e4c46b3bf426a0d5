/* The linker's --wrap sends our own calls of NAME to wrap_NAME, which may call real_NAME. See meson.build. */
#pragma once

#define WRAPPED(name)                                                                                        \
    extern __typeof__(name) real_##name __asm__("__real_" #name), wrap_##name __asm__("__wrap_" #name)
