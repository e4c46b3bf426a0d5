#include "child.h"

#include <err.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/util.h"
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

double child_cpu_ms(const struct child *child)
{
    clockid_t clock;
    if (clock_getcpuclockid(child->pid, &clock))
        errx(1, "rasterd has ended; see %s", child->log);
    return (double)clock_ns(clock) / NS_PER_MS;
}

static double read_status(const char *path, const char *key)
{
    FILE *file = fopen(path, "re");
    if (!file)
        err(1, "%s", path);
    char line[256];
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) == 0) {
            fclose(file);
            return strtod(line + strlen(key) + 1, NULL);
        }
    }
    errx(1, "%s has no %s", path, key);
}

double child_context_switches(const struct child *child)
{
    char pattern[64];
    snprintf(pattern, sizeof pattern, "/proc/%d/task/*/status", child->pid);
    glob_t threads;
    if (glob(pattern, 0, NULL, &threads))
        errx(1, "rasterd has ended; see %s", child->log);
    double count = 0;
    for (size_t i = 0; i < threads.gl_pathc; i++)
        count += read_status(threads.gl_pathv[i], "voluntary_ctxt_switches") +
                 read_status(threads.gl_pathv[i], "nonvoluntary_ctxt_switches");
    globfree(&threads);
    return count;
}

double child_memory_mib(const struct child *child, const char *key)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/status", child->pid);
    return read_status(path, key) / 1024;
}
