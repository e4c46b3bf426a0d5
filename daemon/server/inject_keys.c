#include <errno.h>
#include <string.h>
#include <strings.h>
#include <xkbcommon/xkbcommon.h>

#include "protocol/limits.h"
#include "protocol/utf8.h"
#include "server/server.h"

/* What is printed on keys, where X11 calls them otherwise. */
static const char *const key_names[][2] = {
    {"enter", "Return"},  {"esc", "Escape"},     {"del", "Delete"},        {"ins", "Insert"},
    {"pageup", "Prior"},  {"pagedown", "Next"},  {"pgup", "Prior"},        {"pgdn", "Next"},
    {"arrowup", "Up"},    {"arrowdown", "Down"}, {"arrowleft", "Left"},    {"arrowright", "Right"},
    {"shift", "Shift_L"}, {"ctrl", "Control_L"}, {"control", "Control_L"}, {"alt", "Alt_L"},
    {"super", "Super_L"},
};

static xkb_keysym_t keysym_of_character(uint32_t character)
{
    return character == '\n' ? XKB_KEY_Return : xkb_utf32_to_keysym(character);
}

static xkb_keysym_t keysym_named(const char *name)
{
    uint32_t character;
    if (*name && !name[utf8_decode(name, strlen(name), &character)])
        return keysym_of_character(character);
    for (size_t i = 0; i < ARRAY_LENGTH(key_names); i++)
        if (strcasecmp(name, key_names[i][0]) == 0)
            name = key_names[i][1];
    xkb_keysym_t keysym = xkb_keysym_from_name(name, XKB_KEYSYM_NO_FLAGS);
    return keysym ? keysym : xkb_keysym_from_name(name, XKB_KEYSYM_CASE_INSENSITIVE);
}

/* Takes a leading `ctrl+` or the like off a chord. Gives 0 if it has none. */
static unsigned take_modifier(const char **chord)
{
    static const struct {
        const char *prefix;
        enum input_modifier modifier;
    } prefixes[] = {{"shift+", INPUT_SHIFT},
                    {"ctrl+", INPUT_CONTROL},
                    {"control+", INPUT_CONTROL},
                    {"alt+", INPUT_ALT},
                    {"super+", INPUT_SUPER}};
    for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++) {
        size_t length = strlen(prefixes[i].prefix);
        if (strncasecmp(*chord, prefixes[i].prefix, length) == 0) {
            *chord += length;
            return prefixes[i].modifier;
        }
    }
    return 0;
}

void inject_keysym(struct server *server, uint32_t keysym, struct input_event event)
{
    char name[64], own_text[8] = "";
    xkb_keysym_get_name(keysym, name, sizeof name);
    event.key = name;
    uint32_t character = xkb_keysym_to_utf32(keysym);
    if (event.down && !event.text && !utf8_is_control(character) && !(event.modifiers & INPUT_CONTROL) &&
        utf8_encode(character, own_text))
        event.text = own_text;
    server_input(server, &event);
}

/* With no state it goes down and up. */
static void strike(struct server *server, xkb_keysym_t keysym, unsigned modifiers, enum rasterd_travel state,
                   const char *text)
{
    struct input_event event = {.kind = INPUT_KEY, .modifiers = modifiers, .finger = -1};
    bool up = state == RASTERD_TRAVEL_UP || state == RASTERD_TRAVEL_RELEASE;
    if (!up) {
        struct input_event down = event;
        down.down = true;
        down.repeat = state == RASTERD_TRAVEL_REPEAT;
        down.text = text;
        inject_keysym(server, keysym, down);
    }
    if (up || !state)
        inject_keysym(server, keysym, event);
}

int inject_key(struct server *server, const char *chord, const struct rasterd_inject *request,
               struct refusal *refusal)
{
    unsigned modifiers = request->modifiers;
    for (unsigned modifier; (modifier = take_modifier(&chord));)
        modifiers |= modifier;
    xkb_keysym_t keysym = keysym_named(chord);
    if (!keysym)
        return refuse(
            refusal,
            "inject key: there is no key \"%s\"; give a character, or a keysym such as Return, Tab, "
            "space, Left or F1",
            excerpt(chord, strlen(chord)).text);
    strike(server, modifiers & INPUT_SHIFT ? xkb_keysym_to_upper(keysym) : keysym, modifiers, request->state,
           request->text);
    return 0;
}

int inject_text(struct server *server, const char *text, struct refusal *refusal)
{
    size_t length = strlen(text);
    if (length > LIMIT_TYPED_BYTES)
        return refuse(refusal, "inject text: %zu bytes are too long; the limit is %d", length,
                      LIMIT_TYPED_BYTES);
    uint32_t character;
    for (size_t at = 0; at < length;) {
        at += utf8_decode(text + at, length - at, &character);
        if (!keysym_of_character(character))
            return refuse(refusal, "inject text: no key types U+%04X", character);
    }
    for (size_t at = 0; at < length;) {
        at += utf8_decode(text + at, length - at, &character);
        xkb_keysym_t keysym = keysym_of_character(character);
        if (character != '\r' || text[at] != '\n')
            strike(server, keysym, xkb_keysym_to_lower(keysym) != keysym ? INPUT_SHIFT : 0, 0, NULL);
    }
    return 0;
}
