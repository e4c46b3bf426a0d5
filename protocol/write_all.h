#pragma once

#include <errno.h>
#include <unistd.h>

/* For a descriptor that blocks. 0, or a negative errno. */
static inline int write_all(int fd, const char *data, size_t size)
{
    while (size > 0) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, data, size));
        if (written < 0)
            return -errno;
        data += written;
        size -= (size_t)written;
    }
    return 0;
}
