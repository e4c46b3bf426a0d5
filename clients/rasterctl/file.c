#include "clients/rasterctl/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "protocol/write_all.h"

static int write_in_place(const char *path, const struct buffer *contents)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
    if (fd < 0)
        return -errno;
    int result = write_all(fd, contents->data, contents->length);
    close(fd);
    return result;
}

/* Gives a new file the owner and mode of the one it replaces, or else those that open() would have. */
static int inherit_access(int fd, const struct stat *old)
{
    if (old && fchown(fd, old->st_uid, old->st_gid) < 0 && errno != EPERM)
        return -errno;
    mode_t mask = umask(0);
    umask(mask);
    /* FAT has no modes, and says EPERM. */
    return fchmod(fd, old ? old->st_mode & 0777 : 0666 & ~mask) < 0 && errno != EPERM ? -errno : 0;
}

static int replace_file(const char *path, const struct stat *old, const struct buffer *contents)
{
    const char *slash = strrchr(path, '/');
    char temporary[PATH_MAX];
    if (snprintf(temporary, sizeof(temporary), "%.*s.rasterctl-XXXXXX", slash ? (int)(slash - path + 1) : 0,
                 path) >= (int)sizeof(temporary))
        return -ENAMETOOLONG;

    int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return -errno;
    int result = inherit_access(fd, old);
    if (result == 0)
        result = write_all(fd, contents->data, contents->length);
    if (result == 0 && (fsync(fd) < 0 || rename(temporary, path) < 0))
        result = -errno;
    if (result < 0)
        unlink(temporary);
    close(fd);
    return result;
}

int file_save(const char *path, const struct buffer *contents)
{
    struct stat old;
    char target[PATH_MAX];
    bool exists = stat(path, &old) == 0;
    /* A device, or a link to a file that is not there yet. */
    if (exists ? !S_ISREG(old.st_mode) : lstat(path, &old) == 0)
        return write_in_place(path, contents);
    if (exists && (access(path, W_OK) < 0 || !realpath(path, target)))
        return -errno;

    /* Ctrl-C must not leave the temporary file behind. */
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    int result = exists ? replace_file(target, &old, contents) : replace_file(path, NULL, contents);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return result;
}
