/* Any glyph that has no colours of its own, as an outline. It needs the fonts' lock. */
#pragma once

#include <freetype/ftoutln.h>

#include "text/typeface.h"

/* Units to the em, y up. */
#define CONTOURS_EM 65536

/*
 * Outer contours run anticlockwise. A glyph that can't be read has none. With `hinted_size`, in 64ths of a
 * pixel, it is fitted to whole pixels of that size. Returns 0, and the caller calls FT_Outline_Done, or
 * -ENOMEM.
 */
int contours_load(struct typeface *typeface, uint32_t index, int hinted_size, FT_Outline *outline);
