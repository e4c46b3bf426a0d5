/*
 * librasterd: draws on rasterd's screen from C.
 *
 * There is a function for each verb, such as
 *
 *     rasterd_circle(connection, &(struct rasterd_circle){
 *         .cx = RASTERD_PERCENT(50), .cy = RASTERD_PERCENT(50), .r = RASTERD_PX(100),
 *         .fill = RASTERD_SOLID(RASTERD_HEX(0xff6347))});
 *
 * They queue their command; rasterd_sync sends the queue and tells whether the daemon refused anything.
 * Functions give a negative errno when they fail, and rasterd_error then has the reason in words.
 * When the daemon restarts, the connection finds the new one and queues a `reconnected` message.
 * A connection belongs to one thread at a time, and the library has no other state.
 */
#pragma once

#include "rasterd-verbs.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct rasterd;
struct rasterd_message;

/* The socket that a NULL path means: $RASTERD_SOCKET, or else /run/rasterd.socket. */
const char *rasterd_default_socket(void);

/*
 * Connects to the daemon at `path`, which may be NULL. While the socket is missing, refuses or is busy, tries
 * again for `timeout_ms` (0: once, -1: for ever), and then gives -ENOENT, -ECONNREFUSED or -ETIMEDOUT.
 */
int rasterd_connect(struct rasterd **connection, const char *path, int timeout_ms);

/*
 * Sends what is still queued, closes the connection and frees it. Accepts NULL. Unless a timeout is set, it
 * waits 10 s at most for a daemon that is away. Fails if not everything could be sent.
 */
int rasterd_disconnect(struct rasterd *connection);

enum rasterd_reconnect {
    RASTERD_RECONNECT_ALWAYS, /* the default */
    /* Only if a sync has confirmed every command, and no transaction, upload or push is open. */
    RASTERD_RECONNECT_IF_NOTHING_LOST,
    RASTERD_RECONNECT_NEVER,
};

/*
 * Chooses when to look for a new daemon once one has gone. Where it doesn't, and always if the daemon closed
 * the connection on purpose, the connection has ended and calls give -EPIPE.
 */
void rasterd_set_reconnect(struct rasterd *connection, enum rasterd_reconnect policy);

/*
 * Makes each call that waits for the daemon give -ETIMEDOUT once nothing has moved in either direction for
 * this long. The connection stays usable. The default, -1, waits for ever.
 */
void rasterd_set_timeout(struct rasterd *connection, int timeout_ms);

/* Why the last call failed. The text lasts until the next call on the connection. */
const char *rasterd_error(const struct rasterd *connection);

/* The number of the last command queued, counted from 1. An `error` message cites it as `line`. */
uint64_t rasterd_last_command(const struct rasterd *connection);

/*
 * Queues a command; the verbs' functions call this. Everything is copied. NULL arguments give no keys.
 * Once 64 KiB are queued it waits until they are sent, reading replies meanwhile. If that fails, the command
 * is not queued. Gives 0, -EINVAL, -EMSGSIZE, -ENOMEM, -ETIMEDOUT, -EPIPE if the connection has
 * ended, or -ECONNRESET for the rest of a transaction, upload or push that was lost with a daemon.
 */
int rasterd_send(struct rasterd *connection, uint32_t verb, const void *arguments,
                 const struct rasterd_member *members, size_t member_count);

/* Queues a command given as one line of text. A line that does not parse gives -EINVAL at once. */
int rasterd_send_line(struct rasterd *connection, const char *line);

/* Waits until everything queued is sent, reading replies meanwhile. -ECONNRESET if the daemon goes first. */
int rasterd_flush(struct rasterd *connection);

enum rasterd_sync_flag { RASTERD_SYNC_SHOWN = 1 << 0, RASTERD_SYNC_FINAL = 1 << 1 };

/*
 * Waits until everything sent is rendered. Gives -EINVAL if `error` messages were waiting or arrived: they
 * are taken from the queue, and rasterd_error has the first. Other messages stay for rasterd_next_message.
 * Gives -ECONNRESET, once, if commands may have been lost with a daemon, unless you have taken the
 * `reconnected` message that says so.
 */
int rasterd_sync(struct rasterd *connection, unsigned flags);

/* Three bytes a pixel (red, green, blue), top row first, with no padding. */
struct rasterd_pixels {
    int width, height;
    uint8_t *rgb;
};

/* Waits for a picture of the screen. The caller frees `pixels->rgb` with free(). -EINVAL if it is refused. */
int rasterd_screenshot(struct rasterd *connection, struct rasterd_pixels *pixels);

/*
 * The descriptor to watch in your own loop, for reading only and level-triggered. It is ready whenever
 * rasterd_dispatch has work, and stays the same when the daemon restarts. Don't read, write or close it.
 */
int rasterd_fd(const struct rasterd *connection);

/* Sends and receives what it can without waiting. It also reconnects. Gives 0, or -EPIPE once the connection
 * has ended. */
int rasterd_dispatch(struct rasterd *connection);

/*
 * Takes the oldest message received, or gives NULL. It lasts until the next one is taken. Any call may have
 * received messages, so take them all before you wait on the descriptor.
 */
const struct rasterd_message *rasterd_next_message(struct rasterd *connection);

/*
 * Takes the oldest message, sending what is queued and waiting for up to `timeout_ms` (-1: for ever) if there
 * is none. Gives 0, -ETIMEDOUT, or -EPIPE once the connection has ended and all its messages are taken.
 */
int rasterd_wait_message(struct rasterd *connection, int timeout_ms, const struct rasterd_message **message);

/* A message's first word, such as "key" or "error". */
const char *rasterd_message_kind(const struct rasterd_message *message);

/* Its positional argument, such as the name of a key or layer; or NULL. */
const char *rasterd_message_subject(const struct rasterd_message *message);

/* The unquoted value of one of its keys, or NULL. */
const char *rasterd_message_text(const struct rasterd_message *message, const char *key);

/* The same as a number, with on as 1 and off as 0; `fallback` if the key is absent or is no number. */
double rasterd_message_number(const struct rasterd_message *message, const char *key, double fallback);

/* The whole line as the daemon wrote it, without the newline. It is safe to print. */
const char *rasterd_message_line(const struct rasterd_message *message);

/* The raw bytes that followed a `pixels` or `script` message, or NULL. */
const void *rasterd_message_data(const struct rasterd_message *message, size_t *size);

#pragma GCC visibility pop

#include "rasterd-stubs.h"

#ifdef __cplusplus
}
#endif
