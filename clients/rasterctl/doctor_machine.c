#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clients/rasterctl/doctor.h"
#include "lib/clock.h"

enum { SYSTEMCTL_MS = 1000 };

#define START_ADVICE "Start the daemon: `systemctl enable --now rasterd`, or run `rasterd`."

static bool is_listed_in(const struct group *group, const char *user)
{
    for (char **member = group->gr_mem; *member; member++)
        if (strcmp(*member, user) == 0)
            return true;
    return false;
}

static void examine_permission(const struct options *options, const char *path)
{
    const struct passwd *account = getpwuid(geteuid());
    const char *user = account ? account->pw_name : "USER";
    struct stat file;
    if (stat(path, &file) < 0) {
        doctor_finding(options, path, RASTERD_LEVEL_ERROR, "See which one with `namei -l` on that path.",
                       "%s may not enter a folder on the way to the socket", user);
        return;
    }

    const struct group *group = getgrgid(file.st_gid);
    char advice[512];
    if (!group || file.st_gid == 0 || !(file.st_mode & S_IWGRP) || group_member(file.st_gid))
        snprintf(advice, sizeof(advice),
                 "Its mode is %04o. Give it to the group rasterd with mode 0660, and join that group.",
                 (unsigned)file.st_mode & 0777);
    else if (is_listed_in(group, user))
        snprintf(advice, sizeof(advice), "Log in again: this session began before %s joined the group %s.",
                 user, group->gr_name);
    else
        snprintf(advice, sizeof(advice),
                 "Join the group %s with `sudo usermod -aG %s %s`, then log in again.", group->gr_name,
                 group->gr_name, user);
    doctor_finding(options, path, RASTERD_LEVEL_ERROR, advice, "%s has no permission to use the socket",
                   user);
}

static void examine_socket(const struct options *options, const char *path, int error)
{
    const char *what = strerror(-error), *advice = "Check --socket and $RASTERD_SOCKET.";
    struct stat file;
    if (error == -ENOENT) {
        what = "there is no socket";
        advice = START_ADVICE " If it listens elsewhere, set $RASTERD_SOCKET.";
    } else if (error == -ECONNREFUSED && stat(path, &file) == 0 && !S_ISSOCK(file.st_mode)) {
        what = "this is not a socket";
    } else if (error == -ECONNREFUSED) {
        what = "nobody is listening on the socket; the daemon has stopped or crashed";
        advice = START_ADVICE;
    } else if (error == -ETIMEDOUT) {
        what = "something is listening but does not answer; the daemon is stuck, or can't start";
        advice = "Read its log, then restart it: `systemctl restart rasterd`.";
    } else if (error == -EPIPE) {
        what = "the connection was closed with no answer; the daemon is stopping or crashing";
        advice = "Try again, and if it stays so, read its log.";
    } else if (error == -EPROTO) {
        what = "the program that answers is not rasterd";
    }
    doctor_finding(options, path, RASTERD_LEVEL_ERROR, advice, "%s", what);
}

static pid_t start_systemctl(int output)
{
    char *argv[] = {"systemctl", "show",
                    "--property=LoadState,ActiveState,SubState,Result,NRestarts,StatusText",
                    "rasterd.service", NULL};
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) != 0)
        return -1;
    pid_t child;
    bool failed = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) ||
                  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0) ||
                  posix_spawnp(&child, argv[0], &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    return failed ? -1 : child;
}

/* Fills zeroed `text` with a NAME=VALUE string for each property, or leaves it empty if systemd is silent. */
static void ask_systemd(char *text, size_t size)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return;
    pid_t child = start_systemctl(ends[1]);
    close(ends[1]);

    int64_t start = now_ms();
    size_t length = 0;
    while (poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, time_left(start, SYSTEMCTL_MS)) > 0) {
        ssize_t got = read(ends[0], text + length, size - 2 - length);
        if (got <= 0)
            break;
        length += (size_t)got;
    }
    close(ends[0]);
    if (child > 0) {
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
    }
    for (size_t i = 0; i < length; i++)
        if (text[i] == '\n')
            text[i] = '\0';
}

static const char *property(const char *text, const char *prefix)
{
    for (; *text; text += strlen(text) + 1)
        if (strncmp(text, prefix, strlen(prefix)) == 0)
            return text + strlen(prefix);
    return "";
}

static void examine_unit(const struct options *options)
{
    char unit[2048] = "";
    ask_systemd(unit, sizeof(unit));
    const char *load = property(unit, "LoadState="), *status = property(unit, "StatusText=");
    if (!*load || strcmp(load, "not-found") == 0)
        doctor_finding(options, "rasterd.service", RASTERD_LEVEL_NOTE,
                       "The daemon logs to its standard error; look where that was sent.", "%s",
                       *load ? "systemd has no such unit"
                             : "systemd is not running here, or does not answer");
    else if (strcmp(load, "masked") == 0)
        doctor_finding(options, "rasterd.service", RASTERD_LEVEL_NOTE, "Run `systemctl unmask rasterd`.",
                       "the unit is masked");
    else
        doctor_finding(
            options, "rasterd.service", RASTERD_LEVEL_NOTE,
            "Read the log with `journalctl -b -u rasterd`; `rasterd --check` tests the configuration.",
            "the unit is %s (%s); last result: %s; restarts: %s%s%s", property(unit, "ActiveState="),
            property(unit, "SubState="), property(unit, "Result="), property(unit, "NRestarts="),
            *status ? "; last status: " : "", status);
}

static void examine_devices(const struct options *options)
{
    glob_t found;
    if (glob("/dev/{dri/card,fb}[0-9]*", GLOB_BRACE | GLOB_NOSORT, NULL, &found) == GLOB_NOMATCH)
        doctor_finding(
            options, "/dev", RASTERD_LEVEL_WARNING,
            "Load the display's kernel driver, and take `nomodeset` off the kernel's command line. "
            "A container needs the device passed in.",
            "there is no display device: neither /dev/dri/card* nor /dev/fb*");
    globfree(&found);
}

void doctor_examine_machine(const struct options *options, int error)
{
    if (error == -EACCES)
        examine_permission(options, options->socket);
    else
        examine_socket(options, options->socket, error);
    examine_unit(options);
    examine_devices(options);
}
