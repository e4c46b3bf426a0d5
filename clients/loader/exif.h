/* The one thing we want from EXIF data. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* EXIF's numbers, which go on to 8. */
enum { ORIENTATION_UPRIGHT = 1, ORIENTATION_BOTTOM_UP = 4 };

/* The data may start with JPEG's "Exif" prefix. Gives 0 if it names no valid orientation. */
int exif_orientation(const uint8_t *data, size_t size);
