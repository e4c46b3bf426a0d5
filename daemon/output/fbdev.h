/* Linux framebuffer devices. Each is an output_device with one display, named like its node: "fb0". */
#pragma once

#include "output/display.h"

/*
 * Opens a node such as /dev/fb0 and adds its display, leaving the mode and the picture as they are. 0, also
 * if it was added before, or a negative errno; why it failed is then a problem with the path as its subject.
 * A device that vanishes removes itself.
 * -ECANCELED means that the settings disable it.
 */
int fbdev_add(struct outputs *outputs, const char *path);
/* Only from a task. Also clears the path's problem, so it is of use for a path that was never added. */
void fbdev_remove(struct outputs *outputs, const char *path);
/* Only from a task. Has every framebuffer follow the settings, and removes those that are disabled now. */
void fbdev_reconfigure(struct outputs *outputs);
