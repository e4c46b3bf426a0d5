/* The inside of a connection. All of it belongs to the thread that uses the connection. */
#pragma once

#include "lib/internal.h"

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
    int fd;
    int timeout_ms;
    struct inbox inbox;
    struct outbox outbox;
    uint64_t last_command;
    bool in_transaction, transaction_failed;
    bool in_upload; /* the last command was a chunk with more=on */
    struct arena scratch;
    struct refusal error;
};

/* Puts a negative errno into words for rasterd_error, and gives it back. */
int connection_fail(struct rasterd *connection, int error);

/* Waits until the socket is ready, then sends and receives. Gives 0, -ETIMEDOUT, or why reading ended. */
int connection_wait(struct rasterd *connection, int timeout_ms);

/* Reads what has arrived, without waiting. */
void inbox_receive(struct inbox *inbox, int fd);
void inbox_finish(struct inbox *inbox);
void inbox_append(struct inbox *inbox, struct rasterd_message *message);
/* Accepts NULL. */
void received_destroy(struct rasterd_message *message);

/* As connection_send_command. With `blocking`, the answer is kept from the queue. */
int connection_queue(struct rasterd *connection, const struct command *command, bool blocking);
