#include <string.h>

#include "output/kms_card.h"

struct kms_property kms_property_find(int fd, uint32_t object, const char *name)
{
    struct kms_property found = {0};
    drmModeObjectProperties *properties = drmModeObjectGetProperties(fd, object, DRM_MODE_OBJECT_ANY);
    for (uint32_t i = 0; properties && i < properties->count_props && !found.id; i++) {
        drmModePropertyRes *property = drmModeGetProperty(fd, properties->props[i]);
        if (property && strcmp(property->name, name) == 0)
            found = (struct kms_property){property->prop_id, properties->prop_values[i]};
        drmModeFreeProperty(property);
    }
    drmModeFreeObjectProperties(properties);
    return found;
}

int kms_panel_rotation(int fd, uint32_t connector)
{
    /* The values name the side of the panel that is at the top of the casing, where the picture's top must
     * go. */
    static const struct {
        const char *name;
        int clockwise;
    } orientations[] = {{"Right Side Up", 90}, {"Upside Down", 180}, {"Left Side Up", 270}};

    struct kms_property orientation = kms_property_find(fd, connector, "panel orientation");
    drmModePropertyRes *property = orientation.id ? drmModeGetProperty(fd, orientation.id) : NULL;
    int rotation = 0;
    for (int i = 0; property && i < property->count_enums; i++)
        for (size_t known = 0; known < ARRAY_LENGTH(orientations); known++)
            if (property->enums[i].value == orientation.value &&
                strcmp(property->enums[i].name, orientations[known].name) == 0)
                rotation = orientations[known].clockwise;
    drmModeFreeProperty(property);
    return rotation;
}
