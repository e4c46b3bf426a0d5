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
#include "pixel/isa.h"
#include "protocol/usage.h"

#define DEFAULT_CONFIG "/etc/rasterd.conf"
#define DEFAULT_SOCKET "/run/rasterd.socket"
#define DEFAULT_STATE_DIR "/run/rasterd"

/* The first OPTION_KEY_COUNT are keys of the same name, and give their index. */
enum { OPTION_SOCKET, OPTION_ROTATE };
static const struct option long_options[] = {
    {"socket", required_argument, NULL, OPTION_SOCKET},
    {"rotate", required_argument, NULL, OPTION_ROTATE},
    {"output", required_argument, NULL, 2},
    {"state-dir", required_argument, NULL, 3},
    {"threads", required_argument, NULL, 4},
    {"simd", required_argument, NULL, 5},
    {"config", required_argument, NULL, 'c'},
    {"check", no_argument, NULL, 'k'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},
    {0},
};

static int apply_options(const struct options *options, struct settings *settings, struct refusal *refusal)
{
    for (int i = 0; i < OPTION_KEY_COUNT; i++) {
        const struct key *key =
            key_find(i == OPTION_ROTATE ? "screen" : "daemon", long_options[i].name, refusal);
        if (options->values[i] && key->set((struct key_target){settings}, options->values[i], refusal) < 0)
            return refuse(refusal, "--%s %s", key->name, refusal->message);
    }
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
    /* A second daemon, on another socket, must not restore or overwrite the first one's picture. */
    if (strcasecmp(settings->state_dir, "none") == 0)
        settings->state_dir[0] = '\0';
    else if (!*settings->state_dir && (options->activated || strcmp(settings->socket, DEFAULT_SOCKET) == 0))
        snprintf(settings->state_dir, sizeof settings->state_dir, DEFAULT_STATE_DIR);
    return error == -ENOENT && !options->config ? 0 : error;
}
