#include "server/expiry.h"

#include "model/fade.h"
#include "model/lifetime.h"
#include "model/schedule.h"
#include "server/animate.h"
#include "server/scene_animate.h"
#include "server/script/trace.h"
#include "server/server.h"

static void end_all(struct server *server, int64_t time)
{
    struct tree *tree = &server->tree;
    bool retrying = tree->next_end > time, changed = false;
    tree->next_end = NEVER;
    server->expiry.overdue = false;
    for (struct layer *layer = NULL; (layer = tree_next(tree, layer));) {
        const struct layer_state *state = &layer->now;
        if (state->exists && schedule_next_end(state) <= time) {
            scene_animate_announce(server, layer, time);
            animate_announce(server, layer, schedule_settle(layer, time));
            bool due = state->expires && state->expires <= time,
                 put_off = due && !lifetime_expire(tree, layer);
            if (due && !put_off)
                trace_layer_expired(server, layer);
            server->expiry.overdue |= put_off;
            changed |= !(put_off && retrying);
        }
        int64_t next = state->exists ? schedule_next_end(state) : NEVER;
        if (next > time)
            tree->next_end = time_min(tree->next_end, next);
    }
    if (fades_settle(tree, time) || changed)
        compositor_update(server->compositor);
}

void expiry_look(struct server *server)
{
    struct tree *tree = &server->tree;
    struct timer *timer = &server->expiry.timer;
    int64_t now = timeline_now(&tree->timeline);
    if (tree->next_end <= now || server->expiry.overdue)
        end_all(server, now);
    int64_t when = timeline_when(&tree->timeline, tree->next_end);
    if (when == NEVER)
        timer_stop(timer);
    else if (!timer_running(timer) || timer->when != when)
        timer_start(timer, when);
}

static void on_timer(struct timer *timer)
{
    expiry_look(container_of(timer, struct server, expiry.timer));
}

void expiry_init(struct server *server)
{
    timer_init(&server->expiry.timer, server->loop, on_timer);
}
