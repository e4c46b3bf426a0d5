/* `fade=`: what commands ask for, and the workers' part in it. */
#pragma once

#include "model/fade.h"
#include "pixel/isa.h"
#include "protocol/command.h"

/* In nanoseconds; 0 if the command has none. */
int64_t fading_duration(const struct command *command);

/* Blends the oldest pictures of the change's crowded fades. 0, -ENOMEM or the error of work_yield. */
int fading_paint(struct change *change, enum isa isa, struct work *work);
