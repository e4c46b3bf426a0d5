/* Paints with the mouse or several fingers. Build it with: cc paint.c $(pkg-config --cflags --libs rasterd)
 */
#include <rasterd.h>
#include <stdio.h>
#include <string.h>

enum { FINGERS = 16, COLORS = 6 };

static const unsigned palette[COLORS] = {0x1f2937, 0xef4444, 0xf59e0b, 0x22c55e, 0x3b82f6, 0xa855f7};
static const char *const pots[COLORS] = {"paint/0", "paint/1", "paint/2", "paint/3", "paint/4", "paint/5"};

struct painter {
    struct rasterd *connection;
    unsigned color;
    struct brush {
        int down;
        double x, y;
    } brushes[FINGERS + 1]; /* the last is the mouse */
};

static void draw_tools(const struct painter *painter)
{
    for (int i = 0; i < COLORS; i++)
        rasterd_button(painter->connection,
                       &(struct rasterd_button){.x = RASTERD_PERCENT(2),
                                                .y = RASTERD_PERCENT(3 + 13.5 * i),
                                                .w = RASTERD_PERCENT(8),
                                                .h = RASTERD_PERCENT(11.5),
                                                .label = palette[i] == painter->color ? "●" : "",
                                                .fill = RASTERD_SOLID(RASTERD_HEX(palette[i])),
                                                .id = strchr(pots[i], '/') + 1});
    rasterd_send_line(painter->connection, "button 2% 86% 8% 11% Clear fill=white id=clear");
}

static void paint(struct painter *painter, const struct rasterd_message *event)
{
    const char *kind = rasterd_message_kind(event);
    int finger = (int)rasterd_message_number(event, "finger", FINGERS);
    struct brush *brush = &painter->brushes[finger < FINGERS ? finger : FINGERS];
    struct brush now = {strcmp(kind, "release") != 0, rasterd_message_number(event, "lx", 0),
                        rasterd_message_number(event, "ly", 0)};
    if (strcmp(kind, "press") == 0)
        *brush = now;
    if (!brush->down)
        return;
    rasterd_line(painter->connection,
                 &(struct rasterd_line){.x0 = RASTERD_PX(brush->x),
                                        .y0 = RASTERD_PX(brush->y),
                                        .x1 = RASTERD_PX(now.x),
                                        .y1 = RASTERD_PX(now.y),
                                        .stroke = RASTERD_SOLID(RASTERD_HEX(painter->color)),
                                        .width = RASTERD_PERCENT(2.5),
                                        .cap = RASTERD_CAP_ROUND,
                                        .layer = "paint/paper"});
    *brush = now;
}

static void handle(struct painter *painter, const struct rasterd_message *event)
{
    const char *kind = rasterd_message_kind(event), *layer = rasterd_message_subject(event);
    if (strcmp(kind, "error") == 0)
        fprintf(stderr, "paint: %s\n", rasterd_message_line(event));
    if (layer && strcmp(layer, "paint/paper") == 0)
        paint(painter, event);
    if (!layer || strcmp(kind, "tap") != 0)
        return;
    if (strcmp(layer, "paint/clear") == 0)
        rasterd_send_line(painter->connection, "clear fill=white layer=paint/paper");
    for (int i = 0; i < COLORS; i++)
        if (strcmp(layer, pots[i]) == 0)
            painter->color = palette[i];
    draw_tools(painter);
}

int main(void)
{
    struct painter painter = {.color = palette[0]};
    int result = rasterd_connect(&painter.connection, NULL, 10000);
    if (result < 0) {
        fprintf(stderr, "paint: %s: %s\n", rasterd_default_socket(), strerror(-result));
        return 1;
    }
    static const char *const setup[] = {
        "events press,motion,release,tap", "layer paint",      "clear fill=#e2e8f0",
        "layer paint/paper x=12% w=88%",   "clear fill=white", "layer paint"};
    for (size_t i = 0; i < sizeof setup / sizeof *setup; i++)
        rasterd_send_line(painter.connection, setup[i]);
    draw_tools(&painter);

    const struct rasterd_message *event;
    while (rasterd_wait_message(painter.connection, -1, &event) == 0)
        handle(&painter, event);
    fprintf(stderr, "paint: %s\n", rasterd_error(painter.connection));
    rasterd_disconnect(painter.connection);
    return 1;
}
