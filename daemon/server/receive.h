/* Reads a client's bytes, and the descriptors that come with them. On the loop's thread. */
#pragma once

#include <sys/types.h>

struct connection;

/*
 * Reads once into the connection's reader. Gives the number of bytes, or
 *   0        at the end of the input;
 *   -EAGAIN  if there is nothing to read;
 *   -EBUSY   if descriptors come next, and earlier ones of the user have to be closed first;
 *   -EMFILE  if more of them come next than the user has room for, after which reading can't go on;
 *   -ENOMEM.
 */
ssize_t receive(struct connection *connection);
