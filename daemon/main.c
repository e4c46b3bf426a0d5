#include <errno.h>
#include <getopt.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/log.h"
#include "server/server.h"
#include "server/socket.h"
#include "system/service.h"

enum { EXIT_USAGE = 2, KEEP_GOING = -1 };

static const char usage[] =
    "Usage: rasterd [OPTION]...\n"
    "Owns a display and draws what programs send to its socket.\n"
    "\n"
    "  --socket PATH     where to listen; else $RASTERD_SOCKET, else /run/rasterd.socket\n"
    "  --output CHOICE   auto (the default), drm, drm:DEVICE or headless:WxH\n"
    "  --threads N       how many threads render at once; one for each processor by default\n"
    "  --simd SET        auto (the default), avx2, sse2, neon or none\n"
    "  --help, --version\n";

struct daemon {
    const char *socket_path;
    struct settings options;
    struct server *server;
    struct watch signals;
};

static int parse_threads(const char *text, int *threads)
{
    char *end;
    long count = strtol(text, &end, 10);
    if (*end || count < 1 || count > POOL_MAX_WIDTH) {
        log_error("--threads takes a number from 1 to %d, not \"%s\"", POOL_MAX_WIDTH, text);
        return EXIT_USAGE;
    }
    *threads = (int)count;
    return KEEP_GOING;
}

static int parse_simd(const char *text, int *chosen)
{
    *chosen = isa_best();
    if (strcasecmp(text, "auto") == 0)
        return KEEP_GOING;
    for (enum isa isa = 0; isa < ISA_COUNT; isa++) {
        if (strcasecmp(text, isa_name(isa)) != 0)
            continue;
        if (!isa_supported(isa)) {
            log_error("--simd: this processor has no %s; the best it has is %s", text, isa_name(*chosen));
            return EXIT_USAGE;
        }
        *chosen = isa;
        return KEEP_GOING;
    }
    log_error("--simd takes auto, avx2, sse2, neon or none, not \"%s\"", text);
    return EXIT_USAGE;
}

static int take_option(struct daemon *daemon, int option)
{
    switch (option) {
    case 's':
        daemon->socket_path = optarg;
        return KEEP_GOING;
    case 'o':
        snprintf(daemon->options.output, sizeof daemon->options.output, "%s", optarg);
        return KEEP_GOING;
    case 't':
        return parse_threads(optarg, &daemon->options.threads);
    case 'i':
        return parse_simd(optarg, &daemon->options.isa);
    case 'h':
        return fputs(usage, stdout) < 0;
    case 'v':
        return puts("rasterd " RASTERD_VERSION) < 0;
    default:
        (void)fputs(usage, stderr);
        return EXIT_USAGE;
    }
}

/* Returns an exit status, or KEEP_GOING. */
static int parse_arguments(struct daemon *daemon, int argc, char **argv)
{
    static const struct option options[] = {
        {"socket", required_argument, NULL, 's'},
        {"output", required_argument, NULL, 'o'},
        {"threads", required_argument, NULL, 't'},
        {"simd", required_argument, NULL, 'i'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},
        {0},
    };
    cpu_set_t processors;
    int threads = sched_getaffinity(0, sizeof processors, &processors) == 0 ? CPU_COUNT(&processors) : 1;
    daemon->options =
        (struct settings){.output = "auto", .threads = min_int(threads, POOL_MAX_WIDTH), .isa = isa_best()};
    const char *from_environment = getenv("RASTERD_SOCKET");
    daemon->socket_path = from_environment && *from_environment ? from_environment : "/run/rasterd.socket";

    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) >= 0;) {
        int status = take_option(daemon, option);
        if (status != KEEP_GOING)
            return status;
    }
    if (optind < argc) {
        log_error("unexpected argument \"%s\"; --help lists the options", argv[optind]);
        return EXIT_USAGE;
    }
    return KEEP_GOING;
}

static void prepare_process(void)
{
#ifdef __GLIBC__
    /* Each frame frees and allocates tiles by the hundred. Given back to the kernel, they would fault again.
     */
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    (void)signal(SIGPIPE, SIG_IGN);
}

static void on_signal(struct watch *watch, uint32_t events)
{
    struct signalfd_siginfo info;
    if (read(watch->fd, &info, sizeof info) != sizeof info)
        return;
    service_stopping();
    server_stop(container_of(watch, struct daemon, signals)->server);
}

static int serve(struct daemon *daemon, struct loop *loop, int listener)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    int signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    sigprocmask(SIG_BLOCK, &signals, NULL);

    int error = server_create(loop, &daemon->options, &daemon->server);
    int status = error == -EINVAL ? EXIT_USAGE : error ? EXIT_FAILURE : EXIT_SUCCESS;
    if (!error) {
        if (!(error = watch_start(&daemon->signals, loop, signal_fd, EPOLLIN, on_signal)) &&
            !(error = server_listen(daemon->server, listener))) {
            service_ready();
            error = loop_run(loop);
        }
        if (error) {
            log_error("the event loop failed: %s", strerror(-error));
            _exit(EXIT_FAILURE);
        }
    }
    server_destroy(daemon->server);
    close(signal_fd);
    return status;
}

int main(int argc, char **argv)
{
    struct daemon daemon = {0};
    int status = parse_arguments(&daemon, argc, argv);
    if (status != KEEP_GOING)
        return status;
    prepare_process();

    int activated = service_take_socket();
    int listener = activated >= 0 ? activated : socket_listen(daemon.socket_path);
    if (listener < 0)
        return EXIT_FAILURE;

    struct loop *loop = loop_create();
    if (!loop)
        log_error("cannot make the event loop: %s", strerror(errno));
    status = loop ? serve(&daemon, loop, listener) : EXIT_FAILURE;
    loop_destroy(loop);
    if (activated < 0)
        unlink(daemon.socket_path);
    close(listener);
    return status;
}
