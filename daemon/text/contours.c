#include "text/contours.h"

#include <errno.h>
#include <freetype/ftbitmap.h>
#include <math.h>

/* Synthetic italic leans by a fifth, and synthetic bold widens strokes by this much. */
#define SLANT (0x10000 / 5)
#define BOLDNESS (CONTOURS_EM / 28)

enum { EAST, SOUTH, WEST, NORTH, DIRECTIONS };
static const int step_x[DIRECTIONS] = {1, 0, -1, 0}, step_y[DIRECTIONS] = {0, 1, 0, -1};

static int create(FT_Library library, int points, int contours, FT_Outline *outline)
{
    if (FT_Outline_New(library, (FT_UInt)points, contours, outline))
        return -ENOMEM;
    outline->n_points = outline->n_contours = 0;
    return 0;
}

static void add_point(FT_Outline *outline, int x, int y)
{
    outline->points[outline->n_points] = (FT_Vector){x, y};
    outline->tags[outline->n_points++] = FT_CURVE_TAG_ON;
}

static void end_contour(FT_Outline *outline)
{
    outline->contours[outline->n_contours++] = (short)(outline->n_points - 1);
}

static void rescale(FT_Outline *outline, double em)
{
    for (int i = 0; i < outline->n_points; i++) {
        FT_Vector *point = &outline->points[i];
        *point = (FT_Vector){lround((double)point->x * CONTOURS_EM / em),
                             lround((double)point->y * CONTOURS_EM / em)};
    }
}

static int load_missing_box(FT_Library library, FT_Outline *outline)
{
    static const int sixteenths[8][2] = {{1, 0}, {1, 12}, {9, 12}, {9, 0}, {2, 1}, {8, 1}, {8, 11}, {2, 11}};
    if (create(library, 8, 2, outline) < 0)
        return -ENOMEM;
    for (int i = 0; i < 8; i++) {
        add_point(outline, sixteenths[i][0], sixteenths[i][1]);
        if (i % 4 == 3)
            end_contour(outline);
    }
    rescale(outline, 16);
    return 0;
}

/* The bitmap has a byte for each pixel. Bold smears it to the right. */
static bool inked(const FT_Bitmap *bitmap, bool bold, int x, int y)
{
    bool inside = x >= 0 && y >= 0 && x < (int)bitmap->width && y < (int)bitmap->rows;
    return (inside && bitmap->buffer[y * bitmap->pitch + x] >= bitmap->num_grays / 2) ||
           (bold && inked(bitmap, false, x - 1, y));
}

/* For each corner of a pixel, a bit for each way to leave it with ink on the right and none on the left. */
static int find_edges(const FT_Bitmap *bitmap, bool bold, uint8_t *exits, int columns, int rows)
{
    int count = 0;
    for (int y = 0; y < rows; y++) {
        for (int x = 0; x < columns; x++) {
            bool around[DIRECTIONS] = {inked(bitmap, bold, x, y), inked(bitmap, bold, x - 1, y),
                                       inked(bitmap, bold, x - 1, y - 1), inked(bitmap, bold, x, y - 1)};
            for (int way = 0; way < DIRECTIONS; way++) {
                bool edge = around[way] && !around[(way + DIRECTIONS - 1) % DIRECTIONS];
                exits[y * columns + x] |= (uint8_t)(edge << way);
                count += edge;
            }
        }
    }
    return count;
}

/* Follows the edges from a corner until they return to it, and uses them up. */
static void follow_edges(uint8_t *exits, int columns, int x, int y, FT_Outline *outline)
{
    for (int last = -1; exits[y * columns + x];) {
        int way = __builtin_ctz(exits[y * columns + x]) & 3;
        exits[y * columns + x] &= (uint8_t) ~(1 << way);
        if (way != last)
            add_point(outline, x, -y);
        last = way;
        x += step_x[way];
        y += step_y[way];
    }
    end_contour(outline);
}

/* The border of a bitmap's pixels, so that it can be scaled, turned and stroked like any glyph. */
static int trace_bitmap(struct typeface *typeface, FT_Outline *outline)
{
    FT_Library library = typeface->foundry->library;
    FT_GlyphSlot slot = typeface->face->glyph;
    FT_Bitmap bitmap;
    FT_Bitmap_Init(&bitmap);
    int columns = (int)slot->bitmap.width + 2, rows = (int)slot->bitmap.rows + 1, error = -ENOMEM;
    uint8_t *exits = calloc((size_t)rows, (size_t)columns);
    if (exits && FT_Bitmap_Convert(library, &slot->bitmap, &bitmap, 1) == 0) {
        int edges = find_edges(&bitmap, typeface->source.embolden, exits, columns, rows);
        error = create(library, edges, edges / 4, outline);
    }
    for (int i = 0; !error && i < columns * rows; i++) {
        if (exits[i])
            follow_edges(exits, columns, i % columns, i / columns, outline);
    }
    free(exits);
    FT_Bitmap_Done(library, &bitmap);
    if (!error) {
        FT_Outline_Translate(outline, slot->bitmap_left, slot->bitmap_top);
        rescale(outline, typeface->strike);
    }
    return error;
}

static int copy_outline(struct typeface *typeface, double em, FT_Outline *outline)
{
    const FT_Outline *loaded = &typeface->face->glyph->outline;
    if (FT_Outline_New(typeface->foundry->library, (FT_UInt)loaded->n_points, loaded->n_contours, outline))
        return -ENOMEM;
    FT_Outline_Copy(loaded, outline);
    rescale(outline, em);
    if (typeface->source.embolden) {
        FT_Outline_Embolden(outline, BOLDNESS);
        FT_Outline_Translate(outline, -BOLDNESS / 2, -BOLDNESS / 2);
    }
    return 0;
}

static int load_upright(struct typeface *typeface, uint32_t index, int hinted_size, FT_Outline *outline)
{
    FT_Face face = typeface->face;
    if (index == MISSING_INDEX || !face)
        return load_missing_box(typeface->foundry->library, outline);

    bool hinted = hinted_size && !typeface->strike && FT_Set_Char_Size(face, 0, hinted_size, 72, 72) == 0;
    FT_Int32 flags = hinted ? FT_LOAD_TARGET_MONO | FT_LOAD_NO_BITMAP : FT_LOAD_NO_SCALE;
    if (FT_Load_Glyph(face, index, typeface->strike ? FT_LOAD_DEFAULT : flags) ||
        face->glyph->format != (typeface->strike ? FT_GLYPH_FORMAT_BITMAP : FT_GLYPH_FORMAT_OUTLINE))
        return create(typeface->foundry->library, 0, 0, outline);

    return typeface->strike
               ? trace_bitmap(typeface, outline)
               : copy_outline(typeface, hinted ? hinted_size : max_int(face->units_per_EM, 1), outline);
}

int contours_load(struct typeface *typeface, uint32_t index, int hinted_size, FT_Outline *outline)
{
    int error = load_upright(typeface, index, hinted_size, outline);
    if (error)
        return error;
    /* Glyphs may overlap in one path, and must not cancel there. FreeType can't reverse cubic outlines. */
    if (!(outline->flags & FT_OUTLINE_REVERSE_FILL))
        FT_Outline_Reverse(outline);
    if (typeface->source.slant)
        FT_Outline_Transform(outline, &(FT_Matrix){0x10000, SLANT, 0, 0x10000});
    return 0;
}
