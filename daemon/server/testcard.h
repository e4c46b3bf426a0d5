/* The picture of the `testcard` verb. docs/troubleshooting.md says how to read it. */
#pragma once

#include "draw/canvas.h"

/* Covers the whole canvas. Gives what its functions give. */
int testcard_draw(struct canvas *canvas);
