/* Ties the input devices to the outputs, and tells clients of them. On the loop's thread. */
#pragma once

struct connection;
struct server;

/* After the screen's size, the outputs or their layout have changed. */
void devices_follow_screen(struct server *server);
void devices_report(struct connection *connection);
