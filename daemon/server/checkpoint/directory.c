#include "server/checkpoint/directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/log.h"
#include "base/util.h"

#define ROOT_MAGIC "RSTRDCKP"
#define STATUS_NAME "status"

enum { FORMAT_VERSION = 1, MAX_ROOT_BYTES = 64 << 20, FILE_MODE = 0600, FOLDER_MODE = 0700 };

/* Everything hangs from the root, so it is kept twice. */
static const struct {
    const char *name, *next;
} roots[] = {{"root", "root.new"}, {"root.copy", "root.copy.new"}};

struct root_header {
    char magic[8];
    uint64_t checksum; /* of what follows the header, seeded with the version */
    uint64_t version;
};

struct status_slot {
    struct status status;
    uint64_t checksum;
};

int directory_open_file(const struct directory *directory, const char *name, int access)
{
    int fd = openat(directory->fd, name, access | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return -errno;
    struct stat file;
    if (fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && file.st_uid == geteuid())
        return fd;
    close(fd);
    return -EPERM;
}

/* The mode is set apart, as the umask may take away even what we need ourselves. */
static int create_file(const struct directory *directory, const char *name)
{
    int fd = openat(directory->fd, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);
    if (fd < 0)
        return -errno;
    fchmod(fd, FILE_MODE);
    return fd;
}

int directory_create_file(const struct directory *directory, const char *name)
{
    unlinkat(directory->fd, name, 0);
    return create_file(directory, name);
}

/* The lock is on a file that only we can open. Anyone who can read a directory can lock it. */
static int lock_status(struct directory *directory)
{
    int fd = create_file(directory, STATUS_NAME);
    if (fd < 0 && (fd = directory_open_file(directory, STATUS_NAME, O_RDWR)) < 0 && fd != -EMFILE &&
        fd != -ENFILE && fd != -ENOMEM)
        fd = directory_create_file(directory, STATUS_NAME);
    if (fd < 0)
        return fd;
    directory->status_fd = fd;
    return flock(fd, LOCK_EX | LOCK_NB) < 0 ? -errno : 0;
}

static bool is_our_name(const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(roots); i++)
        if (strcmp(name, roots[i].name) == 0 || strcmp(name, roots[i].next) == 0)
            return true;
    return strcmp(name, STATUS_NAME) == 0 || strncmp(name, PACK_PREFIX, strlen(PACK_PREFIX)) == 0;
}

/* Files may have been copied here with any mode. Tells whether the directory holds nothing else. */
static bool make_files_private(const struct directory *directory, const char *path)
{
    DIR *listing = opendir(path);
    if (!listing)
        return false;
    bool alone = true;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        int fd = is_our_name(entry->d_name) ? directory_open_file(directory, entry->d_name, O_RDONLY) : -1;
        if (fd >= 0) {
            fchmod(fd, FILE_MODE);
            close(fd);
        } else if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            alone = false;
        }
    }
    closedir(listing);
    return alone;
}

/* A directory that has other uses, such as /tmp or the one with the socket, is not ours to close. */
static void make_private(const struct directory *directory, const char *path)
{
    bool alone = make_files_private(directory, path);
    struct stat folder;
    if (fstat(directory->fd, &folder) < 0)
        return;
    bool ours = alone && folder.st_uid == geteuid() && !(folder.st_mode & S_ISVTX);
    if (!(ours && fchmod(directory->fd, FOLDER_MODE) == 0) && folder.st_mode & (S_IWGRP | S_IWOTH))
        log_warning(
            "others may write to %s, and so spoil what is saved; give --state-dir a folder of its own", path);
}

int directory_open(struct directory *directory, const char *path)
{
    *directory = (struct directory){-1, -1};
    if (mkdir(path, FOLDER_MODE) == 0 ? chmod(path, FOLDER_MODE) < 0 : errno != EEXIST)
        return -errno;
    directory->fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int error = directory->fd < 0 ? -errno : lock_status(directory);
    if (error)
        directory_close(directory);
    else
        make_private(directory, path);
    return error;
}

void directory_close(struct directory *directory)
{
    if (directory->status_fd >= 0)
        close(directory->status_fd);
    if (directory->fd >= 0)
        close(directory->fd);
    *directory = (struct directory){-1, -1};
}

bool directory_exists(const struct directory *directory)
{
    struct stat file;
    return directory->status_fd >= 0 && fstat(directory->status_fd, &file) == 0 && file.st_nlink > 0;
}

bool directory_is_memory(const struct directory *directory)
{
    struct statfs system;
    return fstatfs(directory->fd, &system) == 0 &&
           ((uint32_t)system.f_type == TMPFS_MAGIC || (uint32_t)system.f_type == RAMFS_MAGIC);
}

bool directory_has_root(const char *path)
{
    char root[PATH_MAX];
    (void)snprintf(root, sizeof root, "%s/%s", path, roots[0].name);
    return access(root, F_OK) == 0;
}

int file_read(int fd, void *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got <= 0)
            return got < 0 ? -errno : -EBADMSG;
        done += (size_t)got;
    }
    return 0;
}

int file_write(int fd, const void *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t put = pwrite(fd, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (put <= 0)
            return put < 0 ? -errno : -ENOSPC;
        done += (size_t)put;
    }
    return 0;
}

struct status directory_read_status(const struct directory *directory)
{
    for (size_t i = 0; i < 2; i++) {
        struct status_slot slot;
        if (file_read(directory->status_fd, &slot, sizeof slot, i * sizeof slot) == 0 &&
            slot.checksum == XXH3_64bits(&slot.status, sizeof slot.status) && slot.status.seq >= 0 &&
            slot.status.seq <= MAX_COUNTER)
            return slot.status;
    }
    return (struct status){0};
}

int directory_write_status(const struct directory *directory, struct status status)
{
    struct status_slot slot = {status, XXH3_64bits(&status, sizeof status)};
    return file_write(directory->status_fd, (struct status_slot[]){slot, slot}, 2 * sizeof slot, 0);
}

static int read_root(int fd, struct buffer *root)
{
    struct root_header header;
    off_t end = lseek(fd, 0, SEEK_END);
    if (end < (off_t)sizeof header || end > MAX_ROOT_BYTES)
        return -EBADMSG;
    size_t size = (size_t)end - sizeof header;
    char *bytes = buffer_reserve(root, size + 1);
    if (!bytes)
        return -ENOMEM;
    if (file_read(fd, &header, sizeof header, 0) < 0 || file_read(fd, bytes, size, sizeof header) < 0 ||
        memcmp(header.magic, ROOT_MAGIC, sizeof header.magic) != 0)
        return -EBADMSG;
    if (header.version > FORMAT_VERSION)
        return -EPROTO;
    if (header.checksum != XXH3_64bits_withSeed(bytes, size, header.version))
        return -EBADMSG;
    root->length = size;
    return 0;
}

int directory_read_root(const struct directory *directory, struct buffer *root)
{
    int result = -ENOENT;
    for (size_t i = 0; i < ARRAY_LENGTH(roots) && result; i++) {
        int fd = directory_open_file(directory, roots[i].name, O_RDONLY);
        if (fd != -ENOENT)
            result = fd < 0 ? -EBADMSG : read_root(fd, root);
        if (fd >= 0)
            close(fd);
    }
    return result;
}

static int write_root(const struct directory *directory, const char *name, const struct buffer *root)
{
    if (root->length > MAX_ROOT_BYTES - sizeof(struct root_header))
        return -EFBIG;
    struct root_header header = {ROOT_MAGIC, XXH3_64bits_withSeed(root->data, root->length, FORMAT_VERSION),
                                 FORMAT_VERSION};
    int fd = directory_create_file(directory, name);
    if (fd < 0)
        return fd;
    int error = file_write(fd, &header, sizeof header, 0);
    if (!error)
        error = file_write(fd, root->data, root->length, sizeof header);
    close(fd);
    return error;
}

int directory_write_root(const struct directory *directory, const struct buffer *root)
{
    int error = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(roots) && !error; i++)
        error = write_root(directory, roots[i].next, root);
    for (size_t i = 0; i < ARRAY_LENGTH(roots); i++) {
        if (!error && renameat(directory->fd, roots[i].next, directory->fd, roots[i].name) < 0)
            error = -errno;
        if (error)
            unlinkat(directory->fd, roots[i].next, 0);
    }
    return error;
}

void directory_remove_root(const struct directory *directory)
{
    for (size_t i = 0; i < ARRAY_LENGTH(roots); i++)
        unlinkat(directory->fd, roots[i].name, 0);
}
