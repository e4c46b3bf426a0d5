/* Whether black or white can be read on a paint, by the contrast ratio of WCAG 2. */
#pragma once

#include "draw/canvas.h"

#define CONTRAST_READABLE 4.5

/* The least ratios, from 1 to 21. Where the paint is translucent, anything may lie beneath. */
struct contrast {
    double white, black;
};

/* Looks at the style's fill at points all over `area`, which is in the shape's coordinates. */
struct contrast contrast_on(const struct canvas *canvas, const struct style *style, struct rect area);
