/* The writing side of a connection. What the rest of the server sends with is in connection.h. */
#pragma once

#include "server/connection.h"

void replies_init(struct connection *connection);
void replies_finish(struct connection *connection);

/* Sends what the socket will take. A client that holds us up by not reading has its replies dropped in time.
 */
void replies_write(struct connection *connection);
/* From now on. Its commands are still applied: a client that never reads is a common and harmless one. */
void replies_drop(struct connection *connection);

/* It takes no memory, so that a client can be told that there is none. Gives whether all of it was sent. */
bool reply_directly(int fd, enum message_kind kind, const void *values);
