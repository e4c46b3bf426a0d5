/* Commands read from a script or from the loader, as they come. */
#pragma once

#include "clients/rasterctl/session.h"
#include "protocol/reader.h"

struct input {
    struct reader reader;
    struct arena arena;
    int fd; /* stays the caller's */
    bool ended;
};

void input_init(struct input *input, enum reader_source source, int fd);
void input_finish(struct input *input);

/*
 * Gives the next command, which lasts until the next call, or NULL at the end. Before it waits for more, it
 * sends what the session has queued. A script's line number goes into the session's failure.
 */
enum status input_next(struct input *input, struct session *session, struct command **command);
