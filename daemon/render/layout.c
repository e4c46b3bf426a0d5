#include "render/layout.h"

#include <string.h>

#include "protocol/limits.h"

/* By name, so that the layout doesn't depend on the order in which displays were found. */
static bool comes_before(const struct output *a, const struct output *b)
{
    int order = strverscmp(a->name, b->name);
    return (order ? order : strcmp(a->detail, b->detail)) < 0;
}

static struct box configured_place(const struct settings *settings, const struct output *output)
{
    const struct output_settings *own = settings_for_output(settings, output->name);
    return own->has_position ? box_move((struct box){0, 0, output->width, output->height}, own->x, own->y)
                             : (struct box){0};
}

/* Outputs without a position of their own follow to the right of those with one. */
static struct box place_side_by_side(const struct settings *settings, const struct list *outputs,
                                     const struct output *output)
{
    if (!box_empty(configured_place(settings, output)))
        return configured_place(settings, output);
    int start = 0, before = 0;
    const struct output *other;
    list_each (other, outputs, link) {
        struct box place = configured_place(settings, other);
        start = max_int(start, place.x1);
        if (box_empty(place) && comes_before(other, output))
            before += other->width;
    }
    return box_move((struct box){0, 0, output->width, output->height}, start + before, 0);
}

static struct size extent_side_by_side(const struct settings *settings, const struct list *outputs)
{
    struct size extent = {0};
    const struct output *output;
    list_each (output, outputs, link) {
        struct box place = place_side_by_side(settings, outputs, output);
        extent.width = clamp_int(place.x1, extent.width, LIMIT_IMAGE_SIDE);
        extent.height = clamp_int(place.y1, extent.height, LIMIT_IMAGE_SIDE);
    }
    return extent;
}

struct size layout_screen_size(const struct settings *settings, const struct list *outputs, struct size last)
{
    if (settings->width)
        return (struct size){settings->width, settings->height};
    if (list_empty(outputs))
        return last.width ? last : (struct size){1920, 1080};
    if (settings->side_by_side)
        return extent_side_by_side(settings, outputs);

    /* Plugging in a second display, as a technician may, doesn't change what the first one shows. */
    const struct output *output, *first = container_of(outputs->next, struct output, link);
    list_each (output, outputs, link) {
        if (output->width == last.width && output->height == last.height)
            return last;
        if (comes_before(output, first))
            first = output;
    }
    return (struct size){first->width, first->height};
}

struct box layout_screen_on(const struct settings *settings, const struct list *outputs,
                            const struct output *output, struct size screen)
{
    if (!settings->side_by_side)
        return size_fit(screen, (struct box){0, 0, output->width, output->height});

    /* With a configured size the wall keeps its layout while one of its displays is missing. */
    struct box place = place_side_by_side(settings, outputs, output);
    return box_move((struct box){0, 0, screen.width, screen.height}, -place.x0, -place.y0);
}
