/* Points out [device] sections that can't do what they say. */
#pragma once

#include "input/device.h"

/* Whenever the devices, the outputs or the settings have changed. */
void sections_review(const struct input *input);
/* Withdraws their problems, before the settings change. */
void sections_forget(const struct input *input);
