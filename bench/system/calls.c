#include <err.h>
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/util.h"
#include "measures.h"
#include "probe.h"

enum { PROCESSES = 20, EXCHANGES = 500 }; /* for each round asked for */

/* A process that sends every byte back, to one client at a time. */
struct echo {
    char path[64];
    pid_t pid;
};

static void echo_start(struct echo *echo, const char *folder)
{
    snprintf(echo->path, sizeof echo->path, "%s/echo", folder);
    int listener = probe_listen(echo->path);
    echo->pid = fork();
    if (echo->pid < 0)
        err(1, "fork");
    if (echo->pid > 0) {
        close(listener);
        return;
    }
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    for (int fd; (fd = accept(listener, NULL, NULL)) >= 0; close(fd))
        for (char byte; read(fd, &byte, 1) == 1 && write(fd, &byte, 1) == 1;)
            continue;
    _exit(1);
}

static void echo_stop(struct echo *echo)
{
    kill(echo->pid, SIGTERM);
    waitpid(echo->pid, NULL, 0);
    unlink(echo->path);
}

static double ms_each(int64_t start, int count)
{
    return (double)(now_ns() - start) / NS_PER_MS / count;
}

static void run_process(char *const *words)
{
    pid_t pid;
    int status;
    if (posix_spawn(&pid, words[0], NULL, NULL, words, environ) || waitpid(pid, &status, 0) < 0 || status)
        errx(1, "%s failed", words[0]);
}

struct timing measure_rasterctl(const struct options *options)
{
    struct child child;
    struct echo echo;
    probe_start(&child, options);
    echo_start(&echo, child.folder);
    struct timing best = {INFINITY, INFINITY};
    /* Each process is a round: on a busy machine, most wait longer for a core than they run. */
    for (int i = 0; i < options->rounds * PROCESSES; i++) {
        int64_t start = now_ns();
        run_process((char *[]){KNOCK_PROGRAM, echo.path, NULL});
        best.reference_ms = fmin(best.reference_ms, ms_each(start, 1));

        start = now_ns();
        run_process((char *[]){(char *)options->rasterctl, "--socket", child.socket, "rect", "10", "10",
                               "200", "100", i % 2 ? "fill=teal" : "fill=tomato", NULL});
        best.ms = fmin(best.ms, ms_each(start, 1));
    }
    echo_stop(&echo);
    child_stop(&child);
    return best;
}

struct timing measure_sync(const struct options *options)
{
    struct child child;
    struct echo echo;
    probe_start(&child, options);
    echo_start(&echo, child.folder);
    int fd = probe_connect(echo.path);
    struct timing best = {INFINITY, INFINITY};
    for (int round = 0; round < options->rounds; round++) {
        int64_t start = now_ns();
        char byte = 0;
        for (int i = 0; i < EXCHANGES; i++)
            if (write(fd, &byte, 1) != 1 || read(fd, &byte, 1) != 1)
                err(1, "%s", echo.path);
        best.reference_ms = fmin(best.reference_ms, ms_each(start, EXCHANGES));

        start = now_ns();
        for (int i = 0; i < EXCHANGES; i++)
            child_check(&child, rasterd_sync(child.connection, 0));
        best.ms = fmin(best.ms, ms_each(start, EXCHANGES));
    }
    close(fd);
    echo_stop(&echo);
    child_stop(&child);
    return best;
}
