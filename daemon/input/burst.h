/*
 * Tells a scanner's burst from a person's typing, by the kernel's timestamps. A key that could begin a scan
 * is held back for one gap. If enough keys follow at that pace they are a scan, which ends at the next
 * silence; otherwise they are handed on as the keys they were. The loop's thread.
 */
#pragma once

#include "input/input.h"
#include "input/typist.h"

/* Enough for the first characters of a scan, even if each is spelled with Alt and the keypad. */
#define BURST_MAX_HELD 64

struct key_change {
    int64_t time;
    unsigned code; /* evdev's */
    bool down;
};

struct burst_listener {
    /* Also gets the releases of keys whose presses went into a scan. */
    void (*key)(void *data, struct key_change change);
    void (*scan)(void *data, const char *text);
    void (*dropped)(void *data, const char *reason);
};

struct burst {
    const struct burst_listener *listener;
    void *data;
    bool forced; /* every key is part of a scan */
    int64_t gap;
    struct typist typist; /* sees every key, in the scanner's layout */
    int64_t lost_at;      /* when we last learned that the kernel dropped events */

    enum { BURST_IDLE, BURST_HOLDING, BURST_SCANNING } phase;
    int64_t began, last, last_press;
    struct key_change held[BURST_MAX_HELD];
    int held_count;
    int overlap; /* of the keys held back, those that type and are still down */
    int characters, printable;
    int spelled; /* the number so far of an Alt and keypad sequence, or -1 */
    bool too_long;
    int length;
    char text[INPUT_MAX_SCAN_BYTES + sizeof "\r\n"];
};

/* Scanners send the codes of a US keyboard, so only the device's own settings can name another layout. */
void burst_init(struct burst *burst, struct keymaps *keymaps, const struct device_settings *settings,
                const struct burst_listener *listener, void *data);
/* Hands on what it holds. A scan that has not reached its suffix may be incomplete, and is dropped. */
void burst_finish(struct burst *burst);

void burst_key(struct burst *burst, struct key_change change);
/* The kernel dropped events before this time, so a scan that was under way would be wrong. */
void burst_lose(struct burst *burst, int64_t now);

/* When burst_tick has work, or INT64_MAX. */
int64_t burst_deadline(const struct burst *burst);
/* All keys up to `now` must have been given. */
void burst_tick(struct burst *burst, int64_t now);
