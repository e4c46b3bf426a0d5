/*
 * Calibrations on disk. A device's file is named after its id and name, so that it holds in any port. Devices
 * that are alike get a file for each port, which goes before the common one.
 */
#pragma once

#include "input/input.h"
#include "input/profile.h"

struct calibration_path {
    char text[SETTINGS_PATH_SIZE + 256];
};

/* -ENOENT if there is none, and -EBADMSG if it is damaged; the matrix is then the identity. */
int calibration_load(const char *folder, const struct profile *profile, struct input_matrix *matrix,
                     struct calibration_path *path);
/* A power cut leaves the old file or the new one. */
int calibration_save(const char *folder, const struct profile *profile, bool has_twin,
                     const struct input_matrix *matrix);
int calibration_remove(const char *folder, const struct profile *profile);
