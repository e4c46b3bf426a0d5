/* A folder in RAM for the targets whose parsers read files. It goes when the process exits. */
#pragma once

#include <limits.h>
#include <stddef.h>

const char *scratch_folder(void);
void scratch_write(const char *name, const void *data, size_t size, char path[PATH_MAX]);
void scratch_empty(void);
