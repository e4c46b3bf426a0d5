/* Times rasterd beside cairo and llvmpipe. docs/performance.md describes the method. */
#include <err.h>
#include <getopt.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/pool.h"
#include "options.h"

static const char usage[] =
    "usage: tools/bench [--threads N] [--simd SET] [--rounds N] [--in-process] [2d|3d|ROW|SCENE]...\n"
    "Times rasterd beside cairo (2d) and llvmpipe (3d): everything, or what is named.\n"
    "Rows: opaque rect circle rounded line polygon gradient image enlarged rotated text. Scenes: 1 to 6.\n"
    "--in-process leaves the daemon out, for profiling.\n";

static int parse_count(const char *what, const char *text, int most)
{
    char *end;
    long value = strtol(text, &end, 10);
    if (*end || value < 1 || value > most)
        errx(2, "%s takes a number from 1 to %d, not '%s'", what, most, text);
    return (int)value;
}

static enum isa parse_isa(const char *text)
{
    for (enum isa isa = 0; isa < ISA_COUNT; isa++)
        if (isa_supported(isa) && strcmp(text, isa_name(isa)) == 0)
            return isa;
    errx(2, "this machine has no instruction set '%s'; try %s or none", text, isa_name(isa_best()));
}

static void parse_choice(struct options *options, const char *word)
{
    unsigned rows = rows_named(word), scenes = scenes_named(word);
    if (!rows && !scenes)
        errx(2, "there is no part, row or scene '%s'; see --help", word);
    options->rows |= rows;
    options->scenes |= scenes;
}

static struct options parse_options(int argc, char **argv)
{
    static const struct option known[] = {{"daemon", required_argument, NULL, 'd'},
                                          {"threads", required_argument, NULL, 't'},
                                          {"simd", required_argument, NULL, 's'},
                                          {"rounds", required_argument, NULL, 'r'},
                                          {"in-process", no_argument, NULL, 'i'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    struct options options = {.threads = 2, .rounds = 10, .isa = isa_best()};
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (option == 'd') {
            options.daemon = optarg;
        } else if (option == 't') {
            options.threads = parse_count("--threads", optarg, POOL_MAX_WIDTH);
        } else if (option == 's') {
            options.isa = parse_isa(optarg);
        } else if (option == 'r') {
            options.rounds = parse_count("--rounds", optarg, 10000);
        } else if (option == 'i') {
            options.in_process = true;
        } else {
            fputs(usage, option == 'h' ? stdout : stderr);
            exit(option == 'h' ? 0 : 2);
        }
    }
    for (int i = optind; i < argc; i++)
        parse_choice(&options, argv[i]);
    if (optind == argc)
        options.rows = options.scenes = ~0U;
    if (!options.daemon && !options.in_process)
        errx(2, "give --daemon PROGRAM or --in-process, or run tools/bench");
    return options;
}

int main(int argc, char **argv)
{
    struct options options = parse_options(argc, argv);
    /* As the daemon does: freed memory is used again without page faults. */
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);

    int failures = options.rows ? rows_run(&options) : 0;
    failures += options.scenes ? scenes_run(&options) : 0;
    return failures > 0;
}
