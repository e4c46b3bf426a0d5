/* Preloaded into the daemon: looking up a user reads the FIFO in $ACCOUNTS_FIFO to its end first. */
#include <fcntl.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

static int answer(struct passwd *entry, struct passwd **result)
{
    const char *path = getenv("ACCOUNTS_FIFO");
    int fd = path ? open(path, O_RDONLY) : -1;
    for (char byte; read(fd, &byte, 1) > 0;)
        continue;
    close(fd);
    *entry = (struct passwd){.pw_name = "remote", .pw_uid = getuid()};
    *result = entry;
    return 0;
}

int getpwuid_r(uid_t uid, struct passwd *resultbuf, char *buffer, size_t buflen, struct passwd **result)
{
    return answer(resultbuf, result);
}

int getpwnam_r(const char *name, struct passwd *resultbuf, char *buffer, size_t buflen,
               struct passwd **result)
{
    return answer(resultbuf, result);
}
