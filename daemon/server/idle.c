#include "server/idle.h"

#include <math.h>
#include <string.h>

#include "server/connection.h"

static const char *const stage_names[IDLE_STAGES] = {"quiet", "dim", "off"};

/* 0 for never. */
static int64_t time_of(const struct server *server, enum idle_stage stage)
{
    const struct settings *settings = &server->settings;
    const int64_t configured[] = {settings->idle_quiet_ns, settings->idle_dim_ns, settings->idle_off_ns};
    const struct idle_memory *memory = &server->idle.memory;
    return memory->given >> stage & 1 ? memory->after[stage] : configured[stage];
}

static double dim_brightness(const struct server *server)
{
    const struct idle_memory *memory = &server->idle.memory;
    return memory->given & IDLE_GIVEN_BRIGHTNESS ? memory->brightness : server->settings.idle_brightness;
}

static bool dim_readable(const struct server *server)
{
    const struct idle_memory *memory = &server->idle.memory;
    return memory->given & IDLE_GIVEN_READABLE ? memory->readable : server->settings.idle_readable;
}

static bool has_reached(const struct idle *idle, enum idle_stage stage)
{
    return idle->memory.reached >> stage & 1;
}

static void set_displays(struct server *server)
{
    struct idle *idle = &server->idle;
    struct outputs *outputs = compositor_outputs(server->compositor);
    bool lit = !idle->switched_off && !has_reached(idle, IDLE_OFF);
    outputs_set_ceiling(outputs, has_reached(idle, IDLE_DIM) ? dim_brightness(server) : 1);
    if (lit == outputs_power(outputs))
        return;
    compositor_set_power(server->compositor, lit);
    if (lit)
        compositor_update(server->compositor);
}

static void announce(struct server *server, const char *state)
{
    set_displays(server);
    checkpoint_owe(server);
    EVENTS_SEND(server, RASTERD_EVENT_IDLE, NULL, idle, .state = state);
}

/* IDLE_STAGES if none is to come. A dark screen has nothing to dim. */
static enum idle_stage next_stage(const struct server *server)
{
    const struct idle *idle = &server->idle;
    enum idle_stage next = IDLE_STAGES;
    for (enum idle_stage stage = 0; stage < IDLE_STAGES; stage++) {
        int64_t time = time_of(server, stage);
        if (time && !has_reached(idle, stage) && !(stage == IDLE_DIM && has_reached(idle, IDLE_OFF)) &&
            (next == IDLE_STAGES || time < time_of(server, next)))
            next = stage;
    }
    return next;
}

static void start_again(struct server *server)
{
    struct idle *idle = &server->idle;
    idle->last_input = timeline_now(&server->tree.timeline);
    if (idle->memory.reached) {
        idle->memory.reached = 0;
        announce(server, "active");
    }
}

void idle_look(struct server *server)
{
    struct idle *idle = &server->idle;
    const struct timeline *timeline = &server->tree.timeline;
    timer_stop(&idle->timer);
    for (enum idle_stage stage = 0; stage < IDLE_STAGES; stage++)
        if (has_reached(idle, stage) && !time_of(server, stage))
            start_again(server);
    set_displays(server);

    for (enum idle_stage stage; !idle->contacts.count && (stage = next_stage(server)) != IDLE_STAGES;) {
        int64_t due = idle->last_input + time_of(server, stage);
        if (timeline_now(timeline) < due) {
            if (timeline_when(timeline, due) != NEVER)
                timer_start(&idle->timer, timeline_when(timeline, due));
            return;
        }
        idle->memory.reached |= 1 << stage;
        announce(server, stage_names[stage]);
    }
}

static void on_timer(struct timer *timer)
{
    idle_look(container_of(timer, struct server, idle.timer));
}

/* A script that has turned the displays off may need these to turn them on. */
static bool is_power_key(const struct input_event *event)
{
    static const char *const keys[] = {"XF86PowerOff", "XF86Sleep", "XF86WakeUp"};
    for (size_t i = 0; event->kind == INPUT_KEY && i < ARRAY_LENGTH(keys); i++)
        if (strcmp(event->key, keys[i]) == 0)
            return true;
    return false;
}

/* A scan carries its own meaning, and its owner would not know to scan again. */
static bool is_blind(struct server *server, const struct input_event *event)
{
    const struct idle *idle = &server->idle;
    if (event->kind == INPUT_SCAN || (is_power_key(event) && (idle->switched_off || !idle->memory.reached)))
        return false;
    const struct outputs *outputs = compositor_outputs(server->compositor);
    return !outputs_power(outputs) || outputs_brightness(outputs) == 0 ||
           (has_reached(idle, IDLE_DIM) && !dim_readable(server));
}

bool idle_admits(struct server *server, const struct input_event *event)
{
    bool admitted = idle_contacts_admit(&server->idle.contacts, event, is_blind(server, event));
    start_again(server);
    idle_look(server);
    return admitted;
}

void idle_set_power(struct server *server, bool on)
{
    server->idle.switched_off = !on;
    if (on)
        start_again(server);
    idle_look(server);
}

static struct rasterd_duration duration_of(const struct server *server, enum idle_stage stage)
{
    return (struct rasterd_duration){.given = true, .seconds = (double)time_of(server, stage) / NS_PER_S};
}

static void report(struct connection *connection)
{
    const struct server *server = connection->server;
    const char *state = "active";
    for (enum idle_stage stage = 0; stage < IDLE_STAGES; stage++)
        if (has_reached(&server->idle, stage))
            state = stage_names[stage];
    CONNECTION_SEND(connection, idling, .state = state, .quiet = duration_of(server, IDLE_QUIET),
                    .dim = duration_of(server, IDLE_DIM), .off = duration_of(server, IDLE_OFF),
                    .brightness = RASTERD_NUMBER(round(dim_brightness(server) * 1e4) / 100),
                    .readable = RASTERD_SWITCH(dim_readable(server)));
}

/* Returns whether there were any. */
static bool take_keys(struct idle_memory *memory, const struct rasterd_idle *keys)
{
    const struct rasterd_duration times[IDLE_STAGES] = {keys->quiet, keys->dim, keys->off};
    unsigned given = 0;
    for (enum idle_stage stage = 0; stage < IDLE_STAGES; stage++) {
        if (times[stage].given) {
            given |= 1U << stage;
            memory->after[stage] = llround(times[stage].seconds * NS_PER_S);
        }
    }
    if (keys->brightness.unit) {
        given |= IDLE_GIVEN_BRIGHTNESS;
        memory->brightness = keys->brightness.value / 100;
    }
    if (keys->readable) {
        given |= IDLE_GIVEN_READABLE;
        memory->readable = keys->readable == RASTERD_ON;
    }
    memory->given |= given;
    return given;
}

void idle_answer(struct connection *connection, const struct rasterd_idle *keys)
{
    struct server *server = connection->server;
    if (!take_keys(&server->idle.memory, keys)) {
        report(connection);
        return;
    }
    checkpoint_owe(server);
    start_again(server);
    idle_look(server);
}

struct idle_memory idle_remember(struct server *server)
{
    struct idle_memory memory = server->idle.memory;
    memory.backlights = *outputs_found_backlights(compositor_outputs(server->compositor));
    if (*memory.backlights.of[0].name)
        memory.given |= IDLE_GIVEN_BACKLIGHT;
    return memory;
}

void idle_start(struct server *server)
{
    struct idle *idle = &server->idle;
    struct outputs *outputs = compositor_outputs(server->compositor);
    timer_init(&idle->timer, server->loop, on_timer);
    if (idle->memory.given & IDLE_GIVEN_BACKLIGHT)
        outputs_recall_backlights(outputs, &idle->memory.backlights);

    /* It goes on from the last stage that it had reached. */
    int64_t passed = 0;
    for (enum idle_stage stage = 0; stage < IDLE_STAGES; stage++)
        if (has_reached(idle, stage) && time_of(server, stage) > passed)
            passed = time_of(server, stage);
    idle->last_input = timeline_now(&server->tree.timeline) - passed;
    idle_look(server);
}

void idle_finish(struct server *server)
{
    timer_stop(&server->idle.timer);
}
