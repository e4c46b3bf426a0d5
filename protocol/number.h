/* Decimal numbers, whatever the locale. */
#pragma once

#include "protocol/scan.h"

/* Reads a finite number such as -12, .5 or 1e-3. */
bool scan_number(struct scan *scan, double *value);

struct numeral {
    char text[32];
};

/* Short text that scan_number reads back as the same double, or as the same float once rounded to one. */
struct numeral numeral_of_double(double value);
struct numeral numeral_of_float(float value);
