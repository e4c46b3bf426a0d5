#include "draw/sampler.h"

#include <errno.h>
#include <string.h>

#include "draw/sampler_kernels.h"

static int nearest_index(double position, int size, bool repeat)
{
    return sampler_wrap((int)floor(sampler_near(position, size, repeat)), size, repeat);
}

static void shade_nearest(const struct shader *shader, struct box pixels, uint32_t *tile)
{
    const struct sampler *sampler = container_of(shader, struct sampler, shader);
    const struct image *image = sampler->image;
    for (int y = pixels.y0; y < pixels.y1; y++) {
        uint32_t *to = tile + (y & (TILE_SIZE - 1)) * TILE_SIZE;
        for (int x = pixels.x0; x < pixels.x1; x++) {
            struct point at = matrix_apply(&sampler->inverse, (struct point){x + 0.5, y + 0.5});
            to[x & (TILE_SIZE - 1)] =
                image->pixels[nearest_index(at.y, image->height, sampler->repeat) * image->width +
                              nearest_index(at.x, image->width, sampler->repeat)];
        }
    }
}

/* For an image that is only moved, by whole pixels. */
static void shade_moved(const struct shader *shader, struct box pixels, uint32_t *tile)
{
    const struct sampler *sampler = container_of(shader, struct sampler, shader);
    const struct image *image = sampler->image;
    int u = (int)sampler_near(pixels.x0 + sampler->inverse.e, image->width, sampler->repeat);
    int v = (int)sampler_near(pixels.y0 + sampler->inverse.f, image->height, sampler->repeat);
    uint32_t *to = tile + (pixels.y0 & (TILE_SIZE - 1)) * TILE_SIZE + (pixels.x0 & (TILE_SIZE - 1));
    for (int y = 0; y < box_height(pixels); y++, to += TILE_SIZE) {
        const uint32_t *from =
            &image->pixels[sampler_wrap(v + y, image->height, sampler->repeat) * image->width];
        for (int x = 0, run; x < box_width(pixels); x += run) {
            int column = sampler_wrap(u + x, image->width, sampler->repeat);
            run = sampler->repeat || column == u + x ? min_int(box_width(pixels) - x, image->width - column)
                                                     : 1;
            memcpy(to + x, from + column, (size_t)run * sizeof *to);
        }
    }
}

static const uint32_t *lend_moved(const struct shader *shader, struct box pixels, int *stride)
{
    const struct sampler *sampler = container_of(shader, struct sampler, shader);
    const struct image *image = sampler->image;
    int u = (int)sampler_near(pixels.x0 + sampler->inverse.e, image->width, sampler->repeat);
    int v = (int)sampler_near(pixels.y0 + sampler->inverse.f, image->height, sampler->repeat);
    if (u < 0 || v < 0 || u + box_width(pixels) > image->width || v + box_height(pixels) > image->height)
        return NULL;
    *stride = image->width;
    return &image->pixels[(ptrdiff_t)v * image->width + u];
}

/* The commonest sampler, in less memory: only moved, by whole pixels, and not repeated. */
struct placed {
    struct shader shader;
    struct image *image;
    int left, top;
};

static void shade_placed(const struct shader *shader, struct box pixels, uint32_t *tile)
{
    const struct placed *placed = container_of(shader, struct placed, shader);
    struct sampler sampler = {.image = placed->image, .inverse = {1, 0, 0, 1, -placed->left, -placed->top}};
    shade_moved(&sampler.shader, pixels, tile);
}

static const uint32_t *lend_placed(const struct shader *shader, struct box pixels, int *stride)
{
    const struct placed *placed = container_of(shader, struct placed, shader);
    const struct image *image = placed->image;
    struct box part = box_move(pixels, -placed->left, -placed->top);
    if (!box_holds((struct box){0, 0, image->width, image->height}, part))
        return NULL;
    *stride = image->width;
    return &image->pixels[(ptrdiff_t)part.y0 * image->width + part.x0];
}

/* A side that is shown within a thousandth of a pixel of its length, or longer, stays as it is. */
static int shown_length(int length, double dx, double dy)
{
    return (int)clamp_double(ceil(length * sqrt(dx * dx + dy * dy) - 1e-3), 1, length);
}

/* Undoes rounding errors, so that an image that lands on whole pixels is copied. */
static double settle(double value)
{
    double whole = floor(value + 0.5);
    return fabs(value - whole) < 1e-9 ? whole : value;
}

static void choose_shader(struct sampler *sampler, bool nearest, enum isa isa)
{
    struct matrix *m = &sampler->inverse;
    *m = (struct matrix){settle(m->a), settle(m->b), settle(m->c), settle(m->d), settle(m->e), settle(m->f)};
    const struct sampler_kernels *kernels = ISA_SELECT(isa, sampler_kernels);
    double step = max_double(max_double(fabs(m->a), fabs(m->b)), max_double(fabs(m->c), fabs(m->d)));

    sampler->shader = (struct shader){.opaque = sampler->image->opaque};
    if (matrix_only_moves(m) && m->e == floor(m->e) && m->f == floor(m->f))
        sampler->shader = (struct shader){shade_moved, sampler->image->opaque, lend_moved};
    else if (nearest || step > SAMPLER_MAX_STEP)
        sampler->shader.shade = shade_nearest;
    else
        sampler->shader.shade = m->b == 0 && m->c == 0 ? kernels->upright : kernels->turned;
}

static void release(void *image)
{
    image_unref(*(struct image **)image);
}

/* Memory for a shader of the image. Those that follow one another share a reference to it. */
static void *keep_shader(struct canvas *canvas, size_t size, struct image *image, size_t held)
{
    if (canvas->image != image) {
        struct image **kept = canvas_keep(canvas, sizeof(struct image *), release, held);
        if (!kept)
            return NULL;
        canvas->image = *kept = image_ref(image);
    }
    return canvas_keep(canvas, size, NULL, 0);
}

static size_t bytes_of(const struct image *image)
{
    return (size_t)image->width * (size_t)image->height * sizeof(uint32_t);
}

static bool is_near_whole(double position)
{
    return fabs(position) < 1e6 && (int)position == position;
}

static int paint_placed(struct canvas *canvas, struct image *image, const struct sampling *sampling,
                        struct paint *paint)
{
    struct placed *placed =
        keep_shader(canvas, sizeof *placed, image, sampling->fleeting ? bytes_of(image) : 0);
    if (!placed)
        return -ENOMEM;
    *placed = (struct placed){{shade_placed, image->opaque, lend_placed},
                              image,
                              (int)sampling->transform.e,
                              (int)sampling->transform.f};
    *paint = (struct paint){0xffffffff, &placed->shader};
    return 0;
}

int sampler_paint(struct canvas *canvas, struct image *image, struct sampling sampling, struct work *work,
                  struct paint *paint)
{
    const struct matrix *forward = &sampling.transform;
    *paint = (struct paint){0};
    if (matrix_only_moves(forward) && is_near_whole(forward->e) && is_near_whole(forward->f) &&
        !sampling.repeat)
        return paint_placed(canvas, image, &sampling, paint);
    struct matrix inverse;
    if (!matrix_invert(forward, &inverse))
        return 0;

    int width = sampling.nearest ? image->width : shown_length(image->width, forward->a, forward->b);
    int height = sampling.nearest ? image->height : shown_length(image->height, forward->c, forward->d);
    struct image *reduced = NULL;
    bool shrinks = width != image->width || height != image->height;
    if (shrinks) {
        int error = image_reduce(image, width, height, work, &reduced);
        if (error)
            return error;
        struct matrix reduction = {(double)width / image->width, 0, 0, (double)height / image->height, 0, 0};
        inverse = matrix_multiply(&reduction, &inverse);
        image = reduced;
    }
    struct sampler *sampler =
        keep_shader(canvas, sizeof *sampler, image, shrinks || sampling.fleeting ? bytes_of(image) : 0);
    image_unref(reduced);
    if (!sampler)
        return -ENOMEM;

    *sampler = (struct sampler){.image = image, .inverse = inverse, .repeat = sampling.repeat};
    choose_shader(sampler, sampling.nearest, canvas->isa);
    *paint = (struct paint){0xffffffff, &sampler->shader};
    return 0;
}
