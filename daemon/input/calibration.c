#include "input/calibration.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "input/mapping.h"

#define BLANKS " \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MAX_FILE_BYTES 4096

static struct calibration_path path_of(const char *folder, const struct profile *profile, bool by_port)
{
    char name[224];
    snprintf(name, sizeof name, "%s-%.100s%s%.100s", profile->id, profile->name, by_port ? "-at-" : "",
             by_port ? profile->port : "");
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at))
            *at = '-';
    struct calibration_path path;
    snprintf(path.text, sizeof path.text, "%.255s/%s.calibration", folder, name);
    return path;
}

static const char *skip_comments(const char *text)
{
    while (*(text += strspn(text, BLANKS)) == '#')
        text += strcspn(text, "\r\n");
    return text;
}

static bool parse(const char *text, struct input_matrix *matrix)
{
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    double *const terms[] = {&matrix->xx, &matrix->xy, &matrix->x0, &matrix->yx, &matrix->yy, &matrix->y0};
    for (size_t i = 0; i < ARRAY_LENGTH(terms); i++) {
        char *end;
        text = skip_comments(text);
        *terms[i] = strtod(text, &end);
        if (end == text)
            return false;
        text = end;
    }
    return !*skip_comments(text) && matrix_usable(matrix);
}

static int read_matrix(const char *path, struct input_matrix *matrix)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return -errno;
    char text[MAX_FILE_BYTES + 1];
    ssize_t length = read(fd, text, MAX_FILE_BYTES);
    int error = length < 0 ? -errno : 0;
    close(fd);
    if (length < 0)
        return error;
    text[length] = '\0';
    return length < MAX_FILE_BYTES && strlen(text) == (size_t)length && parse(text, matrix) ? 0 : -EBADMSG;
}

int calibration_load(const char *folder, const struct profile *profile, struct input_matrix *matrix,
                     struct calibration_path *path)
{
    *path = path_of(folder, profile, true);
    int error = read_matrix(path->text, matrix);
    if (error == -ENOENT) {
        *path = path_of(folder, profile, false);
        error = read_matrix(path->text, matrix);
    }
    if (error)
        *matrix = MATRIX_IDENTITY;
    return error;
}

static int write_matrix(const char *path, const struct input_matrix *matrix)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0644);
    if (fd < 0)
        return -errno;
    int written = dprintf(fd,
                          "# From the device's axes to the unrotated panel's, both from 0 to 1.\n"
                          "%.9g %.9g %.9g\n%.9g %.9g %.9g\n",
                          matrix->xx, matrix->xy, matrix->x0, matrix->yx, matrix->yy, matrix->y0);
    int error = written < 0 || fsync(fd) < 0 ? -errno : 0;
    close(fd);
    return error;
}

static void sync_folder(const char *folder)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return;
    fsync(fd);
    close(fd);
}

int calibration_save(const char *folder, const struct profile *profile, bool has_twin,
                     const struct input_matrix *matrix)
{
    if (mkdir(folder, 0755) < 0 && errno != EEXIST)
        return -errno;
    struct calibration_path path = path_of(folder, profile, true);
    if (!has_twin && access(path.text, F_OK) < 0)
        path = path_of(folder, profile, false);
    char draft[sizeof path.text + sizeof ".new"];
    snprintf(draft, sizeof draft, "%s.new", path.text);

    int error = write_matrix(draft, matrix);
    if (!error && rename(draft, path.text) < 0)
        error = -errno;
    if (error)
        unlink(draft);
    else
        sync_folder(folder);
    return error;
}

/* A read-only file system would refuse to remove even what it doesn't have. */
static int remove_if_there(struct calibration_path path)
{
    return (access(path.text, F_OK) < 0 && errno == ENOENT) || unlink(path.text) == 0 ? 0 : -errno;
}

int calibration_remove(const char *folder, const struct profile *profile)
{
    int error = remove_if_there(path_of(folder, profile, false));
    if (!error)
        error = remove_if_there(path_of(folder, profile, true));
    sync_folder(folder);
    return error;
}
