/*
 * Pango's font map: it chooses typefaces with fontconfig. The map that comes with Pango searches again for
 * every size, on threads of its own, and keeps what it finds. This one has a single size, and is replaced
 * when it is full, which also empties the caches that Pango attaches to it.
 *
 * All but catalog_ref, catalog_unref and catalog_is_starved need the fonts' lock.
 */
#pragma once

#include <fontconfig/fontconfig.h>
#include <pango/pango.h>

#include "text/text.h"

/* `serial` numbers the typefaces of all catalogs. */
struct catalog *catalog_create(FcConfig *config, uint64_t *serial);
struct catalog *catalog_ref(struct catalog *catalog);
/* True if that was the last reference, and the caller must destroy it. */
bool catalog_unref(struct catalog *catalog);
void catalog_destroy(struct catalog *catalog);
bool catalog_is_full(const struct catalog *catalog);

/*
 * Around each use of Pango. Both return 0, or -ENOMEM if the process is too short of addresses. What was
 * shaped is then wrong, and the catalog is starved: it must be replaced, which also frees its files.
 */
int catalog_enter(struct catalog *catalog, const struct budget *asker);
int catalog_leave(struct catalog *catalog);
bool catalog_is_starved(const struct catalog *catalog);

/* Gives the catalog's one layout, which uses the style's fonts until the lock is let go. */
PangoLayout *catalog_select(struct catalog *catalog, const struct text_style *style,
                            const char *han_language);
/* True for the first character of each block of Unicode, whose font may have to be opened. */
bool catalog_meet(struct catalog *catalog, uint32_t character);

/* The selected style's first choice. */
struct typeface *catalog_primary(struct catalog *catalog);
