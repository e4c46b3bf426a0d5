/*
 * Shares a user's time for reading between its connections. Together they are one of the loop's chores, so
 * more connections bring a user no more time. Quiet ones go in the order that they woke, and get as much time
 * together as the flooding ones do. It all belongs to the loop's thread.
 */
#pragma once

#include "base/loop.h"

/* The connections of one user. */
struct party {
    struct loop *loop;
    struct chore chore;
    struct list quiet, flooding, parked;
    int64_t quiet_lead; /* how much more time the quiet have had, while both kinds were waiting */
};

enum turn_end {
    TURN_GONE,   /* it has been freed */
    TURN_RESTED, /* it has read all that there was */
    TURN_BEHIND,
};

/* One connection's claim on that time. */
struct read_turn {
    struct list link;
    struct party *party;
    bool parked;
    int64_t spent; /* since it last rested */
    enum turn_end (*take)(struct read_turn *turn, int64_t until);
};

void party_init(struct party *party, struct loop *loop, struct share *share);
void party_unpark(struct party *party);

void turn_init(struct read_turn *turn, struct party *party,
               enum turn_end (*take)(struct read_turn *turn, int64_t until));
/* Has `take` called once, after the present callbacks have returned. */
void turn_wake(struct read_turn *turn);
/* Has it woken by the next party_unpark, unless something wakes it before. */
void turn_park(struct read_turn *turn);
void turn_cancel(struct read_turn *turn);
bool turn_waiting(const struct read_turn *turn);
bool turn_flooding(const struct read_turn *turn);
