/* An output in plain memory that behaves, and costs, like a double-buffered 60 Hz display. */
#pragma once

#include "output/display.h"

/* `size` is "WxH". Logs what fails. 0, -EINVAL or -ENOMEM. */
int headless_start(struct outputs *outputs, const char *size);
