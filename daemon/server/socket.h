/* The socket that we listen on when no service manager gives us one. */
#pragma once

#include <sys/types.h>

/* Listens at a path, for our user and a group, which may be NO_GROUP. Gives the fd, or -1 and the reason. */
int socket_open(const char *path, gid_t group, const char **obstacle);

/* Takes the place of a socket that a dead daemon left. Returns the fd, or logs why not and gives -1. */
int socket_listen(const char *path);
