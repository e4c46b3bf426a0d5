/* Chooses a connector's mode, keeping the one it has where that will do: a modeset goes black. */
#pragma once

#include <xf86drmMode.h>

#include "base/settings.h"

/*
 * `live` is the mode now shown, or NULL. False if the settings name a mode that the monitor doesn't offer;
 * `mode` is then what it would be without them.
 */
bool kms_mode_choose(const drmModeConnector *connector, const drmModeModeInfo *live,
                     const struct output_settings *settings, const char *driver, drmModeModeInfo *mode);

/* The way through a connector's modes after the driver has refused one. Zero it. The loop's thread. */
struct kms_fallback {
    drmModeModeInfo first_choice;
    bool begun, over;
};

/* Whether this negative errno is one that another mode might avoid. */
bool kms_mode_to_blame(int error);
/*
 * Replaces a refused mode: first by the monitor's own, then by ever lighter ones. If all are refused the mode
 * was not the cause, so the first choice comes back, and from then on the answer is false.
 */
bool kms_mode_fall_back(const drmModeConnector *connector, const char *driver, struct kms_fallback *fallback,
                        drmModeModeInfo *mode);

int kms_mode_refresh_mhz(const drmModeModeInfo *mode);
