/* Models name their files as the machine that wrote them did: with backslashes, drives and any case. */
#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clients/loader/fail.h"
#include "clients/loader/model_file.h"

void model_file_decode_uri(char *uri)
{
    char *to = uri;
    for (const char *at = uri; *at; to++) {
        bool is_escape = at[0] == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
        *to = (char)(is_escape ? strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : *at);
        at += is_escape ? 3 : 1;
    }
    *to = '\0';
}

/* `path` is a folder that ends in a slash, and `part` follows it in the same string. */
static void mend_case(char *path, char *part)
{
    char first = *part;
    *part = '\0';
    DIR *folder = opendir(path);
    *part = first;
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strcasecmp(entry->d_name, part) == 0) {
            memcpy(part, entry->d_name, strlen(part) + 1);
            break;
        }
    }
    closedir(folder);
}

/* Mends the case of the parts from `start` on, and tells whether the path is then a file's. */
static bool resolve(char *path, size_t start)
{
    for (char *part = path + start; *part;) {
        char *end = strchrnul(part, '/'), separator = *end;
        *end = '\0';
        if (access(path, F_OK) != 0)
            mend_case(path, part);
        *end = separator;
        part = separator ? end + 1 : end;
    }
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool try_path(char path[PATH_MAX], const char *folder, const char *within, const char *name)
{
    int length = snprintf(path, PATH_MAX, "%s%s%s", folder, within, name);
    return length < PATH_MAX && resolve(path, strlen(folder));
}

char *model_file_find(const struct model_file *file, const char *name)
{
    char folder[PATH_MAX], spelled[PATH_MAX], path[PATH_MAX];
    const char *slash = strrchr(file->path, '/');
    snprintf(folder, sizeof(folder), "%.*s/", slash ? (int)(slash - file->path) : 1,
             slash ? file->path : ".");
    snprintf(spelled, sizeof(spelled), "%s", name);
    for (char *at = spelled; (at = strchr(at, '\\'));)
        *at = '/';

    bool found = spelled[0] == '/' && try_path(path, "/", "", spelled + 1);
    /* Then ever less of its start, which may name folders that stayed behind. */
    const char *last = spelled;
    for (const char *rest = spelled; !found && rest; rest = strchr(rest, '/')) {
        rest += *rest == '/';
        last = rest;
        found = try_path(path, folder, "", rest);
    }
    if (!found && !try_path(path, folder, "textures/", last))
        return NULL;
    return memcpy(allocate(file->label, strlen(path) + 1, 1), path, strlen(path) + 1);
}
