#include "input/keymap.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xkbcommon/xkbcommon-compose.h>
#include <xkbcommon/xkbcommon.h>

#include "base/log.h"

#define COMPOSE_SUBJECT "dead keys"

/* The loop's thread. */
struct compiled {
    struct list link;
    struct keymap_settings names;
    struct xkb_keymap *keymap;
    char subject[96]; /* of its problem, or "" */
};

__attribute__((format(printf, 3, 0))) static void
log_xkb(struct xkb_context *context, enum xkb_log_level level, const char *format, va_list arguments)
{
    char line[256];
    vsnprintf(line, sizeof line, format, arguments);
    log_warning("xkbcommon: %.*s", (int)strcspn(line, "\n"), line);
}

void keymaps_init(struct keymaps *keymaps, struct problems *problems)
{
    *keymaps = (struct keymaps){.problems = problems};
    list_init(&keymaps->compiled);
}

void keymaps_finish(struct keymaps *keymaps)
{
    struct compiled *compiled;
    list_each_safe (compiled, &keymaps->compiled, link) {
        problem_clear(keymaps->problems, compiled->subject);
        xkb_keymap_unref(compiled->keymap);
        free(compiled);
    }
    problem_clear(keymaps->problems, COMPOSE_SUBJECT);
    xkb_compose_table_unref(keymaps->compose);
    xkb_context_unref(keymaps->context);
    keymaps_init(keymaps, keymaps->problems);
}

static struct xkb_keymap *compile(struct keymaps *keymaps, const struct keymap_settings *names)
{
    if (!keymaps->context) {
        keymaps->context = xkb_context_new(XKB_CONTEXT_NO_FLAGS);
        if (!keymaps->context)
            return NULL;
        xkb_context_set_log_fn(keymaps->context, log_xkb);
    }
    /* xkbcommon would drop a variant that comes without its layout. */
    const struct xkb_rule_names rules = {
        .layout = *names->variant && !*names->layout ? "us" : names->layout,
        .variant = names->variant,
        .options = *names->options ? names->options : NULL,
    };
    return xkb_keymap_new_from_names(keymaps->context, &rules, XKB_KEYMAP_COMPILE_NO_FLAGS);
}

static void fall_back(struct keymaps *keymaps, struct compiled *compiled)
{
    const struct keymap_settings *names = &compiled->names;
    compiled->keymap = compile(keymaps, &(struct keymap_settings){.layout = "us"});
    snprintf(compiled->subject, sizeof compiled->subject, "keyboard layout %.38s%s%.38s",
             *names->layout ? names->layout : "default", *names->variant ? " " : "", names->variant);
    if (compiled->keymap)
        problem_set(keymaps->problems, compiled->subject, PROBLEM_WARNING,
                    "/usr/share/X11/xkb/rules/evdev.lst lists the layouts, variants and options.",
                    "there is no such layout, so keys are read as US");
    else
        problem_set(keymaps->problems, compiled->subject, PROBLEM_WARNING, "Install xkb-data.",
                    "no layout can be loaded, so keys have only numbers");
}

struct xkb_keymap *keymaps_get(struct keymaps *keymaps, const struct keymap_settings *names)
{
    struct compiled *compiled;
    list_each (compiled, &keymaps->compiled, link)
        if (strcmp(compiled->names.layout, names->layout) == 0 &&
            strcmp(compiled->names.variant, names->variant) == 0 &&
            strcmp(compiled->names.options, names->options) == 0)
            return compiled->keymap;

    compiled = malloc(sizeof *compiled);
    if (!compiled)
        return NULL;
    *compiled = (struct compiled){.names = *names, .keymap = compile(keymaps, names)};
    list_insert_before(&keymaps->compiled, &compiled->link);
    if (!compiled->keymap)
        fall_back(keymaps, compiled);
    return compiled->keymap;
}

struct xkb_compose_table *keymaps_compose(struct keymaps *keymaps)
{
    if (keymaps->compose_tried || !keymaps->context)
        return keymaps->compose;
    keymaps->compose_tried = true;
    /* Nearly every UTF-8 locale shares this one's table. */
    keymaps->compose =
        xkb_compose_table_new_from_locale(keymaps->context, "en_US.UTF-8", XKB_COMPOSE_COMPILE_NO_FLAGS);
    if (!keymaps->compose)
        problem_set(keymaps->problems, COMPOSE_SUBJECT, PROBLEM_WARNING,
                    "Install libx11-data, and restart the daemon.",
                    "the Compose table is missing, so accents can't be typed");
    return keymaps->compose;
}
