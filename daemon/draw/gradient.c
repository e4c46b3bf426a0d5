#include "draw/gradient.h"

#include <errno.h>

#include "draw/gradient_kernels.h"

/* A shorter ramp is a sharp edge, so that the inverse of every length is finite. */
#define SHORTEST_RAMP 1e-30F

static uint32_t channel(float value)
{
    float rounded_up = value * 255 + 0.5F;
    return (uint32_t)rounded_up;
}

uint32_t color_premultiply(const float rgba[4])
{
    float alpha = rgba[3];
    return channel(alpha) << 24 | channel(rgba[0] * alpha) << 16 | channel(rgba[1] * alpha) << 8 |
           channel(rgba[2] * alpha);
}

static void add_ramp(struct gradient_shader *shader, float start, float end, const struct stop *from,
                     const struct stop *to)
{
    if (!(start < end))
        return;
    struct ramp *ramp = &shader->ramps[shader->count++];
    ramp->start = start;
    ramp->end = end;
    ramp->scale = end - start < SHORTEST_RAMP ? 0 : 1 / (end - start);
    for (int i = 0; i < 4; i++) {
        ramp->color[i] = from->rgba[i] * 255;
        ramp->change[i] = to->rgba[i] * 255 - ramp->color[i];
    }
}

static void add_ramps(struct gradient_shader *shader, const struct stop *stops, size_t count)
{
    const struct stop *last = &stops[count - 1];
    bool single = count == 2 && (float)last->offset - (float)stops->offset >= SHORTEST_RAMP;
    shader->count = 0;
    if (!single)
        add_ramp(shader, OFFSET_LOWEST, (float)stops->offset, stops, stops);
    for (const struct stop *stop = stops; stop < last; stop++)
        add_ramp(shader, (float)stop[0].offset, (float)stop[1].offset, stop, stop + 1);
    if (!single)
        add_ramp(shader, (float)last->offset, OFFSET_HIGHEST + 1, last, last);
}

static bool is_opaque(const struct gradient *gradient)
{
    for (size_t i = 0; i < gradient->count; i++) {
        if (gradient->stops[i].rgba[3] < 1)
            return false;
    }
    return true;
}

int gradient_paint(struct canvas *canvas, const struct gradient *gradient, const struct matrix *transform,
                   struct paint *paint)
{
    struct point axis = gradient->axis, origin = gradient->origin;
    struct matrix frame = {axis.x, axis.y, -axis.y, axis.x, origin.x, origin.y}, inverse;
    frame = matrix_multiply(transform, &frame);
    if (gradient->count == 1 || !matrix_invert(&frame, &inverse)) {
        *paint = paint_of_color(color_premultiply(gradient->stops[gradient->count - 1].rgba));
        return 0;
    }

    size_t most_ramps = gradient->count + 1;
    struct gradient_shader *shader =
        canvas_keep(canvas, sizeof *shader + most_ramps * sizeof(struct ramp), NULL, 0);
    if (!shader)
        return -ENOMEM;
    const struct gradient_kernels *kernels = ISA_SELECT(canvas->isa, gradient_kernels);
    shader->shader = (struct shader){kernels->shade[gradient->kind], is_opaque(gradient)};
    shader->inverse = inverse;
    add_ramps(shader, gradient->stops, gradient->count);
    *paint = (struct paint){0xffffffff, &shader->shader};
    return 0;
}
