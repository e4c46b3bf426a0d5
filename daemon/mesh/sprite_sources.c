#include "mesh/sprite_sources.h"

#include <errno.h>
#include <string.h>

#include "mesh/pass.h"

static void place(const struct frame *frame, const double transform[3][4], float rows[3][4])
{
    for (int column = 0; column < 4; column++) {
        struct vector world = vector_of_column(transform, column);
        if (column == 3)
            world = vector_sub(world, frame->eye);
        for (int row = 0; row < 3; row++)
            rows[row][column] = (float)vector_dot(frame->axes[row], world);
    }
}

static bool is_out_of_view(const struct frame *frame, const struct sprite_source *source)
{
    const struct emission *emission = source->emission;
    if (emission->trail || emission->emitter.shape == SPRITE_POINT || frame->view->exhaustive)
        return false;
    double square = 0;
    for (int i = 0; i < 9; i++)
        square += (double)source->rows[i / 3][i % 3] * source->rows[i / 3][i % 3];
    const double radius = emission->reach * sqrt(square), z = source->rows[2][3] + radius;
    const double per_pixel = (frame->perspective ? z : 1) / frame->focal;
    return z < source->near ||
           fabsf(source->rows[0][3]) - radius > (frame->view->width / 2.0 + 4) * per_pixel ||
           fabsf(source->rows[1][3]) - radius > (frame->view->height / 2.0 + 4) * per_pixel;
}

static int add_lots(struct sprites *sprites, struct brood rest)
{
    while (rest.count) {
        if (budget_reserve(sprites->budget, &sprites->lots, &sprites->lot_capacity, sprites->lot_count + 1,
                           sizeof *sprites->lots))
            return -ENOMEM;
        struct lot *lot = &sprites->lots[sprites->lot_count++];
        *lot = (struct lot){(uint32_t)sprites->source_count - 1, rest, (uint32_t)sprites->count};
        lot->brood.count = rest.count < LOT_LENGTH ? rest.count : LOT_LENGTH;
        sprites->count += lot->brood.count;
        rest.count -= lot->brood.count;
        rest.number -= LOT_LENGTH;
        rest.age += LOT_LENGTH * rest.interval;
    }
    return 0;
}

int sprites_add_source(struct sprites *sprites, const struct instance *instance)
{
    const struct frame *frame = sprites->frame;
    const struct emission *emission = emission_of(instance);
    const double scale = vector_length(frame->axes[0]);
    struct sprite_source source = {instance, emission, .near = (float)fmax(emission->near * scale, 1e-30),
                                   .far = (float)fmin(emission->far * scale, 1e30)};
    place(frame, instance->transform, source.rows);
    for (int k = 0; k < 3; k++)
        source.gravity[k] =
            (float)(vector_dot(frame->axes[k], vector_of_floats(emission->emitter.gravity)) / scale);
    if (!emission->brood_count || is_out_of_view(frame, &source))
        return 0;
    if (budget_reserve(sprites->budget, &sprites->sources, &sprites->source_capacity,
                       sprites->source_count + 1, sizeof source))
        return -ENOMEM;
    if (emission->trail) {
        source.knots = budget_alloc_array(sprites->budget, TRAIL_KNOTS, sizeof *source.knots);
        if (!source.knots)
            return -ENOMEM;
        for (int i = 0; i < TRAIL_KNOTS; i++)
            place(frame, emission->trail->knots[i], source.knots[i]);
    }
    sprites->sources[sprites->source_count++] = source;
    int error = 0;
    for (int i = 0; i < emission->brood_count && !error; i++)
        error = add_lots(sprites, emission->broods[i]);
    return error;
}

static float texel_alpha(const struct image *image, const struct sprite *sprite, float x, float y)
{
    if (!image)
        return 1;
    const float dx = x - sprite->x, dy = y - sprite->y;
    const float u = (dx * sprite->cosine + dy * sprite->sine) / sprite->length;
    const float v = (dy * sprite->cosine - dx * sprite->sine) / sprite->width;
    const int column = (int)fmin(fmax((u + 1) / 2 * (float)image->width, 0), image->width - 1);
    const int row = (int)fmin(fmax((v + 1) / 2 * (float)image->height, 0), image->height - 1);
    return (float)(image->pixels[(size_t)row * image->width + column] >> 24) / 255;
}

int sprites_probe(const struct frame *frame, const struct instance *instance, double x, double y,
                  struct budget *budget, struct work *work, double *depth)
{
    struct sprites sprites = {
        .frame = frame, .kernels = ISA_SELECT(isa_best(), sprite_kernels), .budget = budget};
    int error = sprites_add_source(&sprites, instance);
    for (size_t i = 0; i < sprites.lot_count && !error; i++) {
        struct sprite items[LOT_LENGTH];
        const uint32_t count = sprites.kernels->emit(frame, sprites.sources, &sprites.lots[i], items);
        for (const struct sprite *sprite = items; sprite < items + count; sprite++) {
            if (sprite->depth <= *depth || x < sprite->x0 || x >= sprite->x1 || y < sprite->y0 ||
                y >= sprite->y1)
                continue;
            const float cover =
                sprites.kernels->cover(sprites.sources, sprite, (float)x, (float)y) *
                texel_alpha(instance->material->maps[MAP_COLOR].image, sprite, (float)x, (float)y);
            if (cover * sprite->alpha >= LEAST_PICKED_ALPHA)
                *depth = sprite->depth;
        }
        error = work_yield(work);
    }
    sprites_finish(&sprites);
    return error;
}
