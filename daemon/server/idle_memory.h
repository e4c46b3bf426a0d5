/* What of idling outlives the daemon. A checkpoint holds it as it is here, so its layout is fixed. */
#pragma once

#include <stdbool.h>

#include "base/util.h"
#include "output/backlight.h"
#include "protocol/limits.h"

enum idle_stage { IDLE_QUIET, IDLE_DIM, IDLE_OFF, IDLE_STAGES };

/* The lowest bits of `given` are for the stages' times. */
enum idle_given {
    IDLE_GIVEN_BRIGHTNESS = 1 << IDLE_STAGES,
    IDLE_GIVEN_READABLE = 2 << IDLE_STAGES,
    IDLE_GIVEN_BACKLIGHT = 4 << IDLE_STAGES,
};

struct idle_memory {
    uint16_t given;   /* which of the fields below count; the others are left to the configuration */
    uint16_t reached; /* a bit for each stage since the last input */
    uint32_t readable;
    int64_t after[IDLE_STAGES];
    double brightness;
    struct backlight_levels backlights; /* what outputs_found_backlights gave */
};

static inline bool idle_memory_valid(const struct idle_memory *memory)
{
    for (int stage = 0; stage < IDLE_STAGES; stage++)
        if (memory->after[stage] < 0 || memory->after[stage] > LIMIT_DURATION_SECONDS * NS_PER_S)
            return false;
    for (int i = 0; i < BACKLIGHT_MAX_LEVELS; i++)
        if (!(memory->backlights.of[i].brightness <= 1))
            return false;
    return memory->reached < 1 << IDLE_STAGES && memory->brightness >= 0 && memory->brightness <= 1;
}
