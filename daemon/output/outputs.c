/* Finds the displays that the settings ask for, and follows them as they come and go. */
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/log.h"
#include "output/fbdev.h"
#include "output/headless.h"
#include "output/hotplug.h"
#include "output/kms.h"
#include "output/outputs_fbdev.h"
#include "system/uevents.h"

#define CARD_PATTERN "/dev/dri/card[0-9]*"
#define FRAMEBUFFER_PATTERN "/dev/fb[0-9]*"
#define FIRST_RETRY_NS (50 * NS_PER_MS)
#define MAX_RETRY_NS (2 * NS_PER_S)

struct choice {
    bool drm, fbdev;                 /* with neither, headless */
    char device[SETTINGS_PATH_SIZE]; /* empty for all; for headless, the size */
};

/* The loop's thread. */
struct finder {
    struct outputs outputs;
    struct choice choice;
    struct kms kms;
    struct framebuffers framebuffers;

    struct uevents *uevents;
    struct hotplug hotplug;
    struct timer settle, retry;
    int64_t retry_ns;
    struct output_task scan, scan_again, drop_removed, reconfigure;
};

/* Whether `text` is `backend` or `backend:ARGUMENT`. */
static bool names_backend(const char *text, const char *backend, struct choice *choice)
{
    size_t length = strlen(backend);
    if (strncasecmp(text, backend, length) != 0)
        return false;
    if (text[length] != ':')
        return text[length] == '\0';
    snprintf(choice->device, sizeof choice->device, "%s", text + length + 1);
    return *choice->device;
}

static int parse_choice(const char *text, struct choice *choice)
{
    *choice = (struct choice){0};
    bool automatic = strcasecmp(text, "auto") == 0;
    choice->drm = automatic || names_backend(text, "drm", choice);
    choice->fbdev = automatic || names_backend(text, "fbdev", choice);
    if (choice->drm || choice->fbdev || names_backend(text, "headless", choice))
        return 0;
    log_error("the output must be auto, drm[:DEVICE], fbdev[:DEVICE] or headless:WxH, not \"%s\"", text);
    return -EINVAL;
}

static bool is_headless(const struct choice *choice)
{
    return !choice->drm && !choice->fbdev;
}

/* The chosen device, there or not, or else all that match. Numbers change between boots, so all are tried. */
static int find_nodes(const struct choice *choice, const char *pattern, glob_t *nodes)
{
    int result = *choice->device ? glob(choice->device, GLOB_NOCHECK | GLOB_NOESCAPE, NULL, nodes)
                                 : glob(pattern, 0, NULL, nodes);
    return result == GLOB_NOSPACE ? -ENOMEM : 0;
}

static void report_absence(struct finder *finder)
{
    struct problems *problems = finder->outputs.problems;
    if (!list_empty(&finder->outputs.list)) {
        problem_clear(problems, "display");
        return;
    }
    char tried[256] = "";
    const char *advice = kms_list_excuses(&finder->kms, tried, sizeof tried);
    if (finder->choice.drm && list_empty(&finder->kms.cards))
        snprintf(tried, sizeof tried, "/dev/dri (no card), ");
    size_t used = strlen(tried);
    if (finder->choice.fbdev && !advice && finder->framebuffers.count == 0)
        snprintf(tried + used, sizeof tried - used, "/dev/fb* (none), ");
    framebuffers_list_excuses(&finder->framebuffers, tried, sizeof tried);
    problem_set(problems, "display", PROBLEM_ERROR,
                advice
                    ? advice
                    : "Check that the display's kernel driver is loaded and that the daemon's user is in the "
                      "group video. A display is taken as soon as it appears.",
                "none found; tried %.*s", (int)strlen(tried) - 2, tried);
}

static int scan_devices(struct finder *finder, bool probe)
{
    const struct choice *choice = &finder->choice;
    glob_t cards = {0}, framebuffers = {0};
    framebuffers_drop_removed(&finder->framebuffers);
    int result = choice->drm ? find_nodes(choice, CARD_PATTERN, &cards) : 0;
    if (result == 0)
        kms_scan(&finder->kms, cards.gl_pathv, cards.gl_pathc, probe);
    if (result == 0 && choice->fbdev && !kms_has_display(&finder->kms))
        result = find_nodes(choice, FRAMEBUFFER_PATTERN, &framebuffers);
    if (result == 0)
        framebuffers_scan(&finder->framebuffers, framebuffers.gl_pathv, framebuffers.gl_pathc, choice->drm);
    globfree(&cards);
    globfree(&framebuffers);
    return result;
}

static void scan(struct finder *finder, bool probe)
{
    int result = scan_devices(finder, probe);
    report_absence(finder);

    /* No event tells that another master has let go. All else is waited for in silence. */
    if (result == 0 && !kms_wants_retry(&finder->kms)) {
        timer_stop(&finder->retry);
        finder->retry_ns = FIRST_RETRY_NS;
        return;
    }
    timer_start(&finder->retry, now_ns() + finder->retry_ns);
    finder->retry_ns = finder->retry_ns * 2 < MAX_RETRY_NS ? finder->retry_ns * 2 : MAX_RETRY_NS;
}

static void run_scan(struct output_task *task)
{
    struct finder *finder = container_of(task, struct finder, scan);
    uint64_t changes = finder->kms.changes;
    scan(finder, hotplug_may_probe(&finder->hotplug));
    hotplug_scanned(&finder->hotplug, now_ns(), finder->kms.changes != changes);
}

static void run_retry(struct output_task *task)
{
    scan(container_of(task, struct finder, scan_again), true);
}

static void run_drop_removed(struct output_task *task)
{
    struct finder *finder = container_of(task, struct finder, drop_removed);
    kms_drop_removed(&finder->kms);
    framebuffers_drop_removed(&finder->framebuffers);
}

static void settled(struct timer *timer)
{
    struct finder *finder = container_of(timer, struct finder, settle);
    outputs_defer(&finder->outputs, &finder->scan);
}

static void retry_expired(struct timer *timer)
{
    struct finder *finder = container_of(timer, struct finder, retry);
    outputs_defer(&finder->outputs, &finder->scan_again);
}

static void scan_soon(struct finder *finder)
{
    if (!timer_running(&finder->settle))
        timer_start(&finder->settle, hotplug_heard(&finder->hotplug, now_ns()));
}

static void heard(void *data, struct uevent event)
{
    struct finder *finder = data;
    kms_changed(&finder->kms, event.device);
    if (event.removed || !event.device) {
        framebuffers_note_removed(&finder->framebuffers, event.device);
        outputs_defer(&finder->outputs, &finder->drop_removed);
    }
    scan_soon(finder);
}

static void card_failed(struct kms *kms)
{
    scan_soon(container_of(kms, struct finder, kms));
}

static void listen_for_devices(struct finder *finder)
{
    struct problems *problems = finder->outputs.problems;
    int result = 0;
    if (!finder->uevents && !is_headless(&finder->choice))
        result = uevents_create(finder->outputs.loop, heard, finder, &finder->uevents);
    if (result < 0)
        problem_set(problems, "hot-plug", PROBLEM_WARNING, "Let the daemon open netlink sockets.",
                    "displays that are plugged in later will be missed until a reload: %s",
                    strerror(-result));
    else
        problem_clear(problems, "hot-plug");
}

static int start(struct finder *finder)
{
    int result = 0;
    if (is_headless(&finder->choice) && list_empty(&finder->outputs.devices))
        result = headless_start(&finder->outputs, finder->choice.device);
    if (result == 0) {
        /* First, so that nothing arrives unheard between looking and listening. */
        listen_for_devices(finder);
        scan(finder, true);
    }
    return result;
}

static void follow_choice(struct finder *finder)
{
    struct choice choice;
    if (parse_choice(finder->outputs.settings->output, &choice) < 0)
        return;
    bool same = choice.drm == finder->choice.drm && choice.fbdev == finder->choice.fbdev &&
                strcmp(choice.device, finder->choice.device) == 0;
    if (!same && (is_headless(&choice) || is_headless(&finder->choice))) {
        framebuffers_scan(&finder->framebuffers, NULL, 0, false);
        struct output_device *device;
        list_each_safe (device, &finder->outputs.devices, link)
            device->destroy(device);
    }
    finder->choice = choice;
}

static void run_reconfigure(struct output_task *task)
{
    struct finder *finder = container_of(task, struct finder, reconfigure);
    follow_choice(finder);
    fbdev_reconfigure(&finder->outputs);
    kms_changed(&finder->kms, 0);
    start(finder);
    struct display *display;
    list_each (display, &finder->outputs.list, output.link)
        display_reconfigure(display);
}

void outputs_reconfigure(struct outputs *outputs)
{
    outputs_defer(outputs, &container_of(outputs, struct finder, outputs)->reconfigure);
}

int outputs_create(struct loop *loop, const struct settings *settings, struct problems *problems,
                   const struct output_listener *listener, void *data, struct outputs **outputs)
{
    struct finder *finder = calloc(1, sizeof *finder);
    if (!finder)
        return -ENOMEM;
    outputs_init(&finder->outputs, loop, settings, problems);
    kms_init(&finder->kms, &finder->outputs, card_failed);
    finder->framebuffers.outputs = &finder->outputs;
    timer_init(&finder->settle, loop, settled);
    timer_init(&finder->retry, loop, retry_expired);
    finder->retry_ns = FIRST_RETRY_NS;
    finder->scan.run = run_scan;
    finder->scan_again.run = run_retry;
    finder->drop_removed.run = run_drop_removed;
    finder->reconfigure.run = run_reconfigure;

    int result = parse_choice(settings->output, &finder->choice);
    if (result == 0)
        result = start(finder);
    if (result < 0) {
        outputs_destroy(&finder->outputs);
        return result;
    }
    finder->outputs.listener = listener;
    finder->outputs.data = data;
    *outputs = &finder->outputs;
    return 0;
}

void outputs_destroy(struct outputs *outputs)
{
    if (!outputs)
        return;
    struct finder *finder = container_of(outputs, struct finder, outputs);
    uevents_destroy(finder->uevents);
    timer_stop(&finder->settle);
    timer_stop(&finder->retry);
    kms_finish(&finder->kms);
    framebuffers_scan(&finder->framebuffers, NULL, 0, false);
    outputs_finish(outputs);
    free(finder);
}

struct list *outputs_list(struct outputs *outputs)
{
    return &outputs->list;
}
