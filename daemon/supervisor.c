#include "supervisor.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "protocol/refusal.h"
#include "system/console.h"
#include "system/service.h"

static void feed_watchdog(struct timer *timer)
{
    struct supervisor *supervisor = container_of(timer, struct supervisor, watchdog);
    /* After a bad moment there are several more chances before the manager's time runs out. */
    bool healthy = compositor_healthy(supervisor->server->compositor);
    if (healthy)
        service_alive();
    timer_start(timer, now_ns() + supervisor->watchdog_ns / (healthy ? 2 : 10));
}

static struct list *outputs_of(const struct server *server)
{
    return outputs_list(compositor_outputs(server->compositor));
}

static void describe(const struct server *server, char *text, size_t size)
{
    const struct problem *worst = problems_worst(&server->problems);
    if (worst && worst->level != PROBLEM_NOTE) {
        snprintf(text, size, "%s: %s", worst->subject, worst->message);
        return;
    }
    snprintf(text, size, "%s", list_empty(outputs_of(server)) ? "Waiting for a display" : "Showing on");
    const char *separator = " ";
    const struct output *output;
    list_each (output, outputs_of(server), link) {
        size_t used = strlen(text);
        snprintf(text + used, size - used, "%s%s %dx%d", separator, output->name, output->width,
                 output->height);
        separator = ", ";
    }
}

/* A section whose name is misspelt would otherwise do nothing in silence. Its display may only be unplugged.
 */
static void note_unused_section(struct server *server)
{
    static const char subject[] = "output sections";
    for (int i = 0; i < server->settings.output_count; i++) {
        const struct output_settings *section = &server->settings.outputs[i];
        struct suggestion suggestion;
        suggestion_init(&suggestion, section->name, strlen(section->name));
        bool used = section->disabled;
        const struct output *output;
        list_each (output, outputs_of(server), link) {
            used |= strcasecmp(output->name, section->name) == 0;
            if (!*settings_for_output(&server->settings, output->name)->name)
                suggestion_offer(&suggestion, output->name);
        }
        if (used)
            continue;
        struct refusal note;
        refuse(&note, "[output %s] matches no display just now", section->name);
        refuse_suggest(&note, &suggestion);
        problem_set(&server->problems, subject, PROBLEM_NOTE, "`rasterctl info` lists the outputs' names.",
                    "%s", note.message);
        return;
    }
    problem_clear(&server->problems, subject);
}

/* Having an output shows that the display is ours and nobody else's. */
static void take_console(struct supervisor *supervisor)
{
    struct server *server = supervisor->server;
    if (supervisor->console_tried || settings_headless(&server->settings) || list_empty(outputs_of(server)))
        return;
    supervisor->console_tried = true;
    if (console_held_by_unit())
        return;
    int error = console_take();
    supervisor->console_taken = !error;
    if (!error)
        console_release_on_signals();
    else if (error == -EACCES || error == -EPERM)
        problem_set(&server->problems, "console", PROBLEM_NOTE,
                    "Start rasterd-console.service, or run rasterd as root or from a login on the console.",
                    "not ours to change, so its text may show through and keys reach it");
}

static void refresh(struct timer *timer)
{
    struct supervisor *supervisor = container_of(timer, struct supervisor, refresh);
    take_console(supervisor);
    note_unused_section(supervisor->server);
    char status[sizeof supervisor->status];
    describe(supervisor->server, status, sizeof status);
    if (strcmp(status, supervisor->status) == 0)
        return;
    snprintf(supervisor->status, sizeof supervisor->status, "%s", status);
    service_status(status);
}

/* Changes come in bursts, and in the middle of one the list of outputs is not settled. */
void supervisor_refresh(struct supervisor *supervisor)
{
    timer_start(&supervisor->refresh, 0);
}

static void on_changed(void *data)
{
    supervisor_refresh(data);
}

void supervisor_start(struct supervisor *supervisor, struct server *server)
{
    *supervisor = (struct supervisor){.server = server, .watchdog_ns = service_watchdog_ns()};
    timer_init(&supervisor->watchdog, server->loop, feed_watchdog);
    timer_init(&supervisor->refresh, server->loop, refresh);
    if (supervisor->watchdog_ns)
        timer_start(&supervisor->watchdog, 0);
    server->problems.changed = on_changed;
    server->problems.data = supervisor;
    refresh(&supervisor->refresh);
}

void supervisor_finish(struct supervisor *supervisor)
{
    supervisor->server->problems.changed = NULL;
    timer_stop(&supervisor->watchdog);
    timer_stop(&supervisor->refresh);
    if (supervisor->console_taken) {
        console_light();
        console_release();
    }
}
