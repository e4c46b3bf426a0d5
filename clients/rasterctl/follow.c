/*
 * Nothing here waits but the one poll, which always watches standard input. One value at a time is under way,
 * and those that come meanwhile replace each other.
 */
#include "clients/rasterctl/follow.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "clients/rasterctl/follow_numbers.h"
#include "clients/rasterctl/session.h"
#include "lib/clock.h"
#include "protocol/text.h"

enum {
    VALUE_WORD = 5,
    PACE_MS = 10, /* between values: more would not be seen */
    RETRY_MS = 100,
    PATIENCE_MS = 10000, /* for the last value */
};

/* It is the main thread's. */
struct follower {
    const struct options *options;
    struct command *command;
    struct numbers numbers;
    bool ended;
    int read_error;
    int64_t deadline_ms, next_try_ms;

    bool under_way;
    enum status status; /* of the last value that was sent, in words in the failure */
    struct failure *failure;
    struct rasterd *connection;
    int link_error;     /* why there is none */
    struct buffer text; /* with --print, the line under way */
    size_t written;
};

bool follow_wanted(const struct options *options)
{
    return strcasecmp(options->words[0], "progress") == 0 && options->word_count > VALUE_WORD &&
           strcmp(options->words[VALUE_WORD], "-") == 0;
}

/* Gives the count of bytes, 0 at the end, or a negative errno. */
static ssize_t read_numbers(struct numbers *numbers)
{
    char bytes[65536];
    ssize_t count = TEMP_FAILURE_RETRY(read(STDIN_FILENO, bytes, sizeof(bytes)));
    if (count < 0)
        return -errno;
    numbers_feed(numbers, count ? bytes : "\n", count ? (size_t)count : 1);
    return count;
}

static void take_input(struct follower *follower)
{
    ssize_t count = read_numbers(&follower->numbers);
    if (count > 0 || count == -EAGAIN)
        return;
    follower->ended = true;
    follower->read_error = (int)-count;
    follower->next_try_ms = 0;
    follower->deadline_ms = now_ms() + PATIENCE_MS;
}

static void hang_up(struct follower *follower)
{
    rasterd_disconnect(follower->connection);
    follower->connection = NULL;
}

static void lose_connection(struct follower *follower)
{
    hang_up(follower);
    follower->link_error = -ECONNREFUSED;
    follower->under_way = false;
    /* The next daemon may have an older value, or none. */
    follower->numbers.fresh = true;
    follower->next_try_ms = now_ms() + RETRY_MS;
}

static void take_replies(struct follower *follower)
{
    int result = rasterd_dispatch(follower->connection);
    for (const struct rasterd_message *reply; (reply = rasterd_next_message(follower->connection));) {
        const struct message *message = received_message(reply);
        const char *text = message_text(message, "message");
        if (message->kind == MESSAGE_DONE)
            follower->under_way = false;
        else if (message->kind == MESSAGE_ERROR)
            follower->status = fail(follower->failure, STATUS_REFUSED, "%s", text ? text : message->line);
    }
    if (result < 0)
        lose_connection(follower);
}

static bool connect_now(struct follower *follower)
{
    follower->link_error = rasterd_connect(&follower->connection, follower->options->socket, 0);
    if (follower->link_error)
        return false;
    rasterd_set_timeout(follower->connection, 0);
    rasterd_set_reconnect(follower->connection, RASTERD_RECONNECT_NEVER);
    return true;
}

static void send_latest(struct follower *follower)
{
    bool print = follower->options->print;
    if (!print && !follower->connection && !connect_now(follower)) {
        follower->next_try_ms = now_ms() + RETRY_MS;
        return;
    }
    follower->next_try_ms = now_ms() + PACE_MS;
    follower->command->progress.value = RASTERD_PX(follower->numbers.latest);
    follower->numbers.fresh = false;
    follower->status = STATUS_OK;
    follower->text.length = follower->written = 0;

    int result = print ? text_write(&follower->text, follower->command)
                       : connection_send_command(follower->connection, follower->command);
    if (!print && !result)
        result = connection_send_command(follower->connection, &(struct command){.verb = &verbs[VERB_SYNC]});
    follower->under_way = !result;
    if (result)
        follower->status =
            fail(follower->failure, STATUS_REFUSED, "can't send progress: %s", strerror(-result));
    if (!print)
        take_replies(follower);
}

/* A pipe that is ready takes PIPE_BUF bytes without blocking. */
static void print_some(struct follower *follower)
{
    size_t left = follower->text.length - follower->written;
    ssize_t count =
        write(STDOUT_FILENO, follower->text.data + follower->written, left < PIPE_BUF ? left : PIPE_BUF);
    if (count >= 0)
        follower->written += (size_t)count;
    else if (errno != EINTR && errno != EAGAIN)
        follower->status =
            fail(follower->failure, STATUS_REFUSED, "can't write to standard output: %s", strerror(errno));
    follower->under_way = !follower->status && follower->written < follower->text.length;
}

static bool out_of_patience(const struct follower *follower)
{
    int error = follower->link_error;
    bool hopeless = error && error != -ENOENT && error != -ECONNREFUSED && error != -ETIMEDOUT;
    return follower->ended && !follower->options->print && (hopeless || now_ms() >= follower->deadline_ms);
}

static int time_to_wait(const struct follower *follower)
{
    int64_t until;
    if (follower->numbers.fresh && !follower->under_way)
        until = follower->next_try_ms;
    else if (follower->ended && !follower->options->print)
        until = follower->deadline_ms;
    else
        return -1;
    int64_t left = until - now_ms();
    return left > 0 ? (int)left : 0;
}

static void wait_and_act(struct follower *follower)
{
    struct pollfd fds[] = {
        {follower->ended ? -1 : STDIN_FILENO, POLLIN, 0},
        {follower->connection ? rasterd_fd(follower->connection) : -1, POLLIN, 0},
        {follower->options->print && follower->under_way ? STDOUT_FILENO : -1, POLLOUT, 0},
    };
    poll(fds, 3, time_to_wait(follower));
    if (fds[0].revents)
        take_input(follower);
    if (fds[1].revents)
        take_replies(follower);
    if (fds[2].revents)
        print_some(follower);
    if (follower->numbers.fresh && !follower->under_way && now_ms() >= follower->next_try_ms)
        send_latest(follower);
}

static enum status follow(struct follower *follower)
{
    /* With --print, the reader of standard output may go. */
    signal(SIGPIPE, SIG_IGN);
    while (!follower->ended || follower->numbers.fresh || follower->under_way) {
        if (out_of_patience(follower))
            return session_explain(follower->options,
                                   follower->link_error ? follower->link_error : -ETIMEDOUT,
                                   follower->failure);
        wait_and_act(follower);
    }
    if (follower->read_error)
        return fail(follower->failure, STATUS_REFUSED, "can't read standard input: %s",
                    strerror(follower->read_error));
    return follower->status;
}

enum status follow_run(const struct options *options, struct failure *failure)
{
    struct follower follower = {.options = options, .failure = failure};
    struct arena arena = {0};
    char zero[] = "0", *dash = options->words[VALUE_WORD];
    options->words[VALUE_WORD] = zero;
    enum status status = options_command(options, &arena, &follower.command, failure);
    options->words[VALUE_WORD] = dash;
    if (!status) {
        struct rasterd_target *target = (struct rasterd_target *)command_target(follower.command);
        target->layer = target->layer ? target->layer : options->layer;
        status = follow(&follower);
    }
    hang_up(&follower);
    buffer_finish(&follower.text);
    arena_finish(&arena);
    return status;
}

static bool resembles_progress(const char *word)
{
    struct suggestion suggestion;
    suggestion_init(&suggestion, word, strlen(word));
    suggestion_offer(&suggestion, "progress");
    return suggestion.best || strcasecmp(word, "progress") == 0;
}

void follow_drain(const struct options *options, int argc, char **argv)
{
    bool verb = false, dash = false;
    for (char **word = argv + 1; word < argv + argc; word++) {
        dash |= verb && strcmp(*word, "-") == 0;
        verb |= (!options->words || word == options->words) && resembles_progress(*word);
    }
    if (!dash || isatty(STDIN_FILENO))
        return;

    struct numbers ignored = {0};
    for (ssize_t count; (count = read_numbers(&ignored)) > 0 || count == -EAGAIN;)
        poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, -1);
}
