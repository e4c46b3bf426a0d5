#include "tests/fuzz/files/scratch.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"

static void remove_folder(void)
{
    scratch_empty();
    rmdir(scratch_folder());
}

const char *scratch_folder(void)
{
    static char path[] = "/dev/shm/rasterd-fuzz-XXXXXX";
    static const char *folder;
    if (!folder)
        REQUIRE((folder = mkdtemp(path)) && atexit(remove_folder) == 0);
    return folder;
}

void scratch_write(const char *name, const void *data, size_t size, char path[PATH_MAX])
{
    (void)snprintf(path, PATH_MAX, "%s/%s", scratch_folder(), name);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    REQUIRE(fd >= 0 && write(fd, data, size) == (ssize_t)size);
    close(fd);
}

void scratch_empty(void)
{
    DIR *listing = opendir(scratch_folder());
    REQUIRE(listing);
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (entry->d_type == DT_REG)
            unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
}
