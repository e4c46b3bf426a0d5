#include "protocol/utf8.h"

/* The first character that needs 1, 2, 3 and 4 bytes. */
static const uint32_t first_of_size[] = {0, 0, 0x80, 0x800, 0x10000};

static bool is_character(uint32_t number)
{
    return number < UTF8_INVALID && (number < 0xd800 || number > 0xdfff);
}

size_t utf8_decode(const char *text, size_t length, uint32_t *character)
{
    const uint8_t *bytes = (const uint8_t *)text;
    *character = bytes[0] < 0x80 ? bytes[0] : UTF8_INVALID;
    size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || size > length)
        return 1;
    uint32_t number = bytes[0] & (0x7f >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 1;
        number = number << 6 | (bytes[i] & 0x3f);
    }
    if (number < first_of_size[size] || !is_character(number))
        return 1;
    *character = number;
    return size;
}

size_t utf8_encode(uint32_t character, char text[4])
{
    if (!is_character(character))
        return 0;
    size_t size = 4;
    while (character < first_of_size[size])
        size--;
    for (size_t i = size - 1; i > 0; i--, character >>= 6)
        text[i] = (char)(0x80 | (character & 0x3f));
    text[0] = (char)(size == 1 ? character : (0xff00U >> size) | character);
    return size;
}

bool utf8_is_control(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character <= 0x9f) ||
           (character >= 0x2028 && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
}
