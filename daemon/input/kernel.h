/* libevdev, with the kernel's struct input_event under another name, since ours has that one. */
#pragma once

#define input_event kernel_event
#include <libevdev/libevdev.h>
#undef input_event
