/* What a device is taken for, and what its events mean without libinput. */
#include "input/evdev.h"
#include "input_rig.h"

struct code {
    unsigned type, code;
    int value; /* for an absolute axis that is being declared, its maximum */
};

#define CODES(...) ((const struct code[]){__VA_ARGS__, {0}})
// clang-format off
#define SINGLE {EV_ABS, ABS_X, 799}, {EV_ABS, ABS_Y, 399}
#define MULTI                                                                                                \
    {EV_ABS, ABS_MT_SLOT, 3}, {EV_ABS, ABS_MT_TRACKING_ID, 99}, {EV_ABS, ABS_MT_TOOL_TYPE, 2},               \
        {EV_ABS, ABS_MT_POSITION_X, 799}, {EV_ABS, ABS_MT_POSITION_Y, 399}
// clang-format on

struct gadget {
    struct profile profile;
    struct evdev_reader reader;
};

static struct libevdev *make(const struct code *codes)
{
    struct libevdev *evdev = libevdev_new();
    for (; codes->type; codes++) {
        const struct input_absinfo range = {.maximum = codes->value};
        libevdev_enable_event_code(evdev, codes->type, codes->code, codes->type == EV_ABS ? &range : NULL);
    }
    return evdev;
}

static void plug(struct rig *rig, struct gadget *gadget, const struct code *codes)
{
    struct libevdev *evdev = make(codes);
    profile_read(&gadget->profile, evdev);
    gadget->reader = (struct evdev_reader){evdev, &gadget->profile, &rig->source};
    if (gadget->profile.keys)
        gadget->reader.keyboard = keyboard_create(&rig->source, &rig->keymaps, &(struct settings){0},
                                                  &(struct device_settings){.scanner = SETTING_OFF});
    assert_true(evdev_reader_start(&gadget->reader));
}

static void unplug(struct gadget *gadget)
{
    keyboard_destroy(gadget->reader.keyboard);
    libevdev_free(gadget->reader.evdev);
}

static void report_as(struct gadget *gadget, bool resync, const struct code *codes)
{
    for (; codes->type; codes++) {
        libevdev_set_event_value(gadget->reader.evdev, codes->type, codes->code, codes->value);
        const struct kernel_event event = {.type = codes->type, .code = codes->code, .value = codes->value};
        evdev_reader_take(&gadget->reader, &event, resync);
    }
    evdev_reader_take(&gadget->reader, &(struct kernel_event){.type = EV_SYN, .code = SYN_REPORT}, resync);
}

#define REPORT(gadget, ...) report_as(gadget, false, CODES(__VA_ARGS__))

static void devices_are_told_apart(void **state)
{
    const struct {
        const struct code *codes;
        const char *kinds;
        bool system;
    } cases[] = {
        {CODES({EV_KEY, KEY_A}, {EV_KEY, KEY_POWER}), "keyboard"},
        {CODES({EV_KEY, KEY_UP}, {EV_KEY, KEY_POWER}), "keys"},
        {CODES({EV_KEY, BTN_0}, {EV_KEY, BTN_1}), "keys"},
        {CODES({EV_KEY, KEY_POWER}, {EV_KEY, KEY_VOLUMEUP}), "keys", true},
        {CODES({EV_SW, SW_LID}), "", true},
        {CODES({EV_REL, REL_X}), "knob"},
        {CODES({EV_REL, REL_DIAL}, {EV_KEY, BTN_LEFT}), "keys,knob"},
        {CODES({EV_ABS, ABS_X, 24}), "knob"},
        {CODES({EV_ABS, ABS_MISC, 24}), ""},
        {CODES(SINGLE, {EV_ABS, ABS_Z, 99}), ""},
        {CODES({EV_REL, REL_X}, {EV_REL, REL_Y}, {EV_REL, REL_WHEEL}, {EV_KEY, KEY_1}), "keyboard,mouse"},
        {CODES(SINGLE, {EV_KEY, BTN_LEFT}), "tablet"},
        {CODES(SINGLE, {EV_KEY, BTN_TOUCH}, {EV_KEY, BTN_TOOL_PEN}), "tablet"},
        {CODES(SINGLE, {EV_KEY, BTN_TOUCH}), "touch"},
        {CODES(MULTI), "touch"},
        {CODES(SINGLE, MULTI, {EV_KEY, BTN_TOOL_FINGER}), "touchpad"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct libevdev *evdev = make(cases[i].codes);
        struct profile profile;
        char kinds[32];
        profile_read(&profile, evdev);
        profile_kinds(&profile, kinds, sizeof kinds);
        assert_string_equal(kinds, cases[i].kinds);
        assert_int_equal(profile.system, cases[i].system);
        libevdev_free(evdev);
    }
}

static void sections_match_by_name_id_or_port(void **state)
{
    struct libevdev *evdev = libevdev_new();
    libevdev_set_name(evdev, " Acme®\n\xff  ");
    libevdev_set_phys(evdev, "usb-1.2/input0");
    libevdev_set_id_vendor(evdev, 0x5e0);
    libevdev_set_id_product(evdev, 0x1200);
    struct profile profile;
    profile_read(&profile, evdev);
    libevdev_free(evdev);
    assert_string_equal(profile.name, "Acme®??");

    const struct settings settings = {
        .device_count = 4,
        .devices = {{"05E0:1200", {"de", "neo"}, .scanner = SETTING_ON},
                    {"acme®??", {"fr"}},
                    {"usb-1.2/input0", .output = "DP-1"},
                    {"Acme", .enable = SETTING_OFF}},
    };
    struct device_settings own = profile_settings(&profile, &settings);
    assert_string_equal(own.keymap.layout, "fr");
    assert_string_equal(own.keymap.variant, "");
    assert_string_equal(own.output, "DP-1");
    assert_true(own.scanner == SETTING_ON && own.enable == SETTING_UNSET);
}

static void fingers_follow_their_slots(void **state)
{
    struct rig *rig = *state;
    struct gadget screen;
    plug(rig, &screen, CODES(MULTI));
    REPORT(&screen, {EV_ABS, ABS_MT_TRACKING_ID, 7}, {EV_ABS, ABS_MT_POSITION_X, 100},
           {EV_ABS, ABS_MT_SLOT, 2}, {EV_ABS, ABS_MT_TRACKING_ID, 8}, {EV_ABS, ABS_MT_POSITION_Y, 50});
    REPORT(&screen, {EV_ABS, ABS_MT_POSITION_X, 10});
    REPORT(&screen, {EV_ABS, ABS_MT_TRACKING_ID, -1}, {EV_ABS, ABS_MT_TRACKING_ID, 9});
    assert_heard(rig, "press 100,0 #0; press 0,50 #1; motion 10,50 #1; release 10,50 #1; press 10,50 #1");
    REPORT(&screen, {EV_ABS, ABS_MT_TOOL_TYPE, MT_TOOL_PALM});
    REPORT(&screen, {EV_ABS, ABS_MT_TOOL_TYPE, MT_TOOL_FINGER}, {EV_ABS, ABS_MT_POSITION_X, 20});
    report_as(&screen, true, CODES({EV_ABS, ABS_MT_SLOT, 0}, {EV_ABS, ABS_MT_TRACKING_ID, -1}));
    assert_heard(rig, "cancel 10,50 #1; cancel 100,0 #0");
    unplug(&screen);

    plug(rig, &screen, CODES(SINGLE, {EV_KEY, BTN_TOUCH}));
    REPORT(&screen, {EV_KEY, BTN_TOUCH, 1}, {EV_ABS, ABS_X, 30}, {EV_ABS, ABS_Y, 40});
    REPORT(&screen, {EV_KEY, BTN_TOUCH, 0}, {EV_ABS, ABS_X, 0});
    assert_heard(rig, "press 30,40 #0; release 30,40 #0");
    unplug(&screen);
}

static void a_pointer_moves_before_it_clicks(void **state)
{
    struct rig *rig = *state;
    struct gadget pointer;
    plug(rig, &pointer, CODES({EV_REL, REL_X}, {EV_REL, REL_Y}, {EV_KEY, KEY_UP}));
    REPORT(&pointer, {EV_KEY, KEY_UP, 1}, {EV_KEY, KEY_UP, 2}, {EV_KEY, KEY_UP, 0}, {EV_REL, REL_X, 0});
    assert_heard(rig, "+Up; -Up");
    REPORT(&pointer, {EV_KEY, BTN_LEFT, 1}, {EV_REL, REL_X, 5}, {EV_REL, REL_WHEEL, -1});
    REPORT(&pointer, {EV_KEY, BTN_LEFT, 0});
    assert_heard(rig, "motion 405,200; press 405,200 left; scroll 0,1; release 405,200 left");
    unplug(&pointer);

    plug(rig, &pointer, CODES(SINGLE, {EV_KEY, BTN_TOUCH}, {EV_KEY, BTN_TOOL_FINGER}));
    REPORT(&pointer, {EV_KEY, BTN_TOUCH, 1}, {EV_KEY, BTN_TOOL_FINGER, 1}, {EV_ABS, ABS_X, 300});
    REPORT(&pointer, {EV_ABS, ABS_X, 310});
    assert_heard(rig, "motion 420,200");
    unplug(&pointer);

    plug(rig, &pointer, CODES(SINGLE, {EV_KEY, BTN_TOUCH}, {EV_KEY, BTN_TOOL_PEN}));
    REPORT(&pointer, {EV_KEY, BTN_TOOL_PEN, 1});
    REPORT(&pointer, {EV_KEY, BTN_TOUCH, 1}, {EV_ABS, ABS_X, 300}, {EV_KEY, BTN_STYLUS, 1});
    assert_heard(rig, "motion 300,0; press 300,0 left; press 300,0 right");
    unplug(&pointer);
}

static void knobs_turn_push_and_roll_over(void **state)
{
    struct rig *rig = *state;
    struct gadget knob;
    plug(rig, &knob, CODES({EV_REL, REL_DIAL}, {EV_KEY, BTN_0}));
    REPORT(&knob, {EV_REL, REL_DIAL, 2}, {EV_KEY, BTN_0, 1}, {EV_KEY, BTN_0, 0});
    knob.reader.reverse = true;
    REPORT(&knob, {EV_REL, REL_DIAL, 1});
    assert_heard(rig, "knob 2; +Return; -Return; knob -1");
    unplug(&knob);

    plug(rig, &knob, CODES({EV_KEY, BTN_LEFT}, {EV_KEY, BTN_RIGHT}));
    REPORT(&knob, {EV_KEY, BTN_RIGHT, 1}, {EV_KEY, BTN_RIGHT, 0});
    assert_heard(rig, "+code273; -code273");
    unplug(&knob);

    plug(rig, &knob, CODES({EV_ABS, ABS_X, 24}));
    REPORT(&knob, {EV_ABS, ABS_X, 2}, {EV_ABS, ABS_X, 0}, {EV_ABS, ABS_X, 23}, {EV_ABS, ABS_X, 0},
           {EV_ABS, ABS_X, 24});
    assert_heard(rig, "knob 2; knob -2; knob -1; knob 1; knob -1");
    unplug(&knob);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(devices_are_told_apart),        TEST(sections_match_by_name_id_or_port),
        TEST(fingers_follow_their_slots),    TEST(a_pointer_moves_before_it_clicks),
        TEST(knobs_turn_push_and_roll_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
