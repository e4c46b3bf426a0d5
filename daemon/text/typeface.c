#include "text/typeface.h"

#include <freetype/ftcolor.h>
#include <math.h>
#include <sys/stat.h>

#define FAMILY "text"
/* How far synthetic bold and italic may take ink beyond a face's own bounds, in ems. */
#define SYNTHETIC_REACH 0.5F
#define BITMAP_REACH 3.0F

static struct typeface *typeface_of(PangoFont *font)
{
    return container_of(font, struct typeface, parent);
}

struct typeface_source typeface_source_of(FcPattern *font, int weight, bool italic, int pixels)
{
    struct typeface_source source = {""};
    FcChar8 *file;
    if (FcPatternGetString(font, FC_FILE, 0, &file) == FcResultMatch)
        source.file = (const char *)file;
    FcPatternGetInteger(font, FC_INDEX, 0, &source.index);
    FcPatternGetCharSet(font, FC_CHARSET, 0, &source.characters);

    int own_weight = FC_WEIGHT_REGULAR, own_slant = FC_SLANT_ROMAN;
    FcBool scalable = FcTrue;
    FcPatternGetInteger(font, FC_WEIGHT, 0, &own_weight);
    FcPatternGetInteger(font, FC_SLANT, 0, &own_slant);
    FcPatternGetBool(font, FC_SCALABLE, 0, &scalable);
    source.pixels = scalable ? 0 : pixels;
    source.embolden = weight >= PANGO_WEIGHT_SEMIBOLD && own_weight <= FC_WEIGHT_MEDIUM;
    source.slant = italic && own_slant == FC_SLANT_ROMAN;
    return source;
}

/* The largest size that divides the one wanted, since that stays crisp, else the nearest. 0 is the largest.
 */
static int choose_strike(FT_Face face, int pixels)
{
    int best = 0, best_score = INT_MIN;
    for (int i = 0; i < face->num_fixed_sizes; i++) {
        int size = max_int((int)(face->available_sizes[i].y_ppem + 32) / 64, 1);
        int score = pixels % size == 0 || pixels == 0 ? size : -abs(size - pixels);
        if (score > best_score) {
            best = i;
            best_score = score;
        }
    }
    return best;
}

static void read_metrics(struct typeface *typeface)
{
    FT_Face face = typeface->face;
    if (FT_IS_SCALABLE(face) && face->units_per_EM) {
        FT_BBox box = face->bbox;
        typeface->ascent = face->ascender * EM / face->units_per_EM;
        typeface->descent = -face->descender * EM / face->units_per_EM;
        FT_Pos furthest = MAX(MAX(-box.xMin, box.xMax), MAX(-box.yMin, box.yMax));
        typeface->reach = fmaxf((float)furthest / (float)face->units_per_EM, 1) + SYNTHETIC_REACH;
    } else if (FT_Select_Size(face, choose_strike(face, typeface->source.pixels)) == 0) {
        const FT_Size_Metrics *metrics = &face->size->metrics;
        typeface->strike = max_int(metrics->y_ppem, 1);
        typeface->ascent = (int)(metrics->ascender * (EM / 64) / typeface->strike);
        typeface->descent = (int)(-metrics->descender * (EM / 64) / typeface->strike);
    }
}

/* Empty if the file can't be read. It lasts as long as the foundry. */
static hb_blob_t *file_of(const struct typeface *typeface)
{
    hb_blob_t *blob = g_hash_table_lookup(typeface->foundry->files, typeface->source.file);
    if (!blob) {
        struct stat status;
        if (stat(typeface->source.file, &status) == 0 &&
            !budget_may_map(typeface->foundry->asker, (size_t)status.st_size)) {
            typeface->foundry->starved = true;
            return hb_blob_get_empty();
        }
        blob = hb_blob_create_from_file(typeface->source.file);
        g_hash_table_insert(typeface->foundry->files, g_strdup(typeface->source.file), blob);
    }
    return blob;
}

struct typeface *typeface_open(PangoFont *font)
{
    struct typeface *typeface = typeface_of(font);
    if (typeface->open)
        return typeface;
    typeface->open = true;
    typeface->foundry->opened++;
    typeface->ascent = EM * 7 / 8;
    typeface->descent = EM / 4;
    typeface->reach = BITMAP_REACH;
    unsigned size;
    const FT_Byte *bytes = (const FT_Byte *)hb_blob_get_data(file_of(typeface), &size);
    if (FT_New_Memory_Face(typeface->foundry->library, bytes, size, typeface->source.index, &typeface->face))
        typeface->face = NULL;
    else
        read_metrics(typeface);
    return typeface;
}

bool typeface_is_colored(const struct typeface *typeface, uint32_t index)
{
    if (!typeface->face || !FT_HAS_COLOR(typeface->face) || index == MISSING_INDEX)
        return false;
    FT_UInt layer, color;
    return typeface->strike ||
           FT_Get_Color_Glyph_Layer(typeface->face, index, &layer, &color, &(FT_LayerIterator){0});
}

static hb_bool_t freetype_glyph(hb_font_t *font, void *data, hb_codepoint_t character, hb_codepoint_t *glyph,
                                void *unused)
{
    const struct typeface *typeface = data;
    *glyph = FT_Get_Char_Index(typeface->face, character);
    return *glyph != 0;
}

static hb_position_t freetype_advance(hb_font_t *font, void *data, hb_codepoint_t glyph, void *unused)
{
    const struct typeface *typeface = data;
    FT_Face face = typeface->face;
    if (FT_Load_Glyph(face, glyph, typeface->strike ? FT_LOAD_BITMAP_METRICS_ONLY : FT_LOAD_NO_SCALE))
        return 0;
    double em = typeface->strike ? typeface->strike * 64 : max_int(face->units_per_EM, 1);
    return (hb_position_t)lround((double)face->glyph->metrics.horiAdvance * EM / em);
}

/* HarfBuzz reads only OpenType files, and not the advances of their bitmaps. */
static hb_font_t *with_freetype_metrics(hb_font_t *parent, struct typeface *typeface)
{
    hb_font_funcs_t *functions = hb_font_funcs_create();
    hb_font_funcs_set_nominal_glyph_func(functions, freetype_glyph, NULL, NULL);
    hb_font_funcs_set_glyph_h_advance_func(functions, freetype_advance, NULL, NULL);
    hb_font_t *font = hb_font_create_sub_font(parent);
    hb_font_set_funcs(font, functions, typeface, NULL);
    hb_font_funcs_destroy(functions);
    hb_font_destroy(parent);
    return font;
}

static hb_font_t *create_hb_font(PangoFont *pango_font)
{
    struct typeface *typeface = typeface_open(pango_font);
    /* The upper half of the index counts a variable font's named instances from 1. */
    unsigned index = (unsigned)typeface->source.index, instance = index >> 16;
    hb_face_t *face = hb_face_create(file_of(typeface), index & 0xffff);
    hb_font_t *font = hb_font_create(face);
    hb_face_destroy(face);
    hb_font_set_scale(font, EM, EM);
    if (instance)
        hb_font_set_var_named_instance(font, instance - 1);
    if (typeface->face &&
        (!FT_IS_SFNT(typeface->face) || (typeface->strike && !FT_HAS_COLOR(typeface->face))))
        return with_freetype_metrics(font, typeface);
    return font;
}

static PangoCoverage *coverage_of(const FcCharSet *characters)
{
    PangoCoverage *coverage = pango_coverage_new();
    FcChar32 words[FC_CHARSET_MAP_SIZE], next;
    FcChar32 first = characters ? FcCharSetFirstPage(characters, words, &next) : FC_CHARSET_DONE;
    for (; first != FC_CHARSET_DONE; first = FcCharSetNextPage(characters, words, &next)) {
        for (int word = 0; word < FC_CHARSET_MAP_SIZE; word++) {
            for (FcChar32 bits = words[word]; bits; bits &= bits - 1)
                pango_coverage_set(coverage, (int)first + word * 32 + __builtin_ctz(bits),
                                   PANGO_COVERAGE_EXACT);
        }
    }
    return coverage;
}

static PangoCoverage *get_coverage(PangoFont *font, PangoLanguage *language)
{
    struct typeface *typeface = typeface_of(font);
    typeface->foundry->lookups++;
    if (!typeface->coverage)
        typeface->coverage = coverage_of(typeface->source.characters);
    return g_object_ref(typeface->coverage);
}

/* Nothing here asks Pango where ink is, so that is the logical box too. */
static void get_glyph_extents(PangoFont *font, PangoGlyph glyph, PangoRectangle *ink, PangoRectangle *logical)
{
    const struct typeface *typeface = typeface_open(font);
    PangoRectangle box = {0, -typeface->ascent, 0, typeface->ascent + typeface->descent};
    if (glyph != PANGO_GLYPH_EMPTY)
        box.width = glyph & PANGO_GLYPH_UNKNOWN_FLAG
                        ? MISSING_ADVANCE
                        : hb_font_get_glyph_h_advance(pango_font_get_hb_font(font), glyph);
    if (ink)
        *ink = box;
    if (logical)
        *logical = box;
}

static PangoFontMetrics *get_metrics(PangoFont *font, PangoLanguage *language)
{
    const struct typeface *typeface = typeface_open(font);
    /* The public way to make metrics: those of no font. */
    PangoFontMetrics *metrics = pango_font_get_metrics(NULL, NULL);
    metrics->ascent = typeface->ascent;
    metrics->descent = typeface->descent;
    metrics->height = typeface->ascent + typeface->descent;
    return metrics;
}

PangoFontDescription *typeface_description(void)
{
    PangoFontDescription *description = pango_font_description_new();
    pango_font_description_set_family_static(description, FAMILY);
    pango_font_description_set_absolute_size(description, EM);
    return description;
}

static PangoFontDescription *describe(PangoFont *font)
{
    return typeface_description();
}

static PangoFontMap *get_font_map(PangoFont *font)
{
    return typeface_of(font)->foundry->map;
}

static void get_features(PangoFont *font, hb_feature_t *features, guint room, guint *count)
{
}

static void finalize(GObject *object)
{
    struct typeface *typeface = typeface_of((PangoFont *)object);
    if (typeface->coverage)
        g_object_unref(typeface->coverage);
    if (typeface->face)
        FT_Done_Face(typeface->face);
    G_OBJECT_CLASS(g_type_class_peek(PANGO_TYPE_FONT))->finalize(object);
}

static void init_class(void *class, void *data)
{
    PangoFontClass *font_class = class;
    font_class->parent_class.finalize = finalize;
    font_class->describe = font_class->describe_absolute = describe;
    font_class->get_coverage = get_coverage;
    font_class->get_glyph_extents = get_glyph_extents;
    font_class->get_metrics = get_metrics;
    font_class->get_font_map = get_font_map;
    font_class->get_features = get_features;
    font_class->create_hb_font = create_hb_font;
}

struct typeface *typeface_create(struct foundry *foundry, const struct typeface_source *source,
                                 uint64_t serial)
{
    GType type = g_type_from_name("RasterdTypeface");
    if (!type)
        type = g_type_register_static_simple(PANGO_TYPE_FONT, "RasterdTypeface", sizeof(PangoFontClass),
                                             init_class, sizeof(struct typeface), NULL, 0);
    struct typeface *typeface = g_object_new(type, NULL);
    typeface->foundry = foundry;
    typeface->source = *source;
    typeface->serial = serial;
    return typeface;
}
