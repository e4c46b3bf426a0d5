#include "server/reports.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/ram.h"
#include "model/hit.h"
#include "output/format.h"
#include "protocol/limits.h"
#include "render/layout.h"
#include "server/devices.h"
#include "server/lengths.h"

static void report_extents(struct connection *connection, const char *path)
{
    char start[LIMIT_NAME_BYTES + 1];
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        (void)snprintf(start, sizeof start, "%.*s", (int)(end - path), path);
        const struct layer *layer = table_get(&connection->owner->layers, start);
        if (!layer || !layer->now.exists)
            return;
        const struct layer_state *state = &layer->now;
        CONNECTION_SEND(connection, extent, .name = start, .w = length_of(state->keys.w),
                        .h = length_of(state->keys.h), .screen_w = {!layer->parent, state->made_for.width},
                        .screen_h = {!layer->parent, state->made_for.height});
    }
}

void report_info(struct connection *connection, const char *layer)
{
    struct server *server = connection->server;
    struct outputs *outputs = compositor_outputs(server->compositor);
    struct size size = {server->tree.width, server->tree.height};
    CONNECTION_SEND(connection, screen, .width = RASTERD_INTEGER(size.width),
                    .height = RASTERD_INTEGER(size.height), .power = RASTERD_SWITCH(outputs_power(outputs)),
                    .brightness = RASTERD_NUMBER(round(outputs_brightness(outputs) * 1e4) / 100));

    bool placed = server->settings.side_by_side;
    const struct output *output;
    list_each (output, outputs_list(outputs), link) {
        struct box screen = layout_screen_on(&server->settings, outputs_list(outputs), output, size);
        CONNECTION_SEND(connection, output, .name = output->name, .driver = output->driver,
                        .detail = *output->detail ? output->detail : NULL,
                        .width = RASTERD_INTEGER(output->width), .height = RASTERD_INTEGER(output->height),
                        .refresh = RASTERD_NUMBER(output->refresh_mhz / 1000.0),
                        .format = output->format->name, .rotate = RASTERD_INTEGER(output->rotation),
                        .x = {placed, -screen.x0}, .y = {placed, -screen.y0});
    }
    vnc_report(connection);
    devices_report(connection);
    if (layer)
        report_extents(connection, layer);
    CONNECTION_SEND(connection, daemon, .version = RASTERD_VERSION,
                    .threads = RASTERD_INTEGER(server->settings.threads),
                    .simd = isa_name(server->settings.isa));
}

void report_stats(struct connection *connection)
{
    struct server *server = connection->server;
    const struct output *output;
    list_each (output, outputs_list(compositor_outputs(server->compositor)), link) {
        const struct frame_stats *stats = compositor_stats(output);
        if (!stats)
            continue;
        struct frame_times times = frame_stats_times(stats);
        CONNECTION_SEND(connection, frames, .output = output->name, .count = RASTERD_INTEGER(stats->frames),
                        .missed = RASTERD_INTEGER(stats->late + output->missed_flips),
                        .last_ms = RASTERD_NUMBER(times.last_ms), .mean_ms = RASTERD_NUMBER(times.mean_ms),
                        .max_ms = RASTERD_NUMBER(times.max_ms));
    }
    const struct budget *all = &server->tree.budget, *own = &connection->owner->quota;
    CONNECTION_SEND(
        connection, memory, .resident = RASTERD_INTEGER((int64_t)ram_resident()),
        .used = RASTERD_INTEGER((int64_t)all->used), .limit = RASTERD_INTEGER((int64_t)all->limit),
        .user_used = RASTERD_INTEGER((int64_t)own->used), .user_limit = RASTERD_INTEGER((int64_t)own->limit));
}

/* That of the fonts names a character of somebody's text. */
static void report_problem(struct connection *connection, const struct problem *problem,
                           enum rasterd_level level)
{
    if (!connection->admin && strcmp(problem->subject, "fonts") == 0)
        CONNECTION_SEND(
            connection, problem, problem->subject, level,
            "no font has a character of some text, so it was drawn as a box",
            "An administrator's `rasterctl doctor` names it. `measure` counts those of your text.");
    else
        CONNECTION_SEND(connection, problem, problem->subject, level, problem->message,
                        *problem->advice ? problem->advice : NULL);
}

void report_problems(struct connection *connection)
{
    static const enum rasterd_level levels[] = {
        [PROBLEM_NOTE] = RASTERD_LEVEL_NOTE,
        [PROBLEM_WARNING] = RASTERD_LEVEL_WARNING,
        [PROBLEM_ERROR] = RASTERD_LEVEL_ERROR,
    };
    struct server *server = connection->server;
    const struct problem *problem;
    list_each (problem, &server->problems.list, link)
        report_problem(connection, problem, levels[problem->level]);

    /* These are no faults of the moment, so the log doesn't have them, but they explain a blank screen. */
    struct outputs *outputs = compositor_outputs(server->compositor);
    if (!outputs_power(outputs))
        CONNECTION_SEND(connection, problem, "power", RASTERD_LEVEL_NOTE, "the displays are turned off",
                        "`rasterctl power on` turns them on.");
    if (outputs_brightness(outputs) < 0.05)
        CONNECTION_SEND(connection, problem, "brightness", RASTERD_LEVEL_NOTE, "the brightness is under 5%",
                        "`rasterctl brightness 100` raises it.");
    if (!hit_top_layer(&server->tree))
        CONNECTION_SEND(connection, problem, "screen", RASTERD_LEVEL_NOTE, "no layer shows anything",
                        "Start the program that draws, or try `rasterctl testcard`.");
    pacer_report(connection);
    if (!compositor_healthy(server->compositor))
        CONNECTION_SEND(connection, problem, "compositor", RASTERD_LEVEL_ERROR, "a frame is stuck",
                        "Restart the daemon. Under systemd its watchdog does so.");
}
