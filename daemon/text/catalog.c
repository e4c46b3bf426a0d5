#include "text/catalog.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

#include "text/language.h"
#include "text/typeface.h"

#define MAX_FONTSETS 128
#define MAX_OPEN_TYPEFACES 96
#define MAX_LOOKUPS 200000
/* More than Pango takes for one piece of text and a set of fonts. */
#define TURN_BYTES (1 << 20)
#define MAX_FAMILIES 8
#define MAX_BITMAP_SIZE 256
/* Few scripts share a block of this many characters. */
#define BLOCK_LENGTH 128
#define CATALOG_BLOCKS (0x110000 / BLOCK_LENGTH)

struct catalog {
    PangoFontMap parent;
    atomic_int refs;
    FcConfig *config;
    FcStrSet *languages;
    uint64_t *serial;
    struct foundry foundry;
    GHashTable *typefaces, *fontsets; /* by keys that describe them */
    GHashTable *bitmap_families;      /* whether each list of families names a bitmap font */
    PangoLayout *layout;

    const struct text_style *style;
    const char *han_language;
    uint8_t met[CATALOG_BLOCKS / 8]; /* a bit for each block of characters */
};

/* What a fontset is chosen by. */
struct request {
    const char *families, *language;
    int weight;
    bool italic;
    int pixels; /* 0 unless a bitmap font is asked for */
};

static struct catalog *catalog_of(PangoFontMap *map)
{
    return container_of(map, struct catalog, parent);
}

static FcPattern *pattern_of_families(const char *families)
{
    FcPattern *pattern = FcPatternCreate();
    char **names = g_strsplit(families, ",", MAX_FAMILIES);
    for (char **name = names; *name; name++)
        FcPatternAddString(pattern, FC_FAMILY, (const FcChar8 *)g_strstrip(*name));
    g_strfreev(names);
    return pattern;
}

static bool names_bitmap_font(struct catalog *catalog, const char *families)
{
    void *known;
    if (g_hash_table_lookup_extended(catalog->bitmap_families, families, NULL, &known))
        return known;

    FcPattern *named = pattern_of_families(families);
    const FcFontSet *all = FcConfigGetFonts(catalog->config, FcSetSystem);
    bool found = false;
    for (int i = 0; i < all->nfont && !found; i++) {
        FcBool scalable = FcTrue;
        FcChar8 *family, *name;
        FcPatternGetBool(all->fonts[i], FC_SCALABLE, 0, &scalable);
        if (scalable || FcPatternGetString(all->fonts[i], FC_FAMILY, 0, &family) != FcResultMatch)
            continue;
        for (int n = 0; FcPatternGetString(named, FC_FAMILY, n, &name) == FcResultMatch; n++)
            found |= FcStrCmpIgnoreCase(family, name) == 0;
    }
    FcPatternDestroy(named);
    g_hash_table_insert(catalog->bitmap_families, g_strdup(families), found ? catalog : NULL);
    return found;
}

static struct typeface *find_typeface(struct catalog *catalog, FcPattern *font, const struct request *request)
{
    struct typeface_source source =
        typeface_source_of(font, request->weight, request->italic, request->pixels);
    char *key = g_strdup_printf("%d %d %d %d %s", source.index, source.pixels, source.embolden, source.slant,
                                source.file);
    struct typeface *typeface = g_hash_table_lookup(catalog->typefaces, key);
    if (typeface) {
        g_free(key);
        return typeface;
    }
    typeface = typeface_create(&catalog->foundry, &source, ++*catalog->serial);
    g_hash_table_insert(catalog->typefaces, key, typeface);
    return typeface;
}

static PangoFontset *create_fontset(struct catalog *catalog, const struct request *request)
{
    FcPattern *pattern = pattern_of_families(request->families);
    FcPatternAddString(pattern, FC_LANG, (const FcChar8 *)request->language);
    FcPatternAddInteger(pattern, FC_WEIGHT, FcWeightFromOpenType(request->weight));
    FcPatternAddInteger(pattern, FC_SLANT, request->italic ? FC_SLANT_ITALIC : FC_SLANT_ROMAN);
    if (request->pixels)
        FcPatternAddDouble(pattern, FC_PIXEL_SIZE, request->pixels);
    else
        FcPatternAddBool(pattern, FC_SCALABLE, FcTrue);
    FcConfigSubstitute(catalog->config, pattern, FcMatchPattern);
    FcDefaultSubstitute(pattern);

    FcResult result;
    FcFontSet *sorted = FcFontSort(catalog->config, pattern, FcTrue, NULL, &result);
    FcPatternDestroy(pattern);
    PangoFontsetSimple *fontset = pango_fontset_simple_new(pango_language_from_string(request->language));
    /* Pango needs one font at least, and the configuration has one. */
    const FcFontSet *fonts =
        sorted && sorted->nfont ? sorted : FcConfigGetFonts(catalog->config, FcSetSystem);
    for (int i = 0; i < fonts->nfont; i++)
        pango_fontset_simple_append(fontset,
                                    g_object_ref(&find_typeface(catalog, fonts->fonts[i], request)->parent));
    if (sorted)
        FcFontSetDestroy(sorted);
    return PANGO_FONTSET(fontset);
}

static PangoFontset *load_fontset(PangoFontMap *map, PangoContext *context,
                                  const PangoFontDescription *description, PangoLanguage *language)
{
    struct catalog *catalog = catalog_of(map);
    const struct text_style *style = catalog->style;
    struct request request = {style->family ? style->family : "sans-serif",
                              pango_language_to_string(language), style->weight, style->italic};
    if (g_strcmp0(pango_font_description_get_family(description), "emoji") == 0)
        request = (struct request){"emoji", "und-zsye", PANGO_WEIGHT_NORMAL};
    else if (style->family && names_bitmap_font(catalog, style->family))
        request.pixels = (int)lround(fmin(fmax(style->size, 1), MAX_BITMAP_SIZE));
    /* Pango's name for a script that several languages share. */
    if (strcmp(request.language, "xx") == 0)
        request.language = catalog->han_language;

    char key[320];
    snprintf(key, sizeof key, "%d %d %d %s %s", request.weight, request.italic, request.pixels,
             request.language, request.families);
    PangoFontset *fontset = g_hash_table_lookup(catalog->fontsets, key);
    if (!fontset) {
        fontset = create_fontset(catalog, &request);
        g_hash_table_insert(catalog->fontsets, g_strdup(key), fontset);
    }
    return g_object_ref(fontset);
}

static gboolean take_first(PangoFontset *fontset, PangoFont *font, void *data)
{
    *(PangoFont **)data = font;
    return TRUE;
}

static PangoFont *first_font(PangoFontMap *map, PangoContext *context,
                             const PangoFontDescription *description)
{
    PangoFontset *fontset = load_fontset(map, context, description, pango_context_get_language(context));
    PangoFont *font = NULL;
    pango_fontset_foreach(fontset, take_first, &font);
    g_object_unref(fontset);
    return font;
}

static PangoFont *load_font(PangoFontMap *map, PangoContext *context, const PangoFontDescription *description)
{
    return g_object_ref(first_font(map, context, description));
}

static void init_class(void *class, void *data)
{
    PangoFontMapClass *map_class = class;
    map_class->load_font = load_font;
    map_class->load_fontset = load_fontset;
}

static GType catalog_type(void)
{
    GType type = g_type_from_name("RasterdCatalog");
    return type ? type
                : g_type_register_static_simple(PANGO_TYPE_FONT_MAP, "RasterdCatalog",
                                                sizeof(PangoFontMapClass), init_class, sizeof(struct catalog),
                                                NULL, 0);
}

static void drop_file(void *blob)
{
    hb_blob_destroy(blob);
}

struct catalog *catalog_create(FcConfig *config, uint64_t *serial)
{
    FT_Library library;
    if (FT_Init_FreeType(&library))
        return NULL;
    struct catalog *catalog = g_object_new(catalog_type(), NULL);
    atomic_init(&catalog->refs, 1);
    catalog->config = FcConfigReference(config);
    catalog->languages = FcGetLangs();
    catalog->serial = serial;
    catalog->foundry = (struct foundry){&catalog->parent, library};
    catalog->foundry.files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, drop_file);
    catalog->typefaces = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_object_unref);
    catalog->fontsets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_object_unref);
    catalog->bitmap_families = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    PangoContext *context = pango_font_map_create_context(&catalog->parent);
    PangoFontDescription *description = typeface_description();
    pango_context_set_font_description(context, description);
    pango_font_description_free(description);
    pango_context_set_round_glyph_positions(context, FALSE);
    catalog->layout = pango_layout_new(context);
    g_object_unref(context);
    return catalog;
}

struct catalog *catalog_ref(struct catalog *catalog)
{
    atomic_fetch_add(&catalog->refs, 1);
    return catalog;
}

bool catalog_unref(struct catalog *catalog)
{
    return atomic_fetch_sub(&catalog->refs, 1) == 1;
}

void catalog_destroy(struct catalog *catalog)
{
    g_object_unref(catalog->layout);
    g_hash_table_unref(catalog->bitmap_families);
    g_hash_table_unref(catalog->fontsets);
    g_hash_table_unref(catalog->typefaces);
    FT_Done_FreeType(catalog->foundry.library);
    g_hash_table_unref(catalog->foundry.files);
    FcStrSetDestroy(catalog->languages);
    FcConfigDestroy(catalog->config);
    g_object_unref(catalog);
}

bool catalog_is_full(const struct catalog *catalog)
{
    return g_hash_table_size(catalog->fontsets) > MAX_FONTSETS ||
           catalog->foundry.opened > MAX_OPEN_TYPEFACES || catalog->foundry.lookups > MAX_LOOKUPS;
}

int catalog_enter(struct catalog *catalog, const struct budget *asker)
{
    if (!budget_heap_has_room(asker, TURN_BYTES))
        catalog->foundry.starved = true;
    catalog->foundry.asker = asker;
    return catalog->foundry.starved ? -ENOMEM : 0;
}

int catalog_leave(struct catalog *catalog)
{
    catalog->foundry.asker = NULL;
    return catalog->foundry.starved ? -ENOMEM : 0;
}

bool catalog_is_starved(const struct catalog *catalog)
{
    return catalog->foundry.starved;
}

PangoLayout *catalog_select(struct catalog *catalog, const struct text_style *style, const char *han_language)
{
    catalog->style = style;
    catalog->han_language = han_language;
    PangoLanguage *language = style->language ? language_from_tag(catalog->languages, style->language) : NULL;
    if (!language)
        language = pango_language_from_string("en");
    PangoContext *context = pango_layout_get_context(catalog->layout);
    if (language != pango_context_get_language(context))
        pango_context_set_language(context, language);
    return catalog->layout;
}

bool catalog_meet(struct catalog *catalog, uint32_t character)
{
    uint32_t block = character / BLOCK_LENGTH;
    uint8_t bit = (uint8_t)(1 << block % 8);
    bool first = !(catalog->met[block / 8] & bit);
    catalog->met[block / 8] |= bit;
    return first;
}

struct typeface *catalog_primary(struct catalog *catalog)
{
    PangoContext *context = pango_layout_get_context(catalog->layout);
    return typeface_open(first_font(&catalog->parent, context, pango_context_get_font_description(context)));
}
