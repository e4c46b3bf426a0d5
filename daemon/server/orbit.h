/* Turning and zooming the scenes that have orbit=on, by finger, mouse and wheel. On the loop's thread. */
#pragma once

#include "input/input.h"
#include "model/layer.h"
#include "protocol/limits.h"
#include "server/routing_ref.h"

struct server;

enum { ORBIT_CONTACTS = 10, ORBIT_SAMPLES = 12 };

/* How far a gesture had turned its scene at some time. */
struct orbit_sample {
    int64_t time;
    double yaw, pitch;
};

/* The fingers on one scene, from when the first comes until the last goes. */
struct orbit_gesture {
    int contact_count; /* 0 if it is unused */
    struct layer_ref layer;
    bool moving, pinched;
    struct orbit_sample samples[ORBIT_SAMPLES]; /* the latest first */
};

struct orbit_contact {
    struct orbit_gesture *gesture; /* NULL if it is unused */
    uint32_t device;
    int finger;
    double x, y; /* on the screen, as far as the view has followed it */
};

/* It starts as zeroes. */
struct orbit {
    struct orbit_contact contacts[ORBIT_CONTACTS];
    struct orbit_gesture gestures[ORBIT_CONTACTS];
};

/*
 * Shown every press, motion, release and scroll that is routed. True means that the event's finger or button
 * is turning or zooming a scene, and so makes no tap.
 */
bool orbit_input(struct server *server, const struct input_event *event);
