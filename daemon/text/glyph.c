#include "text/glyph.h"

#include <string.h>

#include "text/contours.h"

/* Pixels to the em of the picture of a glyph made of coloured outlines. */
#define LAYERED_EM 256
/* Larger glyphs come only from damaged fonts. */
#define MAX_SIDE 4096

static struct entry *create_entry(const struct glyph_key *key, size_t bytes, struct budget *budget)
{
    struct entry *entry = budget_zalloc(budget, 1, sizeof *entry + bytes);
    if (!entry)
        return NULL;
    entry->glyph.bytes = sizeof *entry + bytes;
    entry->key = *key;
    atomic_init(&entry->refs, 1);
    return entry;
}

/* Each row has its bits at its start, so it is widened from its end. */
static void widen_bits(uint8_t *levels, int stride, int height)
{
    for (uint8_t *row = levels; row < levels + (ptrdiff_t)stride * height; row += stride) {
        for (int x = stride - 1; x >= 0; x--)
            row[x] = row[x / 8] & 0x80 >> x % 8 ? 255 : 0;
    }
}

static struct entry *make_levels(FT_Library library, FT_Outline *outline, const struct glyph_key *key,
                                 struct budget *budget)
{
    _Static_assert(CONTOURS_EM == 0x10000, "the size in 64ths is then the 16.16 factor that gives 64ths");
    FT_Outline_Transform(outline, &(FT_Matrix){key->size, 0, 0, key->size});
    FT_Outline_Translate(outline, key->phase * 64 / GLYPH_PHASES, 0);
    FT_BBox bounds;
    FT_Outline_Get_CBox(outline, &bounds);
    struct box box = {(int)(bounds.xMin >> 6), (int)(-bounds.yMax >> 6), (int)((bounds.xMax + 63) >> 6),
                      (int)((-bounds.yMin + 63) >> 6)};
    if (outline->n_points == 0 || box_empty(box) || box_width(box) > MAX_SIDE || box_height(box) > MAX_SIDE)
        return create_entry(key, 0, budget);

    int stride = (box_width(box) + GLYPH_ROW_ALIGN - 1) & -GLYPH_ROW_ALIGN;
    struct entry *entry = create_entry(key, (size_t)stride * (size_t)box_height(box), budget);
    if (!entry)
        return NULL;
    entry->glyph.box = box;
    entry->glyph.levels = entry->data;
    entry->glyph.stride = stride;

    bool aliased = key->form == GLYPH_ALIASED;
    FT_Bitmap bitmap = {(unsigned)box_height(box),
                        (unsigned)box_width(box),
                        stride,
                        entry->data,
                        256,
                        aliased ? FT_PIXEL_MODE_MONO : FT_PIXEL_MODE_GRAY};
    FT_Outline_Translate(outline, (FT_Pos)box.x0 * -64, (FT_Pos)box.y1 * 64);
    FT_Outline_Get_Bitmap(library, outline, &bitmap);
    if (aliased)
        widen_bits(entry->data, stride, box_height(box));
    return entry;
}

/* Without `points` it only counts. */
struct tracing {
    struct glyph_point *points;
    size_t count;
};

static int add_point(struct tracing *tracing, const FT_Vector *point, enum glyph_step step)
{
    if (tracing->points)
        tracing->points[tracing->count] =
            (struct glyph_point){(float)point->x / CONTOURS_EM, (float)-point->y / CONTOURS_EM, step};
    tracing->count++;
    return 0;
}

static int on_move(const FT_Vector *to, void *data)
{
    return add_point(data, to, GLYPH_MOVE);
}

static int on_line(const FT_Vector *to, void *data)
{
    return add_point(data, to, GLYPH_LINE);
}

static int on_quadratic(const FT_Vector *control, const FT_Vector *to, void *data)
{
    add_point(data, control, GLYPH_CONTROL);
    return add_point(data, to, GLYPH_QUADRATIC);
}

static int on_cubic(const FT_Vector *first, const FT_Vector *second, const FT_Vector *to, void *data)
{
    add_point(data, first, GLYPH_CONTROL);
    add_point(data, second, GLYPH_CONTROL);
    return add_point(data, to, GLYPH_CUBIC);
}

static struct entry *make_outline(FT_Outline *outline, const struct glyph_key *key, struct budget *budget)
{
    static const FT_Outline_Funcs steps = {on_move, on_line, on_quadratic, on_cubic};
    struct tracing tracing = {0};
    FT_Outline_Decompose(outline, &steps, &tracing);
    struct entry *entry = create_entry(key, tracing.count * sizeof *tracing.points, budget);
    if (!entry)
        return NULL;
    tracing = (struct tracing){(struct glyph_point *)entry->data};
    FT_Outline_Decompose(outline, &steps, &tracing);
    entry->glyph.points = tracing.points;
    entry->glyph.point_count = tracing.count;
    return entry;
}

static struct entry *make_picture(struct typeface *typeface, const struct glyph_key *key,
                                  struct budget *budget)
{
    struct entry *entry = create_entry(key, 0, budget);
    FT_Face face = typeface->face;
    const FT_Bitmap *bitmap = &face->glyph->bitmap;
    if (!entry || (!typeface->strike && FT_Set_Pixel_Sizes(face, 0, LAYERED_EM)) ||
        FT_Load_Glyph(face, key->index, FT_LOAD_COLOR | FT_LOAD_RENDER | FT_LOAD_NO_HINTING) ||
        bitmap->pixel_mode != FT_PIXEL_MODE_BGRA || !bitmap->width || !bitmap->rows ||
        bitmap->width > MAX_SIDE || bitmap->rows > MAX_SIDE)
        return entry;

    /* A clear border keeps the edges smooth wherever the picture is put. */
    int width = (int)bitmap->width + 2, height = (int)bitmap->rows + 2;
    struct image *picture = image_create(budget, width, height);
    if (!picture) {
        budget_free(entry);
        return NULL;
    }
    size_t bytes = (size_t)width * (size_t)height * sizeof *picture->pixels;
    memset(picture->pixels, 0, bytes);
    for (ptrdiff_t y = 0; y < height - 2; y++)
        memcpy(picture->pixels + (y + 1) * width + 1, bitmap->buffer + y * bitmap->pitch,
               bitmap->width * sizeof *picture->pixels);

    entry->glyph.picture = picture;
    entry->glyph.picture_em = typeface->strike ? typeface->strike : LAYERED_EM;
    entry->glyph.box = box_move((struct box){0, 0, width, height}, face->glyph->bitmap_left - 1,
                                -face->glyph->bitmap_top - 1);
    /* As much again for the reduced copies that it keeps. */
    entry->glyph.bytes += 2 * bytes;
    return entry;
}

struct entry *glyph_make(struct typeface *typeface, const struct glyph_key *key, struct budget *budget)
{
    if (key->form == GLYPH_PICTURE)
        return make_picture(typeface, key, budget);
    FT_Library library = typeface->foundry->library;
    FT_Outline outline;
    if (contours_load(typeface, key->index, key->form == GLYPH_ALIASED ? key->size : 0, &outline) < 0)
        return NULL;
    struct entry *entry = key->form == GLYPH_OUTLINE ? make_outline(&outline, key, budget)
                                                     : make_levels(library, &outline, key, budget);
    FT_Outline_Done(library, &outline);
    return entry;
}
