#include "options.h"

#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/pool.h"

static const char help[] = "  --threads N       of the daemon and of llvmpipe (2)\n"
                           "  --simd SET        rasterd's instruction set (the best)\n"
                           "  --rounds N        of which the best counts (10)\n"
                           "  --in-process      leave the daemon out, as for profiling\n"
                           "  --daemon PROGRAM  another rasterd than this build's\n"
                           "  --corpus FOLDER   of sample files (../shared/corpus)\n"
                           "  --pictures FOLDER save the compared pictures there\n"
                           "  --json            print each figure as a JSON object\n";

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
    if (strcmp(text, "auto") == 0)
        return isa_best();
    for (enum isa isa = 0; isa < ISA_COUNT; isa++)
        if (isa_supported(isa) && strcmp(text, isa_name(isa)) == 0)
            return isa;
    errx(2, "this machine has no instruction set '%s'; try %s or none", text, isa_name(isa_best()));
}

static bool take_option(struct options *options, int option, const char *value)
{
    if (option == 't')
        options->threads = parse_count("--threads", value, POOL_MAX_WIDTH);
    else if (option == 's')
        options->isa = parse_isa(value);
    else if (option == 'r')
        options->rounds = parse_count("--rounds", value, 10000);
    else if (option == 'i')
        options->in_process = true;
    else if (option == 'd')
        options->daemon = value;
    else if (option == 'c')
        options->corpus = value;
    else if (option == 'p')
        options->pictures = value;
    else if (option == 'j')
        options->json = true;
    else
        return false;
    return true;
}

struct options options_parse(int argc, char **argv, const char *usage)
{
    static const struct option known[] = {
        {"threads", required_argument, NULL, 't'},  {"simd", required_argument, NULL, 's'},
        {"rounds", required_argument, NULL, 'r'},   {"in-process", no_argument, NULL, 'i'},
        {"daemon", required_argument, NULL, 'd'},   {"corpus", required_argument, NULL, 'c'},
        {"pictures", required_argument, NULL, 'p'}, {"json", no_argument, NULL, 'j'},
        {"help", no_argument, NULL, 'h'},           {0}};
    struct options options = {.daemon = BUILD_ROOT "/daemon/rasterd",
                              .rasterctl = BUILD_ROOT "/clients/rasterctl/rasterctl",
                              .corpus = SOURCE_ROOT "/../shared/corpus",
                              .threads = 2,
                              .rounds = 10,
                              .isa = isa_best()};
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (!take_option(&options, option, optarg)) {
            fprintf(option == 'h' ? stdout : stderr, "%s%s", usage, help);
            exit(option == 'h' ? 0 : 2);
        }
    }
    options.words = argv + optind;
    return options;
}

bool options_find_sample(const struct options *options, const char *name, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%s", options->corpus, name);
    bool found = access(path, R_OK) == 0;
    if (!found)
        warn("leaving out %s", path);
    return found;
}
