/* A seat of 800x400 with one device, whose events are written down in words. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include "input/keymap.h"
#include "input/mapping.h"
#include "input/seat.h"

#include <cmocka.h>

struct rig {
    struct seat seat;
    struct source source;
    struct problems problems;
    struct keymaps keymaps;
    char heard[INPUT_MAX_SCAN_BYTES + 64]; /* the events, with "; " between them */
};

static inline void record(void *data, const struct input_event *event)
{
    static const char *const kinds[] = {
        [INPUT_PRESS] = "press", [INPUT_RELEASE] = "release", [INPUT_MOTION] = "motion"};
    struct rig *rig = data;
    FILE *words = fmemopen(rig->heard, sizeof rig->heard, "a");
    fputs(*rig->heard ? "; " : "", words);
    if (event->kind == INPUT_KEY) {
        const char *sign = event->repeat ? "*" : event->down ? "+" : "-";
        fprintf(words, "%s%s%s%s%s", sign, event->modifiers & INPUT_CONTROL ? "^" : "", event->key,
                event->text ? "=" : "", event->text ? event->text : "");
    } else if (event->kind == INPUT_SCAN) {
        fprintf(words, "scan %s", event->scan);
    } else if (event->kind == INPUT_KNOB) {
        fprintf(words, "knob %d", event->steps);
    } else if (event->kind == INPUT_SCROLL) {
        fprintf(words, "scroll %g,%g", event->dx, event->dy);
    } else {
        fprintf(words, "%s %g,%g", event->cancelled ? "cancel" : kinds[event->kind], event->x, event->y);
        if (event->button)
            fprintf(words, " %s", event->button);
        if (event->finger >= 0)
            fprintf(words, " #%d", event->finger);
    }
    fclose(words);
}

/* Checks all that was delivered since the last check. */
#define assert_heard(rig, words)                                                                             \
    do {                                                                                                     \
        assert_string_equal((rig)->heard, words);                                                            \
        (rig)->heard[0] = '\0';                                                                              \
    } while (0)

static inline int set_up(void **state)
{
    struct rig *rig = test_calloc(1, sizeof *rig);
    seat_init(&rig->seat, record, rig);
    rig->seat.screen = (struct input_screen){800, 400};
    rig->source = (struct source){&rig->seat, 1, "test", "", .matrix = MATRIX_IDENTITY};
    problems_init(&rig->problems);
    keymaps_init(&rig->keymaps, &rig->problems);
    *state = rig;
    return 0;
}

static inline int tear_down(void **state)
{
    struct rig *rig = *state;
    keymaps_finish(&rig->keymaps);
    assert_null(problems_worst(&rig->problems));
    test_free(rig);
    return 0;
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)
