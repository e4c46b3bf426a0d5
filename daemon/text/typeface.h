/*
 * One face of a font file, as a font that Pango can shape with. Its em is always EM units, and layouts are
 * scaled afterwards. The file is opened on first use. Everything here needs the fonts' lock.
 */
#pragma once

#include <fontconfig/fontconfig.h>
#include <freetype/freetype.h>
#include <pango/pango.h>
#include <stdbool.h>

#include "base/budget.h"
#include "base/util.h"

#define EM 16384

/* The box that stands for a character no font has. */
#define MISSING_INDEX UINT32_MAX
#define MISSING_ADVANCE (EM * 5 / 8)

/* What the typefaces of a catalog share. */
struct foundry {
    PangoFontMap *map;
    FT_Library library;
    GHashTable *files; /* blobs by path: each is mapped once, for FreeType, HarfBuzz and all its faces */
    int opened;
    int64_t lookups;            /* of characters, whose results Pango remembers */
    const struct budget *asker; /* whose text is being shaped */
    atomic_bool starved;        /* memory has run short, so a typeface may lack its file */
};

/* The pointers are into fontconfig's list of fonts. */
struct typeface_source {
    const char *file;
    int index;
    FcCharSet *characters;
    int pixels;           /* the size wanted of a bitmap font, else 0 */
    bool embolden, slant; /* for want of a face that is bold or italic */
};

struct typeface {
    PangoFont parent;
    struct foundry *foundry;
    struct typeface_source source;
    uint64_t serial; /* constant */
    PangoCoverage *coverage;

    bool open;
    FT_Face face; /* NULL if the file can't be read */
    int strike;   /* pixels to the em of its bitmaps, or 0 if it has outlines */
    int ascent, descent;
    float reach; /* in ems */
};

struct typeface_source typeface_source_of(FcPattern *font, int weight, bool italic, int pixels);
/* Free it with g_object_unref. */
struct typeface *typeface_create(struct foundry *foundry, const struct typeface_source *source,
                                 uint64_t serial);
struct typeface *typeface_open(PangoFont *font);
bool typeface_is_colored(const struct typeface *typeface, uint32_t index);

/* Describes any typeface. The caller frees it. */
PangoFontDescription *typeface_description(void);
