/* rasterd-model-loader is a program of its own, because loading assimp would double the cost of a small
 * image. */
#include <stdio.h>
#include <string.h>

#include "clients/loader/fail.h"
#include "clients/loader/subcommands.h"

int main(int argc, char **argv)
{
    if (argc < 3 || strcmp(argv[1], "model") != 0) {
        fputs("usage: rasterd-model-loader model FILE [KEY=VALUE]... (rasterctl runs this)\n", stderr);
        return 2;
    }
    model_main(argc - 1, argv + 1);
    fail_unless_flushed();
    return 0;
}
