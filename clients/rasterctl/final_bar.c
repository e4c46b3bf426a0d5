#include "clients/rasterctl/final_bar.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "clients/rasterctl/failure.h"
#include "lib/internal.h"

enum { CELLS = 24 };

static void draw(const char *layer, double pass, double passes)
{
    char cells[CELLS + 1] = "", line[256];
    double share = pass > 0 && pass <= passes ? pass / passes : 0;
    memset(cells, '-', CELLS);
    memset(cells, '#', (size_t)(share * CELLS));
    int length = snprintf(line, sizeof line, "Refining [%s] %3d%%", cells, (int)(100 * share));
    if (layer)
        (void)snprintf(line + length, sizeof line - (size_t)length, " %.0f/%.0f %s", pass, passes, layer);

    /* A line that wraps could not be drawn over. */
    struct winsize size;
    size_t end = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col - 1U : sizeof line;
    if (end < sizeof line)
        line[end] = '\0';
    make_printable(line);
    dprintf(STDERR_FILENO, "\r%s\033[K", line);
}

/* An administrator hears of other users' scenes too. */
static void draw_news(struct rasterd *connection)
{
    for (const struct rasterd_message *received; (received = rasterd_next_message(connection));) {
        const struct message *event = received_message(received);
        if (event->kind != MESSAGE_REFINED || message_text(event, "user"))
            continue;
        draw(event->subject, message_number(event, "pass", 0), message_number(event, "passes", 0));
    }
}

static void *follow(void *data)
{
    struct final_bar *bar = data;
    struct pollfd fds[] = {{bar->stop, POLLIN, 0}, {rasterd_fd(bar->connection), POLLIN, 0}};
    draw(NULL, 0, 0);
    while (!fds[0].revents) {
        poll(fds, 2, -1);
        if (rasterd_dispatch(bar->connection) < 0)
            fds[1].fd = -1;
        draw_news(bar->connection);
    }
    dprintf(STDERR_FILENO, "\r\033[K");
    return NULL;
}

static void hang_up(struct final_bar *bar)
{
    rasterd_set_timeout(bar->connection, 0);
    rasterd_disconnect(bar->connection);
    if (bar->stop >= 0)
        close(bar->stop);
}

void final_bar_start(struct final_bar *bar, const char *socket)
{
    if (rasterd_connect(&bar->connection, socket, 0) < 0)
        return;
    rasterd_set_reconnect(bar->connection, RASTERD_RECONNECT_NEVER);
    bar->stop = eventfd(0, EFD_CLOEXEC);
    bar->running = bar->stop >= 0 && rasterd_send_line(bar->connection, "events refined") == 0 &&
                   rasterd_dispatch(bar->connection) == 0 &&
                   pthread_create(&bar->thread, NULL, follow, bar) == 0;
    if (!bar->running)
        hang_up(bar);
}

void final_bar_stop(struct final_bar *bar)
{
    if (!bar->running)
        return;
    eventfd_write(bar->stop, 1);
    pthread_join(bar->thread, NULL);
    hang_up(bar);
    bar->running = false;
}
