#include "clients/rasterctl/progress.h"

#include <poll.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { QUIET_MS = 500, TICK_MS = 100 };

static double elapsed(const struct progress *progress)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)(now.tv_sec - progress->start.tv_sec) +
           (double)(now.tv_nsec - progress->start.tv_nsec) / 1e9;
}

static void *show(void *context)
{
    struct progress *progress = context;
    bool shown = false;
    while (poll(&(struct pollfd){progress->stop, POLLIN, 0}, 1, TICK_MS) <= 0) {
        double seconds = elapsed(progress);
        if (seconds * 1000 < QUIET_MS)
            continue;
        size_t vertices = progress->vertices, textures = progress->textures;
        if (vertices || textures)
            dprintf(STDERR_FILENO, "\rLoading the model: %.1f s, %zu vertices, %zu textures\033[K", seconds,
                    vertices, textures);
        else
            dprintf(STDERR_FILENO, "\rReading the model: %.1f s\033[K", seconds);
        shown = true;
    }
    if (shown)
        dprintf(STDERR_FILENO, "\r\033[K");
    return NULL;
}

void progress_init(struct progress *progress)
{
    *progress = (struct progress){.stop = -1};
    clock_gettime(CLOCK_MONOTONIC, &progress->start);
}

bool progress_resume(struct progress *progress)
{
    if (!isatty(STDERR_FILENO))
        return false;
    progress->stop = eventfd(0, EFD_CLOEXEC);
    if (progress->stop < 0)
        return false;
    progress->running = pthread_create(&progress->thread, NULL, show, progress) == 0;
    if (!progress->running)
        close(progress->stop);
    return progress->running;
}

void progress_pause(struct progress *progress)
{
    if (!progress->running)
        return;
    eventfd_write(progress->stop, 1);
    pthread_join(progress->thread, NULL);
    close(progress->stop);
    progress->running = false;
}

void progress_count(struct progress *progress, const struct command *command)
{
    if (command->verb->kind == VERB_MESH)
        progress->vertices += command->mesh.positions.count / 3;
    else if (command->verb->kind == VERB_ASSET && !command_has_more(command))
        progress->textures++;
}
