#include "text/fonts.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "text/catalog.h"
#include "text/language.h"

#define REPORT_INTERVAL_NS (60 * NS_PER_S)
#define CHECK_INTERVAL_NS (5 * NS_PER_S)
#define GIVE_WAY_NS 100000
/* No quota pays for them, so with this many a full one is used until a retired one has gone. */
#define MAX_CATALOGS 3

static void report(struct call *call)
{
    struct fonts *fonts = container_of(call, struct fonts, report);
    atomic_store(&fonts->report_posted, false);
    uint32_t character = atomic_load(&fonts->missing);
    if (!character) {
        problem_clear(fonts->problems, "fonts");
        return;
    }
    const char *package = language_font_package(character);
    char advice[128] = "Remove it from the text, or install a font that has it.";
    if (package)
        snprintf(advice, sizeof advice, "Install the package %s, and draw the text again.", package);
    problem_set(fonts->problems, "fonts", PROBLEM_WARNING, advice,
                "no font has the character U+%04X, so it was drawn as a box", character);
}

static void post_report(struct fonts *fonts, uint32_t character)
{
    atomic_store(&fonts->missing, character);
    if (fonts->loop && !atomic_exchange(&fonts->report_posted, true))
        loop_post(fonts->loop, &fonts->report);
}

void fonts_report_missing(struct fonts *fonts, uint32_t character)
{
    int64_t now = now_ns(), next = atomic_load(&fonts->next_report);
    if (now >= next && atomic_compare_exchange_strong(&fonts->next_report, &next, now + REPORT_INTERVAL_NS))
        post_report(fonts, character);
}

/* GLib's own writer would print Pango's warnings, which may quote a client, unescaped and without end. */
static GLogWriterOutput write_warning(GLogLevelFlags level, const GLogField *fields, gsize count, void *data)
{
    bool matters = level & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    for (gsize i = 0; matters && i < count; i++)
        if (strcmp(fields[i].key, "MESSAGE") == 0 && fields[i].length < 0)
            log_warning("text: %s", (const char *)fields[i].value);
    return G_LOG_WRITER_HANDLED;
}

static void take_warnings(void)
{
    g_log_set_writer_func(write_warning, NULL, NULL);
}

struct fonts *fonts_create(struct loop *loop, struct problems *problems)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, take_warnings);
    struct fonts *fonts = calloc(1, sizeof *fonts);
    if (!fonts)
        return NULL;
    fonts->loop = loop;
    fonts->problems = problems;
    fonts->report.run = report;
    pthread_mutex_init(&fonts->lock, NULL);
    cache_init(&fonts->cache);
    return fonts;
}

static void destroy_catalog(struct fonts *fonts, struct catalog *catalog)
{
    catalog_destroy(catalog);
    fonts->catalog_count--;
}

static void retire_catalog(struct fonts *fonts)
{
    if (fonts->catalog && catalog_unref(fonts->catalog))
        destroy_catalog(fonts, fonts->catalog);
    fonts->catalog = NULL;
}

static void unload(struct fonts *fonts)
{
    if (fonts->loader_unjoined)
        pthread_join(fonts->loader, NULL);
    fonts->loader_unjoined = false;
    retire_catalog(fonts);
    if (fonts->config)
        FcConfigDestroy(fonts->config);
    fonts->config = NULL;
}

void fonts_destroy(struct fonts *fonts)
{
    if (!fonts)
        return;
    unload(fonts);
    cache_finish(&fonts->cache);
    pthread_mutex_destroy(&fonts->lock);
    free(fonts);
}

static bool lock_soon(struct fonts *fonts)
{
    int64_t end = clock_ns(CLOCK_REALTIME) + NS_PER_MS;
    return pthread_mutex_timedlock(&fonts->lock, &(struct timespec){end / NS_PER_S, end % NS_PER_S}) == 0;
}

int fonts_lock(struct fonts *fonts, struct work *work)
{
    /* A mutex isn't fair: a thread that locks it again and again would keep it for its whole job. */
    if (atomic_load_explicit(&fonts->starving, memory_order_relaxed))
        nanosleep(&(struct timespec){0, GIVE_WAY_NS}, NULL);
    if (pthread_mutex_trylock(&fonts->lock) == 0 || lock_soon(fonts))
        return 0;
    for (;;) {
        int error = work_yield(work);
        if (error)
            return error;
        atomic_fetch_add(&fonts->starving, 1);
        bool locked = lock_soon(fonts);
        atomic_fetch_sub(&fonts->starving, 1);
        if (locked)
            return 0;
    }
}

void fonts_unlock(struct fonts *fonts)
{
    pthread_mutex_unlock(&fonts->lock);
}

/* NULL if there are no fonts. */
static FcConfig *read_config(void)
{
    /* Distributions hide bitmap fonts from desktops. Here they are used when they are asked for. */
    static const char accept_bitmaps[] = "<fontconfig><selectfont><acceptfont><pattern>"
                                         "<patelt name='scalable'><bool>false</bool></patelt>"
                                         "</pattern></acceptfont></selectfont></fontconfig>";
    FcConfig *config = FcInitLoadConfig();
    if (!config)
        return NULL;
    if (FcConfigParseAndLoadFromMemory(config, (const FcChar8 *)accept_bitmaps, FcTrue) &&
        FcConfigBuildFonts(config) && FcConfigGetFonts(config, FcSetSystem)->nfont > 0)
        return config;
    FcConfigDestroy(config);
    return NULL;
}

/* On a thread of its own, since without a cache fontconfig reads every font, for seconds, and can't yield. */
static void *load(void *data)
{
    struct fonts *fonts = data;
    FcConfig *config = read_config();
    pthread_mutex_lock(&fonts->lock);
    fonts->config = config;
    fonts->loading = false;
    pthread_mutex_unlock(&fonts->lock);
    return NULL;
}

static int start_loading(struct fonts *fonts)
{
    unload(fonts);
    if (atomic_exchange(&fonts->next_report, 0))
        post_report(fonts, 0);
    if (pthread_create(&fonts->loader, NULL, load, fonts) != 0)
        return -ENOMEM;
    fonts->loading = fonts->loader_unjoined = true;
    return 0;
}

static bool fonts_were_installed(struct fonts *fonts)
{
    if (!fonts->lacking || now_ns() < fonts->next_check)
        return false;
    fonts->lacking = false;
    fonts->next_check = now_ns() + CHECK_INTERVAL_NS;
    return !FcConfigUptoDate(fonts->config);
}

/* Returns 0 with the lock held. */
static int lock_loaded(struct fonts *fonts, struct work *work)
{
    int error = fonts_lock(fonts, work);
    if (error)
        return error;
    if (!fonts->loading && (!fonts->config || fonts_were_installed(fonts)))
        error = start_loading(fonts);
    while (!error && fonts->loading) {
        fonts_unlock(fonts);
        nanosleep(&(struct timespec){0, NS_PER_MS / 2}, NULL);
        error = work_yield(work);
        if (!error)
            error = fonts_lock(fonts, work);
        if (error)
            return error;
    }
    if (!error && !fonts->config)
        error = -ENOENT;
    if (error)
        fonts_unlock(fonts);
    return error;
}

int fonts_take_catalog(struct fonts *fonts, struct work *work, struct catalog **catalog)
{
    int error = lock_loaded(fonts, work);
    if (error)
        return error;
    if (fonts->catalog && (catalog_is_starved(fonts->catalog) ||
                           (catalog_is_full(fonts->catalog) && fonts->catalog_count < MAX_CATALOGS)))
        retire_catalog(fonts);
    if (!fonts->catalog) {
        fonts->catalog = catalog_create(fonts->config, &fonts->typefaces_made);
        fonts->catalog_count += fonts->catalog != NULL;
    }
    *catalog = fonts->catalog ? catalog_ref(fonts->catalog) : NULL;
    fonts_unlock(fonts);
    return *catalog ? 0 : -ENOMEM;
}

void fonts_drop_catalog(struct fonts *fonts, struct catalog *catalog)
{
    if (!catalog_unref(catalog))
        return;
    pthread_mutex_lock(&fonts->lock);
    destroy_catalog(fonts, catalog);
    pthread_mutex_unlock(&fonts->lock);
}
