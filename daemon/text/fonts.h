/* What the threads share, and the lock under which Pango, HarfBuzz, FreeType and fontconfig are called. */
#pragma once

#include <fontconfig/fontconfig.h>

#include "text/cache.h"

struct fonts {
    struct loop *loop;
    struct problems *problems;
    struct call report;
    atomic_bool report_posted;
    _Atomic uint32_t missing; /* what to report, or 0 for all is well */
    _Atomic int64_t next_report;
    atomic_bool lacking; /* whether a character was missing since the last look for new fonts */

    atomic_int starving;  /* threads that have waited long for the lock */
    pthread_mutex_t lock; /* guards the rest */
    pthread_t loader;
    bool loading, loader_unjoined;
    FcConfig *config;   /* NULL until it is loaded, and without fonts */
    int64_t next_check; /* for newly installed fonts */
    struct catalog *catalog;
    int catalog_count; /* with the retired ones that layouts still hold */
    uint64_t typefaces_made;
    struct cache cache;
};

/* Yields while it waits. The holder must not yield, and should let go within about a millisecond. */
int fonts_lock(struct fonts *fonts, struct work *work);
void fonts_unlock(struct fonts *fonts);

/* Without the lock. Gives a reference, having loaded the list of fonts if need be. 0, -ENOENT or -ENOMEM. */
int fonts_take_catalog(struct fonts *fonts, struct work *work, struct catalog **catalog);
void fonts_drop_catalog(struct fonts *fonts, struct catalog *catalog);
