/* cmocka with the headers that it needs first, and seeded random values. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "../draw/random.h"
