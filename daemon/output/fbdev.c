#include "output/fbdev.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/log.h"
#include "output/fbdev_screen.h"

/* The loop's thread, but for what its own thread needs to show a frame. */
struct fbdev {
    struct output_device device;
    struct display display;
    char path[SETTINGS_PATH_SIZE];
    const struct format *override; /* as the settings had it when the device was opened */
    struct output_task reopen;
    struct fbdev_screen screen;
    struct watch done; /* on an eventfd */
    bool busy;         /* from a commit until `done`; meanwhile the thread has `damage` and the screen */
    struct fbdev_damage damage;

    pthread_t thread;
    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t wake;
    bool has_frame, quit;
    int result;
};

static void *show_frames(void *data)
{
    struct fbdev *fbdev = data;
    pthread_mutex_lock(&fbdev->lock);
    while (!fbdev->quit) {
        if (!fbdev->has_frame) {
            pthread_cond_wait(&fbdev->wake, &fbdev->lock);
            continue;
        }
        pthread_mutex_unlock(&fbdev->lock);
        int result = fbdev_screen_show(&fbdev->screen, &fbdev->damage);
        pthread_mutex_lock(&fbdev->lock);
        fbdev->result = result;
        fbdev->has_frame = false;
        eventfd_write(fbdev->done.fd, 1);
    }
    pthread_mutex_unlock(&fbdev->lock);
    return NULL;
}

static void signal_thread(struct fbdev *fbdev, bool *flag)
{
    pthread_mutex_lock(&fbdev->lock);
    *flag = true;
    pthread_cond_signal(&fbdev->wake);
    pthread_mutex_unlock(&fbdev->lock);
}

static int commit(struct display *display, int buffer, const struct box *damage, int damage_count)
{
    struct fbdev *fbdev = container_of(display, struct fbdev, display);
    if (fbdev->busy)
        return -EBUSY;
    fbdev->busy = true;
    fbdev->damage.count = damage_count;
    if (damage)
        memcpy(fbdev->damage.boxes, damage, damage_count * sizeof *damage);
    signal_thread(fbdev, &fbdev->has_frame);
    return 0;
}

static int power_off(struct display *display)
{
    struct fbdev *fbdev = container_of(display, struct fbdev, display);
    return fbdev->busy ? -EBUSY : fbdev_screen_blank(&fbdev->screen);
}

static const struct output_backend backend = {.commit = commit, .power_off = power_off};

static void frame_done(struct watch *watch, uint32_t events)
{
    struct fbdev *fbdev = container_of(watch, struct fbdev, done);
    eventfd_t count;
    eventfd_read(watch->fd, &count);
    pthread_mutex_lock(&fbdev->lock);
    int result = fbdev->result;
    pthread_mutex_unlock(&fbdev->lock);
    fbdev->busy = false;

    if (result == -ENODEV || result == -ESTALE)
        outputs_defer(fbdev->display.outputs, &fbdev->reopen);
    else if (result < 0)
        display_failed(&fbdev->display, result);
    else
        display_flipped(&fbdev->display, false); /* drivers without a vsync claim to wait for it, too */
}

static void stop_watching(struct fbdev *fbdev)
{
    int fd = fbdev->done.fd;
    watch_stop(&fbdev->done);
    close(fd);
}

static int start_thread(struct fbdev *fbdev, struct loop *loop)
{
    int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (fd < 0)
        return -errno;
    int result = watch_start(&fbdev->done, loop, fd, EPOLLIN, frame_done);
    if (result < 0) {
        close(fd);
        return result;
    }
    fbdev->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    fbdev->wake = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    result = -pthread_create(&fbdev->thread, NULL, show_frames, fbdev);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (result < 0)
        stop_watching(fbdev);
    return result;
}

static void destroy(struct output_device *device)
{
    struct fbdev *fbdev = container_of(device, struct fbdev, device);
    problem_clear(fbdev->display.outputs->problems, fbdev->path);
    display_remove(&fbdev->display);
    output_task_cancel(&fbdev->reopen);
    signal_thread(fbdev, &fbdev->quit);
    pthread_join(fbdev->thread, NULL);
    stop_watching(fbdev);
    fbdev_screen_close(&fbdev->screen);
    list_remove(&device->link);
    free(fbdev);
}

static void reopen(struct output_task *task)
{
    struct fbdev *fbdev = container_of(task, struct fbdev, reopen);
    struct outputs *outputs = fbdev->display.outputs;
    char path[sizeof fbdev->path];
    memcpy(path, fbdev->path, sizeof path);
    log_info("%s has changed or gone", path);
    destroy(&fbdev->device);
    if (access(path, F_OK) == 0)
        fbdev_add(outputs, path);
}

static int refuse(const struct fbdev *fbdev, struct problems *problems, int error)
{
    const struct fb_var_screeninfo *mode = &fbdev->screen.mode;
    if (error == -EACCES || error == -EPERM)
        problem_set(problems, fbdev->path, PROBLEM_NOTE, "Add rasterd's user to the group video.",
                    "%s; rasterd's user needs the group video", strerror(-error));
    else if (error == -ENOTTY)
        problem_set(problems, fbdev->path, PROBLEM_NOTE, "Name a device like /dev/fb0.",
                    "it is not a framebuffer");
    else if (error == -ENOTSUP)
        problem_set(problems, fbdev->path, PROBLEM_NOTE,
                    "Choose a colour mode of 8, 16, 24 or 32 bits, or set the output's format.",
                    "its kind of pixel, of %u bits, is not supported", mode->bits_per_pixel);
    else if (error == -ERANGE)
        problem_set(problems, fbdev->path, PROBLEM_NOTE, "Choose another mode, or set the output's format.",
                    "its mode of %ux%u at %u bits does not fit its memory", mode->xres, mode->yres,
                    mode->bits_per_pixel);
    else
        problem_set(problems, fbdev->path, PROBLEM_NOTE, "Check that the display's driver is loaded.", "%s",
                    strerror(-error));
    return error;
}

/* An override that can't be right costs a warning and not the picture. */
static int map_screen(struct fbdev *fbdev, struct problems *problems)
{
    int result = fbdev->override ? fbdev_screen_map(&fbdev->screen, fbdev->override) : -ERANGE;
    if (result != -ERANGE)
        return result;
    struct format format;
    if (!fbdev_screen_format(&fbdev->screen, &format))
        return -ENOTSUP;
    result = fbdev_screen_map(&fbdev->screen, &format);
    if (result == 0 && fbdev->override)
        problem_set(problems, fbdev->path, PROBLEM_WARNING, "Correct or remove the output's format.",
                    "its rows are too short for %s; using %s", fbdev->override->name, format.name);
    return result;
}

static void describe(struct fbdev *fbdev)
{
    const struct fbdev_screen *screen = &fbdev->screen;
    struct display *display = &fbdev->display;
    struct output *output = &display->output;
    output->backend = &backend;
    output->driver = "fbdev";
    output->format = &screen->format;
    output->refresh_mhz = fbdev_screen_refresh_mhz(screen);
    snprintf(output->detail, sizeof output->detail, "%.52s, %.16s, %s", fbdev->path, screen->fixed.id,
             screen->pans ? "two pages" : "one page");
    display->width = screen->width;
    display->height = screen->height;
    display->buffer_count = 1;
    display->memory[0] = screen->shadow;
    display->pitch[0] = (int)screen->shadow_pitch;
}

static int start(struct fbdev *fbdev, struct outputs *outputs)
{
    int result = fbdev_screen_open(&fbdev->screen, fbdev->path);
    if (result == 0)
        result = map_screen(fbdev, outputs->problems);
    if (result == 0) {
        describe(fbdev);
        result = start_thread(fbdev, outputs->loop);
    }
    if (result < 0) {
        fbdev_screen_close(&fbdev->screen);
        return refuse(fbdev, outputs->problems, result);
    }
    if (!fbdev->override || fbdev->override->fourcc == fbdev->screen.format.fourcc)
        problem_clear(outputs->problems, fbdev->path);
    fbdev->device.destroy = destroy;
    fbdev->reopen.run = reopen;
    list_insert_before(&outputs->devices, &fbdev->device.link);
    display_add(&fbdev->display, outputs);
    return 0;
}

/* NULL for a device of another kind. */
static const char *fbdev_path(const struct output_device *device)
{
    return device->destroy == destroy ? container_of(device, struct fbdev, device)->path : NULL;
}

static struct output_device *find(struct outputs *outputs, const char *path)
{
    struct output_device *device;
    list_each (device, &outputs->devices, link)
        if (fbdev_path(device) && strcmp(fbdev_path(device), path) == 0)
            return device;
    return NULL;
}

int fbdev_add(struct outputs *outputs, const char *path)
{
    if (find(outputs, path))
        return 0;
    char node[PATH_MAX];
    const char *name = basename(realpath(path, node) ? node : path);
    if (settings_for_output(outputs->settings, name)->disabled)
        return -ECANCELED;

    struct fbdev *fbdev = calloc(1, sizeof *fbdev);
    if (!fbdev)
        return -ENOMEM;
    snprintf(fbdev->path, sizeof fbdev->path, "%s", path);
    snprintf(fbdev->display.output.name, sizeof fbdev->display.output.name, "%.31s", name);
    fbdev->override = display_format_override(outputs, name);
    int result = start(fbdev, outputs);
    if (result < 0)
        free(fbdev);
    return result;
}

void fbdev_remove(struct outputs *outputs, const char *path)
{
    struct output_device *device = find(outputs, path);
    if (device)
        destroy(device);
    else
        problem_clear(outputs->problems, path);
}

void fbdev_reconfigure(struct outputs *outputs)
{
    struct output_device *device;
    list_each_safe (device, &outputs->devices, link) {
        if (!fbdev_path(device))
            continue;
        struct fbdev *fbdev = container_of(device, struct fbdev, device);
        const char *name = fbdev->display.output.name;
        if (settings_for_output(outputs->settings, name)->disabled)
            destroy(device);
        else if (display_format_override(outputs, name) != fbdev->override)
            outputs_defer(outputs, &fbdev->reopen);
        else
            display_reconfigure(&fbdev->display);
    }
}
