#include "server/vnc/controls.h"

#include <xkbcommon/xkbcommon.h>

#include "server/server.h"

/* RFB's buttons, by bit. The wheel clicks one of them for each notch. */
static const struct button {
    const char *name;
    int dx, dy;
} buttons[] = {{"left"}, {"middle"}, {"right"}, {.dy = -1}, {.dy = 1}, {.dx = -1}, {.dx = 1}};

static struct input_event event_of(const struct controls *controls, enum input_kind kind)
{
    return (struct input_event){.kind = kind,
                                .device = "vnc",
                                .device_id = controls->device_id,
                                .x = controls->x,
                                .y = controls->y,
                                .finger = -1};
}

static void set_buttons(struct controls *controls, uint32_t mask, bool cancelled)
{
    for (size_t i = 0; i < ARRAY_LENGTH(buttons); i++) {
        const struct button *button = &buttons[i];
        bool down = mask >> i & 1;
        if (down == (controls->buttons >> i & 1) || (!button->name && !down))
            continue;
        struct input_event event = event_of(controls, !button->name ? INPUT_SCROLL
                                                      : down        ? INPUT_PRESS
                                                                    : INPUT_RELEASE);
        event.button = button->name;
        event.dx = button->dx;
        event.dy = button->dy;
        event.cancelled = cancelled;
        server_input(controls->server, &event);
    }
    controls->buttons = mask;
}

static void point(struct controls *controls, const struct link_request *request)
{
    const struct tree *tree = &controls->server->tree;
    int x = min_int(request->x, tree->width - 1), y = min_int(request->y, tree->height - 1);
    if (!controls->pointed || x != controls->x || y != controls->y) {
        controls->pointed = true;
        controls->x = x;
        controls->y = y;
        struct input_event event = event_of(controls, INPUT_MOTION);
        server_input(controls->server, &event);
    }
    set_buttons(controls, request->code, false);
}

static unsigned modifier_of(xkb_keysym_t keysym)
{
    switch (keysym) {
    case XKB_KEY_Shift_L:
    case XKB_KEY_Shift_R:
        return INPUT_SHIFT;
    case XKB_KEY_Control_L:
    case XKB_KEY_Control_R:
        return INPUT_CONTROL;
    case XKB_KEY_Alt_L:
    case XKB_KEY_Alt_R:
    case XKB_KEY_Meta_L:
    case XKB_KEY_Meta_R:
        return INPUT_ALT;
    case XKB_KEY_Super_L:
    case XKB_KEY_Super_R:
        return INPUT_SUPER;
    default:
        return 0;
    }
}

static struct input_event key_event_of(const struct controls *controls)
{
    struct input_event event = event_of(controls, INPUT_KEY);
    for (int i = 0; i < controls->key_count; i++)
        event.modifiers |= modifier_of(controls->keys[i]);
    return event;
}

/* Or key_count. Shift may have come or gone since the key went down. */
static int find_key(const struct controls *controls, xkb_keysym_t keysym)
{
    int index = 0;
    while (index < controls->key_count &&
           xkb_keysym_to_lower(controls->keys[index]) != xkb_keysym_to_lower(keysym))
        index++;
    return index;
}

static void release_key(struct controls *controls, int index, bool cancelled)
{
    struct input_event event = key_event_of(controls);
    event.cancelled = cancelled;
    xkb_keysym_t keysym = controls->keys[index];
    controls->keys[index] = controls->keys[--controls->key_count];
    inject_keysym(controls->server, keysym, event);
}

/* A viewer repeats a key by pressing it again. */
static void press_key(struct controls *controls, xkb_keysym_t keysym)
{
    const xkb_keysym_t highest = 0x1fffffff;
    if (keysym == XKB_KEY_NoSymbol || keysym > highest)
        return;
    int index = find_key(controls, keysym);
    bool repeat = index < controls->key_count && controls->keys[index] == keysym;
    if (!repeat && index < controls->key_count)
        release_key(controls, index, true);
    else if (!repeat && controls->key_count == CONTROLS_MAX_KEYS)
        release_key(controls, CONTROLS_MAX_KEYS - 1, true);

    struct input_event event = key_event_of(controls);
    event.down = true;
    event.repeat = repeat;
    if (!repeat)
        controls->keys[controls->key_count++] = keysym;
    inject_keysym(controls->server, keysym, event);
}

void controls_take(struct controls *controls, const struct link_request *request)
{
    if (request->kind == LINK_POINTER) {
        point(controls, request);
    } else if (request->kind == LINK_KEY_DOWN) {
        press_key(controls, request->code);
    } else if (request->kind == LINK_KEY_UP) {
        int index = find_key(controls, request->code);
        if (index < controls->key_count)
            release_key(controls, index, false);
    }
}

void controls_release(struct controls *controls)
{
    while (controls->key_count)
        release_key(controls, controls->key_count - 1, true);
    set_buttons(controls, 0, true);
    if (controls->pointed) {
        controls->server->routing.pointers.cursor = false;
        routing_look(controls->server);
    }
    controls->pointed = false;
}
