#include "child.h"

#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shapes.h"

#define PATIENCE_MS 60000

void child_start(struct child *child, const char *program, int width, int height, int threads, enum isa isa)
{
    *child = (struct child){width, height, "/tmp/rasterd-bench-XXXXXX"};
    if (!mkdtemp(child->folder))
        err(1, "%s", child->folder);
    char output[32], count[16];
    snprintf(child->socket, sizeof child->socket, "%s/socket", child->folder);
    snprintf(child->log, sizeof child->log, "%s/log", child->folder);
    snprintf(output, sizeof output, "headless:%dx%d", width, height);
    snprintf(count, sizeof count, "%d", threads);
    const char *simd = isa_name(isa);
    child->pid = fork();
    if (child->pid < 0)
        err(1, "fork");
    if (child->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        if (!freopen(child->log, "w", stderr))
            _exit(1);
        execl(program, program, "--config", "/dev/null", "--output", output, "--threads", count, "--simd",
              simd, "--socket", child->socket, NULL);
        warn("%s", program);
        fflush(stderr);
        _exit(1);
    }
    int error = rasterd_connect(&child->connection, child->socket, 5000);
    if (error)
        errx(1, "%s does not answer: %s; see %s", program, strerror(-error), child->log);
    rasterd_set_timeout(child->connection, PATIENCE_MS);
}

void child_stop(struct child *child)
{
    rasterd_disconnect(child->connection);
    kill(child->pid, SIGTERM);
    waitpid(child->pid, NULL, 0);
    unlink(child->socket);
    unlink(child->log);
    rmdir(child->folder);
}

void child_check(const struct child *child, int result)
{
    if (result < 0)
        errx(1, "rasterd: %s; see %s", rasterd_error(child->connection), child->log);
}

uint32_t *child_screenshot(struct child *child)
{
    struct rasterd_pixels shot;
    child_check(child, rasterd_screenshot(child->connection, &shot));
    if (shot.width != child->width || shot.height != child->height)
        errx(1, "the screenshot is %dx%d", shot.width, shot.height);
    size_t count = (size_t)shot.width * shot.height;
    uint32_t *pixels = allocate(count, sizeof *pixels);
    for (size_t i = 0; i < count; i++)
        pixels[i] = 0xff000000 | shot.rgb[3 * i] << 16 | shot.rgb[3 * i + 1] << 8 | shot.rgb[3 * i + 2];
    free(shot.rgb);
    return pixels;
}
