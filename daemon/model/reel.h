/*
 * Content that moves by itself within a layer: tickers, clocks and films. Workers render a reel's faces a
 * little ahead of time, and each face serves for a span of the timeline.
 */
#pragma once

#include "model/timeline.h"
#include "pixel/image.h"
#include "pixel/sheet.h"
#include "protocol/limits.h"

struct look_sheet;

#define REEL_FACES 3

enum reel_kind { REEL_TICKER, REEL_CLOCK, REEL_FILM };

struct reel_face {
    struct sheet *sheet;
    int64_t from, until;
    union {
        int64_t travel;    /* of a ticker: how far it has gone at the start of this stretch of it */
        int64_t wall_lead; /* of a clock: the time of day less the timeline's reading */
        int64_t frame;     /* of a film */
    };
    struct image *picture; /* that frame at the film's own size */
};

/* A ticker's face is as wide as its reach and one stride. Lengths are whole pixels of the layer. */
struct reel_scroll {
    int64_t speed;  /* in thousandths a second */
    int64_t period; /* the text and its gap */
    int stride;     /* if it is the period, one face serves for ever */
    bool rightward;
};

/* Once it is committed, the faces and what follows them belong to the loop's thread. The rest is constant. */
struct reel {
    atomic_int refs;
    void (*destroy)(struct reel *reel);
    enum reel_kind kind;
    int64_t epoch;    /* when it started */
    struct box place; /* that it takes in the layer */
    struct box reach; /* a little more, for ink that sticks out */
    struct reel_scroll scroll;

    struct reel_face faces[REEL_FACES]; /* the earliest first */
    int face_count;
    bool rendering, asleep, lagging;
    int64_t not_before; /* after a face that failed, on the clock of now_ns */
};

/* A layer's reels, lowest first. Its pixels lie above them all. Constant once it is shared. */
struct reels {
    atomic_int refs;
    int count;
    struct reel_level {
        struct sheet *below; /* what was drawn since the reel before; may be NULL */
        struct reel *reel;
    } levels[LIMIT_LAYER_REELS];
};

/* These accept NULL. */
struct reel *reel_ref(struct reel *reel);
void reel_unref(struct reel *reel);
struct reels *reels_ref(struct reels *reels);
void reels_unref(struct reels *reels);

/* Replaces a list, which may be NULL or shared, with one that the caller may change. 0 or -ENOMEM. */
int reels_edit(struct reels **reels, struct budget *budget);

/*
 * Replaces a list, which may be NULL, with one that never changes, so that any thread may look at it. Its
 * reels have only the faces that are ready at that time, and can't be rendered or saved. 0 or -ENOMEM.
 */
int reels_detach(struct reels **reels, int64_t time, struct budget *budget);

struct reel_face reel_face_ref(struct reel_face face);
void reel_face_finish(struct reel_face *face);

/* Takes over the face, which starts no earlier than the last. There must be room. */
void reel_add_face(struct reel *reel, struct reel_face face);
/* Drops the faces that a later one has followed by that time. */
void reel_retire_faces(struct reel *reel, int64_t time);
/* Ends the faces at that time, because they have turned out wrong. */
void reel_cut_faces(struct reel *reel, int64_t time);
bool reel_has_face(const struct reel *reel, int64_t time);

/* How far a ticker has gone, and when it first has gone so far. */
int64_t reel_travel(const struct reel *reel, int64_t time);
int64_t reel_time_of_travel(const struct reel *reel, int64_t travel);

/* For look_sheets: at most two for each reel, with slots from `first_slot` on. Both accept NULL. */
int reels_look(const struct reels *reels, int64_t time, int first_slot, struct look_sheet *sheets);
int64_t reels_next_change(const struct reels *reels, int64_t time);
int64_t reel_next_change(const struct reel *reel, int64_t time);
