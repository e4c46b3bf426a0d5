#include "server/clock_watch.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/log.h"
#include "server/clock_text.h"

/* The timer is only there to be cancelled, which a step of the clock or a resume does. */
static void await_step(int fd)
{
    const struct itimerspec never = {.it_value.tv_sec = sizeof(time_t) > 4 ? (time_t)INT64_MAX : INT32_MAX};
    timerfd_settime(fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never, NULL);
}

static void on_step(struct watch *steps, uint32_t events)
{
    struct clock_watch *watch = container_of(steps, struct clock_watch, steps);
    await_step(steps->fd);
    watch->changed(watch);
}

static void on_folder(struct watch *zone, uint32_t events)
{
    struct clock_watch *watch = container_of(zone, struct clock_watch, zone);
    const char *name = strrchr(clock_zone_file(), '/') + 1;
    _Alignas(struct inotify_event) char bytes[4096];
    ssize_t size = read(zone->fd, bytes, sizeof bytes);
    bool changed = false;
    for (ssize_t at = 0; at < size;) {
        const struct inotify_event *event = (const void *)(bytes + at);
        changed |= event->mask & IN_Q_OVERFLOW || (event->len && strcmp(event->name, name) == 0);
        at += (ssize_t)(sizeof *event + event->len);
    }
    if (changed)
        watch->changed(watch);
}

static bool start(struct watch *watch, struct loop *loop, int fd, void (*ready)(struct watch *, uint32_t),
                  const char *what)
{
    int error = fd < 0 ? -errno : watch_start(watch, loop, fd, EPOLLIN, ready);
    if (error)
        log_error("clocks will be slow to follow %s: %s", what, strerror(-error));
    if (error && fd >= 0)
        close(fd);
    return !error;
}

void clock_watch_init(struct clock_watch *watch, struct loop *loop,
                      void (*changed)(struct clock_watch *watch))
{
    *watch = (struct clock_watch){.folder = -1, .changed = changed};
    if (start(&watch->steps, loop, timerfd_create(CLOCK_REALTIME, TFD_NONBLOCK | TFD_CLOEXEC), on_step,
              "steps of the time"))
        await_step(watch->steps.fd);
    if (clock_zone_file())
        start(&watch->zone, loop, inotify_init1(IN_NONBLOCK | IN_CLOEXEC), on_folder, "the time zone");
}

static void stop(struct watch *watch)
{
    if (!watch->loop)
        return;
    int fd = watch->fd;
    watch_stop(watch);
    close(fd);
}

void clock_watch_finish(struct clock_watch *watch)
{
    stop(&watch->steps);
    stop(&watch->zone);
}

void clock_watch_follow_zone(struct clock_watch *watch, bool on)
{
    if (!watch->zone.loop || on == (watch->folder >= 0))
        return;
    if (!on) {
        inotify_rm_watch(watch->zone.fd, watch->folder);
        watch->folder = -1;
        return;
    }
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s", clock_zone_file());
    watch->folder = inotify_add_watch(watch->zone.fd, dirname(path),
                                      IN_CREATE | IN_MOVED_TO | IN_CLOSE_WRITE | IN_DELETE);
}
