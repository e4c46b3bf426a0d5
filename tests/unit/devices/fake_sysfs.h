/* A folder that looks like /sys/class/backlight, in a temporary working directory. */
#pragma once

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FAKE_CLASS "class"

struct fake_sysfs {
    char root[32];
};

static inline void fake_sysfs_enter(struct fake_sysfs *sysfs)
{
    *sysfs = (struct fake_sysfs){"/tmp/sysfs-XXXXXX"};
    if (!mkdtemp(sysfs->root) || chdir(sysfs->root) < 0)
        abort();
}

static inline int fake_sysfs_remove(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    return remove(path);
}

static inline void fake_sysfs_leave(const struct fake_sysfs *sysfs)
{
    if (chdir("/") < 0 || nftw(sysfs->root, fake_sysfs_remove, 8, FTW_DEPTH | FTW_PHYS) < 0)
        abort();
}

/* Makes the folders on the way, too. */
static inline void put_file(const char *folder, const char *name, const char *text)
{
    char path[256];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    if (!file)
        abort();
    fprintf(file, "%s\n", text);
    fclose(file);
}

static inline long number_in(const char *path)
{
    char text[32];
    FILE *file = fopen(path, "r");
    if (!file || !fgets(text, sizeof text, file))
        abort();
    fclose(file);
    return strtol(text, NULL, 10);
}

/* It starts lit, at level 1. The device's folder gets the file `sign`, which tells what kind of device it is.
 */
static inline void add_backlight(const char *name, const char *type, const char *levels, const char *device,
                                 const char *sign)
{
    char folder[64], link[128], target[128];
    snprintf(folder, sizeof folder, FAKE_CLASS "/%s", name);
    put_file(folder, "type", type);
    put_file(folder, "max_brightness", levels);
    put_file(folder, "brightness", "1");
    put_file(folder, "bl_power", "0");
    put_file(device, sign, "");
    snprintf(link, sizeof link, "%s/device", folder);
    snprintf(target, sizeof target, "../../%s", device);
    if (symlink(target, link) < 0)
        abort();
}
