#include "clients/loader/height_file.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "clients/loader/fail.h"

struct grid {
    size_t columns, rows;
    unsigned white;
    bool high_first;
};

static struct picture read_grid(struct source *source, struct chooser chooser, struct grid grid)
{
    chooser.choose(chooser.context, (struct outline){(double)grid.columns, (double)grid.rows});
    const size_t count = grid.columns * grid.rows, each = grid.white > UINT8_MAX ? 2 : 1;
    uint8_t *pixels = allocate(source->label, count, 2);
    source_read(source, pixels, count * each);
    /* From the end, since bytes widen in place. */
    for (size_t i = count; i-- > 0;) {
        const uint8_t *at = pixels + i * each;
        const unsigned sample = each == 1 ? at[0] : at[!grid.high_first] << 8 | at[grid.high_first];
        const unsigned grey =
            sample < grid.white ? (sample * UINT16_MAX + grid.white / 2) / grid.white : UINT16_MAX;
        pixels[2 * i] = (uint8_t)grey;
        pixels[2 * i + 1] = (uint8_t)(grey >> 8);
    }
    return (struct picture){(int)grid.columns, (int)grid.rows, pixels, .deep = true};
}

/* A comment counts as the end of its line. */
static int header_byte(struct source *source)
{
    uint8_t byte;
    source_read(source, &byte, 1);
    if (byte == '#')
        while (byte != '\n' && byte != '\r')
            source_read(source, &byte, 1);
    return byte;
}

/* Takes the one blank after it too. */
static unsigned header_number(struct source *source)
{
    int byte = header_byte(source);
    while (isspace(byte))
        byte = header_byte(source);
    unsigned number = 0;
    for (; isdigit(byte) && number <= UINT16_MAX; byte = header_byte(source))
        number = 10 * number + (unsigned)(byte - '0');
    if (!isspace(byte) || !number || number > UINT16_MAX)
        source_fail_damaged(source, "its header needs three numbers from 1 to 65535");
    return number;
}

static struct grid pgm_grid(struct source *source)
{
    source->format = "PGM";
    source_skip(source, strlen("P5"));
    struct grid grid = {.high_first = true};
    grid.columns = header_number(source);
    grid.rows = header_number(source);
    grid.white = header_number(source);
    return grid;
}

/* Twice a square is never a square, so the size tells the depth. */
static struct grid raw_grid(struct source *source)
{
    source->format = "RAW";
    source_load(source);
    for (size_t each = 1; each <= 2; each++) {
        const size_t side = (size_t)sqrt((double)source->ahead_size / (double)each);
        if (side * side * each == source->ahead_size)
            return (struct grid){side, side, each == 2 ? UINT16_MAX : UINT8_MAX};
    }
    fail(source->label, "%zu bytes make no square of 8- or 16-bit heights", source->ahead_size);
}

struct picture height_file_decode(struct source *source, struct chooser chooser)
{
    const char *extension = source->path ? strrchr(source->path, '.') : NULL;
    if (extension && (strcasecmp(extension, ".raw") == 0 || strcasecmp(extension, ".r16") == 0))
        return read_grid(source, chooser, raw_grid(source));
    if (source->ahead_size > 2 && memcmp(source->ahead, "P5", 2) == 0 && isspace(source->ahead[2]))
        return read_grid(source, chooser, pgm_grid(source));
    return (struct picture){0};
}
