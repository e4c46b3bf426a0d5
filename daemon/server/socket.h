/* The socket that we listen on when no service manager gives us one. */
#pragma once

/* Takes the place of a socket that a dead daemon left. Returns the fd, or logs why not and gives -1. */
int socket_listen(const char *path);
