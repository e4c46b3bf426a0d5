#include "system/console.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/kd.h>
#include <linux/vt.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/log.h"
#include "base/util.h"

static int open_console(void)
{
    int fd = open("/dev/tty0", O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (fd >= 0)
        return fd;

    /* Someone who is logged in on a virtual terminal may change that one. */
    int error = -errno, mode;
    fd = open("/dev/tty", O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (fd >= 0 && ioctl(fd, KDGETMODE, &mode) == 0)
        return fd;
    if (fd >= 0)
        close(fd);
    return error;
}

/* Runs `change`, if there is one, unless another program manages the terminal. */
static int with_console(int (*change)(int fd))
{
    int fd = open_console();
    if (fd < 0)
        return fd;
    struct vt_mode mode;
    int error = ioctl(fd, VT_GETMODE, &mode) < 0 ? -errno : mode.mode == VT_PROCESS ? -EBUSY : 0;
    if (!error && change)
        error = change(fd);
    close(fd);
    return error;
}

static int to_graphics(int fd)
{
    return ioctl(fd, KDSETMODE, KD_GRAPHICS) < 0 || ioctl(fd, KDSKBMODE, K_OFF) < 0 ? -errno : 0;
}

static int to_text(int fd)
{
    return ioctl(fd, KDSKBMODE, K_UNICODE) < 0 || ioctl(fd, KDSETMODE, KD_TEXT) < 0 ? -errno : 0;
}

int console_probe(void)
{
    return with_console(NULL);
}

int console_take(void)
{
    return with_console(to_graphics);
}

int console_release(void)
{
    return with_console(to_text);
}

void console_light(void)
{
    glob_t found;
    if (glob("/sys/class/backlight/*/bl_power", 0, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        int fd = open(found.gl_pathv[i], O_WRONLY | O_CLOEXEC);
        if (fd < 0)
            continue;
        if (write(fd, "0", 1) < 0)
            log_warning("cannot write %s: %s", found.gl_pathv[i], strerror(errno));
        close(fd);
    }
    globfree(&found);
}

static void on_fatal_signal(int number)
{
    console_release();
    (void)raise(number);
}

void console_release_on_signals(void)
{
    static const int fatal[] = {SIGABRT, SIGALRM, SIGBUS,  SIGFPE,  SIGILL,  SIGQUIT, SIGSEGV,
                                SIGSYS,  SIGTRAP, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};
    const struct sigaction action = {.sa_handler = on_fatal_signal, .sa_flags = SA_RESETHAND};
    for (size_t i = 0; i < ARRAY_LENGTH(fatal); i++) {
        struct sigaction before;
        if (sigaction(fatal[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(fatal[i], &action, NULL);
    }
}

bool console_held_by_unit(void)
{
    return access("/run/rasterd-console", F_OK) == 0;
}
