/*
 * The fingers, buttons and keys that are down, so that each is swallowed or let through as a whole. It
 * belongs to the loop's thread, and all zeros is an empty one.
 */
#pragma once

#include "input/input.h"

/* More than that are not followed: each of their events is judged by itself. */
enum { IDLE_CONTACTS_MAX = 64 };

struct idle_contact {
    uint32_t device;
    bool key;
    int finger;
    char name[32]; /* of the key or button, perhaps cut short */
    bool swallowed;
};

struct idle_contacts {
    int count;
    struct idle_contact held[IDLE_CONTACTS_MAX];
};

/* Notes an event and says whether it may pass. `blind` is whether the screen can't be seen as it happens. */
bool idle_contacts_admit(struct idle_contacts *contacts, const struct input_event *event, bool blind);
