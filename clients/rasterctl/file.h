/* Saves what rasterctl has been asked for. */
#pragma once

#include "protocol/memory.h"

/* The file is whole or untouched, and a symbolic link to it stays one. 0 or a negative errno. */
int file_save(const char *path, const struct buffer *contents);
