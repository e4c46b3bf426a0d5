#include "output/outputs_fbdev.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "output/fbdev.h"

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

static void keep(struct framebuffers *framebuffers, const char *path)
{
    int at = 0;
    while (at < framebuffers->count && strcmp(framebuffers->tried[at].path, path) != 0)
        at++;
    if (at == FB_MAX)
        return;
    framebuffers->count = max_int(framebuffers->count, at + 1);
    struct framebuffer *framebuffer = &framebuffers->tried[at];
    *framebuffer = (struct framebuffer){.device = device_at(path)};
    snprintf(framebuffer->path, sizeof framebuffer->path, "%s", path);
}

void framebuffers_note_removed(struct framebuffers *framebuffers, dev_t device)
{
    for (int i = 0; i < framebuffers->count; i++)
        framebuffers->tried[i].removed |= !device || framebuffers->tried[i].device == device;
}

void framebuffers_drop_removed(struct framebuffers *framebuffers)
{
    int kept = 0;
    for (int i = 0; i < framebuffers->count; i++) {
        if (framebuffers->tried[i].removed)
            fbdev_remove(framebuffers->outputs, framebuffers->tried[i].path);
        else
            framebuffers->tried[kept++] = framebuffers->tried[i];
    }
    framebuffers->count = kept;
}

void framebuffers_scan(struct framebuffers *framebuffers, char *const *paths, size_t path_count,
                       bool skip_cards)
{
    framebuffers_drop_removed(framebuffers);
    framebuffers_note_removed(framebuffers, 0);
    for (size_t i = 0; i < path_count; i++)
        if (!skip_cards || !emulated_by_card(paths[i]))
            keep(framebuffers, paths[i]);
    framebuffers_drop_removed(framebuffers);
    for (int i = 0; i < framebuffers->count; i++)
        framebuffers->tried[i].error = -fbdev_add(framebuffers->outputs, framebuffers->tried[i].path);
}

void framebuffers_list_excuses(const struct framebuffers *framebuffers, char *text, size_t size)
{
    for (int i = 0; i < framebuffers->count; i++) {
        const struct framebuffer *framebuffer = &framebuffers->tried[i];
        size_t used = strlen(text);
        snprintf(text + used, size - used, "%.80s (%s), ", framebuffer->path,
                 framebuffer->error == ECANCELED ? "disabled" : strerror(framebuffer->error));
    }
}
