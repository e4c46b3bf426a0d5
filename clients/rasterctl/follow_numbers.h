/* Finds the lines of a stream that are one number from 0 to 100, in constant memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Starts zeroed. It is the main thread's. */
struct numbers {
    char line[64]; /* the one being read, with each run of spaces as one */
    size_t length;
    bool overlong;
    double latest;
    bool fresh; /* set with `latest`, for the caller to clear */
};

/* A line ends in CR or LF. */
void numbers_feed(struct numbers *numbers, const char *bytes, size_t count);
