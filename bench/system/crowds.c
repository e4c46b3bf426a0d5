#include <err.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "measures.h"
#include "probe.h"

enum { SIDE = 16, ANIMATED_FRAMES = 5 };

/* Places, colours and depths that follow no order. */
static int scatter(int index, uint32_t salt, int range)
{
    uint32_t mixed = ((uint32_t)index + salt * 0x632be5abU) * 0x9e3779b1U;
    return (int)((mixed ^ mixed >> 15) * 0x85ebca6bU >> 8) % range;
}

static int x_of(int index)
{
    return scatter(index, 1, SCREEN_WIDTH - SIDE);
}

static int y_of(int index)
{
    return scatter(index, 2, SCREEN_HEIGHT - SIDE);
}

static int color_of(int index)
{
    return scatter(index, 3, 1 << 24);
}

static struct cost cost_so_far(const struct child *child)
{
    return (struct cost){child_cpu_ms(child), child_memory_mib(child, "VmHWM")};
}

/* With both scan-out buffers in memory already. */
static struct cost start_warm(struct child *child, const struct options *options)
{
    probe_start(child, options);
    probe_say(child, "timeline hold=on");
    for (int buffer = 0; buffer < 2; buffer++) {
        probe_say(child, "clear fill=#10203%d", buffer);
        probe_show(child);
    }
    return cost_so_far(child);
}

static void send_layer_task(struct child *child, enum layer_task task, int i)
{
    if (task == LAYERS_MAKE)
        probe_say(child, "layer item%d x=%d y=%d w=%d h=%d z=%d", i, x_of(i), y_of(i), 3 * SIDE, 3 * SIDE,
                  scatter(i, 4, 10000));
    else if (task == LAYERS_DRAW)
        probe_say(child, "circle 50%% 50%% 40%% fill=#%06x layer=item%d", color_of(i), i);
    else if (task == LAYERS_ANIMATE)
        probe_say(child, "animate item%d x=%d for=%ds", i, x_of(i) + 100, ANIMATED_FRAMES);
    else
        probe_say(child, "remove item%d", i);
}

void measure_layers(const struct options *options, int count, struct cost costs[LAYER_TASKS])
{
    struct child child;
    double start_mib = start_warm(&child, options).mib;
    for (enum layer_task task = 0; task < LAYER_TASKS; task++) {
        double start_ms = child_cpu_ms(&child);
        for (int i = 0; i < count; i++)
            send_layer_task(&child, task, i);
        probe_show(&child);
        for (int frame = 0; task == LAYERS_ANIMATE && frame < ANIMATED_FRAMES; frame++) {
            probe_say(&child, "timeline advance=1s");
            probe_show(&child);
        }
        struct cost now = cost_so_far(&child);
        costs[task] = (struct cost){now.ms - start_ms, now.mib - start_mib};
    }
    child_stop(&child);
}

static void send_text(const struct child *child, int count, bool transaction)
{
    FILE *socket = fdopen(probe_connect(child->socket), "w");
    if (!socket)
        err(1, "%s", child->socket);
    fputs(transaction ? "onerror stop\nbegin\n" : "onerror stop\n", socket);
    for (int i = 0; i < count; i++)
        fprintf(socket, "rect %d %d %d %d fill=#%06x\n", x_of(i), y_of(i), SIDE, SIDE, color_of(i));
    fputs(transaction ? "commit\nsync\n" : "sync\n", socket);
    char answer[512] = "";
    if (fflush(socket) || read(fileno(socket), answer, sizeof answer - 1) < 0 ||
        strcmp(answer, "done\n") != 0)
        errx(1, "rasterd answered \"%s\"; see %s", answer, child->log);
    fclose(socket);
}

static void send_binary(const struct child *child, int count, bool transaction)
{
    if (transaction)
        child_check(child, rasterd_begin(child->connection));
    for (int i = 0; i < count; i++) {
        int color = color_of(i);
        struct rasterd_rect rect = {.x = RASTERD_PX(x_of(i)),
                                    .y = RASTERD_PX(y_of(i)),
                                    .w = RASTERD_PX(SIDE),
                                    .h = RASTERD_PX(SIDE),
                                    .fill = RASTERD_SOLID(RASTERD_HEX(color))};
        child_check(child, rasterd_rect(child->connection, &rect));
    }
    if (transaction)
        child_check(child, rasterd_commit(child->connection));
    child_check(child, rasterd_sync(child->connection, 0));
}

struct cost measure_commands(const struct options *options, int count, bool text, bool transaction)
{
    struct child child;
    struct cost start = start_warm(&child, options);
    (text ? send_text : send_binary)(&child, count, transaction);
    struct cost end = cost_so_far(&child);
    child_stop(&child);
    return (struct cost){end.ms - start.ms, end.mib - start.mib};
}
