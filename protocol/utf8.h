/* UTF-8, whatever the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { UTF8_INVALID = 0x110000 };

/* Reads one character of a text that is not empty, and gives its bytes. A stray byte is UTF8_INVALID. */
size_t utf8_decode(const char *text, size_t length, uint32_t *character);
/* Gives the bytes written, or 0 for a surrogate or a number past Unicode. */
size_t utf8_encode(uint32_t character, char text[4]);

/* Whether a character can break a line, command a terminal or reorder the text around it. */
bool utf8_is_control(uint32_t character);
