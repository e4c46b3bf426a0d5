#include "server/images.h"

#include "draw/sampler.h"
#include "protocol/placement.h"

int images_draw(struct pad *pad, const struct command *command, struct image *image,
                const struct style *style)
{
    const struct rasterd_placement *keys = command_placement(command);
    const struct matrix *m = &style->transform;
    const double matrix[] = {m->a, m->b, m->c, m->d, m->e, m->f};
    struct placement placement =
        placement_resolve(keys, matrix, pad->width, pad->height, image->width, image->height);
    struct edges place = placement.whole, shown = placement.shown;
    if (edges_empty(shown))
        return 0;
    struct matrix onto_place = {(place.x1 - place.x0) / image->width,  0,        0,
                                (place.y1 - place.y0) / image->height, place.x0, place.y0};
    struct sampling sampling = {matrix_multiply(m, &onto_place),
                                .nearest = keys->filter == RASTERD_FILTER_NEAREST};

    struct style painted = *style;
    int error = sampler_paint(&pad->canvas, image, sampling, pad->work, &painted.fill);
    return error ? error
                 : canvas_rect(&pad->canvas, (struct rect){shown.x0, shown.y0, shown.x1, shown.y1}, 0,
                               &painted);
}

int images_pattern(struct pad *pad, struct image *image, const struct matrix *transform, struct paint *paint)
{
    return sampler_paint(&pad->canvas, image, (struct sampling){*transform, .repeat = true}, pad->work,
                         paint);
}
