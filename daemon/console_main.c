/* rasterd-console: what rasterd-console.service does as root, so that the daemon needs no privileges. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "config/options.h"
#include "system/console.h"

static bool wanted(void)
{
    struct settings settings;
    struct refusal mistake; /* the daemon reports it */
    options_settings(&(struct options){0}, &settings, &mistake);
    if (settings_headless(&settings))
        return false;
    /* Unlike a desktop, a boot splash lets go when the unit asks it to. */
    int error = console_probe();
    return !error || (error == -EBUSY && access("/run/plymouth/pid", F_OK) == 0);
}

int main(int argc, char **argv)
{
    const char *action = argc == 2 ? argv[1] : "";
    if (strcmp(action, "wanted") == 0)
        return wanted() ? EXIT_SUCCESS : EXIT_FAILURE;
    bool take = strcmp(action, "take") == 0;
    if (!take && strcmp(action, "release") != 0) {
        log_error("usage: rasterd-console wanted|take|release");
        return EXIT_USAGE;
    }
    if (!take)
        console_light();
    int error = take ? console_take() : console_release();
    if (error)
        log_error("cannot %s the console: %s", action, strerror(-error));
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
