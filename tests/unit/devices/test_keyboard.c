/* Key codes and their times become keys, text, repeats and scans. */
#include <linux/input-event-codes.h>

#include "input/keyboard.h"
#include "input_rig.h"

/* Key codes in a row: a negative one is a release. */
#define CHANGES(...) ((const int[]){__VA_ARGS__, 0})
#define TAP(code) (code), -(code)
#define WITH(modifier, ...) (modifier), __VA_ARGS__, -(modifier)

/* A keyboard and its clock. */
struct desk {
    struct keyboard *keyboard;
    int64_t now;
};

static struct desk plug(struct rig *rig, const char *layout, struct device_settings own)
{
    struct settings settings = {.repeat_delay_ns = 500 * NS_PER_MS, .repeat_rate = 25};
    snprintf(settings.keymap.layout, sizeof settings.keymap.layout, "%s", layout);
    struct desk desk = {keyboard_create(&rig->source, &rig->keymaps, &settings, &own), NS_PER_S};
    assert_non_null(desk.keyboard);
    return desk;
}

static void pass(struct desk *desk, int ms)
{
    desk->now += ms * NS_PER_MS;
    for (int64_t due; (due = keyboard_deadline(desk->keyboard)) <= desk->now;)
        keyboard_tick(desk->keyboard, due);
}

/* No timer runs meanwhile, as when the daemon reads them late and all at once. */
static void play(struct desk *desk, int ms_apart, const int *changes)
{
    for (; *changes; changes++) {
        desk->now += ms_apart * NS_PER_MS;
        bool down = *changes > 0;
        keyboard_key(desk->keyboard, (struct key_change){desk->now, down ? *changes : -*changes, down});
    }
}

static void type(struct desk *desk, const int *changes)
{
    play(desk, 60, changes);
    pass(desk, 60);
}

static void scan(struct desk *desk, const int *changes)
{
    play(desk, 4, changes);
    pass(desk, 1000);
}

static void keys_have_names_text_and_modifiers(void **state)
{
    struct rig *rig = *state;
    struct desk desk = plug(rig, "us", (struct device_settings){0});
    type(&desk, CHANGES(KEY_LEFTSHIFT, KEY_A, -KEY_LEFTSHIFT, -KEY_A, TAP(KEY_ENTER)));
    assert_heard(rig, "+Shift_L; +A=A; -Shift_L; -A; +Return; -Return");
    type(&desk, CHANGES(WITH(KEY_LEFTCTRL, TAP(KEY_1)), TAP(KEY_KP7), TAP(KEY_DELETE)));
    assert_heard(rig, "+Control_L; +^1; -^1; -^Control_L; +KP_7=7; -KP_7; +Delete; -Delete");
    type(&desk, CHANGES(KEY_MAX, KEY_CNT, -KEY_B, KEY_CAPSLOCK));
    assert_int_equal(keyboard_leds(desk.keyboard), 1 << LED_NUML | 1 << LED_CAPSL);
    keyboard_destroy(desk.keyboard);
    assert_heard(rig, "+code767; +Caps_Lock; -Caps_Lock; -code767");
}

static void each_keyboard_has_its_layout_and_dead_keys(void **state)
{
    struct rig *rig = *state;
    struct desk german = plug(rig, "de", (struct device_settings){0});
    struct desk french = plug(rig, "de", (struct device_settings){.keymap.layout = "fr"});
    type(&french, CHANGES(KEY_LEFTSHIFT, KEY_Q));
    type(&german, CHANGES(KEY_SEMICOLON, TAP(KEY_EQUAL), KEY_E, WITH(KEY_RIGHTALT, KEY_Q)));
    assert_heard(rig, "+Shift_L; +A=A; +odiaeresis=ö; +dead_acute; -dead_acute; +e=é; "
                      "+ISO_Level3_Shift; +at=@; -ISO_Level3_Shift");
    assert_string_equal(keyboard_layout(french.keyboard), "French");
    keyboard_destroy(german.keyboard);
    keyboard_destroy(french.keyboard);
}

static void an_unknown_layout_is_a_problem_and_types_as_us(void **state)
{
    struct rig *rig = *state;
    struct desk desk = plug(rig, "german", (struct device_settings){0});
    type(&desk, CHANGES(TAP(KEY_Y)));
    assert_heard(rig, "+y=y; -y");
    assert_string_equal(problems_worst(&rig->problems)->subject, "keyboard layout german");
    keyboard_destroy(desk.keyboard);
}

static void a_held_key_repeats_and_a_modifier_does_not(void **state)
{
    struct rig *rig = *state;
    struct desk desk = plug(rig, "us", (struct device_settings){0});
    play(&desk, 0, CHANGES(KEY_A));
    pass(&desk, 499);
    assert_heard(rig, "+a=a");
    pass(&desk, 41);
    assert_heard(rig, "*a=a; *a=a");
    play(&desk, 0, CHANGES(KEY_LEFTSHIFT));
    pass(&desk, 40);
    keyboard_tick(desk.keyboard, desk.now += NS_PER_S);
    pass(&desk, 39);
    assert_heard(rig, "+Shift_L; *a=A; *a=A");
    play(&desk, 0, CHANGES(-KEY_A));
    assert_true(keyboard_deadline(desk.keyboard) == INT64_MAX);
    keyboard_destroy(desk.keyboard);
}

#define DIGITS TAP(KEY_1), TAP(KEY_2), TAP(KEY_3), TAP(KEY_4)

static void a_burst_is_one_scan_in_us_codes_with_any_suffix(void **state)
{
    struct rig *rig = *state;
    struct desk desk = plug(rig, "fr", (struct device_settings){0});
    scan(&desk, CHANGES(DIGITS, TAP(KEY_ENTER)));
    scan(&desk, CHANGES(DIGITS, TAP(KEY_TAB)));
    scan(&desk, CHANGES(DIGITS));
    scan(&desk, CHANGES(DIGITS, TAP(KEY_KPENTER), WITH(KEY_LEFTCTRL, TAP(KEY_J))));
    assert_heard(rig, "scan 1234; scan 1234; scan 1234; scan 1234");
    scan(&desk, CHANGES(WITH(KEY_LEFTSHIFT, TAP(KEY_Q)), TAP(KEY_W), TAP(KEY_SLASH), TAP(KEY_ENTER)));
    type(&desk, CHANGES(TAP(KEY_Q)));
    assert_heard(rig, "scan Qw/; +a=a; -a");
    keyboard_destroy(desk.keyboard);

    desk = plug(rig, "fr", (struct device_settings){.keymap.layout = "de"});
    scan(&desk, CHANGES(TAP(KEY_Y), TAP(KEY_MINUS), TAP(KEY_GRAVE), TAP(KEY_SPACE), DIGITS));
    assert_heard(rig, "scan zß^1234");
    keyboard_destroy(desk.keyboard);
}

static void a_scan_keeps_its_control_characters(void **state)
{
    struct rig *rig = *state;
    struct desk desk = plug(rig, "de", (struct device_settings){0});
    scan(&desk, CHANGES(TAP(KEY_A), WITH(KEY_LEFTCTRL, TAP(KEY_RIGHTBRACE), TAP(KEY_6), TAP(KEY_MINUS)),
                        TAP(KEY_TAB), TAP(KEY_X), TAP(KEY_ENTER), TAP(KEY_Y), TAP(KEY_F8),
                        WITH(KEY_LEFTCTRL, WITH(KEY_LEFTSHIFT, TAP(KEY_6), TAP(KEY_2)), TAP(KEY_D)),
                        TAP(KEY_ENTER)));
    assert_heard(rig, "scan a\x1d\x1e\x1f\tx\ny\x1e␀\x04");
    scan(&desk, CHANGES(WITH(KEY_LEFTALT, TAP(KEY_KP0), TAP(KEY_KP2), TAP(KEY_KP9)), DIGITS,
                        WITH(KEY_LEFTALT, TAP(KEY_KP0), TAP(KEY_KP2), TAP(KEY_KP2), TAP(KEY_KP8))));
    assert_heard(rig, "scan \0351234ä");
    keyboard_destroy(desk.keyboard);
}

static void scans_are_parted_by_the_kernels_times(void **state)
{
    struct rig *rig = *state;
    struct desk desk = plug(rig, "us", (struct device_settings){0});
    play(&desk, 15, CHANGES(DIGITS));
    play(&desk, 90, CHANGES(TAP(KEY_5)));
    play(&desk, 1, CHANGES(TAP(KEY_ENTER)));
    desk.now += 40 * NS_PER_MS;
    /* Each key goes down before the last one is up. */
    scan(&desk, CHANGES(KEY_A, KEY_B, -KEY_A, KEY_C, -KEY_B, KEY_D, -KEY_C, -KEY_D));
    assert_heard(rig, "scan 12345; scan abcd");
    keyboard_destroy(desk.keyboard);
}

static void typing_is_neither_lost_nor_late(void **state)
{
    struct rig *rig = *state;
    struct desk desk = plug(rig, "us", (struct device_settings){0});
    play(&desk, 0, CHANGES(TAP(KEY_DOWN), TAP(KEY_ENTER), KEY_A));
    assert_heard(rig, "+Down; -Down; +Return; -Return");
    pass(&desk, 35);
    assert_heard(rig, "+a=a");
    scan(&desk, CHANGES(DIGITS, -KEY_A));
    assert_heard(rig, "-a; scan 1234");

    /* A fast roll of the fingers, and a palm on the keys. */
    play(&desk, 20, CHANGES(KEY_T, KEY_I, -KEY_T, KEY_O, -KEY_I, KEY_N, -KEY_O, -KEY_N));
    pass(&desk, 35);
    assert_heard(rig, "+t=t; +i=i; -t; +o=o; -i; +n=n; -o; -n");
    play(&desk, 1, CHANGES(KEY_A, KEY_S, KEY_D, KEY_F, KEY_G));
    keyboard_destroy(desk.keyboard);
    assert_heard(rig, "+a=a; +s=s; +d=d; +f=f; +g=g; -a; -s; -d; -f; -g");
}

static void the_settings_force_it_either_way(void **state)
{
    struct rig *rig = *state;
    struct desk desk = plug(rig, "fr", (struct device_settings){.scanner = SETTING_ON});
    play(&desk, 200, CHANGES(TAP(KEY_7), TAP(KEY_ENTER)));
    pass(&desk, 100);
    assert_heard(rig, "scan 7");
    keyboard_destroy(desk.keyboard);

    desk = plug(rig, "us", (struct device_settings){.scan_gap_ns = 80 * NS_PER_MS});
    type(&desk, CHANGES(DIGITS, TAP(KEY_ENTER)));
    keyboard_destroy(desk.keyboard);
    assert_heard(rig, "scan 1234");

    desk = plug(rig, "us", (struct device_settings){.scanner = SETTING_OFF});
    play(&desk, 1, CHANGES(DIGITS));
    assert_heard(rig, "+1=1; -1; +2=2; -2; +3=3; -3; +4=4; -4");
    keyboard_destroy(desk.keyboard);
}

static void a_scan_comes_whole_or_not_at_all(void **state)
{
    struct rig *rig = *state;
    struct desk desk = plug(rig, "us", (struct device_settings){0});
    for (int extra = 0; extra < 2; extra++) {
        for (int i = 0; i < INPUT_MAX_SCAN_BYTES + extra; i++)
            play(&desk, 1, CHANGES(TAP(KEY_X)));
        scan(&desk, CHANGES(TAP(KEY_ENTER)));
        assert_int_equal(strlen(rig->heard), extra ? 0 : strlen("scan ") + INPUT_MAX_SCAN_BYTES);
        rig->heard[0] = '\0';
    }
    play(&desk, 1, CHANGES(DIGITS));
    keyboard_lose(desk.keyboard, desk.now);
    scan(&desk, CHANGES(DIGITS, TAP(KEY_ENTER)));
    scan(&desk, CHANGES(DIGITS, TAP(KEY_5)));
    play(&desk, 1, CHANGES(DIGITS));
    keyboard_destroy(desk.keyboard);
    assert_heard(rig, "scan 12345");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(keys_have_names_text_and_modifiers),
        TEST(each_keyboard_has_its_layout_and_dead_keys),
        TEST(an_unknown_layout_is_a_problem_and_types_as_us),
        TEST(a_held_key_repeats_and_a_modifier_does_not),
        TEST(a_burst_is_one_scan_in_us_codes_with_any_suffix),
        TEST(a_scan_keeps_its_control_characters),
        TEST(scans_are_parted_by_the_kernels_times),
        TEST(typing_is_neither_lost_nor_late),
        TEST(the_settings_force_it_either_way),
        TEST(a_scan_comes_whole_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
