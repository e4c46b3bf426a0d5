/* Runs a loader, which holds the file decoders so that rasterctl starts quickly. */
#pragma once

#include <sys/types.h>

#include "clients/rasterctl/failure.h"

#define IMAGE_LOADER "rasterd-loader"
#define MODEL_LOADER "rasterd-model-loader"
#define PNG_WRITER "rasterd-png"

struct loader {
    const char *name;
    pid_t pid;
    int output; /* a pipe from its standard output */
    int errors; /* a memfd that takes its standard error */
};

/* `argv` starts with one of those names and ends with NULL. `input` becomes its standard input. */
enum status loader_start(struct loader *loader, char **argv, int input, struct failure *failure);

/* Once its output has ended: waits for it, and fails with its message if it failed. */
enum status loader_wait(struct loader *loader, struct failure *failure);

/* Instead of loader_wait, when its output is no longer wanted. */
void loader_cancel(struct loader *loader);
