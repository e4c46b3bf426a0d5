#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "clients/rasterctl/execute.h"
#include "clients/rasterctl/video_link.h"
#include "clients/rasterctl/video_pace.h"
#include "clients/rasterctl/video_y4m.h"

/* As much as a pipe may hold without privileges. It saves its writer most of its waits. */
enum { PIPE_BYTES = 1 << 20 };

/* The main thread's. */
struct playback {
    const struct rasterd_video *request;
    struct rasterd_target target;
    struct failure *failure;
    const char *name;
    int fd;
    off_t start;        /* where a loop begins again */
    int64_t loops_left; /* with the present one; 0 is for ever */

    struct y4m parser;
    struct pace pace;
    struct video_link link;
    int64_t starved; /* while reading the present frame */
    bool unsent;     /* the frame that was read last is whole, and was dropped */
    uint64_t frames, dropped;
};

static enum status fail_input(const struct playback *playback, const char *why)
{
    return fail(playback->failure, STATUS_REFUSED, "video: %s: %s", playback->name, why);
}

static bool can_read(int fd)
{
    return poll(&(struct pollfd){fd, POLLIN, 0}, 1, 0) > 0;
}

/* Fewer bytes than were asked for mean the end. */
static enum status read_bytes(struct playback *playback, void *bytes, size_t size, size_t *got)
{
    for (*got = 0; *got < size;) {
        if (!can_read(playback->fd)) {
            int64_t before = video_now();
            enum status status = video_link_wait(&playback->link, playback->fd, VIDEO_NO_DEADLINE);
            playback->starved += video_now() - before;
            if (status)
                return status;
            continue;
        }
        ssize_t count = read(playback->fd, (char *)bytes + *got, size - *got);
        if (count == 0)
            break;
        if (count < 0 && errno != EINTR && errno != EAGAIN)
            return fail_input(playback, strerror(errno));
        *got += count > 0 ? (size_t)count : 0;
    }
    return STATUS_OK;
}

static enum status check_end(const struct playback *playback, size_t missing)
{
    struct refusal refusal;
    return y4m_end(&playback->parser, missing, &refusal) < 0 ? fail_input(playback, refusal.message)
                                                             : STATUS_OK;
}

/* Reads up to the planes of the next frame, if there is one. */
static enum status read_headers(struct playback *playback, bool *found)
{
    for (*found = false; !*found;) {
        char bytes[Y4M_LINE_BYTES];
        size_t got;
        enum status status = read_bytes(playback, bytes, y4m_wanted(&playback->parser), &got);
        if (status)
            return status;
        if (!got) {
            if ((status = check_end(playback, 0)) || playback->loops_left == 1)
                return status;
            playback->loops_left -= playback->loops_left > 0;
            if (lseek(playback->fd, playback->start, SEEK_SET) < 0)
                return fail_input(playback, strerror(errno));
            playback->parser = (struct y4m){0};
            continue;
        }
        struct refusal refusal;
        int step = y4m_feed(&playback->parser, bytes, got, &refusal);
        if (step < 0)
            return fail_input(playback, refusal.message);
        *found = step == Y4M_PLANES;
    }
    return STATUS_OK;
}

static enum status read_planes(struct playback *playback)
{
    const struct rasterd_video *request = playback->request;
    struct command command = {.verb = &verbs[VERB_PLANES], .planes = playback->parser.format.planes};
    command.planes.as_placement = request->as_placement;
    command.planes.as_target = playback->target;
    command.planes.matrix = request->matrix;
    if (request->range)
        command.planes.range = request->range;

    playback->unsent = false;
    uint8_t *bytes = video_link_prepare(&playback->link, &command);
    if (!bytes)
        return fail(playback->failure, STATUS_REFUSED, "video: no memory for a frame: %s", strerror(errno));
    size_t size = command.planes.pixels.count, got;
    enum status status = read_bytes(playback, bytes, size, &got);
    return status || got == size ? status : check_end(playback, size - got);
}

/* It looks at the daemon and the signals at least once, however late it is. */
static enum status wait_until(struct playback *playback, int64_t time)
{
    enum status status;
    do
        status = video_link_wait(&playback->link, -1, time);
    while (!status && video_now() < time);
    return status;
}

/* A frame waits for the daemon as long as its turn lasts. */
static enum status show_or_drop(struct playback *playback)
{
    struct pace *pace = &playback->pace;
    const struct y4m_format *format = &playback->parser.format;
    pace_next(pace, (struct arrival){video_now(), playback->starved, format->rate, format->seconds});
    playback->starved = 0;

    enum status status = wait_until(playback, pace->due);
    while (!status && !video_link_ready(&playback->link) && video_now() < pace->end)
        status = video_link_wait(&playback->link, -1, pace->end);
    if (status)
        return status;
    playback->frames++;
    if (!video_link_ready(&playback->link) || (pace_behind(pace, video_now()) && can_read(playback->fd))) {
        playback->unsent = true;
        playback->dropped++;
        return STATUS_OK;
    }
    pace->shown = video_now();
    /* It runs on under the later frames. */
    playback->target.fade = (struct rasterd_duration){0};
    return video_link_send(&playback->link);
}

/* The last frame stays on the screen, so it is never dropped. It has its whole turn before we return. */
static enum status play_out(struct playback *playback)
{
    enum status status = video_link_settle(&playback->link);
    if (!status && playback->unsent) {
        playback->dropped--;
        status = video_link_send(&playback->link);
    }
    if (!status)
        status = wait_until(playback, playback->pace.end);
    return status ? status : video_link_settle(&playback->link);
}

static enum status play(struct playback *playback)
{
    enum status status;
    bool found;
    while (!(status = read_headers(playback, &found)) && found)
        if ((status = read_planes(playback)) || (status = show_or_drop(playback)))
            break;
    if (!status)
        return play_out(playback);
    if (status == STATUS_REFUSED && !playback->link.signal)
        video_link_settle(&playback->link);
    return status;
}

static void report(const struct playback *playback, const struct options *options)
{
    if (!playback->frames)
        return;
    if (options->json && !options->print)
        printf("{\"kind\":\"played\",\"frames\":%" PRIu64 ",\"dropped\":%" PRIu64 "}\n", playback->frames,
               playback->dropped);
    else
        fprintf(stderr, "rasterctl: video: %" PRIu64 " %s, %" PRIu64 " dropped\n", playback->frames,
                playback->frames == 1 ? "frame" : "frames", playback->dropped);
    fflush(stdout);
}

/* The selected layer counts only for id=, and a connection of our own doesn't know it. */
static struct rasterd_target choose_target(const struct session *session, struct rasterd_target target)
{
    const char *selected = session->tracker.now.selected;
    if (!target.id && target.layer == session->options->layer)
        target.layer = NULL;
    if (target.id && !target.layer && *selected)
        target.layer = selected;
    return target;
}

static enum status play_input(struct playback *playback, struct session *session)
{
    if (isatty(playback->fd))
        return fail_input(playback,
                          "it is a terminal; pipe `ffmpeg -i FILE -f yuv4mpegpipe -pix_fmt yuv420p -` in");
    playback->start = lseek(playback->fd, 0, SEEK_CUR);
    if (playback->loops_left != 1 && playback->start < 0)
        return fail_input(playback,
                          "loops= needs a file; for a pipe, give ffmpeg -stream_loop -1 before its -i");
    fcntl(playback->fd, F_SETPIPE_SZ, PIPE_BYTES);

    enum status status = session_settle(session);
    if (status)
        return status;
    status = video_link_init(&playback->link, session);
    if (!status)
        status = play(playback);
    report(playback, session->options);
    video_link_finish(&playback->link);
    return status;
}

enum status video_execute(struct session *session, const struct command *command)
{
    if (session->transaction_depth)
        return fail(session->failure, STATUS_REFUSED, "a script can't play video between begin and commit");

    const struct rasterd_video *request = &command->video;
    bool piped = strcmp(request->file, "-") == 0;
    struct playback playback = {.request = request,
                                .target = choose_target(session, request->as_target),
                                .loops_left = request->loops.given ? request->loops.value : 1,
                                .failure = session->failure,
                                .name = piped ? "standard input" : request->file,
                                .fd = piped ? STDIN_FILENO : open(request->file, O_RDONLY | O_CLOEXEC)};
    if (playback.fd < 0)
        return fail_input(&playback, strerror(errno));
    enum status status = play_input(&playback, session);
    if (!piped)
        close(playback.fd);
    return status;
}
