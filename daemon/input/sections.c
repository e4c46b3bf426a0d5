#include "input/sections.h"

#include <stdio.h>

#include "input/mapping.h"

struct subject {
    char text[96];
};

static struct subject subject_of(const struct device_settings *section)
{
    struct subject subject;
    snprintf(subject.text, sizeof subject.text, "[device %.80s]", section->match);
    return subject;
}

/* One that has yet to be opened may be any. */
static bool may_match(const struct input *input, const struct device_settings *section)
{
    const struct device *device;
    list_each (device, &input->devices, link)
        if (device->state == DEVICE_WAITING || profile_matches(&device->profile, section->match))
            return true;
    return false;
}

void sections_review(const struct input *input)
{
    const struct input_screen *screen = &input->seat.screen;
    for (int i = 0; i < input->settings.device_count; i++) {
        const struct device_settings *section = &input->settings.devices[i];
        struct subject subject = subject_of(section);
        struct input_view view;
        if (!may_match(input, section))
            problem_set(input->problems, subject.text, PROBLEM_NOTE, "`rasterctl info` lists the devices.",
                        "no input device has this name, id or port");
        else if (screen->view_count && !mapping_choose(screen, section->output, true, &view))
            problem_set(input->problems, subject.text, PROBLEM_WARNING, "`rasterctl info` lists the outputs.",
                        "there is no output %s, so the device hits nothing", section->output);
        else
            problem_clear(input->problems, subject.text);
    }
}

void sections_forget(const struct input *input)
{
    for (int i = 0; i < input->settings.device_count; i++)
        problem_clear(input->problems, subject_of(&input->settings.devices[i]).text);
}
