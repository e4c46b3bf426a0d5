#include "clients/rasterctl/loader.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *how_to_get(const char *name)
{
    if (strcmp(name, IMAGE_LOADER) == 0)
        return "install the package " IMAGE_LOADER ", or build with -Dimages=enabled";
    if (strcmp(name, MODEL_LOADER) == 0)
        return "install the package " MODEL_LOADER ", or build with -Dmodels=enabled";
    return "install rasterd again";
}

static enum status find_loader(const char *name, char *path, size_t size, struct failure *failure)
{
    char folder[PATH_MAX] = "";
    if (readlink("/proc/self/exe", folder, sizeof(folder) - 1) < 0)
        return fail(failure, STATUS_REFUSED, "can't find %s: /proc/self/exe: %s", name, strerror(errno));
    *strrchr(folder, '/') = '\0';

    static const char *const places[] = {LIBEXEC_FROM_BIN, "../loader" /* in the build tree */};
    for (size_t i = 0; i < sizeof(places) / sizeof(*places); i++)
        if ((size_t)snprintf(path, size, "%s/%s/%s", folder, places[i], name) < size && !access(path, F_OK))
            return STATUS_OK;
    return fail(failure, STATUS_REFUSED, "this needs %s/%s/%s, which is not installed; %s", folder,
                LIBEXEC_FROM_BIN, name, how_to_get(name));
}

/* `streams` become its standard input, output and error. */
static int spawn(pid_t *pid, const char *path, char **argv, const int streams[3])
{
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error)
        return -error;
    for (int fd = 0; fd < 3 && !error; fd++)
        if (streams[fd] != fd)
            error = posix_spawn_file_actions_adddup2(&actions, streams[fd], fd);
    if (!error)
        error = posix_spawn(pid, path, &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    return -error;
}

static void close_streams(struct loader *loader)
{
    close(loader->output);
    if (loader->errors >= 0)
        close(loader->errors);
}

enum status loader_start(struct loader *loader, char **argv, int input, struct failure *failure)
{
    char path[PATH_MAX];
    enum status status = find_loader(argv[0], path, sizeof(path), failure);
    if (status)
        return status;

    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail(failure, STATUS_REFUSED, "can't start %s: %s", path, strerror(errno));
    *loader =
        (struct loader){.name = argv[0], .output = ends[0], .errors = memfd_create("errors", MFD_CLOEXEC)};

    /* Whoever started us may have it ignored, and then there would be no exit status to wait for. */
    signal(SIGCHLD, SIG_DFL);
    int result = loader->errors < 0
                     ? -errno
                     : spawn(&loader->pid, path, argv, (int[]){input, ends[1], loader->errors});
    close(ends[1]);
    if (result < 0) {
        close_streams(loader);
        return fail(failure, STATUS_REFUSED, "can't start %s: %s", path, strerror(-result));
    }
    return STATUS_OK;
}

static int reap(pid_t pid)
{
    int how = 0;
    TEMP_FAILURE_RETRY(waitpid(pid, &how, 0));
    return how;
}

enum status loader_wait(struct loader *loader, struct failure *failure)
{
    int how = reap(loader->pid);
    char said[16384] = "";
    ssize_t length = pread(loader->errors, said, sizeof(said) - 1, 0);
    close_streams(loader);

    bool one_line = length > 0 && strchr(said, '\n') == said + length - 1;
    if (WIFEXITED(how) && WEXITSTATUS(how) == 1 && one_line)
        return fail(failure, STATUS_REFUSED, "%.*s", (int)length - 1, said);

    /* A decoder may quote the file. */
    for (char *rest = said, *line; (line = strsep(&rest, "\n"));) {
        make_printable(line);
        if (*line)
            fprintf(stderr, "%s\n", line);
    }
    if (WIFSIGNALED(how))
        return fail(failure, STATUS_REFUSED, "%s was ended by a signal: %s", loader->name,
                    strsignal(WTERMSIG(how)));
    if (WEXITSTATUS(how))
        return fail(failure, STATUS_REFUSED, "%s failed with status %d", loader->name, WEXITSTATUS(how));
    return STATUS_OK;
}

void loader_cancel(struct loader *loader)
{
    kill(loader->pid, SIGKILL);
    reap(loader->pid);
    close_streams(loader);
}
