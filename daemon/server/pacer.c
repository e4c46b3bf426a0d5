#include "server/pacer.h"

#include <errno.h>
#include <math.h>

#include "server/connection.h"
#include "server/queries.h"

/* All that goes by the timeline and has a timer of its own hears here that it was held, let go or moved on.
 */
static void jumped(struct server *server)
{
    expiry_look(server);
    idle_look(server);
    compositor_timeline_jumped(server->compositor);
    player_look(server);
    reel_player_look(server);
}

static void set_held(struct timeline *timeline, bool held)
{
    int64_t real = now_ns(), time = timeline_at(timeline, real);
    if (held)
        *timeline =
            (struct timeline){.held = true, .held_at = time, .wall_held = timeline_wall(timeline, time)};
    else
        *timeline = (struct timeline){.offset = time - real};
}

static void move_on(struct timeline *timeline, int64_t step)
{
    *(timeline->held ? &timeline->held_at : &timeline->offset) += step;
    *(timeline->held ? &timeline->wall_held : &timeline->wall_lead) += step;
}

static int control(struct server *server, const struct rasterd_timeline *keys, struct refusal *refusal)
{
    struct timeline *timeline = &server->tree.timeline;
    int64_t step = llround(keys->advance.seconds * NS_PER_S);
    if (step && step > TIMELINE_END - timeline_now(timeline))
        return refuse(refusal, "timeline: advance=: the timeline ends after 73 years");
    if (keys->hold)
        set_held(timeline, keys->hold == RASTERD_ON);
    move_on(timeline, step);
    server->checkpoint.owed = true;
    jumped(server);
    return 0;
}

static double seconds(int64_t time)
{
    return (double)time / NS_PER_S;
}

bool pacer_answer(struct batch *batch)
{
    struct server *server = batch->connection->server;
    const struct rasterd_timeline *keys = &batch->query.command->timeline;
    const struct timeline *timeline = &server->tree.timeline;
    if (!keys->hold && !keys->advance.given) {
        CONNECTION_SEND(batch->connection, timeline, .time = RASTERD_NUMBER(seconds(timeline_now(timeline))),
                        .hold = RASTERD_SWITCH(timeline->held));
        return true;
    }
    if (!batch->ticket) {
        struct refusal refusal;
        if (control(server, keys, &refusal) < 0) {
            queries_refuse(batch, -EINVAL, &refusal);
            return true;
        }
        batch->ticket = compositor_update(server->compositor);
    }
    return reel_player_has_faces(batch);
}

void pacer_report(struct connection *connection)
{
    const struct timeline *timeline = &connection->server->tree.timeline;
    if (timeline->held)
        CONNECTION_SEND(connection, problem, "timeline", RASTERD_LEVEL_WARNING,
                        "the timeline is held, so nothing moves and no ttl runs out",
                        "`rasterctl timeline hold=off` lets it run.");
    else if (timeline->wall_lead)
        CONNECTION_SEND(connection, problem, "timeline", RASTERD_LEVEL_WARNING,
                        "the timeline was moved on, so clocks are ahead of the system's",
                        "`rasterctl timeline hold=off` sets them right.");
}

/* Flips are heard of a little late, so the beat wavers. Half a period tells one refresh from the next. */
static void announce_frames(struct server *server)
{
    struct pacer *pacer = &server->pacer;
    struct beat beat = compositor_beat(server->compositor);
    if (!beat.period || !events_wanted(server, RASTERD_EVENT_FRAME)) {
        timer_stop(&pacer->timer);
        return;
    }
    int64_t now = now_ns(), next = now + beat.period - (now - beat.last) % beat.period;
    if (next - pacer->announced > beat.period / 2) {
        pacer->announced = next;
        EVENTS_SEND(server, RASTERD_EVENT_FRAME, NULL, frame,
                    .time = RASTERD_NUMBER(seconds(timeline_at(&server->tree.timeline, next))));
    }
    timer_start(&pacer->timer, next);
}

static void on_timer(struct timer *timer)
{
    announce_frames(container_of(timer, struct server, pacer.timer));
}

void pacer_look(struct server *server)
{
    expiry_look(server);
    announce_frames(server);
}

void pacer_start(struct server *server)
{
    timer_init(&server->pacer.timer, server->loop, on_timer);
    expiry_init(server);
    expiry_look(server);
}

void pacer_finish(struct server *server)
{
    timer_stop(&server->expiry.timer);
    timer_stop(&server->pacer.timer);
}
