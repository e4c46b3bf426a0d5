/*
 * What is wrong just now, for the log, the service's status line and `doctor`. Each subject, such as
 * "/dev/dri/card0" or "configuration", has at most one problem. Only changes are logged, so a fault can be
 * reported on every retry. It belongs to the loop's thread.
 */
#pragma once

#include "base/list.h"
#include "base/log.h"

enum problem_level {
    PROBLEM_NOTE,    /* explains another problem, as why a device was passed over */
    PROBLEM_WARNING, /* the picture is up, but something is amiss */
    PROBLEM_ERROR,   /* people don't see what clients drew */
};

struct problem {
    struct list link;
    enum problem_level level;
    char subject[96];
    char message[256]; /* what is wrong, in plain words */
    char advice[256];  /* what to do about it */
    struct log_gate gate;
};

struct problems {
    struct list list;            /* oldest first */
    void (*changed)(void *data); /* may be NULL */
    void *data;
};

void problems_init(struct problems *problems);
void problems_finish(struct problems *problems);

void problem_set(struct problems *problems, const char *subject, enum problem_level level, const char *advice,
                 const char *format, ...) __attribute__((format(printf, 5, 6)));
void problem_clear(struct problems *problems, const char *subject);

/* The oldest of the gravest, or NULL. */
const struct problem *problems_worst(const struct problems *problems);
