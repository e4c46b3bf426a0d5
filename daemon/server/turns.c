#include "server/turns.h"

/* A turn is longer if it makes none of the user's other connections wait. */
#define TURN_NS (NS_PER_MS / 2)
#define LONE_TURN_NS NS_PER_MS

static bool anyone_waiting(const struct party *party)
{
    return !list_empty(&party->quiet) || !list_empty(&party->flooding);
}

bool turn_waiting(const struct read_turn *turn)
{
    return !list_empty(&turn->link) && !turn->parked;
}

bool turn_flooding(const struct read_turn *turn)
{
    return turn->spent >= TURN_NS;
}

void turn_cancel(struct read_turn *turn)
{
    struct party *party = turn->party;
    list_remove(&turn->link);
    turn->parked = false;
    if (!anyone_waiting(party))
        chore_cancel(&party->chore);
}

void turn_wake(struct read_turn *turn)
{
    struct party *party = turn->party;
    if (turn_waiting(turn))
        return;
    turn_cancel(turn);
    list_insert_before(turn_flooding(turn) ? &party->flooding : &party->quiet, &turn->link);
    chore_queue(&party->chore, party->loop);
}

void turn_park(struct read_turn *turn)
{
    if (!list_empty(&turn->link))
        return;
    turn->parked = true;
    list_insert_before(&turn->party->parked, &turn->link);
}

void party_unpark(struct party *party)
{
    while (!list_empty(&party->parked))
        turn_wake(container_of(party->parked.next, struct read_turn, link));
}

/* Returns the time at its end. */
static int64_t give_turn(struct party *party, int64_t start)
{
    bool both = !list_empty(&party->quiet) && !list_empty(&party->flooding);
    bool quiet = both ? party->quiet_lead <= 0 : !list_empty(&party->quiet);
    struct read_turn *turn =
        container_of(quiet ? party->quiet.next : party->flooding.next, struct read_turn, link);
    turn_cancel(turn);

    enum turn_end how = turn->take(turn, start + (anyone_waiting(party) ? TURN_NS : LONE_TURN_NS));
    int64_t end = now_ns(), spent = end - start;
    party->quiet_lead = both ? party->quiet_lead + (quiet ? spent : -spent) : 0;
    if (how == TURN_GONE)
        return end;

    turn->spent = how == TURN_RESTED ? 0 : turn->spent + spent;
    if (turn_waiting(turn) && quiet == turn_flooding(turn)) {
        turn_cancel(turn);
        turn_wake(turn);
    }
    return end;
}

static void give_turns(struct chore *chore)
{
    struct party *party = container_of(chore, struct party, chore);
    for (int64_t now = now_ns(), end = now + TURN_NS; now < end && anyone_waiting(party);)
        now = give_turn(party, now);
    if (anyone_waiting(party))
        chore_queue(chore, party->loop);
}

void party_init(struct party *party, struct loop *loop, struct share *share)
{
    *party = (struct party){.loop = loop, .chore = {give_turns, share}};
    list_init(&party->quiet);
    list_init(&party->flooding);
    list_init(&party->parked);
}

void turn_init(struct read_turn *turn, struct party *party,
               enum turn_end (*take)(struct read_turn *turn, int64_t until))
{
    *turn = (struct read_turn){.party = party, .take = take};
    list_init(&turn->link);
}
