/* rasterd-loader does rasterctl's work on files, so that rasterctl needn't link the libraries for it. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "clients/loader/fail.h"
#include "clients/loader/subcommands.h"

int main(int argc, char **argv)
{
    if (argc > 1 && strcasecmp(argv[1], "model") == 0) {
        model_main(argc - 1, argv + 1);
    } else if (argc > 3 && strcmp(argv[1], "image") == 0) {
        image_main(argc - 1, argv + 1);
    } else if (argc > 3 && strcmp(argv[1], "asset") == 0) {
        asset_main(argc - 1, argv + 1);
    } else if (argc == 4 && strcmp(argv[1], "png") == 0) {
        screenshot_main(argc - 1, argv + 1);
    } else {
        fputs("usage: rasterd-loader model|image|asset|png ARGUMENT... (rasterctl runs this)\n", stderr);
        return 2;
    }
    if (fflush(stdout) != 0)
        fail("cannot write", "%s", strerror(errno));
    return 0;
}
