#include "clients/loader/exif.h"

#include <stdbool.h>
#include <string.h>

enum { ENTRY_SIZE = 12, TAG_ORIENTATION = 0x112, TYPE_LONG = 4 };

struct tiff {
    const uint8_t *data;
    size_t size;
    bool big_endian;
};

/* 0 past the end. */
static uint32_t number_at(const struct tiff *tiff, uint64_t offset, unsigned bytes)
{
    uint32_t number = 0;
    for (unsigned i = 0; i < bytes && offset + bytes <= tiff->size; i++)
        number = number << 8 | tiff->data[offset + (tiff->big_endian ? i : bytes - 1 - i)];
    return number;
}

int exif_orientation(const uint8_t *data, size_t size)
{
    size_t prefix = size >= 6 && memcmp(data, "Exif\0", 5) == 0 ? 6 : 0;
    if (size < prefix + 8)
        return 0;
    struct tiff tiff = {data + prefix, size - prefix, data[prefix] == 'M'};
    if (number_at(&tiff, 2, 2) != 42)
        return 0;

    uint64_t directory = number_at(&tiff, 4, 4);
    for (uint64_t i = 0, count = number_at(&tiff, directory, 2); i < count; i++) {
        uint64_t entry = directory + 2 + i * ENTRY_SIZE;
        if (number_at(&tiff, entry, 2) == TAG_ORIENTATION) {
            uint32_t value = number_at(&tiff, entry + 8, number_at(&tiff, entry + 2, 2) == TYPE_LONG ? 4 : 2);
            return value <= 8 ? (int)value : 0;
        }
    }
    return 0;
}
