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

int kms_mode_refresh_mhz(const drmModeModeInfo *mode);
