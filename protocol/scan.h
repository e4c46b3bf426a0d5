/* Reading ASCII text that need not end in a NUL, whatever the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* What is left to read. A function that doesn't find what it looks for leaves it alone. */
struct scan {
    const char *at, *end;
};

static inline struct scan scan_of(const char *text)
{
    return (struct scan){text, text + strlen(text)};
}

static inline size_t scan_length(struct scan scan)
{
    return (size_t)(scan.end - scan.at);
}

static inline bool scan_done(struct scan scan)
{
    return scan.at == scan.end;
}

static inline char ascii_lower(char c)
{
    return c >= 'A' && c <= 'Z' ? (char)(c + ('a' - 'A')) : c;
}

static inline bool ascii_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool ascii_is_letter(char c)
{
    return ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z';
}

static inline bool ascii_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* A hexadecimal digit's value, or -1. */
static inline int ascii_hex(char c)
{
    if (ascii_is_digit(c))
        return c - '0';
    c = ascii_lower(c);
    return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

static inline bool scan_char(struct scan *scan, char c)
{
    if (scan_done(*scan) || *scan->at != c)
        return false;
    scan->at++;
    return true;
}

/* `prefix` is in lower case, and matches in any. */
static inline bool scan_prefix(struct scan *scan, const char *prefix)
{
    const char *at = scan->at;
    for (; *prefix; prefix++, at++)
        if (at == scan->end || ascii_lower(*at) != *prefix)
            return false;
    scan->at = at;
    return true;
}

static inline bool scan_equals(struct scan scan, const char *word)
{
    return scan_prefix(&scan, word) && scan_done(scan);
}

static inline void scan_spaces(struct scan *scan)
{
    while (!scan_done(*scan) && ascii_is_space(*scan->at))
        scan->at++;
}

/* Spaces with at most one comma among them. Tells whether there was anything. */
static inline bool scan_separator(struct scan *scan)
{
    const char *start = scan->at;
    scan_spaces(scan);
    if (scan_char(scan, ','))
        scan_spaces(scan);
    return scan->at != start;
}

static inline struct scan scan_trimmed(struct scan scan)
{
    scan_spaces(&scan);
    while (!scan_done(scan) && ascii_is_space(scan.end[-1]))
        scan.end--;
    return scan;
}
