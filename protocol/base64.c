#include "protocol/base64.h"

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

#define RUN2(c, n) [(c)] = (n), [(c) + 1] = (n) + 1
#define RUN8(c, n) RUN2(c, n), RUN2((c) + 2, (n) + 2), RUN2((c) + 4, (n) + 4), RUN2((c) + 6, (n) + 6)
#define RUN26(c, n) RUN8(c, n), RUN8((c) + 8, (n) + 8), RUN8((c) + 16, (n) + 16), RUN2((c) + 24, (n) + 24)

/* One more than each digit's value, and 0 for other characters. */
static const uint8_t digits[256] = {
    RUN26('A', 1), RUN26('a', 27), RUN8('0', 53), RUN2('8', 61),
    ['+'] = 63,    ['-'] = 63,     ['/'] = 64,    ['_'] = 64,
};

/* All bits are set if it is no digit. */
static uint32_t digit(char c)
{
    return digits[(uint8_t)c] - 1U;
}

static uint8_t *put_group(uint8_t *out, uint32_t group)
{
    out[0] = (uint8_t)(group >> 16);
    out[1] = (uint8_t)(group >> 8);
    out[2] = (uint8_t)group;
    return out + 3;
}

/* Decodes groups of four digits, up to the first that has anything else in it. */
static uint8_t *decode_plain(struct scan *text, uint8_t *out)
{
    const char *at = text->at;
    for (; text->end - at >= 4; at += 4) {
        uint32_t group = digit(at[0]) << 18 | digit(at[1]) << 12 | digit(at[2]) << 6 | digit(at[3]);
        if (group >> 24)
            break;
        out = put_group(out, group);
    }
    text->at = at;
    return out;
}

/* One group, which may have white space or padding. `start` is that of the whole text. */
static int decode_group(struct scan *text, const char *start, uint8_t **out, struct refusal *refusal)
{
    uint32_t group = 0;
    size_t padding = 0;
    for (size_t i = 0; i < 4; i++, text->at++) {
        scan_spaces(text);
        if (scan_done(*text))
            return refuse(refusal,
                          "base64 comes in groups of 4 characters, in each chunk too; the last has %zu", i);
        if (*text->at == '=' && i >= 2)
            padding++;
        else if (padding || digit(*text->at) >= 64)
            return refuse(refusal, "expected base64; got \"%s\" at character %zu",
                          excerpt(text->at, scan_length(*text)).text, (size_t)(text->at - start) + 1);
        group = group << 6 | (padding ? 0 : digit(*text->at));
    }
    *out = put_group(*out, group) - padding;
    return 0;
}

int base64_parse(struct scan text, struct arena *arena, struct rasterd_bytes *bytes, struct refusal *refusal)
{
    const char *start = text.at;
    uint8_t *values = arena_alloc(arena, scan_length(text) / 4 * 3), *out = values;
    if (!values)
        return refuse_memory(refusal);
    for (;;) {
        out = decode_plain(&text, out);
        scan_spaces(&text);
        if (scan_done(text))
            break;
        int result = decode_group(&text, start, &out, refusal);
        if (result < 0)
            return result;
    }
    *bytes = RASTERD_BYTES(values, (size_t)(out - values));
    return 0;
}

void base64_write(struct buffer *buffer, const uint8_t *bytes, size_t size)
{
    size_t length = (size + 2) / 3 * 4;
    char *out = buffer_reserve(buffer, length);
    if (!out)
        return;
    for (size_t at = 0; at < size; at += 3) {
        size_t left = size - at;
        uint32_t group =
            bytes[at] << 16 | (left > 1 ? bytes[at + 1] << 8 : 0) | (left > 2 ? bytes[at + 2] : 0);
        for (size_t i = 0; i < 4; i++)
            *out++ = (char)(i <= left ? alphabet[group >> (18 - 6 * i) & 63] : '=');
    }
    buffer->length += length;
}
