/* Draws a circle from C. Build it with: cc hello.c $(pkg-config --cflags --libs rasterd) */
#include <rasterd.h>
#include <stdio.h>
#include <string.h>

static int draw(struct rasterd *connection)
{
    const struct rasterd_circle circle = {
        .cx = RASTERD_PERCENT(50),
        .cy = RASTERD_PERCENT(50),
        .r = RASTERD_PERCENT(25),
        .fill = RASTERD_SOLID(RASTERD_HEX(0xff6347)),
        .id = "hello",
    };
    int result = rasterd_circle(connection, &circle);
    return result < 0 ? result : rasterd_sync(connection, 0);
}

int main(void)
{
    struct rasterd *connection;
    int result = rasterd_connect(&connection, NULL, 10000);
    if (result < 0) {
        fprintf(stderr, "hello: %s: %s\n", rasterd_default_socket(), strerror(-result));
        return 1;
    }

    result = draw(connection);
    if (result < 0)
        fprintf(stderr, "hello: %s\n", rasterd_error(connection));
    rasterd_disconnect(connection);
    return result < 0;
}
