#include "protocol/number.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* Powers up to this one, and whole numbers of up to 15 digits, are exact doubles. */
enum { EXACT_POWER = 22, EXACT_DIGITS = 15, KEPT_DIGITS = 19, HUGE_EXPONENT = 100000000 };

static const double powers[EXACT_POWER + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                               1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                               1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* The number digits * 10^exponent. Digits past the 19th are dropped; a double has 17. */
struct decimal {
    uint64_t digits;
    int count;
    long exponent;
};

static inline bool scan_digits(struct scan *scan, struct decimal *decimal, bool fraction)
{
    const char *start = scan->at;
    for (; !scan_done(*scan) && ascii_is_digit(*scan->at); scan->at++) {
        if (decimal->count < KEPT_DIGITS) {
            decimal->digits = decimal->digits * 10 + (uint64_t)(*scan->at - '0');
            decimal->count += decimal->digits != 0;
            decimal->exponent -= fraction;
        } else {
            decimal->exponent += !fraction;
        }
    }
    return scan->at != start;
}

static bool scan_minus(struct scan *scan)
{
    return !scan_char(scan, '+') && scan_char(scan, '-');
}

static long scan_exponent(struct scan *scan)
{
    struct scan rest = *scan;
    if (!scan_prefix(&rest, "e"))
        return 0;
    bool negative = scan_minus(&rest);
    long exponent = 0;
    for (; !scan_done(rest) && ascii_is_digit(*rest.at); scan->at = ++rest.at)
        if (exponent < HUGE_EXPONENT)
            exponent = exponent * 10 + (*rest.at - '0');
    return negative ? -exponent : exponent;
}

static double decimal_value(struct decimal decimal)
{
    if (decimal.count <= EXACT_DIGITS && labs(decimal.exponent) <= EXACT_POWER) {
        double digits = (double)(int64_t)decimal.digits;
        return decimal.exponent < 0 ? digits / powers[-decimal.exponent] : digits * powers[decimal.exponent];
    }
#ifdef __SIZEOF_INT128__
    /* Many languages print 17 digits. The quotient has 64 bits or more, and its last marks any remainder. */
    if (decimal.digits && decimal.exponent <= 0 && decimal.exponent >= -KEPT_DIGITS) {
        int shift = 64 + __builtin_clzll(decimal.digits);
        unsigned __int128 scaled = (unsigned __int128)decimal.digits << shift;
        uint64_t divisor = (uint64_t)powers[-decimal.exponent];
        unsigned __int128 quotient = scaled / divisor;
        return ldexp((double)(quotient | (quotient * divisor != scaled)), -shift);
    }
#endif
    /* With no decimal point in it, the locale has no say. */
    char text[48];
    snprintf(text, sizeof(text), "%llue%ld", (unsigned long long)decimal.digits, decimal.exponent);
    return strtod(text, NULL);
}

bool scan_number(struct scan *scan, double *value)
{
    struct scan rest = {scan->at, scan->end};
    struct decimal decimal = {0};
    bool negative = scan_minus(&rest);
    bool found = scan_digits(&rest, &decimal, false);
    if (scan_char(&rest, '.'))
        found |= scan_digits(&rest, &decimal, true);
    if (!found)
        return false;
    decimal.exponent += scan_exponent(&rest);
    double magnitude = decimal_value(decimal);
    if (!isfinite(magnitude))
        return false;
    *value = negative ? -magnitude : magnitude;
    scan->at = rest.at;
    return true;
}

static struct numeral fixed_numeral(bool negative, uint64_t digits, int decimals)
{
    struct numeral numeral;
    char *end = numeral.text + sizeof(numeral.text), *at = end;
    *--at = '\0';
    for (int place = 0; digits || place <= decimals; place++, digits /= 10) {
        if (place == decimals && decimals)
            *--at = '.';
        *--at = (char)('0' + digits % 10);
    }
    if (negative)
        *--at = '-';
    memmove(numeral.text, at, (size_t)(end - at));
    return numeral;
}

static struct numeral general_numeral(double value, int precision)
{
    char text[64];
    snprintf(text, sizeof(text), "%.*g", precision, value);
    struct numeral numeral = {0};
    size_t length = 0;
    for (const char *at = text; *at; at++) {
        /* Whatever else is there is the locale's decimal point, which may take several bytes. */
        if (ascii_is_digit(*at) || ascii_is_letter(*at) || *at == '-' || *at == '+')
            numeral.text[length++] = *at;
        else if (length && numeral.text[length - 1] != '.')
            numeral.text[length++] = '.';
    }
    return numeral;
}

static bool is_same(double read, double value, bool single)
{
    return single ? (float)read == (float)value : read == value;
}

static struct numeral numeral_of(double value, bool single)
{
    double magnitude = fabs(value);
    for (int decimals = 0; decimals <= EXACT_DIGITS; decimals++) {
        double scaled = magnitude * powers[decimals];
        if (!(scaled < powers[EXACT_DIGITS] - 1))
            break;
        int64_t digits = llrint(scaled);
        if (is_same((double)digits / powers[decimals], magnitude, single))
            return fixed_numeral(signbit(value), (uint64_t)digits, decimals);
    }
    for (int precision = single ? 6 : 15;; precision++) {
        struct numeral numeral = general_numeral(value, precision);
        struct scan scan = scan_of(numeral.text);
        double read;
        if (precision == 17 || (scan_number(&scan, &read) && is_same(read, value, single)))
            return numeral;
    }
}

struct numeral numeral_of_double(double value)
{
    return numeral_of(value, false);
}

struct numeral numeral_of_float(float value)
{
    return numeral_of(value, true);
}
