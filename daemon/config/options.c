#include "config/options.h"

#include <errno.h>
#include <getopt.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/log.h"
#include "base/pool.h"
#include "base/util.h"
#include "config/file.h"
#include "config/keys.h"
#include "config/values.h"
#include "pixel/isa.h"
#include "protocol/usage.h"

#define DEFAULT_CONFIG "/etc/rasterd.conf"
#define DEFAULT_SOCKET "/run/rasterd.socket"
#define DEFAULT_STATE_DIR "/run/rasterd"

/* The first OPTION_KEY_COUNT stand for keys, most of them of the same name, and give their index. */
enum { OPTION_SOCKET, OPTION_ROTATE, OPTION_VNC = 6, OPTION_VNC_INPUT };
static const struct option long_options[] = {
    {"socket", required_argument, NULL, OPTION_SOCKET},
    {"rotate", required_argument, NULL, OPTION_ROTATE},
    {"output", required_argument, NULL, 2},
    {"state-dir", required_argument, NULL, 3},
    {"threads", required_argument, NULL, 4},
    {"simd", required_argument, NULL, 5},
    {"vnc", required_argument, NULL, OPTION_VNC},
    {"vnc-input", required_argument, NULL, OPTION_VNC_INPUT},
    {"config", required_argument, NULL, 'c'},
    {"check", no_argument, NULL, 'k'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},
    {0},
};

static int set_key(struct settings *settings, const char *section, const char *name, const char *value,
                   struct refusal *refusal)
{
    return key_find(section, name, refusal)->set((struct key_target){settings}, value, refusal);
}

/* A path needs its slash, so that `--vnc 5900` makes no file of that name. */
static int apply_vnc(struct settings *settings, const char *value, struct refusal *refusal)
{
    if (strchr(value, '/')) {
        settings->vnc = true;
        return set_key(settings, "vnc", "socket", value, refusal);
    }
    if (set_key(settings, "vnc", "enable", value, refusal) < 0)
        return value_refuse(refusal, "on, off or a Unix socket's path, as in ./kiosk.vnc", value, NULL);
    return 0;
}

static int apply_option(struct settings *settings, int option, const char *value, struct refusal *refusal)
{
    if (option == OPTION_VNC)
        return apply_vnc(settings, value, refusal);
    if (option == OPTION_VNC_INPUT)
        return set_key(settings, "vnc", "input", value, refusal);
    return set_key(settings, option == OPTION_ROTATE ? "screen" : "daemon", long_options[option].name, value,
                   refusal);
}

static int apply_options(const struct options *options, struct settings *settings, struct refusal *refusal)
{
    for (int i = 0; i < OPTION_KEY_COUNT; i++)
        if (options->values[i] && apply_option(settings, i, options->values[i], refusal) < 0)
            return refuse(refusal, "--%s %s", long_options[i].name, refusal->message);
    /* The command line wins over every rotation in the file. */
    for (int i = 0; options->values[OPTION_ROTATE] && i < settings->output_count; i++)
        settings->outputs[i].has_rotation = false;
    return 0;
}

int options_parse(struct options *options, int argc, char **argv)
{
    *options = (struct options){0};
    const char *socket = getenv("RASTERD_SOCKET");
    if (socket && *socket)
        options->values[OPTION_SOCKET] = socket;

    for (int option; (option = getopt_long(argc, argv, "h", long_options, NULL)) >= 0;) {
        if (option < OPTION_KEY_COUNT) {
            options->values[option] = optarg;
        } else if (option == 'c') {
            options->config = optarg;
        } else if (option == 'k') {
            options->check = true;
        } else if (option == 'h' || option == 'v') {
            const char *text = option == 'h' ? USAGE_OF_RASTERD : "rasterd " RASTERD_VERSION "\n";
            return fputs(text, stdout) < 0 || fflush(stdout) != 0;
        } else {
            (void)fputs(USAGE_OF_RASTERD, stderr);
            return EXIT_USAGE;
        }
    }
    if (optind < argc) {
        log_error("unexpected argument \"%s\"; --help lists the options", argv[optind]);
        return EXIT_USAGE;
    }
    struct settings trial = {0};
    struct refusal refusal;
    if (apply_options(options, &trial, &refusal) < 0) {
        log_error("%s", refusal.message);
        return EXIT_USAGE;
    }
    return KEEP_GOING;
}

static int processor_count(void)
{
    cpu_set_t processors;
    return sched_getaffinity(0, sizeof processors, &processors) == 0 ? CPU_COUNT(&processors) : 1;
}

int options_settings(const struct options *options, struct settings *settings, struct refusal *mistake)
{
    *settings = (struct settings){
        .output = "auto",
        .socket = DEFAULT_SOCKET,
        .isa = isa_best(),
        .repeat_delay_ns = 500 * NS_PER_MS,
        .repeat_rate = 25,
        .calibration_dir = "/var/lib/rasterd",
        .idle_brightness = 0.2,
    };
    int error = config_file_read(options->config ? options->config : DEFAULT_CONFIG, settings, mistake);
    struct refusal unused; /* options_parse has tried them */
    apply_options(options, settings, &unused);

    if (!settings->threads)
        settings->threads = min_int(processor_count(), POOL_MAX_WIDTH);
    bool usual_socket = options->activated || strcmp(settings->socket, DEFAULT_SOCKET) == 0;
    /* A second daemon, on another socket, must not restore or overwrite the first one's picture. */
    if (strcasecmp(settings->state_dir, "none") == 0)
        settings->state_dir[0] = '\0';
    else if (!*settings->state_dir && usual_socket)
        snprintf(settings->state_dir, sizeof settings->state_dir, DEFAULT_STATE_DIR);
    if (!*settings->vnc_socket && usual_socket)
        snprintf(settings->vnc_socket, sizeof settings->vnc_socket, SETTINGS_VNC_FOLDER "/socket");
    else if (!*settings->vnc_socket)
        snprintf(settings->vnc_socket, sizeof settings->vnc_socket, "%.200s.vnc", settings->socket);
    return error == -ENOENT && !options->config ? 0 : error;
}
