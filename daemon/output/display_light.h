/* Between display.c, which runs a display's frames, and display_light.c, which has its power and brightness.
 */
#pragma once

#include "output/display.h"

void light_init(struct display *display);
void light_finish(struct display *display);
/* Brings the display in line with the power and brightness asked for. Only between frames. */
void light_update(struct display *display);
/* A frame has reached the display. */
void light_frame_shown(struct display *display);

/* Only between frames. */
void display_commit_black(struct display *display);
