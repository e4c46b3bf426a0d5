/* Makes a glyph in one of its forms. It needs the fonts' lock. */
#pragma once

#include "text/cache.h"
#include "text/typeface.h"

/* Gives one reference, or NULL without memory. A glyph that can't be read is blank. */
struct entry *glyph_make(struct typeface *typeface, const struct glyph_key *key, struct budget *budget);
