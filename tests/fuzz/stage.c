#include "tests/fuzz/stage.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/log.h"
#include "base/ram.h"
#include "protocol/binary.h"
#include "protocol/text.h"
#include "protocol/upload.h"
#include "server/connection.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/mutate.h"
#include "text/text.h"

enum { MEMORY = 128 << 20, FIRST_UID = 1000, READ_BYTES = 65536 };

/* A job gets the first until its input has had the second. Past the third, something doesn't yield. */
#define JOB_NS (60 * NS_PER_MS)
#define INPUT_NS (250 * NS_PER_MS)
#define STALL_NS (10 * NS_PER_S)

#define LOOK_NS (10 * NS_PER_MS)

/* The linker puts the functions below in place of the daemon's, and they have no other way to this. */
static struct {
    unsigned user;     /* who is connecting */
    int64_t cpu_start; /* of this input */
    struct fonts *fonts;
    struct problems font_problems;
} shared;

#define WRAP(name) __typeof__(name) __wrap_##name, __real_##name

WRAP(ram_init);
WRAP(peer_identify);
WRAP(pool_submit);
WRAP(fonts_create);
WRAP(fonts_destroy);
WRAP(log_line);

static int64_t cpu_spent(void)
{
    return clock_ns(CLOCK_PROCESS_CPUTIME_ID) - shared.cpu_start;
}

void __wrap_ram_init(struct ram *ram)
{
    *ram = (struct ram){MEMORY, {SIZE_MAX, SIZE_MAX, SIZE_MAX}, SIZE_MAX};
}

int __wrap_peer_identify(int fd, gid_t admin_group, struct peer *peer)
{
    int error = __real_peer_identify(fd, admin_group, peer);
    peer->uid = shared.user ? FIRST_UID + shared.user : 0;
    peer->admin = !shared.user;
    return error;
}

void __wrap_pool_submit(struct pool *pool, struct job *job)
{
    if (job->cpu_limit)
        job->cpu_limit = cpu_spent() < INPUT_NS ? JOB_NS : 1;
    __real_pool_submit(pool, job);
}

/* Listing the fonts takes longer than a hundred inputs, so all servers have the same. */
struct fonts *__wrap_fonts_create(struct loop *loop, struct problems *problems)
{
    return shared.fonts;
}

void __wrap_fonts_destroy(struct fonts *fonts)
{
}

/* Fontconfig keeps offsets in place of pointers, so what it holds for those fonts looks lost. */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:libfontconfig\n";
}

void __wrap_log_line(enum log_level level, const char *format, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
}

void stage_prepare(struct stage *stage)
{
    if (stage->loop)
        return;
    stage->loop = loop_create();
    problems_init(&shared.font_problems);
    shared.fonts = __real_fonts_create(stage->loop, &shared.font_problems);
    REQUIRE(stage->loop && shared.fonts);
}

void stage_start(struct stage *stage, unsigned screen)
{
    const struct settings screens[STAGE_SCREENS] = {
        {"headless:96x80", .threads = 1, .isa = isa_best()},
        {"headless:67x131", .threads = 1, .isa = ISA_NONE, .rotation = 90},
        {"headless:200x70", .threads = 2, .isa = isa_supported(ISA_SSE2) ? ISA_SSE2 : isa_best()},
        {"headless:50x40", .threads = 1, .isa = isa_best(), .width = 100, .height = 70, .rotation = 180},
    };
    struct settings settings = screens[screen % STAGE_SCREENS];
    settings.repeat_delay_ns = 500 * NS_PER_MS;
    settings.repeat_rate = 25;
    settings.idle_brightness = 0.2;
    shared.cpu_start = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    REQUIRE(server_create(stage->loop, &settings, &stage->server) == 0);
}

void stage_stop(struct stage *stage)
{
    server_stop(stage->server);
    REQUIRE(loop_run(stage->loop) == 0);
    server_destroy(stage->server);
    buffer_finish(&stage->replies);
    REQUIRE(cpu_spent() < STALL_NS);
}

int stage_connect(struct stage *stage, unsigned user)
{
    int ends[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) == 0);
    shared.user = user;
    connection_accept(stage->server, ends[0]);
    return ends[1];
}

static void send_bytes(int fd, struct scan bytes, int memfd)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof memfd)] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)bytes.at, scan_length(bytes)},
                             .msg_iovlen = 1};
    if (memfd >= 0) {
        message.msg_control = control;
        message.msg_controllen = sizeof control;
        struct cmsghdr *header = CMSG_FIRSTHDR(&message);
        *header = (struct cmsghdr){CMSG_LEN(sizeof memfd), SOL_SOCKET, SCM_RIGHTS};
        memcpy(CMSG_DATA(header), &memfd, sizeof memfd);
    }
    (void)sendmsg(fd, &message, MSG_NOSIGNAL);
}

void stage_send_text(int fd, struct scan script)
{
    send_bytes(fd, script, -1);
}

static void send_command(int fd, const struct command *command)
{
    struct buffer message = {0};
    int memfd = upload_size(command) && !command_has_more(command) ? upload_create(command) : -1;
    if (binary_encode(&message, command, memfd >= 0) == 0)
        send_bytes(fd, scan_bytes(message.data, message.length), memfd);
    if (memfd >= 0)
        close(memfd);
    buffer_finish(&message);
}

void stage_send_binary(int fd, struct scan script)
{
    send_bytes(fd, scan_bytes(BINARY_HELLO, BINARY_HELLO_SIZE), -1);
    while (!scan_done(script)) {
        struct scan line = take_line(&script);
        struct arena arena = {0};
        struct command *command;
        struct refusal refusal;
        if (text_parse_line(line.at, scan_length(line), &arena, &command, &refusal) == 0 && command)
            send_command(fd, command);
        arena_finish(&arena);
    }
}

static void on_replies(struct watch *watch, uint32_t events)
{
    struct stage *stage = container_of(watch, struct stage, client);
    ssize_t size = read(watch->fd, buffer_reserve(&stage->replies, READ_BYTES), READ_BYTES);
    if (size > 0)
        stage->replies.length += (size_t)size;
    else if (size == 0 || errno != EAGAIN)
        loop_quit(stage->loop);
}

/* The server would keep a subscriber for as long as that listens. */
static void look_for_subscriber(struct timer *timer)
{
    struct stage *stage = container_of(timer, struct stage, look);
    const struct connection *connection;
    list_each (connection, &stage->server->connections, link)
        if (connection->id == stage->server->connection_serial &&
            (connection->subscription.kinds || connection->tracer) && connection->taken_all &&
            connection->batch_count == 0)
            loop_quit(stage->loop);
    timer_start(timer, now_ns() + LOOK_NS);
}

void stage_hear_out(struct stage *stage, int fd)
{
    stage->replies.length = 0;
    shutdown(fd, SHUT_WR);
    REQUIRE(watch_start(&stage->client, stage->loop, fd, EPOLLIN, on_replies) == 0);
    timer_init(&stage->look, stage->loop, look_for_subscriber);
    timer_start(&stage->look, now_ns() + LOOK_NS);
    REQUIRE(loop_run(stage->loop) == 0);
    timer_stop(&stage->look);
    watch_stop(&stage->client);
    close(fd);
}
