#include <libudev.h>
#include <string.h>
#include <unistd.h>

#include "input/nodes.h"
#include "input/profile.h"

static bool differs(struct udev_device *device, const char *property, const char *usual)
{
    const char *value = udev_device_get_property_value(device, property);
    return value && strcmp(value, usual) != 0;
}

struct node_facts node_facts(dev_t number)
{
    struct node_facts facts = {.udev = NODE_WITHOUT_UDEV, .name = "the device"};
    struct udev *udev = udev_new();
    struct udev_device *device = udev ? udev_device_new_from_devnum(udev, 'c', number) : NULL;
    if (device) {
        if (udev_device_get_is_initialized(device) > 0)
            facts.udev = NODE_PREPARED;
        else if (access("/run/udev/control", F_OK) == 0)
            facts.udev = NODE_AWAITS_UDEV;
        facts.foreign = differs(device, "ID_SEAT", "seat0") || differs(device, "LIBINPUT_IGNORE_DEVICE", "0");
        struct udev_device *parent = udev_device_get_parent(device);
        const char *name = parent ? udev_device_get_sysattr_value(parent, "name") : NULL;
        if (name)
            profile_copy_printable(facts.name, sizeof facts.name, name);
        udev_device_unref(device);
    }
    udev_unref(udev);
    return facts;
}
