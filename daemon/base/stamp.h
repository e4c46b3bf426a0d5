/*
 * The name under which a checkpoint has stored something that never changes, so that it is not read again.
 * It starts as zeros, and belongs to the thread that saves.
 */
#pragma once

#include <stdint.h>

struct stamp {
    uint64_t low;
    uint32_t high;
    uint32_t uid; /* whose it is */
};
