/* Reads devices through libinput, on the descriptors that we opened and grabbed. The loop's thread. */
#pragma once

#include "input/device.h"

/* False if libinput won't have it, or would overlook part of it. */
bool through_libinput_add(struct device *device);
/* Harmless if it was never added. */
void through_libinput_remove(struct device *device);
void through_libinput_read(struct input *input);
/* After every device has been removed. */
void through_libinput_finish(struct input *input);
