#include "rig.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <pwd.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#include <xxhash.h>

#include <cmocka.h>

#include "base/log.h"
#include "base/ram.h"
#include "lockstep.h"
#include "output/display.h"
#include "server/peer.h"
#include "text/fonts.h"
#include "wrap.h"

/* Four tiles, three of them cut short. */
#define OUTPUT "headless:96x72"
enum { SCREENSHOT_BYTES = 96 * 72 * 3, MOST_FDS = 48 };

static char trial[128];
static struct fonts *shared_fonts;

void rig_name_trial(const char *name, struct failure failure)
{
    (void)snprintf(trial, sizeof trial, "%s, failing allocation %ld%s", name, failure.nth,
                   failure.lasting ? " and all after it" : "");
}

void require(bool condition, const char *format, ...)
{
    if (condition)
        return;
    failing_end();
    va_list arguments;
    va_start(arguments, format);
    (void)fprintf(stderr, "%s: ", trial);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    failing_print_stack();
    fail();
}

void require_same(const struct transcript *got, const struct transcript *wanted, const char *what)
{
    require(strcmp(got->text, wanted->text) == 0, "%s is\n%sbut should be\n%s", what, got->text,
            wanted->text);
}

/* Thousands of starts would bury a failure's report. */
WRAPPED(log_line);
void wrap_log_line(enum log_level level, const char *format, ...)
{
}

/* Asking the system for these would take a third of each trial. */

WRAPPED(peer_group_named);
gid_t wrap_peer_group_named(const char *name)
{
    return NO_GROUP;
}

WRAPPED(getpwuid_r);
int wrap_getpwuid_r(uid_t uid, struct passwd *entry, char *strings, size_t size, struct passwd **user)
{
    *user = NULL;
    return 0;
}

WRAPPED(ram_init);
void wrap_ram_init(struct ram *ram)
{
    *ram = (struct ram){.size = 1 << 30, .ceilings = {SIZE_MAX, SIZE_MAX, SIZE_MAX}, .allowance = SIZE_MAX};
}

WRAPPED(fonts_create);
struct fonts *wrap_fonts_create(struct loop *loop, struct problems *problems)
{
    return shared_fonts;
}

WRAPPED(fonts_destroy);
void wrap_fonts_destroy(struct fonts *fonts)
{
    if (fonts)
        cache_finish(&fonts->cache);
}

void rig_drop_fonts(void)
{
    real_fonts_destroy(shared_fonts);
    shared_fonts = NULL;
}

static int count_fds(void)
{
    struct pollfd fds[MOST_FDS];
    for (int fd = 0; fd < MOST_FDS; fd++)
        fds[fd] = (struct pollfd){fd};
    assert_true(poll(fds, MOST_FDS, 0) >= 0);
    int count = 0;
    for (int fd = 0; fd < MOST_FDS; fd++)
        count += !(fds[fd].revents & POLLNVAL);
    return count;
}

void rig_init(struct rig *rig)
{
    lockstep_reset();
    if (!shared_fonts)
        shared_fonts = real_fonts_create(NULL, NULL);
    *rig = (struct rig){.blocks = failing_live_blocks(), .fds = count_fds()};
    rig->loop = loop_create();
    /* The kernel chooses a name. */
    rig->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    struct sockaddr_un address = {AF_UNIX};
    assert_int_equal(bind(rig->listener, (struct sockaddr *)&address, sizeof address.sun_family), 0);
    assert_int_equal(listen(rig->listener, 8), 0);
}

int rig_start(struct rig *rig, const char *state_dir)
{
    struct settings settings = {.output = OUTPUT, .threads = 1, .isa = isa_best()};
    (void)snprintf(settings.state_dir, sizeof settings.state_dir, "%s", state_dir);
    int error = server_create(rig->loop, &settings, &rig->server);
    failing_end();
    return error ? error : server_listen(rig->server, rig->listener);
}

void rig_finish(struct rig *rig)
{
    if (rig->server) {
        server_stop(rig->server);
        require(!lockstep_run(rig->loop, 10 * NS_PER_S), "the daemon does not stop");
        server_destroy(rig->server);
    }
    loop_destroy(rig->loop);
    close(rig->listener);
    require(failing_live_blocks() == rig->blocks, "%ld blocks leaked", failing_live_blocks() - rig->blocks);
    require(count_fds() == rig->fds, "a descriptor leaked");
}

void rig_run(struct rig *rig, int64_t ns)
{
    require(lockstep_run(rig->loop, ns), "the daemon quit");
}

int rig_connect(struct rig *rig)
{
    struct sockaddr_un address;
    socklen_t size = sizeof address;
    assert_int_equal(getsockname(rig->listener, (struct sockaddr *)&address, &size), 0);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    assert_int_equal(connect(fd, (struct sockaddr *)&address, size), 0);
    return fd;
}

void client_send_message(int fd, const struct buffer *message, int memfd)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof memfd)] = {0};
    struct msghdr header = {.msg_iov = &(struct iovec){message->data, message->length}, .msg_iovlen = 1};
    if (memfd >= 0) {
        header.msg_control = control;
        header.msg_controllen = sizeof control;
        struct cmsghdr *part = CMSG_FIRSTHDR(&header);
        *part = (struct cmsghdr){CMSG_LEN(sizeof memfd), SOL_SOCKET, SCM_RIGHTS};
        memcpy(CMSG_DATA(part), &memfd, sizeof memfd);
    }
    ssize_t sent = sendmsg(fd, &header, MSG_NOSIGNAL);
    require(sent == (ssize_t)message->length || errno == EPIPE, "cannot send");
}

void client_send(int fd, const char *lines)
{
    client_send_message(fd, &(struct buffer){.data = (char *)lines, .length = strlen(lines)}, -1);
}

__attribute__((format(printf, 2, 3))) static void note(struct transcript *transcript, const char *format, ...)
{
    size_t length = strlen(transcript->text), room = sizeof transcript->text - length;
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(transcript->text + length, room, format, arguments);
    va_end(arguments);
    require((size_t)size < room, "too many replies");
}

bool client_read(int fd, struct transcript *transcript)
{
    char bytes[SCREENSHOT_BYTES + sizeof transcript->text];
    char *end = bytes;
    ssize_t size;
    while ((size = recv(fd, end, (size_t)(bytes + sizeof bytes - end), 0)) > 0)
        end += size;
    bool open = size < 0 && errno == EAGAIN;

    for (char *line = bytes, *next; line < end; line = next) {
        next = memchr(line, '\n', (size_t)(end - line));
        require(next, "a reply is cut short");
        note(transcript, "%.*s", (int)(++next - line), line);
        if (strncmp(line, "pixels ", strlen("pixels ")) != 0)
            continue;
        require(end - next >= SCREENSHOT_BYTES, "a screenshot is cut short");
        note(transcript, "%016" PRIx64 "\n", XXH3_64bits(next, SCREENSHOT_BYTES));
        next += SCREENSHOT_BYTES;
    }
    return open;
}

void rig_ask(struct rig *rig, const char *lines, struct transcript *replies)
{
    int fd = rig_connect(rig);
    client_send(fd, lines);
    shutdown(fd, SHUT_WR);
    rig_run(rig, MOMENT_NS);
    bool open = client_read(fd, replies);
    close(fd);
    require(!open && !strstr(replies->text, "error line="), "the daemon does not serve\n%s\nIt says\n%s",
            lines, replies->text);
}

void rig_look(struct rig *rig, struct transcript *sight)
{
    const struct list *outputs = outputs_list(compositor_outputs(rig->server->compositor));
    const struct display *display = container_of(outputs->next, struct display, output.link);
    int front = (display->back + display->buffer_count - 1) % display->buffer_count;
    note(sight, "display %016" PRIx64 "\n",
         XXH3_64bits(display->memory[front], (size_t)display->pitch[front] * (size_t)display->height));
    rig_ask(rig, "screenshot\nlist\n", sight);
}
