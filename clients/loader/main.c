/* rasterd-loader does rasterctl's work on files, so that rasterctl needn't link the libraries for it. */
#include <stdio.h>
#include <string.h>

#include "clients/loader/fail.h"
#include "clients/loader/subcommands.h"

int main(int argc, char **argv)
{
    if (argc > 3 && strcmp(argv[1], "image") == 0) {
        image_main(argc - 1, argv + 1);
    } else if (argc > 3 && strcmp(argv[1], "asset") == 0) {
        asset_main(argc - 1, argv + 1);
    } else if (argc == 4 && strcmp(argv[1], "terrain") == 0) {
        terrain_main(argc - 1, argv + 1);
    } else {
        fputs("usage: rasterd-loader image|asset|terrain ARGUMENT... (rasterctl runs this)\n", stderr);
        return 2;
    }
    fail_unless_flushed();
    return 0;
}
