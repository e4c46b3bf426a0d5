#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/log.h"
#include "config/options.h"
#include "protocol/limits.h"
#include "server/server.h"
#include "server/socket.h"
#include "supervisor.h"
#include "system/service.h"

#define MEND_ADVICE "Mend the file, then run `systemctl reload rasterd` or send rasterd SIGHUP."

/* It belongs to the loop's thread. */
struct daemon {
    struct options options;
    struct settings settings; /* as at the start */
    struct refusal mistake;   /* in the file at the start, or empty */
    struct server *server;
    struct supervisor supervisor;
    struct watch signals;
    bool stopping;
};

static void prepare_process(void)
{
#ifdef __GLIBC__
    /* Each frame frees and allocates tiles by the hundred. Given back to the kernel, they would fault again.
     */
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    /* Jobs land on any thread, and an arena for each would in time hold a copy of every cache. */
    mallopt(M_ARENA_MAX, 1);
#endif
    /* A stack counts in full against a limit on address space. */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 20);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);

    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
        /* Once there are threads, the kernel stops a process for milliseconds to enlarge its table of fds. */
        int highest = (files.rlim_cur < LIMIT_USER_FDS ? (int)files.rlim_cur : LIMIT_USER_FDS) - 1;
        int fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, highest);
        if (fd >= 0)
            close(fd);
    }
    (void)signal(SIGPIPE, SIG_IGN);
}

/* The first key whose new value only a restart can bring in, or NULL. */
static const char *needs_restart(const struct settings *running, const struct settings *wanted)
{
    if (strcmp(running->output, wanted->output) != 0)
        return "output";
    if (strcmp(running->socket, wanted->socket) != 0)
        return "socket";
    if (strcmp(running->state_dir, wanted->state_dir) != 0)
        return "state-dir";
    if (running->threads != wanted->threads)
        return "threads";
    return running->isa != wanted->isa ? "simd" : NULL;
}

static void reload(struct daemon *daemon)
{
    struct problems *problems = &daemon->server->problems;
    struct settings settings;
    struct refusal mistake;
    if (options_settings(&daemon->options, &settings, &mistake) < 0) {
        problem_set(problems, "configuration", PROBLEM_WARNING,
                    "The running settings were kept. " MEND_ADVICE, "%s", mistake.message);
        return;
    }
    server_reconfigure(daemon->server, &settings);
    supervisor_refresh(&daemon->supervisor);
    const char *key = needs_restart(&daemon->settings, &settings);
    if (key)
        problem_set(problems, "configuration", PROBLEM_WARNING, "Run `systemctl restart rasterd`.",
                    "the new value of %s needs a restart", key);
    else
        problem_clear(problems, "configuration");
    log_info("reloaded the configuration");
}

static void on_signal(struct watch *watch, uint32_t events)
{
    struct daemon *daemon = container_of(watch, struct daemon, signals);
    struct signalfd_siginfo info;
    if (read(watch->fd, &info, sizeof info) != sizeof info || daemon->stopping)
        return;
    if (info.ssi_signo == SIGHUP) {
        service_reloading();
        reload(daemon);
        service_ready();
    } else {
        daemon->stopping = true;
        service_stopping();
        server_stop(daemon->server);
    }
}

/* Blocks the signals that the loop reads. Threads that start later inherit that. */
static int open_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

static int serve(struct daemon *daemon, struct loop *loop, int listener, int signal_fd)
{
    int error = server_create(loop, &daemon->settings, &daemon->server);
    if (error)
        return error == -EINVAL ? EXIT_USAGE : EXIT_FAILURE;
    if (*daemon->mistake.message)
        problem_set(&daemon->server->problems, "configuration", PROBLEM_WARNING,
                    "What was wrong has been left out. " MEND_ADVICE, "%s", daemon->mistake.message);

    supervisor_start(&daemon->supervisor, daemon->server);
    if (!(error = watch_start(&daemon->signals, loop, signal_fd, EPOLLIN, on_signal)) &&
        !(error = server_listen(daemon->server, listener))) {
        service_ready();
        error = loop_run(loop);
    }
    supervisor_finish(&daemon->supervisor);
    if (error) {
        log_error("the event loop failed: %s", strerror(-error));
        _exit(EXIT_FAILURE);
    }
    server_destroy(daemon->server);
    return EXIT_SUCCESS;
}

static int run(struct daemon *daemon, int activated)
{
    prepare_process();
    int signal_fd = open_signals();
    int listener = activated >= 0 ? activated : socket_listen(daemon->settings.socket);
    int status = EXIT_FAILURE;
    if (listener >= 0) {
        struct loop *loop = loop_create();
        if (loop)
            status = serve(daemon, loop, listener, signal_fd);
        else
            log_error("cannot make the event loop: %s", strerror(errno));
        loop_destroy(loop);
        if (activated < 0)
            unlink(daemon->settings.socket);
        close(listener);
    }
    close(signal_fd);
    return status;
}

int main(int argc, char **argv)
{
    struct daemon daemon = {0};
    int status = options_parse(&daemon.options, argc, argv);
    if (status != KEEP_GOING)
        return status;
    int activated = service_take_socket();
    daemon.options.activated = activated >= 0;

    /* A person is there to read the message. A service has nobody, and must not stay black for a typo. */
    if (options_settings(&daemon.options, &daemon.settings, &daemon.mistake) == 0) {
        daemon.mistake.message[0] = '\0';
    } else if (daemon.options.check || !service_managed()) {
        log_error("%s", daemon.mistake.message);
        return EXIT_USAGE;
    }
    return daemon.options.check ? EXIT_SUCCESS : run(&daemon, activated);
}
