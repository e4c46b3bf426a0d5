#include "clients/rasterctl/video_link.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

#include "clients/rasterctl/execute.h"

#define NS_PER_S INT64_C(1000000000)

enum { ABSENCE_MS = 10000 };

int64_t video_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

/* A clip that loops ends only by a signal, and its report is wanted then too. Ignored ones stay so. */
static void catch_signals(struct video_link *link)
{
    static const int ending[] = {SIGINT, SIGTERM};
    sigset_t mask;
    sigemptyset(&mask);
    for (size_t i = 0; i < sizeof(ending) / sizeof(ending[0]); i++) {
        struct sigaction action;
        if (sigaction(ending[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&mask, ending[i]);
    }
    link->signals = signalfd(-1, &mask, SFD_CLOEXEC | SFD_NONBLOCK);
    if (link->signals >= 0)
        sigprocmask(SIG_BLOCK, &mask, &link->old_mask);
}

enum status video_link_init(struct video_link *link, const struct session *outer)
{
    *link = (struct video_link){.frames = {{.memfd = -1}, {.memfd = -1}}, .signals = -1};
    session_init(&link->session, outer->options, outer->failure);
    if (outer->options->print)
        return STATUS_OK;

    /* Something that changes nothing, to learn that a daemon is there. */
    const struct command hello = {.verb = &verbs[VERB_ONERROR], .onerror.action = RASTERD_ACTION_CONTINUE};
    enum status status = session_send(&link->session, &hello);
    status = status ? status : session_settle(&link->session);
    if (status)
        return status;
    rasterd_set_reconnect(link->session.connection, RASTERD_RECONNECT_ALWAYS);
    catch_signals(link);
    return STATUS_OK;
}

static void frame_finish(struct video_frame *frame)
{
    if (frame->bytes)
        munmap(frame->bytes, frame->capacity);
    if (frame->memfd >= 0)
        close(frame->memfd);
    *frame = (struct video_frame){.memfd = -1};
}

void video_link_finish(struct video_link *link)
{
    session_finish(&link->session);
    frame_finish(&link->frames[0]);
    frame_finish(&link->frames[1]);
    if (link->signals < 0)
        return;
    close(link->signals);
    sigprocmask(SIG_SETMASK, &link->old_mask, NULL);
    if (link->signal)
        raise(link->signal);
}

uint8_t *video_link_prepare(struct video_link *link, const struct command *planes)
{
    struct video_frame *frame = &link->frames[link->filling];
    size_t size = planes->planes.pixels.count;
    if (size > frame->capacity) {
        frame_finish(frame);
        frame->memfd = memfd_create("rasterd-video", MFD_CLOEXEC);
        if (frame->memfd < 0 || ftruncate(frame->memfd, (off_t)size) < 0)
            return NULL;
        void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, frame->memfd, 0);
        if (bytes == MAP_FAILED)
            return NULL;
        frame->bytes = bytes;
        frame->capacity = size;
    }
    frame->command = (struct command){.verb = planes->verb, .planes = planes->planes};
    frame->command.planes.pixels.values = frame->bytes;
    return frame->bytes;
}

static bool daemon_is_free(const struct rasterd *connection)
{
    return !connection || (connection_away_ms(connection) < 0 && !connection_at_risk(connection));
}

bool video_link_ready(const struct video_link *link)
{
    return daemon_is_free(link->session.connection);
}

/* Sends and receives without waiting. */
static enum status exchange(struct video_link *link)
{
    struct session *session = &link->session;
    int result = rasterd_dispatch(session->connection);
    for (const struct rasterd_message *received; (received = rasterd_next_message(session->connection));) {
        const struct message *message = received_message(received);
        if (message->kind == MESSAGE_ERROR) {
            const char *text = message_text(message, "message");
            return fail(session->failure, STATUS_REFUSED, "%s", text ? text : message->line);
        }
        if (message->kind == MESSAGE_RECONNECTED) {
            session_note_restart(session);
            link->owed = link->frames[!link->filling].bytes != NULL;
        }
    }
    if (result < 0)
        return fail(session->failure, STATUS_NO_DAEMON, "the daemon at %s closed the connection",
                    session->options->socket);
    return STATUS_OK;
}

static enum status send_frame(struct video_link *link, const struct video_frame *frame)
{
    struct session *session = &link->session;
    struct rasterd *connection = session->connection;
    link->owed = false;
    if (!connection) {
        enum status status = execute(session, &frame->command);
        return status ? status : flush_output(session->failure);
    }
    if (connection_send_memfd(connection, &frame->command, frame->memfd) < 0 ||
        connection_send_command(connection, &(struct command){.verb = &verbs[VERB_SYNC]}) < 0) {
        struct refusal why;
        refuse(&why, "%s", rasterd_error(connection));
        enum status status = exchange(link);
        return status ? status : fail(session->failure, STATUS_REFUSED, "%s", why.message);
    }
    return exchange(link);
}

enum status video_link_send(struct video_link *link)
{
    link->filling = !link->filling;
    return send_frame(link, &link->frames[!link->filling]);
}

/* A new daemon has no frame, and the next may be long in coming. */
static enum status pay_debt(struct video_link *link)
{
    return link->owed && video_link_ready(link) ? send_frame(link, &link->frames[!link->filling]) : STATUS_OK;
}

enum status video_link_wait(struct video_link *link, int fd, int64_t deadline)
{
    enum status status = pay_debt(link);
    if (status)
        return status;
    struct rasterd *connection = link->session.connection;
    struct pollfd fds[] = {
        {connection ? rasterd_fd(connection) : -1, POLLIN, 0}, {link->signals, POLLIN, 0}, {fd, POLLIN, 0}};
    int64_t left = deadline - video_now();
    struct timespec timeout = {left > 0 ? left / NS_PER_S : 0, left > 0 ? left % NS_PER_S : 0};
    if (ppoll(fds, 3, deadline == VIDEO_NO_DEADLINE ? NULL : &timeout, NULL) < 0 && errno != EINTR)
        return fail(link->session.failure, STATUS_REFUSED, "can't wait: %s", strerror(errno));

    struct signalfd_siginfo caught;
    if (fds[1].revents && read(link->signals, &caught, sizeof(caught)) == sizeof(caught)) {
        link->signal = (int)caught.ssi_signo;
        return STATUS_REFUSED;
    }
    return fds[0].revents ? exchange(link) : STATUS_OK;
}

enum status video_link_settle(struct video_link *link)
{
    struct session *session = &link->session;
    enum status status;
    while (!(status = pay_debt(link)) && !video_link_ready(link)) {
        if (connection_away_ms(session->connection) > ABSENCE_MS)
            return fail(session->failure, STATUS_NO_DAEMON,
                        "no daemon has answered at %s for %d s. Is rasterd running?",
                        session->options->socket, ABSENCE_MS / 1000);
        if ((status = video_link_wait(link, -1, video_now() + NS_PER_S)))
            break;
    }
    return status;
}
