/* The verbs `capture` and `calibration`, on which `rasterctl calibrate` is built. On the loop's thread. */
#pragma once

#include "input/input.h"

struct batch;
struct server;

enum { CAPTURE_CONTACTS = 32 };

/* A finger or button that went down during a capture. It is kept from routing until it is up again. */
struct captured {
    uint32_t device;
    int finger;
    int presses; /* a mouse has several buttons */
    bool alone;  /* so far it has been the only one */
    struct input_point sum;
    int samples;
};

/* It starts as zeroes. */
struct capture {
    uint64_t connection_id;
    int64_t until; /* on the clock of now_ns */
    struct captured contacts[CAPTURE_CONTACTS];
    int contact_count;
    bool escaping; /* the key went down during a capture, and is not up yet */
};

/* As queries_answer. */
bool calibration_answer(struct batch *batch);

/* Shown every event before it is routed. False means that it must go no further. It may cancel a release. */
bool calibration_admits(struct server *server, struct input_event *event);
