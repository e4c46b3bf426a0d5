#include "output/kms_mode.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"

#define USUAL_MHZ 60000
/* So that 60 names 59.94 as well. */
#define REFRESH_TOLERANCE_MHZ 600
#define FULL_HD_WIDTH 1920
#define FULL_HD_HEIGHT 1080

/* A size, and a rate or 0 for any. */
struct wish {
    int width, height, mhz;
};

int kms_mode_refresh_mhz(const drmModeModeInfo *mode)
{
    int64_t ticks = (int64_t)mode->htotal * mode->vtotal * max_int(mode->vscan, 1);
    if (mode->flags & DRM_MODE_FLAG_DBLSCAN)
        ticks *= 2;
    int64_t clock_mhz = mode->clock * INT64_C(1000000) * (mode->flags & DRM_MODE_FLAG_INTERLACE ? 2 : 1);
    int64_t refresh = ticks ? (clock_mhz + ticks / 2) / ticks : 0;
    /* SPI and USB panels make their timings up. */
    return refresh >= 10000 && refresh <= 1000000 ? (int)refresh : USUAL_MHZ;
}

static bool interlaced(const drmModeModeInfo *mode)
{
    return mode->flags & DRM_MODE_FLAG_INTERLACE;
}

static bool fulfils(const drmModeModeInfo *mode, struct wish wish)
{
    return mode->hdisplay == wish.width && mode->vdisplay == wish.height &&
           (!wish.mhz || abs(kms_mode_refresh_mhz(mode) - wish.mhz) <= REFRESH_TOLERANCE_MHZ);
}

/* Lower is better: progressive, then the monitor's favourite unless a rate is named, then the nearest rate.
 */
static int penalty(const drmModeModeInfo *mode, struct wish wish)
{
    int distance = abs(kms_mode_refresh_mhz(mode) - (wish.mhz ? wish.mhz : USUAL_MHZ));
    if (!wish.mhz && mode->type & DRM_MODE_TYPE_PREFERRED)
        distance = -1;
    return distance + (interlaced(mode) ? 1 << 30 : 0);
}

static const drmModeModeInfo *find_offered(const drmModeConnector *connector, struct wish wish)
{
    const drmModeModeInfo *best = NULL;
    for (int i = 0; i < connector->count_modes; i++) {
        const drmModeModeInfo *mode = &connector->modes[i];
        if (fulfils(mode, wish) && (!best || penalty(mode, wish) < penalty(best, wish)))
            best = mode;
    }
    return best;
}

/* NULL without an EDID, when the kernel only guesses at modes. */
static const drmModeModeInfo *find_preferred(const drmModeConnector *connector)
{
    for (int i = 0; i < connector->count_modes; i++)
        if (connector->modes[i].type & DRM_MODE_TYPE_PREFERRED)
            return &connector->modes[i];
    return NULL;
}

#define POSITIVE_SYNC (DRM_MODE_FLAG_PHSYNC | DRM_MODE_FLAG_PVSYNC)
#define NEGATIVE_SYNC (DRM_MODE_FLAG_NHSYNC | DRM_MODE_FLAG_NVSYNC)

/* From CTA-861 and VESA DMT. Televisions and old monitors take these and no others. */
static const drmModeModeInfo standard_modes[] = {
    {25175, 640, 656, 752, 800, 0, 480, 490, 492, 525, .flags = NEGATIVE_SYNC},
    {40000, 800, 840, 968, 1056, 0, 600, 601, 605, 628, .flags = POSITIVE_SYNC},
    {65000, 1024, 1048, 1184, 1344, 0, 768, 771, 777, 806, .flags = NEGATIVE_SYNC},
    {108000, 1280, 1328, 1440, 1688, 0, 1024, 1025, 1028, 1066, .flags = POSITIVE_SYNC},
    {74250, 1280, 1390, 1430, 1650, 0, 720, 725, 730, 750, .flags = POSITIVE_SYNC},
    {74250, 1280, 1720, 1760, 1980, 0, 720, 725, 730, 750, .flags = POSITIVE_SYNC},
    {148500, 1920, 2008, 2052, 2200, 0, 1080, 1084, 1089, 1125, .flags = POSITIVE_SYNC},
    {148500, 1920, 2448, 2492, 2640, 0, 1080, 1084, 1089, 1125, .flags = POSITIVE_SYNC},
    {594000, 3840, 4016, 4104, 4400, 0, 2160, 2168, 2178, 2250, .flags = POSITIVE_SYNC},
    {297000, 3840, 4016, 4104, 4400, 0, 2160, 2168, 2178, 2250, .flags = POSITIVE_SYNC},
};

/* The length of the vertical sync tells the monitor the aspect ratio. */
static int cvt_sync_lines(int width, int height)
{
    static const struct {
        int across, down, lines;
    } ratios[] = {{4, 3, 4}, {16, 9, 5}, {16, 10, 6}, {5, 4, 7}, {15, 9, 7}};
    for (size_t i = 0; i < ARRAY_LENGTH(ratios); i++)
        if (width * ratios[i].down == height * ratios[i].across)
            return ratios[i].lines;
    return 10;
}

/* VESA's Coordinated Video Timings with reduced blanking: 160 pixels a line, and 460 us a frame. */
static drmModeModeInfo cvt_mode(struct wish wish)
{
    enum { FRONT_LINES = 3, MIN_BACK_LINES = 6, BLANK_US = 460, CLOCK_STEP_KHZ = 250 };
    int sync = cvt_sync_lines(wish.width, wish.height);
    double line_us = (1e9 / wish.mhz - BLANK_US) / wish.height;
    int blank = max_int((int)(BLANK_US / line_us) + 1, FRONT_LINES + sync + MIN_BACK_LINES);
    drmModeModeInfo mode = {
        .hdisplay = wish.width,
        .hsync_start = wish.width + 48,
        .hsync_end = wish.width + 80,
        .htotal = wish.width + 160,
        .vdisplay = wish.height,
        .vsync_start = wish.height + FRONT_LINES,
        .vsync_end = wish.height + FRONT_LINES + sync,
        .vtotal = wish.height + blank,
        .flags = DRM_MODE_FLAG_PHSYNC | DRM_MODE_FLAG_NVSYNC,
    };
    int64_t khz = (int64_t)wish.mhz * mode.htotal * mode.vtotal / 1000000;
    mode.clock = max_int((int)(khz / CLOCK_STEP_KHZ), 1) * CLOCK_STEP_KHZ;
    return mode;
}

static drmModeModeInfo make_mode(struct wish wish)
{
    wish.mhz = wish.mhz ? wish.mhz : USUAL_MHZ;
    drmModeModeInfo mode = cvt_mode(wish);
    for (size_t i = 0; i < ARRAY_LENGTH(standard_modes); i++)
        if (fulfils(&standard_modes[i], wish))
            mode = standard_modes[i];
    mode.type = DRM_MODE_TYPE_USERDEF;
    mode.vrefresh = (kms_mode_refresh_mhz(&mode) + 500) / 1000;
    snprintf(mode.name, sizeof mode.name, "%dx%d", wish.width, wish.height);
    return mode;
}

static bool above_full_hd(const drmModeModeInfo *mode)
{
    return mode && (int64_t)mode->hdisplay * mode->vdisplay > FULL_HD_WIDTH * FULL_HD_HEIGHT;
}

static drmModeModeInfo choose_freely(const drmModeConnector *connector, const drmModeModeInfo *live,
                                     bool prefer)
{
    if (connector->count_modes == 0)
        return live ? *live : make_mode((struct wish){1024, 768, 0});
    const drmModeModeInfo *preferred = find_preferred(connector);
    if (!preferred)
        preferred = &connector->modes[0];
    if (prefer)
        return *preferred;

    /* A live mode of a size that isn't offered was set for another monitor. */
    if (live && !find_offered(connector, (struct wish){live->hdisplay, live->vdisplay, 0}))
        live = NULL;
    const struct wish full_hd = {FULL_HD_WIDTH, FULL_HD_HEIGHT, 0};
    const drmModeModeInfo *lighter = find_offered(connector, full_hd);
    if ((above_full_hd(preferred) || above_full_hd(live)) && lighter && !interlaced(lighter))
        return live && fulfils(live, full_hd) && !interlaced(live) ? *live : *lighter;
    return live ? *live : *preferred;
}

static bool choose_as_told(const drmModeConnector *connector, const drmModeModeInfo *live,
                           const struct output_settings *settings, drmModeModeInfo *mode)
{
    const struct wish wish = {settings->mode_width, settings->mode_height, settings->mode_mhz};
    const drmModeModeInfo *offered = find_offered(connector, wish);
    if (!offered && !settings->forced && find_preferred(connector))
        return false;
    if (live && fulfils(live, wish) && !interlaced(live))
        *mode = *live;
    else
        *mode = offered ? *offered : make_mode(wish);
    return true;
}

static drmModeModeInfo as_driven(drmModeModeInfo mode, const char *driver)
{
    /* This device rounds width and pitch down to 8 pixels without telling, which shears the picture. */
    if (strcmp(driver, "bochs-drm") == 0)
        mode.hdisplay &= ~7U;
    return mode;
}

bool kms_mode_choose(const drmModeConnector *connector, const drmModeModeInfo *live,
                     const struct output_settings *settings, const char *driver, drmModeModeInfo *mode)
{
    bool as_told = settings->mode_width && choose_as_told(connector, live, settings, mode);
    if (!as_told)
        *mode = choose_freely(connector, live, settings->preferred);
    *mode = as_driven(*mode, driver);
    return as_told || !settings->mode_width;
}

bool kms_mode_to_blame(int error)
{
    return error == -EINVAL || error == -ERANGE || error == -E2BIG || error == -ENOSPC || error == -ENOMEM;
}

/* Orders modes by their pixels, and those of one size by their clock. */
static uint64_t weight(const drmModeModeInfo *mode)
{
    return (uint64_t)mode->hdisplay * mode->vdisplay << 32 | mode->clock;
}

/* Zeros if there is none. */
static drmModeModeInfo next_lighter(const drmModeConnector *connector, const char *driver,
                                    const drmModeModeInfo *refused)
{
    drmModeModeInfo best = {0};
    for (int i = 0; i < connector->count_modes; i++) {
        drmModeModeInfo mode = as_driven(connector->modes[i], driver);
        if (!interlaced(&mode) && weight(&mode) < weight(refused) && weight(&mode) > weight(&best))
            best = mode;
    }
    return best;
}

bool kms_mode_fall_back(const drmModeConnector *connector, const char *driver, struct kms_fallback *fallback,
                        drmModeModeInfo *mode)
{
    if (fallback->over)
        return false;
    if (!fallback->begun) {
        *fallback = (struct kms_fallback){.first_choice = *mode, .begun = true};
        *mode = as_driven(choose_freely(connector, NULL, false), driver);
        if (weight(mode) != weight(&fallback->first_choice))
            return true;
    }
    *mode = next_lighter(connector, driver, mode);
    fallback->over = !mode->hdisplay;
    if (fallback->over)
        *mode = fallback->first_choice;
    return true;
}
