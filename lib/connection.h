/* The inside of a connection. All of it belongs to the thread that uses the connection. */
#pragma once

#include "lib/link.h"
#include "lib/resume.h"

struct rasterd_message {
    struct rasterd_message *next;
    struct arena arena; /* holds this struct too */
    struct message parsed;
    uint8_t *data; /* from malloc */
    size_t size;
};

/* A `sync` or `screenshot` that has not been answered. */
struct request {
    uint64_t command;
    enum message_kind answer;
    bool blocking; /* its answer is for the call that made it, not for the queue */
};

struct inbox {
    struct buffer bytes;
    struct rasterd_message *first, *last;
    uint64_t appended;
    struct rasterd_message *taken;   /* the caller's, until it takes the next */
    struct rasterd_message *filling; /* its raw bytes are still arriving */
    size_t filled;
    struct buffer requests; /* of struct request, the oldest first */
    uint64_t awaited;       /* the command that a call is waiting on, or 0 */
    struct rasterd_message *answer;
    int ended; /* the negative errno that ended reading, or 0 */
};

struct outbox {
    struct buffer bytes;
    size_t sent;
    int memfd; /* goes with the next bytes sent; or -1 */
    int ended; /* the negative errno that ended writing, or 0 */
};

struct rasterd {
    struct link link;
    int timeout_ms;
    struct inbox inbox;
    struct outbox outbox;
    uint64_t last_command;
    struct standing standing;
    struct resume resume;
    bool dismissed; /* the end of this socket is the end of the connection */
    struct arena scratch;
    struct refusal error;
};

/* Puts a negative errno into words for rasterd_error, and gives it back. */
int connection_fail(struct rasterd *connection, int error);

/* Waits until something moves, sending and receiving. Gives 0, -ETIMEDOUT, or why reading ended. */
int connection_wait(struct rasterd *connection, int timeout_ms);

/* Drops what is queued, and is ready for another socket. */
void outbox_discard(struct outbox *outbox);

/* Reads what has arrived, without waiting. */
void inbox_receive(struct rasterd *connection);
/* Drops a message that has only partly arrived, and is ready for another socket. */
void inbox_restart(struct inbox *inbox);
/* Queues a message of the library's own, from a `struct message_KIND`. Without memory, reading ends. */
void inbox_announce(struct inbox *inbox, enum message_kind kind, const void *values);
void inbox_finish(struct inbox *inbox);
void inbox_append(struct inbox *inbox, struct rasterd_message *message);
/* From a `struct message_KIND`. NULL if memory is refused. */
struct rasterd_message *received_make(enum message_kind kind, const void *values);
/* Accepts NULL. */
void received_destroy(struct rasterd_message *message);

/* As connection_send_command. With `blocking`, the answer is kept from the queue. */
int connection_queue(struct rasterd *connection, const struct command *command, bool blocking);
