#include "output/outputs_fbdev.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "output/fbdev.h"

struct framebuffer {
    struct list link;
    char path[SETTINGS_PATH_SIZE];
    dev_t device;
    int error; /* of the last try */
    bool removed;
};

void framebuffers_init(struct framebuffers *framebuffers, struct outputs *outputs)
{
    framebuffers->outputs = outputs;
    list_init(&framebuffers->tried);
}

static dev_t device_at(const char *path)
{
    struct stat node;
    return stat(path, &node) == 0 ? node.st_rdev : 0;
}

/* In a container that was given the framebuffer alone, the card is there in /sys but not in /dev. */
static bool emulated_by_card(const char *path)
{
    dev_t device = device_at(path);
    char name[96];
    snprintf(name, sizeof name, "/sys/dev/char/%u:%u/device/drm/card[0-9]*", major(device), minor(device));
    glob_t cards = {0};
    bool emulated = false;
    if (glob(name, 0, NULL, &cards) == 0) {
        snprintf(name, sizeof name, "/dev/dri%s", strrchr(cards.gl_pathv[0], '/'));
        emulated = access(name, F_OK) == 0;
    }
    globfree(&cards);
    return emulated;
}

static struct framebuffer *find_or_add(struct framebuffers *framebuffers, const char *path)
{
    struct framebuffer *framebuffer;
    list_each (framebuffer, &framebuffers->tried, link)
        if (strcmp(framebuffer->path, path) == 0)
            return framebuffer;
    framebuffer = calloc(1, sizeof *framebuffer);
    if (framebuffer) {
        snprintf(framebuffer->path, sizeof framebuffer->path, "%s", path);
        list_insert_before(&framebuffers->tried, &framebuffer->link);
    }
    return framebuffer;
}

void framebuffers_note_removed(struct framebuffers *framebuffers, dev_t device)
{
    struct framebuffer *framebuffer;
    list_each (framebuffer, &framebuffers->tried, link)
        framebuffer->removed |= !device || framebuffer->device == device;
}

void framebuffers_drop_removed(struct framebuffers *framebuffers)
{
    struct framebuffer *framebuffer;
    list_each_safe (framebuffer, &framebuffers->tried, link) {
        if (framebuffer->removed) {
            fbdev_remove(framebuffers->outputs, framebuffer->path);
            list_remove(&framebuffer->link);
            free(framebuffer);
        }
    }
}

void framebuffers_scan(struct framebuffers *framebuffers, char *const *paths, size_t path_count,
                       bool skip_cards)
{
    framebuffers_drop_removed(framebuffers);
    framebuffers_note_removed(framebuffers, 0);
    for (size_t i = 0; i < path_count; i++) {
        struct framebuffer *framebuffer =
            skip_cards && emulated_by_card(paths[i]) ? NULL : find_or_add(framebuffers, paths[i]);
        if (framebuffer)
            framebuffer->removed = false;
    }
    framebuffers_drop_removed(framebuffers);

    struct framebuffer *framebuffer;
    list_each (framebuffer, &framebuffers->tried, link) {
        framebuffer->device = device_at(framebuffer->path);
        framebuffer->error = -fbdev_add(framebuffers->outputs, framebuffer->path);
    }
}

void framebuffers_list_excuses(const struct framebuffers *framebuffers, char *text, size_t size)
{
    const struct framebuffer *framebuffer;
    list_each (framebuffer, &framebuffers->tried, link) {
        size_t used = strlen(text);
        snprintf(text + used, size - used, "%.80s (%s), ", framebuffer->path,
                 framebuffer->error == ECANCELED ? "disabled" : strerror(framebuffer->error));
    }
}
