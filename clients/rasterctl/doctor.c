#include "clients/rasterctl/doctor.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "clients/rasterctl/execute.h"
#include "lib/clock.h"

/* The event loop never renders, so even a loaded daemon answers well within this. */
enum { ANSWER_MS = 3000 };

struct checkup {
    struct session *session;
    struct rasterd *connection;
    int errors, warnings;
};

static __attribute__((format(printf, 1, 2))) void say(const char *format, ...)
{
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof(line), format, arguments);
    va_end(arguments);
    make_printable(line);
    puts(line);
}

static const char *text_of(const struct message *message, const char *key)
{
    const char *text = message_text(message, key);
    return text ? text : "?";
}

static void describe_output(const struct message *output)
{
    char turned[48] = "";
    if (message_number(output, "rotate", 0) != 0)
        snprintf(turned, sizeof(turned), ", turned by %g degrees", message_number(output, "rotate", 0));
    const char *detail = message_text(output, "detail");
    say("Output %s: %sx%s at %.4g Hz%s (%s%s%s)", text_of(output, "name"), text_of(output, "width"),
        text_of(output, "height"), message_number(output, "refresh", 0), turned, text_of(output, "driver"),
        detail ? ", " : "", detail ? detail : "");
}

static void describe(const struct message *message)
{
    switch (message->kind) {
    case MESSAGE_SCREEN:
        say("Screen: %sx%s, power %s, brightness %g%%", text_of(message, "width"), text_of(message, "height"),
            message_number(message, "power", 1) != 0 ? "on" : "off",
            message_number(message, "brightness", 100));
        break;
    case MESSAGE_OUTPUT:
        describe_output(message);
        break;
    case MESSAGE_DEVICE:
        say("Input %s: %s (%s, %s)", text_of(message, "name"), text_of(message, "type"),
            text_of(message, "id"), text_of(message, "driver"));
        break;
    case MESSAGE_VNC:
        say("Remote view: %s, input %s, viewers: %s", text_of(message, "socket"),
            message_number(message, "input", 0) != 0 ? "on" : "off", text_of(message, "viewers"));
        break;
    case MESSAGE_DAEMON:
        say("Daemon: rasterd %s", text_of(message, "version"));
        break;
    case MESSAGE_PROBLEM:
        say("%s: %s: %s", text_of(message, "level"), text_of(message, "subject"),
            text_of(message, "message"));
        if (message_text(message, "advice") && *text_of(message, "advice"))
            say("    %s", text_of(message, "advice"));
        break;
    default:
        break;
    }
}

static void show(const struct options *options, const struct message *message)
{
    struct buffer json = {0};
    if (!options->json)
        describe(message);
    else if (message_write_json(&json, message) == 0)
        fwrite(json.data, 1, json.length, stdout);
    buffer_finish(&json);
}

void doctor_finding(const struct options *options, const char *subject, enum rasterd_level level,
                    const char *advice, const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);

    const struct message_pair pairs[] = {
        {"level", level == RASTERD_LEVEL_ERROR     ? "error"
                  : level == RASTERD_LEVEL_WARNING ? "warning"
                                                   : "note"},
        {"message", text},
        {"advice", advice},
    };
    show(options, &(struct message){MESSAGE_PROBLEM, "problem", subject, pairs, advice ? 3 : 2});
}

static void take(struct checkup *checkup, const struct message *message)
{
    if (message->kind == MESSAGE_ERROR) {
        doctor_finding(
            checkup->session->options, "daemon", RASTERD_LEVEL_ERROR,
            "Stop the programs that use up the limit, or see whether rasterctl is newer than the daemon.",
            "it refused to be examined: %s", text_of(message, "message"));
        checkup->errors++;
        return;
    }
    if (message->kind == MESSAGE_PROBLEM) {
        checkup->errors += strcmp(text_of(message, "level"), "error") == 0;
        checkup->warnings += strcmp(text_of(message, "level"), "warning") == 0;
    }
    show(checkup->session->options, message);
}

/* Sends the lines, of which the last is a `sync`, and shows the answers up to its `done`. */
static int consult(struct checkup *checkup, const char *const *lines)
{
    /* If one can't be sent, waiting tells why, after any last words of the daemon. */
    for (; *lines; lines++)
        rasterd_send_line(checkup->connection, *lines);

    const struct rasterd_message *received;
    int64_t start = now_ms();
    int result;
    while ((result = rasterd_wait_message(checkup->connection, time_left(start, ANSWER_MS), &received)) ==
               0 &&
           received_message(received)->kind != MESSAGE_DONE)
        take(checkup, received_message(received));
    return result;
}

static enum status examine(struct checkup *checkup)
{
    struct session *session = checkup->session;
    int result = rasterd_connect(&checkup->connection, session->options->socket, 0);
    if (result == 0) {
        rasterd_set_reconnect(checkup->connection, RASTERD_RECONNECT_NEVER);
        rasterd_set_timeout(checkup->connection, 0);
        result = consult(checkup, (const char *[]){"info", "doctor", "sync", NULL});
    }
    if (checkup->errors)
        return fail(session->failure, STATUS_REFUSED, "the daemon is not healthy: %d error%s",
                    checkup->errors, checkup->errors == 1 ? "" : "s");
    if (result < 0) {
        doctor_examine_machine(session->options, result);
        return fail(session->failure, STATUS_NO_DAEMON, "no daemon answered at %s", session->options->socket);
    }

    if (consult(checkup, (const char *[]){"sync shown=on", NULL}) < 0) {
        doctor_finding(session->options, "compositor", RASTERD_LEVEL_ERROR,
                       "Look for driver errors with `dmesg`, then run `systemctl restart rasterd`.",
                       "the daemon answers, but no frame reached the display within %d s", ANSWER_MS / 1000);
        return fail(session->failure, STATUS_NO_DAEMON, "the daemon is stuck");
    }
    if (!session->options->json)
        puts(checkup->warnings ? "Working, but see the warnings above." : "All is well.");
    return flush_output(session->failure);
}

/* It has a connection of its own, which waits for nobody. */
enum status doctor_execute(struct session *session)
{
    if (session->transaction_depth)
        return fail(session->failure, STATUS_REFUSED, "a script can't run doctor between begin and commit");
    enum status status = session_settle(session);
    if (status)
        return status;
    struct checkup checkup = {.session = session};
    status = examine(&checkup);
    rasterd_disconnect(checkup.connection);
    return status;
}
