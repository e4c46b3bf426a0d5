/* A film keeps the patches that it came as, and only the frames about to be shown are made and scaled. */
#include <errno.h>
#include <string.h>

#include "protocol/placement.h"
#include "protocol/upload.h"
#include "server/images.h"
#include "server/reel_easel.h"

static int list_frames(struct reel_recipe *recipe)
{
    const struct rasterd_bitmap *bitmap = &recipe->shape.command->bitmap;
    recipe->frame_count = bitmap->delays.count;
    recipe->frames = arena_alloc(&recipe->arena, recipe->frame_count * sizeof *recipe->frames);
    if (!recipe->frames)
        return -ENOMEM;
    struct film_frame frame = {0};
    for (size_t i = 0; i < recipe->frame_count; i++) {
        struct upload_patch patch = upload_patch(bitmap, i);
        frame.end += llround(bitmap->delays.values[i] * NS_PER_MS);
        frame.patch = (struct box){patch.x, patch.y, patch.x + patch.width, patch.y + patch.height};
        if (patch.width == bitmap->columns.value && patch.height == bitmap->rows.value)
            frame.key = i;
        recipe->frames[i] = frame;
        frame.offset += (size_t)patch.width * (size_t)patch.height;
    }
    /* The image may have come from a checkpoint. */
    const struct image *image = recipe->shape.image;
    return image && frame.offset <= (size_t)image->width * (size_t)image->height ? 0 : -EBADMSG;
}

int film_measure(struct reel_recipe *recipe, struct easel *easel, struct refusal *refusal)
{
    const struct rasterd_bitmap *bitmap = &recipe->shape.command->bitmap;
    int error = upload_check_frames(bitmap, refusal);
    if (error || (error = list_frames(recipe)))
        return error;
    const struct matrix *m = &easel->chosen.style.transform;
    struct edges shown =
        placement_resolve(&bitmap->as_placement, (const double[]){m->a, m->b, m->c, m->d, m->e, m->f},
                          easel->pad.width, easel->pad.height, (double)bitmap->columns.value,
                          (double)bitmap->rows.value)
            .shown;
    struct rect box = {shown.x0, shown.y0, shown.x1, shown.y1};
    recipe->reel.place = easel_box(easel, box);
    recipe->reel.reach = easel_box(easel, rect_grow(box, easel_stroke_reach(easel)));
    return 0;
}

/* After its last loop a film stays at its last frame. */
static void find_frame(const struct reel_recipe *recipe, int64_t time, struct reel_face *face)
{
    const struct film_frame *frames = recipe->frames;
    size_t last = recipe->frame_count - 1;
    int64_t epoch = recipe->reel.epoch, elapsed = time > epoch ? time - epoch : 0;
    int64_t loops = last ? recipe->shape.command->bitmap.loops.value : 1, loop = elapsed / frames[last].end;
    if (loops && loop >= loops)
        loop = loops - 1;
    int64_t start = loop * frames[last].end;

    size_t low = 0;
    for (size_t high = last; low < high;) {
        size_t middle = (low + high) / 2;
        if (frames[middle].end > elapsed - start)
            high = middle;
        else
            low = middle + 1;
    }
    face->frame = (int64_t)low;
    face->from = epoch + start + (low ? frames[low - 1].end : 0);
    face->until = low == last && loop + 1 == loops ? NEVER : epoch + start + frames[low].end;
}

static int apply_patch(struct image *picture, struct box patch, const uint32_t *pixels, struct work *work)
{
    size_t width = (size_t)box_width(patch);
    int error = 0;
    for (int y = patch.y0; y < patch.y1 && !error; y++, pixels += width) {
        memcpy(picture->pixels + (size_t)y * (size_t)picture->width + (size_t)patch.x0, pixels,
               width * sizeof *pixels);
        error = (y - patch.y0) % 16 ? 0 : work_yield(work);
    }
    return error;
}

static int make_picture(const struct reel_recipe *recipe, const struct reel_order *order, size_t index,
                        struct image *picture)
{
    const struct reel_face *previous = &order->previous;
    size_t next = recipe->frames[index].key;
    int error = 0;
    if (previous->picture && (size_t)previous->frame >= next && (size_t)previous->frame <= index) {
        error = apply_patch(picture, recipe->frames[0].patch, previous->picture->pixels, order->work);
        next = (size_t)previous->frame + 1;
    }
    for (; next <= index && !error; next++)
        error = apply_patch(picture, recipe->frames[next].patch,
                            recipe->shape.image->pixels + recipe->frames[next].offset, order->work);
    return error ? error : image_seal(picture, order->work);
}

int film_draw(struct easel *easel, struct reel_face *face)
{
    const struct reel_recipe *recipe = easel->recipe;
    find_frame(recipe, easel->order->time, face);
    face->picture = image_create(recipe->budget, recipe->frames[0].patch.x1, recipe->frames[0].patch.y1);
    if (!face->picture)
        return -ENOMEM;
    struct style style;
    int error = make_picture(recipe, easel->order, (size_t)face->frame, face->picture);
    if (error || (error = easel_style(easel, (struct point){0}, &style)))
        return error;
    return images_draw(&easel->pad, recipe->shape.command, face->picture, &style);
}
