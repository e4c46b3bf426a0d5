#include "server/idle_contacts.h"

#include <stdio.h>
#include <string.h>

static struct idle_contact contact_of(const struct input_event *event)
{
    bool key = event->kind == INPUT_KEY;
    struct idle_contact contact = {event->device_id, key, key ? -1 : event->finger};
    const char *name = key ? event->key : event->finger < 0 ? event->button : NULL;
    (void)snprintf(contact.name, sizeof contact.name, "%s", name ? name : "");
    return contact;
}

/* A mouse's motion has no name, and belongs to any button that is held. */
static struct idle_contact *find(struct idle_contacts *contacts, const struct idle_contact *wanted)
{
    for (struct idle_contact *held = contacts->held; held < contacts->held + contacts->count; held++)
        if (held->device == wanted->device && held->key == wanted->key && held->finger == wanted->finger &&
            (!*wanted->name || strcmp(held->name, wanted->name) == 0))
            return held;
    return NULL;
}

/* A gesture keeps to one device and one kind, so that a switch that stays closed blocks nothing else. */
static bool joins_swallowed(const struct idle_contacts *contacts, const struct idle_contact *contact)
{
    for (const struct idle_contact *held = contacts->held; held < contacts->held + contacts->count; held++)
        if (held->swallowed && held->device == contact->device && held->key == contact->key)
            return true;
    return false;
}

static void release(struct idle_contacts *contacts, struct idle_contact *held)
{
    *held = contacts->held[--contacts->count];
}

bool idle_contacts_admit(struct idle_contacts *contacts, const struct input_event *event, bool blind)
{
    if (event->kind == INPUT_SCROLL || event->kind == INPUT_KNOB || event->kind == INPUT_SCAN)
        return !blind;

    bool key = event->kind == INPUT_KEY;
    bool begins = key ? event->down && !event->repeat : event->kind == INPUT_PRESS;
    bool ends = key ? !event->down : event->kind == INPUT_RELEASE;
    struct idle_contact contact = contact_of(event), *held = find(contacts, &contact);
    if (held && !begins) {
        bool swallowed = held->swallowed || (blind && key && event->repeat);
        if (ends)
            release(contacts, held);
        return !swallowed;
    }
    /* Its release was lost, which must not cost more than that one gesture. */
    if (held)
        release(contacts, held);
    contact.swallowed = blind || joins_swallowed(contacts, &contact);
    if (begins && contacts->count < IDLE_CONTACTS_MAX)
        contacts->held[contacts->count++] = contact;
    return !contact.swallowed;
}
