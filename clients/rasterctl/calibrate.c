/* `rasterctl calibrate`. The layer and the capture end with the connection, so nothing needs clearing away.
 */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "clients/rasterctl/calibrate_fit.h"
#include "clients/rasterctl/execute.h"
#include "protocol/limits.h"

/* In parts of the area that the device covers. The last takes no part in the fit, and checks it. */
static const struct fit_point places[] = {{0.125, 0.125}, {0.875, 0.125}, {0.875, 0.875},
                                          {0.125, 0.875}, {0.5, 0.5},     {0.3, 0.7}};
enum { TARGETS = sizeof places / sizeof *places };

/* How far a touch may miss, as a part of that area's diagonal. */
static const double tolerance = 0.025;
/* A touch this near to the last, and this soon after it, is the same finger bouncing. */
static const double bounce_distance = 0.03, bounce_seconds = 0.4;
static const double default_timeout = 30, verdict_seconds = 1.5, capture_margin_seconds = 5;

struct calibrating {
    struct session *session;
    double timeout;
    char layer[32];

    double device; /* the first that was touched, or -1 */
    struct fit_point origin, size;
    struct fit_point touch; /* the latest, raw */
    double touch_time;
    struct fit_sample samples[TARGETS];
};

static double seconds_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static enum status send_all(struct session *session, const struct command *commands, size_t count)
{
    enum status status = STATUS_OK;
    for (size_t i = 0; i < count && !status; i++)
        status = session_send(session, &commands[i]);
    return status;
}

static double shorter_side(const struct calibrating *calibrating)
{
    return calibrating->size.x < calibrating->size.y ? calibrating->size.x : calibrating->size.y;
}

static enum status draw_target(const struct calibrating *calibrating, struct fit_point at)
{
    const char *layer = calibrating->layer;
    double radius = shorter_side(calibrating) / 20;
    struct rasterd_length x = RASTERD_PX(at.x), y = RASTERD_PX(at.y), width = RASTERD_PX(1 + radius / 20);
    const struct command commands[] = {
        {&verbs[VERB_LINE], .line = {RASTERD_PX(at.x - 1.5 * radius), y, RASTERD_PX(at.x + 1.5 * radius), y,
                                     .width = width, .layer = layer}},
        {&verbs[VERB_LINE], .line = {x, RASTERD_PX(at.y - 1.5 * radius), x, RASTERD_PX(at.y + 1.5 * radius),
                                     .width = width, .layer = layer}},
        {&verbs[VERB_CIRCLE],
         .circle = {x, y, RASTERD_PX(radius), .stroke = RASTERD_SOLID(RASTERD_HEX(0xffffff)), .width = width,
                    .layer = layer}},
        {&verbs[VERB_CIRCLE], .circle = {x, y, RASTERD_PX(1 + radius / 4),
                                         .fill = RASTERD_SOLID(RASTERD_HEX(0xff0000)), .layer = layer}},
    };
    return send_all(calibrating->session, commands, sizeof commands / sizeof *commands);
}

/* Until a device is known the words are for the whole screen. `target` may be NULL. */
static enum status show(const struct calibrating *calibrating, const char *words,
                        const struct fit_point *target)
{
    struct rasterd_text text = {RASTERD_PERCENT(50),
                                RASTERD_PERCENT(31),
                                words,
                                .size = RASTERD_PERCENT(5),
                                .w = RASTERD_PERCENT(90),
                                .h = RASTERD_PERCENT(18),
                                .anchor = RASTERD_ANCHOR_CENTER,
                                .align = RASTERD_ALIGN_CENTER,
                                .overflow = RASTERD_OVERFLOW_SHRINK,
                                .layer = calibrating->layer};
    if (calibrating->device >= 0) {
        text.x = RASTERD_PX(calibrating->origin.x + 0.5 * calibrating->size.x);
        text.y = RASTERD_PX(calibrating->origin.y + 0.31 * calibrating->size.y);
        text.w = RASTERD_PX(0.9 * calibrating->size.x);
        text.h = RASTERD_PX(0.18 * calibrating->size.y);
        text.size = RASTERD_PX(0.05 * shorter_side(calibrating));
    }
    const struct command commands[] = {
        {&verbs[VERB_BEGIN]},
        {&verbs[VERB_LAYER], .layer = {calibrating->layer, .z = RASTERD_INTEGER(LIMIT_INTEGER),
                                       .modal = RASTERD_ON, .keep = RASTERD_OFF}},
        {&verbs[VERB_CLEAR],
         .clear = {.fill = RASTERD_SOLID(RASTERD_HEX(0x101820)), .layer = calibrating->layer}},
        {&verbs[VERB_TEXT], .text = text},
    };
    enum status status = send_all(calibrating->session, commands, sizeof commands / sizeof *commands);
    if (!status && target)
        status = draw_target(calibrating, *target);
    return status ? status : session_send_verb(calibrating->session, VERB_COMMIT);
}

/* The daemon's own limit frees the screen if this program is stopped. */
static enum status capture(const struct calibrating *calibrating, double seconds)
{
    return session_send(calibrating->session,
                        &(struct command){&verbs[VERB_CAPTURE],
                                          .capture.time = RASTERD_SECONDS(seconds + capture_margin_seconds)});
}

static enum status give_up(const struct calibrating *calibrating, const char *why)
{
    return fail(calibrating->session->failure, STATUS_REFUSED, "calibrate: %s; nothing was changed", why);
}

/* False if it doesn't count. */
static bool take_touch(struct calibrating *calibrating, const struct message *message)
{
    double device = message_number(message, "device", 0), now = seconds_now();
    struct fit_point touch = {message_number(message, "x", 0), message_number(message, "y", 0)};
    double x = touch.x - calibrating->touch.x, y = touch.y - calibrating->touch.y;
    bool bounces =
        x * x + y * y < bounce_distance * bounce_distance && now - calibrating->touch_time < bounce_seconds;
    if (calibrating->device < 0) {
        calibrating->device = device;
        calibrating->origin =
            (struct fit_point){message_number(message, "left", 0), message_number(message, "top", 0)};
        calibrating->size =
            (struct fit_point){message_number(message, "width", 1), message_number(message, "height", 1)};
    }
    if (device != calibrating->device || bounces)
        return false;
    calibrating->touch = touch;
    calibrating->touch_time = now;
    return true;
}

/* Gives NULL for the message when the deadline has passed. */
static enum status await_message(struct session *session, double deadline, const struct message **message)
{
    const struct rasterd_message *received;
    double left = deadline - seconds_now();
    int result =
        left > 0 ? rasterd_wait_message(session->connection, (int)(left * 1000) + 1, &received) : -ETIMEDOUT;
    *message = result < 0 ? NULL : received_message(received);
    if (result == -ETIMEDOUT)
        return STATUS_OK;
    if (!*message || (*message)->kind == MESSAGE_RECONNECTED)
        return fail(session->failure, STATUS_NO_DAEMON, "calibrate: the daemon went away");
    if ((*message)->kind != MESSAGE_ERROR)
        return STATUS_OK;
    const char *text = message_text(*message, "message");
    return fail(session->failure, STATUS_REFUSED, "%s", text ? text : (*message)->line);
}

static enum status ask_for_touch(struct calibrating *calibrating, const char *words,
                                 const struct fit_point *target)
{
    double deadline = seconds_now() + calibrating->timeout;
    enum status status = capture(calibrating, calibrating->timeout);
    if (status || (status = show(calibrating, words, target)))
        return status;
    for (const struct message *message;
         !(status = await_message(calibrating->session, deadline, &message));) {
        if (!message)
            return give_up(calibrating, "nothing was touched in time");
        if (message->kind == MESSAGE_ESCAPE)
            return give_up(calibrating, "cancelled by Escape");
        if (message->kind != MESSAGE_TOUCH || !take_touch(calibrating, message))
            continue;
        bool resized = message_number(message, "width", 1) != calibrating->size.x ||
                       message_number(message, "height", 1) != calibrating->size.y;
        return resized ? give_up(calibrating, "the screen changed its size") : STATUS_OK;
    }
    return status;
}

static enum status ask_for_samples(struct calibrating *calibrating)
{
    enum status status =
        ask_for_touch(calibrating, "Touch screen calibration\nTouch anywhere to begin.", NULL);
    for (int i = 0; i < TARGETS && !status; i++) {
        struct fit_sample *sample = &calibrating->samples[i];
        sample->target = (struct fit_point){calibrating->origin.x + places[i].x * calibrating->size.x,
                                            calibrating->origin.y + places[i].y * calibrating->size.y};
        char words[64];
        (void)snprintf(words, sizeof words, "Touch the red dot.\n%d of %d", i + 1, TARGETS);
        status = ask_for_touch(calibrating, words, &sample->target);
        sample->raw = calibrating->touch;
    }
    return status;
}

static bool is_accurate(const struct calibrating *calibrating, struct fit *fit)
{
    struct fit_point size = calibrating->size;
    return fit_solve(calibrating->samples, TARGETS - 1, fit) &&
           fit_worst_miss_squared(fit, calibrating->samples, TARGETS) <=
               tolerance * tolerance * (size.x * size.x + size.y * size.y);
}

/* Unlike session_settle, this doesn't print the touches that come meanwhile. */
static enum status settle(struct session *session)
{
    const struct rasterd_message *received;
    enum status status = session_send_verb(session, VERB_SYNC);
    while (!status && !(status = session_receive(session, &received)))
        if (received_message(received)->kind == MESSAGE_DONE)
            break;
    if (!status)
        session_mark_settled(session);
    return status;
}

/* The person at the screen may not be the one who reads standard error. */
static enum status show_verdict(const struct calibrating *calibrating, const char *words)
{
    double deadline = seconds_now() + verdict_seconds;
    enum status status = show(calibrating, words, NULL);
    const struct message *message;
    while (!status && !(status = await_message(calibrating->session, deadline, &message)))
        if (!message || message->kind == MESSAGE_ESCAPE)
            break;
    return status;
}

static enum status conclude(const struct calibrating *calibrating)
{
    struct fit fit;
    enum status status;
    if (!is_accurate(calibrating, &fit)) {
        status = show_verdict(calibrating, "The touches did not agree.\nNothing was changed.");
        return status ? status
                      : give_up(calibrating, "the touches did not agree, so try again with more care");
    }
    if (calibrating->device == 0)
        return give_up(calibrating, "the touches agree, but they were injected and are of no device");
    const struct command save = {&verbs[VERB_CALIBRATION],
                                 .calibration = {.device = RASTERD_INTEGER((int64_t)calibrating->device),
                                                 .x = RASTERD_VECTOR(fit.x[0], fit.x[1], fit.x[2]),
                                                 .y = RASTERD_VECTOR(fit.y[0], fit.y[1], fit.y[2])}};
    if ((status = session_send(calibrating->session, &save)) || (status = settle(calibrating->session)))
        return status;
    return show_verdict(calibrating, "The touch screen is calibrated.");
}

/* For a script that goes on afterwards. */
static enum status finish(const struct calibrating *calibrating)
{
    const struct command commands[] = {
        {&verbs[VERB_REMOVE], .remove = {.name = calibrating->layer, .missing = RASTERD_MISSING_IGNORE}},
        {&verbs[VERB_CAPTURE], .capture.time = RASTERD_SECONDS(0)},
    };
    enum status status = send_all(calibrating->session, commands, sizeof commands / sizeof *commands);
    return status ? status : settle(calibrating->session);
}

enum status calibrate_execute(struct session *session, const struct command *command)
{
    const struct rasterd_calibrate *keys = &command->calibrate;
    if (keys->reset == RASTERD_ON)
        return session_send(session,
                            &(struct command){&verbs[VERB_CALIBRATION], .calibration.reset = RASTERD_ON});
    if (session->options->print || session->transaction_depth)
        return fail(session->failure, STATUS_USAGE, "calibrate waits for touches, so it can't %s",
                    session->options->print ? "be printed" : "come between begin and commit");

    struct calibrating calibrating = {.session = session,
                                      .timeout =
                                          keys->timeout.given ? keys->timeout.seconds : default_timeout,
                                      .device = -1};
    (void)snprintf(calibrating.layer, sizeof calibrating.layer, "calibrate-%d", (int)getpid());
    enum status status = session_settle(session);
    if (status || (status = capture(&calibrating, calibrating.timeout)) || (status = settle(session)))
        return status;
    if (!(status = ask_for_samples(&calibrating)))
        status = conclude(&calibrating);
    return status ? status : finish(&calibrating);
}
