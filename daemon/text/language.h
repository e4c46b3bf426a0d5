/* Which language's letter forms to use, and which package has a script. */
#pragma once

#include <fontconfig/fontconfig.h>
#include <pango/pango.h>
#include <stdint.h>

/*
 * The nearest of the `known` languages to a tag such as "ja", "zh-Hant" or "pt_BR.UTF-8", or NULL. Pango
 * never forgets a language, so it must see no others.
 */
PangoLanguage *language_from_tag(FcStrSet *known, const char *tag);

/* The language of a string's Han characters, going by the scripts beside them. */
const char *language_of_han(const char *string);

/* NULL if no font is meant to have the character. */
const char *language_font_package(uint32_t character);
