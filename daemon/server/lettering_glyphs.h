/* Puts laid-out glyphs on a canvas. */
#pragma once

#include "draw/canvas.h"
#include "text/text.h"

/* `corner` is where the layout's top left corner goes. 0, -ENOMEM, an excess or the error of work_yield. */
int lettering_paint(struct canvas *canvas, const struct text_layout *layout, struct point corner,
                    const struct style *style, struct budget *budget, struct work *work);
