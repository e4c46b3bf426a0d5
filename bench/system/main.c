/* Times what surrounds the renderers, and how it grows. docs/performance.md describes the method. */
#include <err.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/util.h"
#include "figure.h"
#include "measures.h"

enum {
    FEW_LAYERS = 400,
    FEW_COMMANDS = 100000,
    SCALING_ROUNDS = 2,
    MOST_GROWTH = 12, /* for ten times the job */
};

static const char usage[] = "Measures the daemon as a system: everything, or the rows that are named.\n"
                            "Rows: rasterctl sync compose fade label rest layers commands.\n";

static int report_timing(const struct options *options, const char *name, struct timing timing,
                         const char *peer, double most)
{
    return figure_report(options, &(struct figure){.part = "system",
                                                   .name = name,
                                                   .unit = "us",
                                                   .ours = timing.ms * 1000,
                                                   .peer = peer,
                                                   .theirs = timing.reference_ms * 1000,
                                                   .ratio = timing.ms / timing.reference_ms,
                                                   .bound = TARGET_AT_MOST,
                                                   .target = most});
}

static int report_amount(const struct options *options, const char *name, double amount, const char *unit,
                         double most)
{
    return figure_report(options, &(struct figure){.part = "system",
                                                   .name = name,
                                                   .unit = unit,
                                                   .ours = amount,
                                                   .bound = TARGET_AT_MOST,
                                                   .target = most});
}

static int report_growth(const struct options *options, const char *name, struct cost few, struct cost many)
{
    struct figure time = {.part = "scaling",
                          .name = name,
                          .column = "time",
                          .unit = "ms",
                          .ours = many.ms,
                          .peer = "a tenth",
                          .theirs = few.ms,
                          .ratio = many.ms / few.ms,
                          .bound = TARGET_AT_MOST,
                          .target = MOST_GROWTH};
    struct figure memory = time;
    memory.column = "memory";
    memory.unit = "MiB";
    /* Less than this is lost among what the heap had free already. */
    memory.ours = fmax(many.mib, 1);
    memory.theirs = fmax(few.mib, 1);
    memory.ratio = memory.ours / memory.theirs;
    int misses = figure_report(options, &time);
    return misses + figure_report(options, &memory);
}

static int run_rasterctl(const struct options *options)
{
    return report_timing(options, "rasterctl rect, whole process", measure_rasterctl(options), "bare client",
                         2);
}

static int run_sync(const struct options *options)
{
    return report_timing(options, "sync with nothing pending", measure_sync(options), "ping-pong", 3);
}

static int run_compose(const struct options *options)
{
    return report_timing(options, "Composing an opaque frame", measure_compose(options), "cold memcpy", 1.5);
}

static int run_fade(const struct options *options)
{
    return report_timing(options, "Full-screen cross-fade", measure_fade(options), "cold memcpy", 4);
}

static int run_label(const struct options *options)
{
    return report_timing(options, "Changing a 200x50 label", measure_label(options), "full frame", 0.03);
}

static int run_rest(const struct options *options)
{
    struct rest rest = measure_rest(options);
    int misses = report_amount(options, "Resident memory, idle with text", rest.resident_mib, "MiB", 32);
    return misses + report_amount(options, "Wake-ups on a still screen", rest.wake_ups, "a second", 0);
}

static void keep_least(struct cost *least, struct cost cost, int round)
{
    *least = round ? (struct cost){fmin(least->ms, cost.ms), fmin(least->mib, cost.mib)} : cost;
}

static int run_layers(const struct options *options)
{
    static const char *const names[LAYER_TASKS] = {"Making 4000 layers", "Drawing in 4000 layers",
                                                   "Animating 4000 layers", "Removing 4000 layers"};
    struct cost least[2][LAYER_TASKS] = {0}, costs[LAYER_TASKS];
    for (int round = 0; round < min_int(options->rounds, SCALING_ROUNDS); round++) {
        for (int many = 0; many < 2; many++) {
            measure_layers(options, many ? 10 * FEW_LAYERS : FEW_LAYERS, costs);
            for (int task = 0; task < LAYER_TASKS; task++)
                keep_least(&least[many][task], costs[task], round);
        }
    }
    int misses = 0;
    for (int task = 0; task < LAYER_TASKS; task++)
        misses += report_growth(options, names[task], least[0][task], least[1][task]);
    return misses;
}

static int run_stream(const struct options *options, bool text, bool transaction)
{
    struct cost few = {0}, many = {0};
    for (int round = 0; round < min_int(options->rounds, SCALING_ROUNDS); round++) {
        keep_least(&few, measure_commands(options, FEW_COMMANDS, text, transaction), round);
        keep_least(&many, measure_commands(options, 10 * FEW_COMMANDS, text, transaction), round);
    }
    char name[64];
    snprintf(name, sizeof name, "A million %s, %s", text ? "lines" : "messages",
             transaction ? "one transaction" : "streamed");
    return report_growth(options, name, few, many);
}

static int run_commands(const struct options *options)
{
    int misses = 0;
    for (int text = 0; text < 2; text++)
        for (int transaction = 0; transaction < 2; transaction++)
            misses += run_stream(options, text, transaction);
    return misses;
}

static const struct row {
    const char *word;
    int (*run)(const struct options *options); /* counts the misses */
} rows[] = {
    {"rasterctl", run_rasterctl}, {"sync", run_sync}, {"compose", run_compose}, {"fade", run_fade},
    {"label", run_label},         {"rest", run_rest}, {"layers", run_layers},   {"commands", run_commands},
};

static unsigned row_named(const char *word)
{
    for (size_t i = 0; i < ARRAY_LENGTH(rows); i++)
        if (strcmp(word, rows[i].word) == 0)
            return 1U << i;
    errx(2, "there is no row '%s'; see --help", word);
}

int main(int argc, char **argv)
{
    struct options options = options_parse(argc, argv, usage);
    unsigned chosen = *options.words ? 0 : ~0U;
    for (char **word = options.words; *word; word++)
        chosen |= row_named(*word);
    signal(SIGPIPE, SIG_IGN);

    int misses = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(rows); i++)
        misses += chosen >> i & 1 ? rows[i].run(&options) : 0;
    return misses > 0;
}
