#include "input/burst.h"

#include <linux/input-event-codes.h>
#include <string.h>

#include "protocol/utf8.h"

/* Scanners take 1 to 20 ms for a key. A finger stays on one for 50 ms or more. */
#define GAP_NS (35 * NS_PER_MS)
#define FORCED_GAP_NS (100 * NS_PER_MS)
/* Once a scan is certain, this many gaps end it: radio links stall. */
#define PATIENCE 3
/* A scanner may press a key in the report that releases the one before. Fingers overlap for longer. */
#define OVERLAP_NS (10 * NS_PER_MS)

#define MIN_CHARACTERS 4
#define MIN_PRINTABLE 3
#define SYMBOL_FOR_NULL 0x2400

void burst_init(struct burst *burst, struct keymaps *keymaps, const struct device_settings *settings,
                const struct burst_listener *listener, void *data)
{
    bool forced = settings->scanner == SETTING_ON;
    int64_t usual_gap = forced ? FORCED_GAP_NS : GAP_NS;
    *burst = (struct burst){
        .listener = listener,
        .data = data,
        .forced = forced,
        .gap = settings->scan_gap_ns ? settings->scan_gap_ns : usual_gap,
        .lost_at = INT64_MIN,
        .spelled = -1,
    };
    struct keymap_settings names = {.layout = "us"};
    keymap_settings_lay_over(&names, &settings->keymap);
    typist_init(&burst->typist, keymaps, &names);
}

static bool is_modifier(unsigned code)
{
    return code == KEY_LEFTSHIFT || code == KEY_RIGHTSHIFT || code == KEY_LEFTCTRL || code == KEY_RIGHTCTRL ||
           code == KEY_LEFTALT || code == KEY_RIGHTALT || code == KEY_CAPSLOCK || code == KEY_NUMLOCK;
}

static int keypad_digit(unsigned code)
{
    static const unsigned codes[] = {KEY_KP0, KEY_KP1, KEY_KP2, KEY_KP3, KEY_KP4,
                                     KEY_KP5, KEY_KP6, KEY_KP7, KEY_KP8, KEY_KP9};
    for (int digit = 0; digit < 10; digit++)
        if (codes[digit] == code)
            return digit;
    return -1;
}

static void append(struct burst *burst, const char *text, int length)
{
    if (!length)
        return;
    burst->too_long |= burst->length + length >= (int)sizeof burst->text;
    if (burst->too_long)
        return;
    memcpy(burst->text + burst->length, text, length);
    burst->length += length;
    burst->characters++;
    burst->printable += (unsigned char)*text >= ' ' && *text != 0x7f;
}

static void append_character(struct burst *burst, uint32_t character)
{
    char text[4];
    append(burst, text, (int)utf8_encode(character ? character : SYMBOL_FOR_NULL, text));
}

static bool is_enter(unsigned code)
{
    return code == KEY_ENTER || code == KEY_KPENTER;
}

static void spell_press(struct burst *burst, unsigned code)
{
    struct stroke stroke = typist_press(&burst->typist, code);
    int digit = keypad_digit(code);
    if (stroke.modifiers & INPUT_ALT && digit >= 0)
        burst->spelled = min_int(max_int(burst->spelled, 0) * 10 + digit, UTF8_INVALID);
    else if (is_enter(code))
        append_character(burst, '\n');
    else if (stroke.modifiers & INPUT_CONTROL && *stroke.text == '-')
        append_character(burst, 0x1f); /* the one control character that xkbcommon spells otherwise */
    else if (stroke.length && !*stroke.text)
        append_character(burst, 0);
    else
        append(burst, stroke.text, stroke.length);
}

static void spell(struct burst *burst, struct key_change change)
{
    if (change.down) {
        spell_press(burst, change.code);
        return;
    }
    typist_release(&burst->typist, change.code);
    if (burst->spelled >= 0 && (change.code == KEY_LEFTALT || change.code == KEY_RIGHTALT)) {
        append_character(burst, burst->spelled);
        burst->spelled = -1;
    }
}

static void hand_on(struct burst *burst, bool presses)
{
    for (int i = 0; i < burst->held_count; i++)
        if (presses || !burst->held[i].down)
            burst->listener->key(burst->data, burst->held[i]);
    burst->held_count = 0;
}

static bool ends_with(const struct burst *burst, char character)
{
    return burst->length && burst->text[burst->length - 1] == character;
}

static bool ends_a_line(const struct burst *burst)
{
    return ends_with(burst, '\n') || ends_with(burst, '\r');
}

static void end_scan(struct burst *burst)
{
    if (ends_with(burst, '\t'))
        burst->length--;
    else
        while (ends_a_line(burst))
            burst->length--;
    burst->text[burst->length] = '\0';

    if (burst->too_long || burst->length > INPUT_MAX_SCAN_BYTES)
        burst->listener->dropped(burst->data, "it is longer than 8192 bytes");
    else if (burst->lost_at >= burst->began - burst->gap)
        burst->listener->dropped(burst->data, "the kernel lost some of its keys");
    else if (burst->length)
        burst->listener->scan(burst->data, burst->text);
}

static void end(struct burst *burst)
{
    if (burst->phase == BURST_SCANNING)
        end_scan(burst);
    hand_on(burst, true);
    burst->phase = BURST_IDLE;
}

static void begin(struct burst *burst, int64_t time)
{
    burst->phase = burst->forced ? BURST_SCANNING : BURST_HOLDING;
    burst->began = time;
    burst->length = burst->characters = burst->printable = burst->overlap = 0;
    burst->too_long = false;
    burst->spelled = -1;
    typist_forget_accent(&burst->typist);
}

/* Arrows, function keys and the like are in no scan's beginning, so they need not wait. */
static bool may_be_scanned(const struct burst *burst, unsigned code)
{
    bool in_main_block = code >= KEY_1 && code <= KEY_SPACE;
    return in_main_block || is_modifier(code) || typist_peek(&burst->typist, code).length;
}

static bool is_by_hand(const struct burst *burst, struct key_change change)
{
    if (burst->held_count == BURST_MAX_HELD)
        return true;
    if (!change.down || is_modifier(change.code))
        return false;
    return !may_be_scanned(burst, change.code) || burst->overlap > 1 ||
           (burst->overlap == 1 && change.time - burst->last_press > OVERLAP_NS);
}

static void hold(struct burst *burst, struct key_change change)
{
    burst->held[burst->held_count++] = change;
    if (!is_modifier(change.code)) {
        burst->overlap = max_int(burst->overlap + (change.down ? 1 : -1), 0);
        burst->last_press = change.down ? change.time : burst->last_press;
    }
    if (burst->characters >= MIN_CHARACTERS && burst->printable >= MIN_PRINTABLE) {
        burst->phase = BURST_SCANNING;
        hand_on(burst, false);
    }
}

void burst_key(struct burst *burst, struct key_change change)
{
    burst_tick(burst, change.time);
    if (burst->phase == BURST_HOLDING && is_by_hand(burst, change))
        end(burst);
    if (burst->phase == BURST_IDLE && change.down &&
        (burst->forced || (may_be_scanned(burst, change.code) && !is_enter(change.code))))
        begin(burst, change.time);
    burst->last = change.time;
    spell(burst, change);

    if (burst->phase == BURST_HOLDING)
        hold(burst, change);
    else if (burst->phase == BURST_IDLE || !change.down)
        burst->listener->key(burst->data, change);
}

void burst_lose(struct burst *burst, int64_t now)
{
    burst->lost_at = now;
}

int64_t burst_deadline(const struct burst *burst)
{
    if (burst->phase == BURST_IDLE)
        return INT64_MAX;
    /* Enter is most likely the suffix, but a code of several lines goes straight on. */
    bool patient = burst->phase == BURST_SCANNING && (!ends_a_line(burst) || burst->too_long);
    return burst->last + burst->gap * (patient ? PATIENCE : 1);
}

void burst_tick(struct burst *burst, int64_t now)
{
    if (now >= burst_deadline(burst))
        end(burst);
}

void burst_finish(struct burst *burst)
{
    if (burst->phase == BURST_SCANNING && !ends_a_line(burst) && !ends_with(burst, '\t'))
        burst->listener->dropped(burst->data, "the device left before its end");
    else
        end(burst);
    typist_finish(&burst->typist);
}
