#include "output/backlight.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fb.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/util.h"

enum { TEXT_SIZE = 32 };

/* How well a backlight fits an output. The kernel asks that firmware be preferred to platform, and that to
 * raw. */
enum fit { FIT_NONE, FIT_RAW, FIT_PLATFORM, FIT_FIRMWARE, FIT_OWN };

static const char *path_of(const struct backlight *backlight, const char *file, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%s/%s", backlight->class_folder, backlight->name, file);
    return path;
}

static bool has(const struct backlight *backlight, const char *file)
{
    char path[PATH_MAX];
    return access(path_of(backlight, file, path), F_OK) == 0;
}

static int read_text(const struct backlight *backlight, const char *file, char text[TEXT_SIZE])
{
    char path[PATH_MAX];
    memset(text, 0, TEXT_SIZE);
    int fd = open(path_of(backlight, file, path), O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    int result = read(fd, text, TEXT_SIZE - 1) < 0 ? -errno : 0;
    close(fd);
    text[strcspn(text, "\n")] = '\0';
    return result;
}

/* Writes only a change, so that lacking the right to write matters only then. */
static int write_number(const struct backlight *backlight, const char *file, long number)
{
    char path[PATH_MAX], text[TEXT_SIZE];
    if (read_text(backlight, file, text) == 0 && *text && strtol(text, NULL, 10) == number)
        return 0;
    int fd = open(path_of(backlight, file, path), O_WRONLY | O_TRUNC | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    int length = snprintf(text, sizeof text, "%ld\n", number);
    int result = write(fd, text, length) < 0 ? -errno : 0;
    close(fd);
    return result;
}

static bool is_built_in(const char *output)
{
    static const char *const kinds[] = {"eDP-", "LVDS-", "DSI-", "DPI-", "SPI-", "fb"};
    for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++)
        if (strncmp(output, kinds[i], strlen(kinds[i])) == 0)
            return true;
    return false;
}

/* A connector's folder is called like "card0-eDP-1". */
static bool is_of_connector(const struct backlight *backlight, const char *output)
{
    char path[PATH_MAX], device[PATH_MAX];
    if (!realpath(path_of(backlight, "device", path), device))
        return false;
    const char *dash = strchr(strrchr(device, '/'), '-');
    return dash && strcmp(dash + 1, output) == 0;
}

static enum fit fit_of(const struct backlight *backlight, const char *output)
{
    char framebuffer[64], type[TEXT_SIZE];
    snprintf(framebuffer, sizeof framebuffer, "device/graphics/%s", output);
    if (has(backlight, framebuffer) || is_of_connector(backlight, output))
        return FIT_OWN;
    /* A GPU has a framebuffer too, and a connector may be what lies behind one. */
    bool of_other_panel = has(backlight, "device/graphics") && !has(backlight, "device/drm");
    bool of_other_connector = has(backlight, "device/edid") && strncmp(output, "fb", 2) != 0;
    if (!is_built_in(output) || of_other_panel || of_other_connector ||
        read_text(backlight, "type", type) < 0)
        return FIT_NONE;
    if (strcmp(type, "firmware") == 0)
        return FIT_FIRMWARE;
    return strcmp(type, "platform") == 0 ? FIT_PLATFORM : FIT_RAW;
}

static void choose(struct backlight *best, const char *output)
{
    struct dirent **entries;
    int count = scandir(best->class_folder, &entries, NULL, alphasort);
    if (count < 0)
        return;
    enum fit best_fit = FIT_NONE;
    for (int i = 0; i < count; i++) {
        struct backlight candidate = {.class_folder = best->class_folder};
        snprintf(candidate.name, sizeof candidate.name, "%s", entries[i]->d_name);
        free(entries[i]);
        enum fit fit = candidate.name[0] == '.' ? FIT_NONE : fit_of(&candidate, output);
        if (fit > best_fit) {
            best_fit = fit;
            *best = candidate;
        }
    }
    free((void *)entries);
}

int backlight_find(struct backlight *backlight, const char *class_folder, const char *output,
                   const char *choice)
{
    *backlight = (struct backlight){.class_folder = class_folder};
    if (!*choice)
        choose(backlight, output);
    else if (strcasecmp(choice, "none") != 0)
        snprintf(backlight->name, sizeof backlight->name, "%s", choice);
    if (!*backlight->name || strchr(backlight->name, '/'))
        return -ENOENT;

    char text[TEXT_SIZE];
    int result = read_text(backlight, "max_brightness", text);
    backlight->levels = strtol(text, NULL, 10);
    return result;
}

bool backlight_dims(const struct backlight *backlight)
{
    return backlight->levels > 1;
}

double backlight_brightness(const struct backlight *backlight)
{
    char text[TEXT_SIZE];
    if (read_text(backlight, "brightness", text) < 0)
        return -1;
    return fmin((double)strtol(text, NULL, 10) / (double)backlight->levels, 1);
}

struct backlight_level *backlight_level_in(struct backlight_levels *levels, const struct backlight *backlight)
{
    for (struct backlight_level *level = levels->of; level < levels->of + BACKLIGHT_MAX_LEVELS; level++) {
        if (!*level->name) {
            *level = (struct backlight_level){.brightness = -1};
            memcpy(level->name, backlight->name, strnlen(backlight->name, sizeof level->name));
        }
        if (strncmp(level->name, backlight->name, sizeof level->name) == 0)
            return level;
    }
    return NULL;
}

int backlight_set_brightness(const struct backlight *backlight, double brightness)
{
    long level = lround(brightness * (double)backlight->levels);
    return write_number(backlight, "brightness", level == 0 && brightness > 0 ? 1 : level);
}

int backlight_set_power(const struct backlight *backlight, bool on)
{
    return write_number(backlight, "bl_power", on ? FB_BLANK_UNBLANK : FB_BLANK_POWERDOWN);
}
