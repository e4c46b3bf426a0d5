/* From device reports to events: keys under a layout, the pointer, and fingers. */
#include <linux/input-event-codes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include "input/keyboard.h"

#include <cmocka.h>

struct rig {
    struct seat seat;
    char last[128]; /* the last event, in words */
};

static void record(void *data, const struct input_event *event)
{
    static const char *const kinds[] = {
        [INPUT_PRESS] = "press", [INPUT_RELEASE] = "release", [INPUT_MOTION] = "motion"};
    struct rig *rig = data;
    if (event->kind == INPUT_KEY)
        snprintf(rig->last, sizeof rig->last, "%s %s %s", event->down ? "down" : "up", event->key,
                 event->text ? event->text : "-");
    else if (event->kind == INPUT_SCROLL)
        snprintf(rig->last, sizeof rig->last, "scroll %g,%g by %g,%g", event->x, event->y, event->dx,
                 event->dy);
    else
        snprintf(rig->last, sizeof rig->last, "%s %g,%g %s %d",
                 event->cancelled ? "cancel" : kinds[event->kind], event->x, event->y,
                 event->button ? event->button : "-", event->finger);
}

#define assert_delivers(rig, call, words)                                                                    \
    do {                                                                                                     \
        (rig)->last[0] = '\0';                                                                               \
        call;                                                                                                \
        assert_string_equal((rig)->last, words);                                                             \
    } while (0)

static int set_up(void **state)
{
    struct rig *rig = test_calloc(1, sizeof *rig);
    seat_init(&rig->seat, record, rig);
    rig->seat.width = 800;
    rig->seat.height = 400;
    *state = rig;
    return 0;
}

static int tear_down(void **state)
{
    test_free(*state);
    return 0;
}

static struct keyboard *plug_keyboard(struct rig *rig, const char *layout)
{
    struct xkb_keymap *keymap = keymap_create(layout);
    assert_non_null(keymap);
    struct keyboard *keyboard = keyboard_create(&rig->seat, keymap);
    keymap_release(keymap);
    return keyboard;
}

static void keys_have_names_and_printable_text(void **state)
{
    struct rig *rig = *state;
    struct keyboard *keyboard = plug_keyboard(rig, "us");
    assert_delivers(rig, keyboard_key(keyboard, KEY_LEFTSHIFT, true), "down Shift_L -");
    assert_delivers(rig, keyboard_key(keyboard, KEY_A, true), "down A A");
    assert_delivers(rig, keyboard_key(keyboard, KEY_LEFTSHIFT, false), "up Shift_L -");
    assert_delivers(rig, keyboard_key(keyboard, KEY_A, false), "up A -");
    assert_delivers(rig, keyboard_key(keyboard, KEY_A, true), "down a a");
    assert_delivers(rig, keyboard_key(keyboard, KEY_ENTER, true), "down Return -");
    assert_delivers(rig, keyboard_key(keyboard, KEY_DELETE, true), "down Delete -");
    assert_delivers(rig, keyboard_key(keyboard, KEY_MAX, true), "down code767 -");
    assert_delivers(rig, keyboard_key(keyboard, KEY_CNT, true), "");
    keyboard_destroy(keyboard);
}

static void each_keyboard_has_its_layout_and_modifiers(void **state)
{
    struct rig *rig = *state;
    struct keyboard *american = plug_keyboard(rig, "us"), *german = plug_keyboard(rig, "de");
    keyboard_key(american, KEY_LEFTSHIFT, true);
    assert_delivers(rig, keyboard_key(german, KEY_SEMICOLON, true), "down odiaeresis ö");
    assert_delivers(rig, keyboard_key(american, KEY_SEMICOLON, true), "down colon :");
    keyboard_destroy(american);
    keyboard_destroy(german);
    assert_null(keymap_create("no-such-layout"));
}

static void the_pointer_starts_in_the_middle_and_stays_on_screen(void **state)
{
    struct rig *rig = *state;
    struct seat *seat = &rig->seat;
    assert_delivers(rig, seat_button(seat, BTN_RIGHT, true), "press 400,200 right -1");
    assert_delivers(rig, seat_move_by(seat, 5000, -5000), "motion 799.99,0 - -1");
    assert_delivers(rig, seat_move_by(seat, -100, 50), "motion 700,50 - -1");
    assert_delivers(rig, seat_move_to(seat, (struct seat_point){0.25, 0.75}), "motion 200,300 - -1");
    assert_delivers(rig, seat_button(seat, BTN_RIGHT, false), "release 200,300 right -1");
    assert_delivers(rig, seat_button(seat, BTN_JOYSTICK, true), "");
    assert_delivers(rig, seat_scroll(seat, 0, -2), "scroll 200,300 by 0,-2");
    assert_delivers(rig, seat_scroll(seat, 0, 0), "");
}

static void a_finger_lifts_where_it_last_was(void **state)
{
    struct rig *rig = *state;
    struct seat *seat = &rig->seat;
    assert_delivers(rig, seat_touch(seat, 0, (struct seat_point){0.1, 0.1}), "press 80,40 - 0");
    assert_delivers(rig, seat_touch(seat, 1, (struct seat_point){-0.2, 0.5}), "press 0,200 - 1");
    assert_delivers(rig, seat_touch(seat, 0, (struct seat_point){0.2, 0.1}), "motion 160,40 - 0");
    assert_delivers(rig, seat_lift(seat, 1, true), "cancel 0,200 - 1");
    assert_delivers(rig, seat_lift(seat, 0, false), "release 160,40 - 0");
    assert_delivers(rig, seat_lift(seat, 0, false), "");
    assert_delivers(rig, seat_touch(seat, SEAT_MAX_FINGERS, (struct seat_point){0, 0}), "");
    assert_delivers(rig, seat_lift(seat, -1, false), "");
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(keys_have_names_and_printable_text),
        TEST(each_keyboard_has_its_layout_and_modifiers),
        TEST(the_pointer_starts_in_the_middle_and_stays_on_screen),
        TEST(a_finger_lifts_where_it_last_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
