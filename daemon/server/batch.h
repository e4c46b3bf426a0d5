/*
 * Commands of one connection that are rendered together, and perhaps a query to answer after them. A batch
 * belongs to the loop's thread; while its job runs, workers read its commands and fill in its draft.
 */
#pragma once

#include "model/draft.h"
#include "protocol/command.h"
#include "server/allocator.h"
#include "server/claims.h"
#include "server/push_frame.h"

struct connection;
struct query_work;

struct request {
    uint64_t line;
    const struct command *command; /* NULL if it was refused as it came */
    const char *refusal;           /* why it was refused, if it was */
    const char *layer;             /* the full path that it acts on, or under which it looks for a scene */
    struct push_frame *frame;
    struct mesh_upload *upload;
    struct image *image; /* of an `asset` or `bitmap` */
    bool dropped;        /* with an earlier one, whose refusal says so */
    bool plain; /* a drawing that has no image or pattern and replaces nothing; planning needn't read it */
};

enum batch_stage {
    BATCH_HELD,    /* it only keeps a place in the queue */
    BATCH_WAITING, /* for its turn, or to go on with its requests */
    BATCH_WORKING, /* its job is running */
    BATCH_ASKING,  /* the requests are done, and the query waits */
};

/* How far a `sync final=on` has come. */
enum final_stage { FINAL_UNASKED, FINAL_WAITING, FINAL_REACHED };

struct batch {
    struct list link;    /* in the server's queue */
    struct list sibling; /* among its connection's */
    struct connection *connection;
    struct owner *owner; /* whose layers it changes */
    enum batch_stage stage;
    struct claims claims;
    struct batch *blocker; /* a batch that it has to wait for */
    struct chore turn;     /* of the loop's time */

    struct arena arena;
    struct request *requests;
    size_t count, capacity;
    size_t image_bytes;   /* that its requests hold */
    uint64_t commit_line; /* 0 unless it is a transaction */
    bool stop_on_error;
    bool farewell; /* it removes the layers that end with its connection */

    bool traced;        /* the tracers have had it */
    atomic_int sharers; /* besides its connection */

    int64_t first_queued, last_queued; /* it is queued again whenever more commands have joined it */
    bool started, failed;
    size_t next, end; /* the requests in the draft */
    size_t limit;     /* while the draft is being written, which may take many turns: where it ends; else 0 */
    size_t refusals;  /* among the requests in the draft */
    bool draws;       /* any of them does */
    size_t window;    /* the most to put in one draft, less than all only after memory ran out */
    struct draft draft;
    struct job job;
    struct objection objection;
    bool measures; /* as in struct painting */

    struct request query;
    const struct query_work *query_work;
    void *query_data;
    bool query_waits_for_all;
    uint64_t ticket; /* of the compositor, for `sync shown=on` */
    uint64_t player_ticket;
    enum final_stage final;
    uint64_t final_serial; /* the tree's, when it began to wait */
    int64_t asked;         /* see reel_player_has_faces */
    int64_t patience_end;  /* see queue_is_patient */
    struct stack *stack;
    struct parcel *picture;
};

void batch_init(struct batch *batch, struct connection *connection, struct owner *owner);
/* NULL if memory is refused. */
struct batch *batch_create(struct connection *connection, struct owner *owner);
/* Its job must not be running. Accepts NULL. */
void batch_destroy(struct batch *batch);
/* Keeps the requests of one that has applied them all, past batch_destroy. Any thread may release it. */
struct batch *batch_share(struct batch *batch);
void batch_release(struct batch *batch);

/* A new, zeroed request at the end, or NULL if memory is refused. */
struct request *batch_add(struct batch *batch);
void batch_refuse(struct batch *batch, struct request *request, const struct refusal *refusal);

/* Applies more of the requests. True when none is left; else its job or the queue will come back to it. */
bool batch_apply(struct batch *batch);
