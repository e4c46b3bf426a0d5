/* The answers that describe the daemon. On the loop's thread. */
#pragma once

#include "server/connection.h"

/* `layer` may be NULL. */
void report_info(struct connection *connection, const char *layer);
void report_stats(struct connection *connection);
void report_problems(struct connection *connection);
