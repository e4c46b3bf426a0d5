/* The build without udev, and so without libinput, which needs it: libevdev reads every device. */
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "input/through_libinput.h"

struct node_facts node_facts(dev_t number)
{
    struct node_facts facts = {.udev = NODE_WITHOUT_UDEV, .name = "the device"};
    char path[64], name[sizeof facts.name];
    snprintf(path, sizeof path, "/sys/dev/char/%u:%u/device/name", major(number), minor(number));
    FILE *file = fopen(path, "re");
    if (!file)
        return facts;
    if (fgets(name, sizeof name, file)) {
        name[strcspn(name, "\n")] = '\0';
        profile_copy_printable(facts.name, sizeof facts.name, name);
    }
    (void)fclose(file);
    return facts;
}

bool through_libinput_add(struct device *device)
{
    return false;
}

void through_libinput_remove(struct device *device)
{
}

void through_libinput_read(struct input *input)
{
}

void through_libinput_finish(struct input *input)
{
}
