#include "server/checkpoint/sheets.h"

#include <errno.h>
#include <string.h>

#include "protocol/limits.h"

static struct size part_within(const struct sheet *sheet, int column, int row)
{
    return (struct size){min_int(TILE_SIZE, sheet->width - column * TILE_SIZE),
                         min_int(TILE_SIZE, sheet->height - row * TILE_SIZE)};
}

/* What lies beyond the sheet's edge may be anyone's old memory, so zeros are stored instead. */
static void save_tile(struct writer *writer, struct tile *tile, struct size part)
{
    if (writer_add_stamped(writer, TAG_TILE, &tile->stamp))
        return;
    uint32_t pixels[TILE_PIXELS] = {0};
    for (size_t y = 0; y < (size_t)part.height; y++)
        memcpy(pixels + y * TILE_SIZE, tile->pixels + y * TILE_SIZE, (size_t)part.width * sizeof *pixels);
    writer_add_bytes(writer, TAG_TILE, pixels, sizeof pixels, &tile->stamp);
}

void sheet_save(struct writer *writer, enum tag tag, struct sheet *sheet)
{
    if (!sheet || sheet->fleeting || writer_add_stamped(writer, tag, &sheet->stamp))
        return;
    struct writer rows = writer_within(writer);
    struct box extent = box_empty(sheet->extent) ? (struct box){0} : sheet->extent;
    writer_add(&rows, TAG_SIZE, &(struct size){sheet->width, sheet->height}, sizeof(struct size));
    writer_add(&rows, TAG_EXTENT, &extent, sizeof extent);
    for (int row = extent.y0; row < extent.y1; row++) {
        struct writer cells = writer_within(&rows);
        for (int column = extent.x0; column < extent.x1; column++) {
            struct cell cell = sheet_peek(sheet, column, row);
            if (cell.tile)
                save_tile(&cells, cell.tile, part_within(sheet, column, row));
            else
                writer_add(&cells, TAG_COLOR, &cell.color, sizeof cell.color);
        }
        writer_add_blob(&rows, TAG_PART, &cells, NULL);
    }
    writer_add_blob(writer, tag, &rows, &sheet->stamp);
}

struct sheet_loading {
    const struct source *source;
    struct sheet *sheet;
    struct buffer rows, cells, tile;
};

static bool is_opaque(const uint32_t *pixels, struct size part)
{
    uint32_t all = UINT32_MAX;
    for (int y = 0; y < part.height; y++)
        for (int x = 0; x < part.width; x++)
            all &= pixels[y * TILE_SIZE + x];
    return all >> 24 == 255;
}

static int load_cell(struct sheet_loading *loading, const struct record *record, int column, int row)
{
    struct cell *cell = sheet_cell(loading->sheet, column, row);
    uint32_t color;
    if (record->tag == TAG_COLOR && record_value(record, &color, sizeof color) == 0) {
        cell_fill(cell, color);
        return 0;
    }
    int error =
        record->tag == TAG_TILE ? record_get_bytes(loading->source, record, &loading->tile) : -EBADMSG;
    if (error || loading->tile.length != TILE_PIXELS * sizeof(uint32_t))
        return error ? error : -EBADMSG;
    uint32_t *pixels = cell_replace(cell, loading->sheet->budget);
    if (!pixels)
        return -ENOMEM;
    memcpy(pixels, loading->tile.data, loading->tile.length);
    if (is_opaque(pixels, part_within(loading->sheet, column, row)))
        cell->kind = CELL_OPAQUE;
    return 0;
}

static int load_row(struct sheet_loading *loading, const struct record *link, int row)
{
    int error = record_get_records(loading->source, link, &loading->cells);
    struct record record = {0};
    for (int column = loading->sheet->extent.x0; !error && column < loading->sheet->extent.x1; column++)
        error = record_next(&loading->cells, &record) ? load_cell(loading, &record, column, row) : -EBADMSG;
    return error;
}

static bool next_value(const struct buffer *records, struct record *record, enum tag tag, void *value,
                       size_t size)
{
    return record_next(records, record) && record->tag == tag && record_value(record, value, size) == 0;
}

static bool span_valid(int low, int high, int pixels)
{
    return pixels >= 0 && pixels <= LIMIT_IMAGE_SIDE && low >= 0 && low <= high &&
           high <= (pixels + TILE_SIZE - 1) / TILE_SIZE;
}

static int load_rows(struct sheet_loading *loading)
{
    struct record record = {0};
    struct size size;
    struct box cells;
    if (!next_value(&loading->rows, &record, TAG_SIZE, &size, sizeof size) ||
        !next_value(&loading->rows, &record, TAG_EXTENT, &cells, sizeof cells) ||
        !span_valid(cells.x0, cells.x1, size.width) || !span_valid(cells.y0, cells.y1, size.height))
        return -EBADMSG;
    struct box area = {cells.x0 * TILE_SIZE, cells.y0 * TILE_SIZE, cells.x1 * TILE_SIZE,
                       cells.y1 * TILE_SIZE};
    loading->sheet = sheet_create(&loading->source->owner->budget, size.width, size.height, NULL, area);
    if (!loading->sheet)
        return -ENOMEM;
    int error = 0;
    for (int row = loading->sheet->extent.y0; !error && row < loading->sheet->extent.y1; row++)
        error = record_next(&loading->rows, &record) ? load_row(loading, &record, row) : -EBADMSG;
    return error;
}

int sheet_load(const struct source *source, const struct record *link, struct sheet **sheet)
{
    struct sheet_loading loading = {.source = source};
    int error = record_get_records(source, link, &loading.rows);
    if (!error)
        error = load_rows(&loading);
    buffer_finish(&loading.rows);
    buffer_finish(&loading.cells);
    buffer_finish(&loading.tile);
    sheet_unref(error ? loading.sheet : *sheet);
    if (!error)
        *sheet = loading.sheet;
    return error;
}
