#include "server/images.h"

#include "draw/sampler.h"

static double whole(double pixels)
{
    return floor(pixels + 0.5);
}

/* Its edges lie on whole pixels, so that a picture placed by percentages stays sharp. */
static struct rect placement_box(const struct pad *pad, const struct rasterd_placement *keys,
                                 const struct image *image)
{
    double x = length_resolve(keys->x, pad->width), y = length_resolve(keys->y, pad->height);
    double w = length_resolve(keys->w, pad->width), h = length_resolve(keys->h, pad->height);
    struct rect box = {whole(x), whole(y), whole(x + w), whole(y + h)};
    if (keys->fit == RASTERD_FIT_NONE) {
        box.x1 = keys->w.unit ? box.x1 : box.x0 + image->width;
        box.y1 = keys->h.unit ? box.y1 : box.y0 + image->height;
    } else if (!keys->w.unit && !keys->h.unit) {
        box.x1 = pad->width;
        box.y1 = pad->height;
    } else if (!keys->w.unit) {
        box.x1 = box.x0 + max_double(1, whole((box.y1 - box.y0) * image->width / image->height));
    } else if (!keys->h.unit) {
        box.y1 = box.y0 + max_double(1, whole((box.x1 - box.x0) * image->height / image->width));
    }
    return box;
}

/* Where the whole picture lies, which may be beyond the box. */
static struct rect picture_place(struct rect box, const struct rasterd_placement *keys,
                                 const struct image *image)
{
    if (keys->fit == RASTERD_FIT_NONE)
        return (struct rect){box.x0, box.y0, box.x0 + image->width, box.y0 + image->height};
    if (keys->fit == RASTERD_FIT_STRETCH || !keys->w.unit != !keys->h.unit)
        return box;

    double across = (box.x1 - box.x0) / image->width, down = (box.y1 - box.y0) / image->height;
    double scale = keys->fit == RASTERD_FIT_COVER ? max_double(across, down) : min_double(across, down);
    double width = max_double(1, whole(image->width * scale)),
           height = max_double(1, whole(image->height * scale));
    double x = floor((box.x0 + box.x1 - width) / 2), y = floor((box.y0 + box.y1 - height) / 2);
    return (struct rect){x, y, x + width, y + height};
}

int images_draw(struct pad *pad, const struct command *command, struct image *image,
                const struct style *style)
{
    const struct rasterd_placement *keys = command_placement(command);
    struct rect box = placement_box(pad, keys, image);
    if (rect_empty(box))
        return 0;
    struct rect place = picture_place(box, keys, image);
    struct matrix onto_place = {(place.x1 - place.x0) / image->width,  0,        0,
                                (place.y1 - place.y0) / image->height, place.x0, place.y0};
    struct sampling sampling = {matrix_multiply(&style->transform, &onto_place),
                                .nearest = keys->filter == RASTERD_FILTER_NEAREST};

    struct style painted = *style;
    int error = sampler_paint(&pad->canvas, image, sampling, pad->work, &painted.fill);
    return error ? error : canvas_rect(&pad->canvas, rect_intersect(box, place), 0, &painted);
}

int images_pattern(struct pad *pad, struct image *image, const struct matrix *transform, struct paint *paint)
{
    return sampler_paint(&pad->canvas, image, (struct sampling){*transform, .repeat = true}, pad->work,
                         paint);
}
